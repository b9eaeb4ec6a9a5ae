//! A read, a write or a wait for a client, which goes on while its thread does other things.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use windows_sys::Win32::Foundation::{ERROR_IO_INCOMPLETE, ERROR_IO_PENDING, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::ConnectNamedPipe;
use windows_sys::core::BOOL;

use super::handles::{check, is_any};
use super::wait::Flag;

/// It owns all the memory that the system uses for it. Dropping it cancels it, and waits for that.
#[derive(Debug)]
pub struct Operation {
    pipe: Arc<OwnedHandle>,
    overlapped: NonNull<OVERLAPPED>,
    buffer: Vec<u8>,
    is_under_way: bool,
    /// The system raises it at the operation's end.
    pub done: Flag,
}

// SAFETY: the pointer is to an allocation of its own, and any thread may ask for its result or cancel it.
unsafe impl Send for Operation {}

impl Operation {
    pub fn read(pipe: &Arc<OwnedHandle>, most: usize) -> io::Result<Self> {
        Self::start(pipe, vec![0; most], |pipe, bytes, length, overlapped| {
            // SAFETY: see `start`.
            unsafe { ReadFile(pipe, bytes, length, null_mut(), overlapped) }
        })
    }

    pub fn write(pipe: &Arc<OwnedHandle>, bytes: &[u8]) -> io::Result<Self> {
        Self::start(pipe, bytes.into(), |pipe, bytes, length, overlapped| {
            // SAFETY: see `start`.
            unsafe { WriteFile(pipe, bytes, length, null_mut(), overlapped) }
        })
    }

    pub fn await_client(pipe: &Arc<OwnedHandle>) -> io::Result<Self> {
        // SAFETY: see `start`.
        Self::start(pipe, Vec::new(), |pipe, _, _, overlapped| unsafe {
            ConnectNamedPipe(pipe, overlapped)
        })
    }

    /// What `call` is given stays valid and untouched until the operation has ended.
    fn start(
        pipe: &Arc<OwnedHandle>,
        buffer: Vec<u8>,
        call: impl FnOnce(HANDLE, *mut u8, u32, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<Self> {
        let (done, length) = (Flag::new()?, buffer.len().try_into().map_err(io::Error::other)?);
        let overlapped = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
        let overlapped = NonNull::from(Box::leak(Box::new(overlapped)));
        let mut new = Self { pipe: pipe.clone(), overlapped, buffer, is_under_way: false, done };
        match check(call(
            pipe.as_raw_handle(),
            new.buffer.as_mut_ptr(),
            length,
            overlapped.as_ptr(),
        )) {
            Err(error) if !is_any(&error, &[ERROR_IO_PENDING]) => return Err(error),
            _ => new.is_under_way = true,
        }
        Ok(new)
    }

    pub fn has_ended(&self) -> bool {
        !self.result(false).is_err_and(|error| is_any(&error, &[ERROR_IO_INCOMPLETE]))
    }

    /// Cancels it if it is still under way. Returns the bytes that it has read or written.
    pub fn finish(&mut self) -> io::Result<&[u8]> {
        if !self.has_ended() {
            // SAFETY: it names this operation alone, on a handle that is open.
            unsafe { CancelIoEx(self.pipe.as_raw_handle(), self.overlapped.as_ptr()) };
        }
        let count = self.result(true);
        self.is_under_way = false;
        Ok(self.buffer.get(..count?).unwrap_or_default())
    }

    fn result(&self, waits: bool) -> io::Result<usize> {
        let (pipe, mut count) = (self.pipe.as_raw_handle(), 0);
        // SAFETY: the operation was started with this handle and this structure.
        check(unsafe {
            GetOverlappedResult(pipe, self.overlapped.as_ptr(), &mut count, waits.into())
        })?;
        Ok(count as usize)
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        if self.is_under_way {
            let _ = self.finish();
        }
        // SAFETY: it came from a `Box`, and the system has finished with it.
        drop(unsafe { Box::from_raw(self.overlapped.as_ptr()) });
    }
}
