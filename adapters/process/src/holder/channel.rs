//! Messages over a socket that never blocks. Each is its length and then its bincode, so one that a
//! crash has cut short is never taken for a whole one.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::VERSION;
use crate::lines::{READ_BYTES, is_transient};
use crate::system::{Interest, Stream, Wanted, interest};
use crate::waker::{has_passed, poll_until};

const LENGTH_BYTES: usize = size_of::<u64>();
/// A buffer that one message has made larger than this is given back.
const KEPT_BYTES: usize = 512 << 10;

pub(super) struct Channel {
    pub stream: Stream,
    unwritten: VecDeque<u8>,
    unread: Frames,
    has_ended: bool,
}

impl Channel {
    pub fn open(stream: Stream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let unwritten = VERSION.to_le_bytes().into();
        Ok(Self { stream, unwritten, unread: Frames::default(), has_ended: false })
    }

    /// It is written by [`Channel::flush`].
    pub fn send(&mut self, message: &impl Serialize) {
        match frame(message) {
            large if large.len() > KEPT_BYTES && self.unwritten.is_empty() => {
                self.unwritten = large.into()
            }
            frame => self.unwritten.extend(frame),
        }
    }

    /// Writes as much as the socket takes. Says whether that was all.
    pub fn flush(&mut self) -> bool {
        while !self.unwritten.is_empty() {
            match self.stream.write(self.unwritten.as_slices().0) {
                Ok(count) => drop(self.unwritten.drain(..count)),
                Err(error) if is_transient(&error) => return false,
                // Only a read ends the channel, since the peer's last messages still count.
                Err(_) => self.unwritten.clear(),
            }
        }
        self.unwritten.shrink_to(KEPT_BYTES);
        true
    }

    /// Once this has returned true, the peer gets all that was sent, even if this process dies.
    pub fn flush_by(&mut self, deadline: Instant) -> bool {
        while !self.flush() && !has_passed(Some(deadline)) {
            poll_until(&mut [interest(&self.stream, Wanted::Room)], Some(deadline));
        }
        self.unwritten.is_empty()
    }

    /// The next message, if it has come. An error means that no more will.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let mut buffer = [0; READ_BYTES];
        loop {
            match self.unread.next()? {
                None if self.has_ended => return Err(ErrorKind::UnexpectedEof.into()),
                None => {}
                message => return Ok(message),
            }
            match self.stream.read(&mut buffer) {
                Ok(count @ 1..) => self.unread.add(&buffer[..count]),
                Err(error) if is_transient(&error) => return Ok(None),
                _ => self.has_ended = true,
            }
        }
    }

    pub fn wait_for<T: DeserializeOwned>(&mut self, deadline: Option<Instant>) -> io::Result<T> {
        loop {
            self.flush();
            match self.receive()? {
                Some(message) => return Ok(message),
                None if has_passed(deadline) => return Err(ErrorKind::TimedOut.into()),
                None => poll_until(&mut [self.interest()], deadline),
            }
        }
    }

    pub fn interest(&self) -> Interest<'_> {
        interest(
            &self.stream,
            if self.unwritten.is_empty() { Wanted::Input } else { Wanted::Either },
        )
    }
}

pub(super) fn frame(message: &impl Serialize) -> Vec<u8> {
    let mut frame = vec![0; LENGTH_BYTES];
    // No message has a part that cannot be encoded.
    let _ = bincode::serde::encode_into_std_write(message, &mut frame, bincode::config::standard());
    let length = (frame.len() - LENGTH_BYTES) as u64;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    frame
}

/// Bytes that begin with a version, and then hold frames.
#[derive(Default)]
pub(super) struct Frames {
    bytes: Vec<u8>,
    taken: usize,
    has_version: bool,
}

impl Frames {
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        self.bytes.extend_from_slice(bytes);
    }

    /// How many of the bytes have yet to be taken.
    pub fn left(&self) -> usize {
        self.bytes.len() - self.taken
    }

    /// The error for another version is `Unsupported`.
    pub fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        if !self.has_version {
            let Some(&version) = self.bytes.first_chunk() else { return Ok(None) };
            if u32::from_le_bytes(version) != VERSION {
                let problem = "it belongs to a release of lastword that speaks another protocol";
                return Err(io::Error::new(ErrorKind::Unsupported, problem));
            }
            (self.has_version, self.taken) = (true, version.len());
        }
        let Some((&length, rest)) = self.bytes[self.taken..].split_first_chunk() else {
            return Ok(None);
        };
        let length = usize::try_from(u64::from_le_bytes(length)).unwrap_or(usize::MAX);
        let Some(body) = rest.get(..length) else { return Ok(None) };
        let (message, _) = bincode::serde::decode_from_slice(body, bincode::config::standard())
            .map_err(|problem| io::Error::new(ErrorKind::InvalidData, problem))?;
        self.taken += LENGTH_BYTES + length;
        if length > KEPT_BYTES && self.left() < KEPT_BYTES {
            self.bytes = self.bytes.split_off(std::mem::take(&mut self.taken));
        }
        Ok(Some(message))
    }
}
