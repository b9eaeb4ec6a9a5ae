//! Waits for a result, and writes it.

use std::io::{self, Write};

use parking_lot::Mutex;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::failure::Failure;
use crate::pending::Pending;
use crate::results::Payload;

/// Replies and notifications share it, a whole line at a time.
pub type Output<'a> = Mutex<dyn Write + Send + 'a>;

/// What the client is owed.
pub enum Message {
    Reply(Reply),
    /// This many replies follow, and go out as one array. Each counts against the channel's bound.
    Batch(usize),
    /// It only takes a place in the channel, for memory that the replies before it may keep.
    Padding,
}

pub struct Reply {
    pub id: Option<Box<RawValue>>,
    pub result: Result<Pending, Failure>,
}

#[derive(Serialize)]
struct Response {
    jsonrpc: &'static str,
    id: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Payload>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
}

impl Message {
    pub fn is_ready(&self) -> bool {
        match self {
            Self::Reply(reply) => reply.result.as_ref().map_or(true, Pending::is_ready),
            Self::Batch(_) => false,
            Self::Padding => true,
        }
    }

    pub fn bytes_kept(&self) -> usize {
        match self {
            Self::Reply(Reply { result: Ok(pending), .. }) => pending.bytes_kept(),
            _ => 0,
        }
    }

    pub fn is_slow(&self) -> bool {
        matches!(self, Self::Reply(Reply { result: Ok(pending), .. }) if pending.is_slow())
    }

    /// Writes one line. A batch takes its replies from the messages that follow it.
    pub fn write(self, following: impl Iterator<Item = Self>, output: &Output) -> io::Result<()> {
        let count = match self {
            Self::Reply(reply) => return write_line(output, &reply.wait()),
            Self::Batch(count) => count,
            Self::Padding => return Ok(()),
        };
        // Each is written before the next is made, since it can be a large view.
        let responses = following.take(count).filter_map(|message| match message {
            Self::Reply(reply) => Some(reply.wait()),
            Self::Batch(_) | Self::Padding => None,
        });
        let output = &mut *output.lock();
        serde_json::Serializer::new(&mut *output).collect_seq(responses)?;
        output.write_all(b"\n")
    }
}

impl Reply {
    /// For input whose id could not be read.
    pub fn without_id(failure: Failure) -> Self {
        Self { id: None, result: Err(failure) }
    }

    fn wait(self) -> Response {
        let (result, error) = match self.result.and_then(Pending::wait) {
            Ok(result) => (Some(result), None),
            Err(failure) => (None, Some(failure)),
        };
        Response { jsonrpc: "2.0", id: self.id, result, error }
    }
}

pub fn write_line(output: &Output, message: &impl Serialize) -> io::Result<()> {
    // Written in one piece, since each small write to the output is a call through a pointer.
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    output.lock().write_all(&line)
}
