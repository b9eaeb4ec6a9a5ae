//! An agent's three pipes, none of which may ever block its host.

use std::io;
use std::process::Stdio;
use std::time::Instant;

use crate::lines::{Incoming, Outgoing, READ_BYTES, read};
use crate::system::{self, Interest, Pipe, Wanted, interest};

const KEPT_ERROR_BYTES: usize = 2 << 10;

/// A pipe is dropped when it ends or fails.
pub(crate) struct Pipes {
    input: Option<Pipe>,
    output: Option<Pipe>,
    errors: Option<Pipe>,
    unwritten: Outgoing,
    is_closing_input: bool,
    unread: Incoming,
    last_errors: Vec<u8>,
    output_closed_at: Option<Instant>,
}

impl Pipes {
    /// Returns them with the agent's own ends.
    pub fn new() -> io::Result<(Self, [Stdio; 3])> {
        let (input, output, errors) =
            (system::input_pipe()?, system::output_pipe()?, system::output_pipe()?);
        let pipes = Self {
            input: Some(input.0),
            output: Some(output.0),
            errors: Some(errors.0),
            unwritten: Outgoing::default(),
            is_closing_input: false,
            unread: Incoming::default(),
            last_errors: Vec::new(),
            output_closed_at: None,
        };
        Ok((pipes, [input.1, output.1, errors.1]))
    }

    pub fn read_interests(&self) -> impl Iterator<Item = Interest<'_>> {
        self.output.iter().chain(&self.errors).map(|pipe| interest(pipe, Wanted::Input))
    }

    pub fn write_interest(&self) -> Option<Interest<'_>> {
        let input = self.input.as_ref().filter(|_| !self.unwritten.is_empty());
        input.map(|pipe| interest(pipe, Wanted::Room))
    }

    pub fn write_line(&mut self, line: &str) {
        self.unwritten.add(line);
        self.flush();
    }

    /// Writes as much as the agent takes.
    pub fn flush(&mut self) {
        self.unwritten.flush(&mut self.input);
        self.input.take_if(|_| self.is_closing_input && self.unwritten.is_empty());
    }

    /// The agent still gets what was written before.
    pub fn close_input(&mut self) {
        self.is_closing_input = true;
        self.flush();
    }

    /// The new lines among all that the agent has written so far.
    pub fn read_lines(&mut self) -> Vec<String> {
        read_written(&mut self.errors, |bytes| {
            self.last_errors.extend(bytes);
            self.last_errors.drain(..self.last_errors.len().saturating_sub(KEPT_ERROR_BYTES));
        });
        let mut lines = Vec::new();
        read_written(&mut self.output, |bytes| lines.extend(self.unread.add(bytes)));
        if self.output.is_none() {
            lines.extend(self.unread.rest());
            self.output_closed_at.get_or_insert_with(Instant::now);
        }
        lines
    }

    pub fn output_closed_at(&self) -> Option<Instant> {
        self.output_closed_at
    }

    /// The end of what it wrote to its standard error.
    pub fn last_errors(&self) -> String {
        String::from_utf8_lossy(&self.last_errors).trim().into()
    }
}

/// Reads all that is in the pipe now, and once more, to see whether it has ended. So a writer that
/// never pauses can neither hold the caller up nor fill its memory.
fn read_written(pipe: &mut Option<Pipe>, mut take: impl FnMut(&[u8])) {
    let Some(open) = pipe else { return };
    let written = system::waiting_bytes(open);
    let mut buffer = [0; READ_BYTES];
    let mut total = 0;
    while total <= written {
        let bytes = read(pipe, &mut buffer);
        if bytes.is_empty() {
            return;
        }
        total += bytes.len() as u64;
        take(bytes);
    }
}
