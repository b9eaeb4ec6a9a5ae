//! Lines over pipes and sockets that must never block.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use lastword_core::limits::MAX_WAITING_BYTES;

/// Of a longer line only the beginning is kept, which is enough to report it.
const MAX_LINE_BYTES: usize = 64 << 20;
const KEPT_OF_LONG_LINE: usize = 4 << 10;
/// A pipe that is this far behind is closed, since nobody reads it. Every waiting message fits.
const MAX_UNWRITTEN_BYTES: usize = 4 * MAX_WAITING_BYTES;
pub(crate) const READ_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Incoming {
    partial: Vec<u8>,
    skipping: bool,
}

impl Incoming {
    /// The lines that these bytes complete, without their line feeds.
    pub fn add(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.skipping |= self.partial.len() + piece.len() > MAX_LINE_BYTES;
            if self.skipping {
                self.partial.truncate(KEPT_OF_LONG_LINE);
                self.partial.shrink_to_fit();
            } else {
                self.partial.extend(piece.strip_suffix(b"\n").unwrap_or(piece));
            }
            if piece.ends_with(b"\n") {
                lines.push(self.rest().unwrap_or_default());
            }
        }
        lines
    }

    /// The line that has no end yet.
    pub fn rest(&mut self) -> Option<String> {
        let Self { partial, .. } = std::mem::take(self);
        let line = String::from_utf8(partial)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into());
        (!line.is_empty()).then_some(line)
    }
}

#[derive(Default)]
pub(crate) struct Outgoing(VecDeque<u8>);

impl Outgoing {
    pub fn add(&mut self, line: &str) {
        self.0.extend(line.bytes().chain([b'\n']));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes as much as the pipe takes, and drops it if it fails.
    pub fn flush(&mut self, pipe: &mut Option<impl Write>) {
        pipe.take_if(|_| self.0.len() > MAX_UNWRITTEN_BYTES);
        while let Some(open) = pipe.as_mut().filter(|_| !self.is_empty()) {
            match open.write(self.0.as_slices().0) {
                Ok(count) => drop(self.0.drain(..count)),
                Err(error) if is_transient(&error) => return,
                Err(_) => *pipe = None,
            }
        }
        self.0.clear();
    }
}

/// Reads what is there, and drops the pipe if it has ended or fails.
pub(crate) fn read<'b>(pipe: &mut Option<impl Read>, buffer: &'b mut [u8]) -> &'b [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(count @ 1..)) => return &buffer[..count],
        Some(Err(error)) if is_transient(&error) => {}
        _ => *pipe = None,
    }
    &[]
}

pub(crate) fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_over_the_limit_is_cut_and_spoils_no_other() {
        let mut incoming = Incoming { partial: vec![b'x'; MAX_LINE_BYTES - 1], skipping: false };
        assert!(incoming.add(b"xx").is_empty());
        assert_eq!(incoming.partial.capacity(), KEPT_OF_LONG_LINE);
        assert_eq!(incoming.add(b"x\nnext\n"), [&"x".repeat(KEPT_OF_LONG_LINE), "next"]);
    }

    #[test]
    fn a_pipe_that_nobody_reads_is_closed_at_the_limit() {
        let (ours, _theirs) = crate::system::input_pipe().unwrap();
        let (mut pipe, mut unwritten) = (Some(ours), Outgoing(vec![0; MAX_UNWRITTEN_BYTES].into()));
        unwritten.flush(&mut pipe);
        assert!(pipe.is_some() && !unwritten.is_empty());
        unwritten = Outgoing(vec![0; MAX_UNWRITTEN_BYTES + 1].into());
        unwritten.flush(&mut pipe);
        assert!(pipe.is_none() && unwritten.is_empty());
    }
}
