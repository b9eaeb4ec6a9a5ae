//! What a link gives its caller.

use std::collections::VecDeque;
use std::time::SystemTime;

use lastword_core::Timestamp;
use serde::{Deserialize, Serialize};

/// One item of a [`Link`](crate::Link)'s stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Received {
    /// Counts from 1, with no gaps.
    pub number: u64,
    /// When the link read or noticed it.
    pub at: Timestamp,
    /// What it is.
    pub output: Output,
}

/// What an agent wrote, or what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    /// A line of its standard output, without the line feed. One over 64 MiB reads as empty.
    Line(String),
    /// A line from its tool socket. It comes after the lines that the agent wrote before it.
    ToolMessage {
        /// Where the reply goes. A link never uses a number twice.
        connection: u64,
        /// The message.
        line: String,
    },
    /// Comes exactly once, after all lines that were written before the link signalled anything.
    /// Later lines may be mere answers to that signal.
    Ending(EndCause),
    /// Comes last: the family is gone, the output is read to its end, and the child is reaped.
    Gone(Exit),
    /// Its holder has closed its input. Later lines may be mere answers to that.
    InputClosed,
}

/// Why a link began to end its agent's family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EndCause {
    /// [`Link::end`](crate::Link::end) was called while the agent ran.
    Asked,
    /// The agent's own process exited. [`Received::at`] is the time of that.
    Exited,
    /// The agent closed its output, and still ran 5 s later.
    OutputClosed,
    /// Its holder had no host, and a stop was outstanding.
    StopWithoutHost,
    /// Its holder had no host for too long.
    NoHost,
    /// Its holder died, or was told to end.
    HolderEnded,
}

/// How the agent's own process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// Its exit code, if it has one.
    pub code: Option<i32>,
    /// The signal that killed it, if one did.
    pub signal: Option<i32>,
    /// The same in words, such as `exit status: 3`.
    pub status: String,
    /// The last 2 KiB of its standard error.
    pub last_errors: String,
    /// It was still running when its time to exit was over.
    pub was_killed: bool,
}

/// Numbers and times what has been read, and keeps it until the caller takes it.
#[derive(Default)]
pub(crate) struct Queue {
    items: VecDeque<Received>,
    last_number: u64,
}

impl Queue {
    /// For a stream whose first items have been taken elsewhere.
    pub fn after(last_number: u64) -> Self {
        Self { items: VecDeque::new(), last_number }
    }

    /// Adds an item that has its number and its time already.
    pub fn push(&mut self, received: Received) {
        self.last_number = received.number;
        self.items.push_back(received);
    }

    pub fn extend(&mut self, outputs: impl IntoIterator<Item = Output>) {
        let at = SystemTime::now().into();
        for output in outputs {
            self.last_number += 1;
            self.items.push_back(Received { number: self.last_number, at, output });
        }
    }

    pub fn pop(&mut self) -> Option<Received> {
        self.items.pop_front()
    }
}
