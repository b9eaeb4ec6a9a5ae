//! Waits for several pipes, flags and processes at once.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle, RawHandle};
use std::ptr::null;
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::SystemServices::MAXIMUM_WAIT_OBJECTS;
use windows_sys::Win32::System::Threading::{
    CreateEventW, INFINITE, ResetEvent, SetEvent, WaitForMultipleObjects, WaitForSingleObject,
};

use super::handles::own;
use super::pipe::Pipe;
use crate::system::Wanted;

/// How often to look, when there is more to wait for than the system takes.
const CROWDED_POLL: Duration = Duration::from_millis(10);

pub enum Interest<'a> {
    Pipe(&'a Pipe, Wanted),
    Flag(Flag),
    Exit(BorrowedHandle<'a>),
    /// There is something to do already.
    Ready,
}

pub fn interest(pipe: &Pipe, wanted: Wanted) -> Interest<'_> {
    Interest::Pipe(pipe, wanted)
}

/// It can return for no reason.
pub fn poll(interests: &mut [Interest], timeout: Option<Duration>) {
    let _ = try_to_wait(interests, timeout);
}

/// None if there is no need to.
fn try_to_wait(interests: &[Interest], mut timeout: Option<Duration>) -> Option<()> {
    let (mut reads, mut writes, mut handles) = (Vec::new(), Vec::new(), Vec::new());
    for interest in interests {
        match interest {
            Interest::Pipe(pipe, wanted) => {
                if *wanted != Wanted::Room {
                    reads.push(pipe.await_input().ok()?);
                }
                if *wanted != Wanted::Input {
                    writes.push(pipe.end_of_write()?);
                }
            }
            Interest::Flag(flag) => handles.push(flag.as_raw_handle()),
            Interest::Exit(process) => handles.push(process.as_raw_handle()),
            Interest::Ready => return None,
        }
    }
    handles.extend(reads.iter().map(|read| &read.done).chain(&writes).map(Flag::as_raw_handle));
    if handles.len() > MAXIMUM_WAIT_OBJECTS as usize {
        handles.truncate(MAXIMUM_WAIT_OBJECTS as usize);
        timeout = Some(timeout.map_or(CROWDED_POLL, |timeout| timeout.min(CROWDED_POLL)));
    }
    let milliseconds = timeout.map(|timeout| timeout.as_micros().div_ceil(1000));
    let milliseconds = milliseconds.and_then(|it| it.try_into().ok()).unwrap_or(INFINITE);
    // SAFETY: each handle is kept open by an interest, a read or a write until this returns.
    unsafe { WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, milliseconds) };
    Some(())
}

/// Whether a flag is up, or a process has exited.
pub fn is_signalled(object: &impl AsHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(object.as_handle().as_raw_handle(), 0) == WAIT_OBJECT_0 }
}

/// One thread raises it, and another can wait for that.
#[derive(Clone, Debug)]
pub struct Flag(Arc<OwnedHandle>);

impl Flag {
    pub fn new() -> io::Result<Self> {
        // SAFETY: it takes no memory of ours, and returns a new handle.
        Ok(Self(unsafe { own(CreateEventW(null(), 1, 0, null())) }?.into()))
    }

    pub fn raise(&self) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.as_raw_handle()) };
    }

    pub fn is_up(&self) -> bool {
        is_signalled(&self.0)
    }

    /// Says whether it was up.
    pub fn lower(&self) -> bool {
        // SAFETY: the handle is open.
        self.is_up() && unsafe { ResetEvent(self.as_raw_handle()) } != 0
    }

    pub fn interest(&self) -> Interest<'static> {
        Interest::Flag(self.clone())
    }
}

impl AsRawHandle for Flag {
    fn as_raw_handle(&self) -> RawHandle {
        self.0.as_raw_handle()
    }
}
