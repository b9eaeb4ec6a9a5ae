//! The console and its events.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crossbeam_channel::Sender;
use lastword_process::console::{self, Event};
pub use lastword_process::console::{has_piped_input, leave_streams};

use super::{SIGINT, Signal};
use crate::keyboard::Key;

const SIGHUP: i32 = 1;
const SIGTERM: i32 = 15;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
/// A write that takes longer than this counts as blocked.
const QUICK_WRITE: Duration = Duration::from_millis(50);

pub struct Signals(Receiver<Event>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        console::catch_events().map(Self)
    }

    pub fn wait(&mut self) -> Option<Signal> {
        let number = match self.0.recv().ok()? {
            Event::CtrlC => SIGINT,
            Event::CtrlBreak => SIGTERM,
            Event::Closed => SIGHUP,
        };
        Some(Signal { number, is_from_terminal: true })
    }
}

/// The shell has had the Ctrl-C itself.
pub fn die_of_ctrl_c() {}

/// A write that is blocked holds the output's lock, and the flush then gives way.
pub fn exit_without_flushing(code: i32) -> ! {
    std::process::exit(code)
}

pub fn ignore_ctrl_c() {
    let _ = console::catch_events();
}

/// There are none.
pub fn ignore_requests_to_exit() -> io::Result<()> {
    Ok(())
}

/// An agent's process never outlives its parent here.
pub fn parent_id() -> u32 {
    0
}

pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

/// A pipe here does not tell whether it has room, but a write that waits for it holds its stream's lock.
pub fn is_output_blocked() -> bool {
    let (passed, passing) = mpsc::channel();
    let trying = crate::threads::spawn(move || {
        drop(io::stdout().lock());
        drop(io::stderr().lock());
        passed.send(())
    });
    trying.is_ok() && passing.recv_timeout(QUICK_WRITE).is_err()
}

/// It waits up to 2 s, since a virus scanner opens files as soon as their writer has closed them.
pub fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 0..40 {
        if std::fs::rename(from, to).is_ok() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    std::fs::rename(from, to)
}

/// There is no such limit.
pub fn allow_many_pipes() {}

/// The console is read as standard input, which turns its characters into UTF-8.
pub struct Terminal;

impl Terminal {
    pub fn on_standard_input() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn beside_standard_input() -> io::Result<Self> {
        console::read_keyboard().map(|()| Self)
    }

    pub fn discard_typing(&self) {
        console::discard_typing();
    }

    /// Returns at the end of the input.
    pub fn read(&self, keys: &Sender<Key>) -> Option<()> {
        io::stdin().lines().try_for_each(|line| keys.send(Key::Line(line.ok()?.trim().into())).ok())
    }
}
