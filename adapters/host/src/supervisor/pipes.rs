//! An agent's three pipes, none of which may ever block its keeper.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use rustix::event::{PollFd, PollFlags};

/// A longer line is only a sign of life.
const MAX_LINE_BYTES: usize = 64 << 20;
const KEPT_ERROR_BYTES: usize = 2 << 10;
const READ_BYTES: usize = 64 << 10;

/// A pipe is dropped when it ends or fails.
pub(super) struct Pipes {
    input: Option<ChildStdin>,
    output: Option<ChildStdout>,
    errors: Option<ChildStderr>,
    unwritten: VecDeque<u8>,
    partial_line: Vec<u8>,
    skipping_line: bool,
    last_errors: Vec<u8>,
}

impl Pipes {
    pub fn take_from(child: &mut Child) -> io::Result<Self> {
        let pipes = Self {
            input: child.stdin.take(),
            output: child.stdout.take(),
            errors: child.stderr.take(),
            unwritten: VecDeque::new(),
            partial_line: Vec::new(),
            skipping_line: false,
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
        self.unwritten.extend(line.bytes().chain([b'\n']));
        self.flush();
    }

    /// Writes as much as the agent takes.
    pub fn flush(&mut self) {
        while let Some(input) = self.input.as_mut().filter(|_| !self.unwritten.is_empty()) {
            match input.write(self.unwritten.as_slices().0) {
                Ok(count) => drop(self.unwritten.drain(..count)),
                Err(error) if is_transient(&error) => return,
                Err(_) => self.input = None,
            }
        }
        self.unwritten.clear();
    }

    /// The lines that one read completes, or `None` if there was nothing to read.
    pub fn read_lines(&mut self) -> Option<Vec<String>> {
        let mut buffer = [0; READ_BYTES];
        let errors = read(&mut self.errors, &mut buffer);
        let had_errors = !errors.is_empty();
        self.last_errors.extend(errors);
        self.last_errors.drain(..self.last_errors.len().saturating_sub(KEPT_ERROR_BYTES));

        let bytes = read(&mut self.output, &mut buffer);
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.skipping_line |= self.partial_line.len() + piece.len() > MAX_LINE_BYTES;
            match self.skipping_line {
                true => self.partial_line = Vec::new(),
                false => self.partial_line.extend(piece),
            }
            if piece.ends_with(b"\n") {
                lines.push(self.take_line());
            }
        }
        if self.output.is_none() && !self.partial_line.is_empty() {
            lines.push(self.take_line());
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

    fn take_line(&mut self) -> String {
        self.skipping_line = false;
        String::from_utf8_lossy(&std::mem::take(&mut self.partial_line)).into()
    }

    fn readable(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.output.iter().map(AsFd::as_fd).chain(self.errors.iter().map(AsFd::as_fd))
    }
}

fn read<'b>(pipe: &mut Option<impl Read>, buffer: &'b mut [u8]) -> &'b [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(count @ 1..)) => return &buffer[..count],
        Some(Err(error)) if is_transient(&error) => {}
        _ => *pipe = None,
    }
    &[]
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
