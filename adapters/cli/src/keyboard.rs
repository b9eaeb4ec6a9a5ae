//! The lines that a person types at the terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use crate::system::Terminal;

pub enum Key {
    Line(String),
    /// The program has been brought back to the foreground.
    #[cfg_attr(windows, allow(dead_code, reason = "a console has no background"))]
    Returned,
}

pub struct Keyboard {
    terminal: Arc<Terminal>,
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
            true => Terminal::on_standard_input().ok()?,
            false if has_read_stdin => Terminal::beside_standard_input().ok()?,
            false => return None,
        };
        let (sender, keys) = crossbeam_channel::unbounded();
        Some(Self { terminal: Arc::new(terminal), keys, unstarted: Some(sender) })
    }

    /// What was typed before a request showed is no answer to it.
    pub fn listen_afresh(&mut self) {
        self.terminal.discard_typing();
        self.keys.try_iter().for_each(drop);
        if let Some(sender) = self.unstarted.take() {
            let terminal = self.terminal.clone();
            // Without the thread the channel closes, as at the end of the input.
            let _ = crate::threads::spawn(move || terminal.read(&sender));
        }
    }
}
