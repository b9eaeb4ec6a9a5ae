//! An agent's three pipes, none of which may ever block its keeper.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use rustix::event::{PollFd, PollFlags};

use super::lines::{Incoming, Outgoing, READ_BYTES, read};

const KEPT_ERROR_BYTES: usize = 2 << 10;

/// A pipe is dropped when it ends or fails.
pub(super) struct Pipes {
    input: Option<ChildStdin>,
    output: Option<ChildStdout>,
    errors: Option<ChildStderr>,
    unwritten: Outgoing,
    unread: Incoming,
    last_errors: Vec<u8>,
}

impl Pipes {
    pub fn take_from(child: &mut Child) -> io::Result<Self> {
        let pipes = Self {
            input: child.stdin.take(),
            output: child.stdout.take(),
            errors: child.stderr.take(),
            unwritten: Outgoing::default(),
            unread: Incoming::default(),
            last_errors: Vec::new(),
        };
        for pipe in pipes.readable().chain(pipes.input.as_ref().map(AsFd::as_fd)) {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(pipes)
    }

    /// What to poll for.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let input = self.input.as_ref().filter(|_| !self.unwritten.is_empty());
        let reads = self.readable().map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN));
        reads.chain(input.map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
    }

    pub fn write_line(&mut self, line: &str) {
        self.unwritten.add(line);
        self.flush();
    }

    /// Writes as much as the agent takes.
    pub fn flush(&mut self) {
        self.unwritten.flush(&mut self.input);
    }

    /// The lines that one read completes, or `None` if there was nothing to read.
    pub fn read_lines(&mut self) -> Option<Vec<String>> {
        let mut buffer = [0; READ_BYTES];
        let errors = read(&mut self.errors, &mut buffer);
        let had_errors = !errors.is_empty();
        self.last_errors.extend(errors);
        self.last_errors.drain(..self.last_errors.len().saturating_sub(KEPT_ERROR_BYTES));

        let bytes = read(&mut self.output, &mut buffer);
        let mut lines = self.unread.add(bytes);
        if self.output.is_none() {
            lines.extend(self.unread.rest());
        }
        (had_errors || !bytes.is_empty() || !lines.is_empty()).then_some(lines)
    }

    pub fn output_has_ended(&self) -> bool {
        self.output.is_none()
    }

    /// The end of what it wrote to its standard error.
    pub fn last_errors(&self) -> String {
        String::from_utf8_lossy(&self.last_errors).trim().into()
    }

    fn readable(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.output.iter().map(AsFd::as_fd).chain(self.errors.iter().map(AsFd::as_fd))
    }
}
