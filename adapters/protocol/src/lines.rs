//! Reads lines without letting one of them take unbounded memory.

use std::io::{self, BufRead, Read};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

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
    /// `limit` is the most bytes that a line may have, without its end or a byte-order mark.
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, buffer: Vec::new() }
    }

    /// The next line, or `None` at the end of the input.
    pub fn read(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let room = self.limit + BYTE_ORDER_MARK.len() + "\r\n".len();
        let count = (&mut self.input).take(room as u64).read_until(b'\n', &mut self.buffer)?;
        let mark = if self.buffer.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let end = ["\r\n", "\n"].iter().find(|end| self.buffer.ends_with(end.as_bytes()));
        if count - mark - end.map_or(0, |end| end.len()) > self.limit {
            self.buffer = Vec::new();
            if end.is_none() {
                self.input.skip_until(b'\n')?;
            }
            return Ok(Some(Line::TooLong { limit: self.limit }));
        }
        Ok((count > 0).then(|| Line::Whole(self.buffer[mark..].trim_ascii())))
    }
}
