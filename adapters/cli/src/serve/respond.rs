//! Waits for each result in turn, and writes it.

use std::io::{self, Write};

use crossbeam_channel::Receiver;
use lastword::{Answer, Command, Host, Ticket, View, ViewTicket};
use parking_lot::Mutex;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::Failure;
use super::request::{COMMON, OTHER_METHODS, Page};
use crate::terminal;

/// Grows when a method's meaning changes. New methods and parameters show in `hello`'s list.
const PROTOCOL_VERSION: u32 = 1;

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

pub enum Pending {
    Answer(Ticket<Answer>),
    Answers(Ticket<Vec<Answer>>),
    View(ViewTicket),
    Sessions(Page),
    Hello,
    Done,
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
        match &self.result {
            Ok(Pending::Answer(ticket)) => ticket.is_ready(),
            Ok(Pending::Answers(ticket)) => ticket.is_ready(),
            Ok(Pending::View(ticket)) => ticket.is_ready(),
            _ => true,
        }
    }

    fn wait(self, host: &Host) -> Response {
        let (result, error) = match self.result.and_then(|pending| pending.wait(host)) {
            Ok(result) => (Some(result), None),
            Err(failure) => (None, Some(failure)),
        };
        Response { jsonrpc: "2.0", id: self.id, result, error }
    }
}

impl Pending {
    fn wait(self, host: &Host) -> Result<Value, Failure> {
        Ok(match self {
            Self::Answer(ticket) => json!({"answer": ticket.wait()?}),
            Self::Answers(ticket) => json!({"answer": Answer::Ok, "answers": ticket.wait()?}),
            Self::View(ticket) => view_json(&ticket.wait()?),
            Self::Sessions(page) => sessions(host, &page),
            Self::Hello => hello(),
            Self::Done => json!({"answer": Answer::Ok}),
        })
    }
}

/// A view as the protocol gives it: the host's own data is JSON again, not text.
pub fn view_json(view: &View) -> Value {
    let mut json = json!(view);
    let replaced = (0..view.replaced.len()).map(|place| format!("/replaced/{place}/process"));
    for pointer in replaced.chain(["/data".into(), "/agent/process".into()]) {
        if let Some(field) = json.pointer_mut(&pointer)
            && let Some(Ok(parsed)) = field.as_str().map(serde_json::from_str)
        {
            *field = parsed;
        }
    }
    json
}

fn sessions(host: &Host, page: &Page) -> Value {
    let mut views = host.views(page.after.as_deref());
    let summary = |it: View| {
        json!({
            "session": it.session, "parent": it.parent, "label": it.label,
            "working": it.working, "hold": it.hold, "resumable": it.resumable,
        })
    };
    let sessions: Vec<_> = views.by_ref().take(page.limit).map(summary).collect();
    let next = views.next().and(sessions.last()).map(|last| &last["session"]);
    json!({"sessions": sessions, "next": next})
}

fn hello() -> Value {
    let commands = Command::METHODS.iter().map(|(name, own)| (name, [own, COMMON].concat()));
    let others = OTHER_METHODS.iter().map(|(name, own)| (name, own.to_vec()));
    let methods: Map<_, _> =
        commands.chain(others).map(|(name, it)| (name.to_string(), json!(it))).collect();
    json!({
        "name": "lastword",
        "version": env!("CARGO_PKG_VERSION"),
        "protocol": PROTOCOL_VERSION,
        "format": lastword::FORMAT_VERSION,
        "methods": methods,
    })
}
