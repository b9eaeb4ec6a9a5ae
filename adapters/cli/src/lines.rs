//! Reads lines without letting one of them take unbounded memory.

use std::io::{self, BufRead, Read};

pub enum Line<'a> {
    /// Without surrounding space or a byte-order mark.
    Whole(&'a [u8]),
    /// It was past the limit, and has been skipped.
    TooLong,
}

pub struct Lines<R> {
    input: R,
    limit: usize,
    buffer: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, buffer: Vec::new() }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let count =
            (&mut self.input).take(self.limit as u64).read_until(b'\n', &mut self.buffer)?;
        if count == self.limit && !self.buffer.ends_with(b"\n") {
            self.buffer = Vec::new();
            self.input.skip_until(b'\n')?;
            return Ok(Some(Line::TooLong));
        }
        let line = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer);
        Ok((count > 0).then(|| Line::Whole(line.trim_ascii())))
    }
}
