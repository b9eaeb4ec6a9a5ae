//! The console of the `lastword` command. All of this acts on the whole process, so no library calls it.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_BREAK_EVENT, CTRL_C_EVENT, FlushConsoleInputBuffer, FreeConsole,
    GenerateConsoleCtrlEvent, STD_ERROR_HANDLE, STD_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
    SetConsoleCtrlHandler, SetStdHandle,
};
use windows_sys::core::BOOL;

use super::handles::check;

/// What a console tells its programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Someone pressed that.
    CtrlC,
    /// Likewise.
    CtrlBreak,
    /// Its window was closed, or its user logs off. The system ends the process about 5 s later.
    Closed,
}

/// The system's callback takes no argument of ours.
static EVENTS: OnceLock<Sender<Event>> = OnceLock::new();

/// From now on these come here, and no longer end the process. It can be called once.
pub fn catch_events() -> io::Result<Receiver<Event>> {
    let (sender, events) = mpsc::channel();
    EVENTS.set(sender).map_err(|_| io::Error::other("the console's events are caught already"))?;
    // SAFETY: the callback lasts as long as the program.
    check(unsafe { SetConsoleCtrlHandler(Some(pass_on), 1) })?;
    // SAFETY: it touches no memory. It undoes an inherited wish to ignore Ctrl-C, as under `start /b`.
    unsafe { SetConsoleCtrlHandler(None, 0) };
    Ok(events)
}

/// The system runs this on a new thread.
extern "system" fn pass_on(kind: u32) -> BOOL {
    let event = match kind {
        CTRL_C_EVENT => Event::CtrlC,
        CTRL_BREAK_EVENT => Event::CtrlBreak,
        _ => Event::Closed,
    };
    let is_heard = EVENTS.get().is_some_and(|events| events.send(event).is_ok());
    // Returning would end the process before it has stored anything.
    if is_heard && event == Event::Closed {
        loop {
            std::thread::park();
        }
    }
    1
}

/// For tests: presses Ctrl-C or Ctrl-Break on another process's console. The caller loses its own.
#[doc(hidden)]
pub fn press(pid: u32, key: Event) -> io::Result<()> {
    let _own = catch_events()?;
    let kind = if key == Event::CtrlC { CTRL_C_EVENT } else { CTRL_BREAK_EVENT };
    // SAFETY: these touch no memory of ours.
    unsafe {
        FreeConsole();
        check(AttachConsole(pid))?;
        // Attaching forgets the callback.
        check(SetConsoleCtrlHandler(Some(pass_on), 1))?;
        check(GenerateConsoleCtrlEvent(kind, 0))
    }
}

/// Whether standard input is a pipe that has something in it.
pub fn has_piped_input() -> bool {
    super::pipe::peek(&io::stdin()).is_ok_and(|count| count > 0)
}

/// Makes the keyboard the standard input, once what was piped in has been read.
pub fn read_keyboard() -> io::Result<()> {
    replace(STD_INPUT_HANDLE, "CONIN$")
}

/// Drops what has been typed, and not yet read.
pub fn discard_typing() {
    // SAFETY: it touches no memory, and fails if the input is no console.
    unsafe { FlushConsoleInputBuffer(io::stdin().as_raw_handle()) };
}

/// From now on standard input is empty, and the output goes nowhere.
pub fn leave_streams() -> io::Result<()> {
    [STD_INPUT_HANDLE, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE]
        .into_iter()
        .try_for_each(|it| replace(it, "NUL"))
}

fn replace(stream: STD_HANDLE, device: &str) -> io::Result<()> {
    let device = File::options().read(true).write(true).open(device)?;
    // SAFETY: the new handle is never closed. The old one stays open too, since it may be in use.
    check(unsafe { SetStdHandle(stream, device.into_raw_handle()) })
}
