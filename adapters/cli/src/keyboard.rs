//! The lines that a person types at the terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush, tcgetpgrp};

const POLL: Duration = Duration::from_millis(100);

pub enum Key {
    Line(String),
    /// The program has been brought back to the foreground.
    Returned,
}

/// It touches the terminal only in the foreground. In the background that would suspend the whole
/// program, and its timeout with it.
pub struct Keyboard {
    terminal: Arc<File>,
    /// The channel closes at the end of the input.
    pub keys: Receiver<Key>,
    /// Taken at the first request, so that a run which has none reads nothing.
    unstarted: Option<Sender<Key>>,
}

impl Keyboard {
    /// None if nobody could both see a request and answer it.
    pub fn find(has_read_stdin: bool) -> Option<Self> {
        let terminal = match io::stdin().is_terminal() {
            _ if !io::stderr().is_terminal() => return None,
            true => io::stdin().as_fd().try_clone_to_owned().ok()?.into(),
            false if has_read_stdin => File::open("/dev/tty").ok()?,
            false => return None,
        };
        let (sender, keys) = crossbeam_channel::unbounded();
        Some(Self { terminal: Arc::new(terminal), keys, unstarted: Some(sender) })
    }

    /// What was typed before a request showed is no answer to it.
    pub fn listen_afresh(&mut self) {
        if is_in_foreground(&self.terminal) {
            let _ = tcflush(&self.terminal, QueueSelector::IFlush);
        }
        self.keys.try_iter().for_each(drop);
        if let Some(sender) = self.unstarted.take() {
            let terminal = self.terminal.clone();
            // Without the thread the channel closes, as at the end of the input.
            let _ = crate::threads::spawn(move || read(&terminal, &sender));
        }
    }
}

fn read(mut terminal: &File, keys: &Sender<Key>) -> Option<()> {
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

/// A terminal that is not this program's own has no say in that.
fn is_in_foreground(terminal: &File) -> bool {
    tcgetpgrp(terminal).ok().is_none_or(|group| group == rustix::process::getpgrp())
}
