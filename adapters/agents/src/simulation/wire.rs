//! The agent's side of the three protocols.

mod acp;
mod claude;
mod codex;

use serde_json::Value;

use crate::{Acp, Claude, Codex, Launch, Translator};

/// The id of every scripted agent's conversation.
const CONVERSATION: &str = "conversation";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Claude,
    Codex,
    Acp,
}

/// What a line from the host means.
pub enum Incoming {
    /// A stage of the start-up, with its reply.
    Handshake(Value),
    /// The stage that resumes a conversation, with the reply for either case.
    Resume {
        found: Value,
        missing: Value,
    },
    Message {
        envelope: Envelope,
        text: String,
    },
    /// `turn` is the agent's number for the turn that it names, if the protocol names one.
    Interrupt {
        request: Value,
        turn: Option<u64>,
    },
    Response {
        prompt: u64,
        allowed: bool,
    },
    ToolReply(Value),
    EndShell,
    Other,
}

/// The ids by which an agent speaks of a message.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    request: Value,
    tag: Value,
}

/// Something that an agent says. Turns are numbered from 1 in each process.
pub enum Outgoing<'a> {
    Accepted { message: &'a Envelope, turn: u64 },
    TurnStarted { turn: u64, opening: &'a [Envelope] },
    Joined(&'a Envelope),
    Text,
    Prompt(u64),
    PromptWithdrawn(u64),
    Shell { is_running: bool },
    InterruptTaken { request: &'a Value, dropped: &'a [Envelope] },
    NothingToInterrupt(&'a Value),
    InterruptFailed(&'a Value),
    TurnEnded { turn: u64, opening: &'a [Envelope], verdict: Verdict },
}

/// An agent's own account of a turn's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Completed,
    Failed,
    UsageLimit,
    Cancelled,
}

impl Protocol {
    pub fn translator(self, launch: Launch) -> Box<dyn Translator> {
        match self {
            Self::Claude => Box::new(Claude::new(launch)),
            Self::Codex => Box::new(Codex::new(launch)),
            Self::Acp => Box::new(Acp::new(launch)),
        }
    }

    pub fn read(self, frame: &Value) -> Incoming {
        match self {
            Self::Claude => claude::read(frame),
            Self::Codex => codex::read(frame),
            Self::Acp => acp::read(frame),
        }
    }

    pub fn frames(self, outgoing: Outgoing) -> Vec<Value> {
        match self {
            Self::Claude => claude::frames(outgoing),
            Self::Codex => codex::frames(outgoing),
            Self::Acp => acp::frames(outgoing),
        }
    }

    /// The frame for a tool message, unless that goes over the tool socket.
    pub fn tool_frame(self, message: &Value) -> Option<Value> {
        (self == Self::Claude).then(|| claude::tool_frame(message))
    }
}
