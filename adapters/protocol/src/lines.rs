//! Reads lines without letting one of them take unbounded memory.

use std::io::{self, BufRead, Read};

/// One line of the input.
pub enum Line<'a> {
    /// Without surrounding space or a byte-order mark.
    Whole(&'a [u8]),
    /// It was past the limit, and has been skipped.
    TooLong {
        /// In bytes.
        limit: usize,
    },
}

/// A reader of lines.
pub struct Lines<R> {
    input: R,
    limit: usize,
    buffer: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    /// `limit` is the most bytes that a line may have, with its end.
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, buffer: Vec::new() }
    }

    /// The next line, or `None` at the end of the input.
    pub fn read(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let count =
            (&mut self.input).take(self.limit as u64).read_until(b'\n', &mut self.buffer)?;
        if count == self.limit && !self.buffer.ends_with(b"\n") {
            self.buffer = Vec::new();
            self.input.skip_until(b'\n')?;
            return Ok(Some(Line::TooLong { limit: self.limit }));
        }
        let line = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer);
        Ok((count > 0).then(|| Line::Whole(line.trim_ascii())))
    }
}
