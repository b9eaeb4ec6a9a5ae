//! Calls into Python from lastword's threads. An interpreter that ends while one of them is inside
//! it kills that thread in a way that can crash the process, so its exit waits for them.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use lastword_protocol::bridge::Reply;
use pyo3::prelude::*;

/// A forked child can inherit the count of a thread that it does not have.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

// Static, because the interpreter is.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

pub fn reply(callback: Py<PyAny>) -> Reply {
    Box::new(move |json| {
        INSIDE.fetch_add(1, SeqCst);
        if !IS_ENDING.load(SeqCst) {
            Python::try_attach(|py| drop(callback.into_bound(py).call1((json,))));
        }
        INSIDE.fetch_sub(1, SeqCst);
    })
}

/// Waits for the callbacks that are under way, and allows no more.
pub fn end() {
    IS_ENDING.store(true, SeqCst);
    let began = Instant::now();
    while INSIDE.load(SeqCst) > 0 && began.elapsed() < LONGEST_WAIT {
        thread::sleep(Duration::from_millis(1));
    }
}
