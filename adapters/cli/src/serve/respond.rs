//! Waits for each result in turn, and writes it.

use std::io::{self, Write};

use crossbeam_channel::Receiver;
use lastword::Host;
use lastword::protocol::{Failure, Pending};
use parking_lot::Mutex;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::terminal;

pub type Output = Mutex<dyn Write + Send>;

/// What the client is owed.
pub enum Message {
    Reply(Reply),
    /// This many replies follow, and go out as one array. Each counts against the channel's bound.
    Batch(usize),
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
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
}

pub fn in_order(host: &Host, messages: &Receiver<Message>, output: &Output) -> io::Result<()> {
    let mut warned_of = None;
    for message in messages {
        // Replies that are ready together leave together, but none waits for a later one's sync.
        if !matches!(&message, Message::Reply(reply) if reply.is_ready()) {
            output.lock().flush()?;
        }
        match message {
            Message::Reply(reply) => write_line(output, &reply.wait(host))?,
            Message::Batch(count) => write_batch(host, messages.iter().take(count), output)?,
        }
        if messages.is_empty() {
            output.lock().flush()?;
        }
        // On a full disk it fails again after every command.
        let failure = host.take_upkeep_failure().map(|it| it.to_string());
        if let Some(failure) = failure.filter(|it| Some(it) != warned_of.as_ref()) {
            terminal::warn(format_args!("cannot take a snapshot or drop history: {failure}"));
            warned_of = Some(failure);
        }
    }
    Ok(())
}

/// One at a time, since each can be a large view.
fn write_batch(
    host: &Host,
    replies: impl Iterator<Item = Message>,
    output: &Output,
) -> io::Result<()> {
    let responses = replies.filter_map(|message| match message {
        Message::Reply(reply) => Some(reply.wait(host)),
        Message::Batch(_) => None,
    });
    let out = &mut *output.lock();
    serde_json::Serializer::new(&mut *out).collect_seq(responses)?;
    out.write_all(b"\n")
}

pub fn write_line(output: &Output, message: &impl Serialize) -> io::Result<()> {
    let out = &mut *output.lock();
    serde_json::to_writer(&mut *out, message)?;
    out.write_all(b"\n")
}

impl Reply {
    /// For input whose id could not be read.
    pub fn to_nobody(failure: Failure) -> Self {
        Self { id: None, result: Err(failure) }
    }

    fn is_ready(&self) -> bool {
        self.result.as_ref().map_or(true, Pending::is_ready)
    }

    fn wait(self, host: &Host) -> Response {
        let (result, error) = match self.result.and_then(|pending| pending.wait(host)) {
            Ok(result) => (Some(result), None),
            Err(failure) => (None, Some(failure)),
        };
        Response { jsonrpc: "2.0", id: self.id, result, error }
    }
}
