//! The terminal at which a person types. It is touched only in the foreground. In the background that
//! would suspend the whole program, and its timeout with it.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::thread;
use std::time::Duration;

use crossbeam_channel::Sender;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush, tcgetpgrp};

use crate::keyboard::Key;

const POLL: Duration = Duration::from_millis(100);

pub struct Terminal(File);

impl Terminal {
    pub fn on_standard_input() -> io::Result<Self> {
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    pub fn beside_standard_input() -> io::Result<Self> {
        File::open("/dev/tty").map(Self)
    }

    pub fn discard_typing(&self) {
        if is_in_foreground(&self.0) {
            let _ = tcflush(&self.0, QueueSelector::IFlush);
        }
    }

    /// Returns at the end of the input.
    pub fn read(&self, keys: &Sender<Key>) -> Option<()> {
        let mut terminal = &self.0;
        let (mut line, mut was_away) = (Vec::new(), false);
        loop {
            let ready = poll(
                &mut [PollFd::new(&terminal, PollFlags::IN)],
                Timespec::try_from(POLL).ok().as_ref(),
            );
            if !is_in_foreground(terminal) {
                was_away = true;
                thread::sleep(POLL);
            } else if std::mem::take(&mut was_away) {
                let _ = tcflush(terminal, QueueSelector::IFlush);
                keys.send(Key::Returned).ok()?;
            } else if ready.is_ok_and(|count| count > 0) {
                // A terminal gives at most one line to each read.
                let mut piece = [0; 4096];
                let length = terminal.read(&mut piece).ok().filter(|&length| length > 0)?;
                line.extend(&piece[..length]);
                if line.ends_with(b"\n") {
                    keys.send(Key::Line(String::from_utf8_lossy(&line).trim().into())).ok()?;
                    line.clear();
                }
            }
        }
    }
}

/// A terminal that is not this program's own has no say in that.
fn is_in_foreground(terminal: &File) -> bool {
    tcgetpgrp(terminal).ok().is_none_or(|group| group == rustix::process::getpgrp())
}
