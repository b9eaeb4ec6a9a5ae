//! The writer thread, on the simulated disk.

use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Instant;

use lastword_core::{Answer, SessionId};
use lastword_store::simulation::Fault;
use lastword_store::{Clock, Writer};

use super::*;

#[test]
fn nothing_of_a_batch_whose_sync_failed_is_shown_to_anyone() {
    let disk = counted_to(1, without_snapshots());
    let writer = Writer::spawn(open(&disk, without_snapshots()).unwrap().0, Clock::Manual).unwrap();
    let (before, watch) = (writer.published().session("c"), writer.published().watch());
    disk.fail_after(0, Fault::FailedSync);

    let (answer, read) = (writer.submit(Annotate::new("c", "2").into()), writer.read("c".into()));
    assert!(matches!(answer.wait(), Err(Error::OutcomeUnknown(_))));
    assert_eq!((read.wait().unwrap(), writer.published().session("c")), (before.clone(), before));
    assert!(matches!(writer.submit(Open::new("d").into()).wait(), Err(Error::Poisoned(_))));
    drop(writer);
    assert_eq!(watch.wait(None), None::<SessionId>.into());
}

#[test]
fn commands_that_wait_together_share_one_sync() {
    let (disk, options) = (SimDisk::new(0), FileOptions::default());
    let writer = Writer::spawn(open(&disk, options).unwrap().0, Clock::Manual).unwrap();
    // The first batch cannot end until all are queued, so two batches hold them.
    let stall = disk.stall();
    let tickets = Vec::from_iter((0..500).map(|n| writer.submit(Open::new(n.to_string()).into())));
    assert!(!tickets[0].is_ready(), "a reply came before its sync");
    drop(stall);
    assert!(tickets.into_iter().all(|ticket| ticket.wait().unwrap() == Answer::Ok));

    // A frame's place in its batch is its bytes 12 to 16.
    let (bytes, mut offset, mut batches) = (disk.files().remove("0000000001.log").unwrap(), 56, 0);
    let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    for _ in 0..500 {
        batches += usize::from(number(offset + 12) == 0);
        offset += 24 + number(offset);
    }
    assert!(batches <= 2, "{batches}");
}

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// Has a waker do this on the writer thread, and then use up the thread's token, as a blocking
/// channel would. Waits for session `d` to change, or for the writer to end.
fn from_a_waker_that_parks(act: fn(&mut Option<Writer>)) -> Poll<Option<SessionId>> {
    struct Parks(Mutex<Option<Writer>>, fn(&mut Option<Writer>));
    impl Wake for Parks {
        fn wake(self: Arc<Self>) {
            self.1(&mut self.0.lock().unwrap());
            thread::park_timeout(Duration::ZERO);
        }
    }

    let (disk, engine) = counting_to(0, without_snapshots());
    let writer = Writer::spawn(engine, Clock::Manual).unwrap();
    let (watch, stall) = (writer.published().watch(), disk.stall());
    let ticket = pin!(writer.submit(Annotate::new("c", "1").into()));
    let waker = Waker::from(Arc::new(Parks(Mutex::new(Some(writer)), act)));
    assert!(ticket.poll(&mut Context::from_waker(&waker)).is_pending());
    drop(stall);

    let deadline = Some(Instant::now() + PATIENCE);
    assert_eq!(watch.wait(deadline), Poll::Ready(Some("c".into())));
    watch.wait(deadline)
}

#[test]
fn a_waker_that_parks_the_writer_costs_it_neither_a_command_nor_its_end() {
    let submit = |it: &mut Option<Writer>| drop(it.as_ref().unwrap().submit(Open::new("d").into()));
    assert_eq!(from_a_waker_that_parks(submit), Poll::Ready(Some("d".into())));
    assert_eq!(from_a_waker_that_parks(|writer| *writer = None), Poll::Ready(None));
}
