//! What hosts and holders say to each other.
//!
//! The next host may be a later release. Any change to these types, or to those within them, needs a
//! new [`VERSION`].

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::spool::Spool;
use crate::link::Link;
use crate::received::Received;

/// Each side sends this first, in a form that never changes. A saved spool begins with it too.
pub(super) const VERSION: u32 = 2;

/// The first message from whoever has spawned the holder's program.
#[derive(Serialize, Deserialize)]
pub(super) enum Start {
    Hold(Box<Terms>),
    Watch,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Terms {
    pub agent: Program,
    /// Ends the agent on another machine, where the end of its transport does not.
    pub remote_end: Option<Program>,
    /// As it is stored.
    pub identity: String,
    pub socket: OsString,
    pub tool_socket: Option<OsString>,
    /// The agent's input stays open without a host.
    pub keeps_alive: bool,
    /// How long the agent may run without a host.
    pub patience: Duration,
}

/// The answer to [`Start::Hold`]: the agent's identity, or why it could not be started.
pub(super) type Started = Result<String, String>;

/// A command line. It travels over the socket, since its variables can be secrets.
#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    name: OsString,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, Option<OsString>)>,
    folder: Option<OsString>,
}

impl From<&Command> for Program {
    fn from(command: &Command) -> Self {
        let variables =
            command.get_envs().map(|(name, value)| (name.into(), value.map(Into::into)));
        Self {
            name: command.get_program().into(),
            arguments: command.get_args().map(Into::into).collect(),
            variables: variables.collect(),
            folder: command.get_current_dir().map(Into::into),
        }
    }
}

impl From<Program> for Command {
    fn from(Program { name, arguments, variables, folder }: Program) -> Self {
        let mut command = Self::new(name);
        command.args(arguments);
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        command
    }
}

/// The first message from whoever connects to the holder's socket.
#[derive(Serialize, Deserialize)]
pub(super) enum Opening {
    Attach(Role),
    /// It gets no answer, so that a store's writer can send it without waiting.
    Stop(StopStatus),
}

/// Why someone attaches to a holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It runs the agent from now on.
    Host {
        /// As in [`Spawn`](super::Spawn). It replaces what the last host said.
        keeps_alive: bool,
        /// Likewise.
        patience: Duration,
    },
    /// It only catches up with the agent. To the holder's clock, there is still no host.
    Visitor,
}

/// The answer to [`Opening::Attach`].
#[derive(Serialize, Deserialize)]
pub(super) enum Greeting {
    Welcome {
        spool: Spool,
        takes_input: bool,
    },
    /// Someone else is attached.
    Busy,
    /// The caller is one of the store's agents.
    Forbidden,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Commit(Commit),
    Pause(bool),
    /// Asks for [`Reply::Synced`].
    Sync,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Output(Received),
    /// All that the agent had written at the time of the request has been sent.
    Synced,
}

/// One step of a host, which the holder takes whole or not at all.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commit {
    /// What the next host goes on from. `None` keeps the one before.
    #[serde(with = "serde_bytes")]
    pub checkpoint: Option<Vec<u8>>,
    /// A part of the checkpoint that mostly grows. `None` keeps it as it is.
    pub appendix: Option<Appendix>,
    /// The outputs up to this number are in the checkpoint, and are dropped.
    pub taken: u64,
    /// Kept for the next host.
    pub notes: Vec<Note>,
    /// The notes up to this number are dropped.
    pub notes_taken: u64,
    /// What to do to the agent, in order.
    pub actions: Vec<Action>,
    /// How the session stands in the store.
    pub stop: StopStatus,
}

/// How a long text has changed, so that a commit need not carry all of it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Appendix {
    /// How many of its bytes stay.
    pub kept: usize,
    /// What follows them.
    pub added: String,
}

/// Something that a host has made of the agent's output, and has yet to pass on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// It only grows.
    pub number: u64,
    /// The host's own.
    pub text: String,
}

/// A call of the same name on the agent's [`Link`].
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the link's methods say what each does")]
pub enum Action {
    Write(String),
    ReplyToTool { connection: u64, line: Option<String> },
    End,
    EndAtRest,
    PassOver(Vec<u32>),
}

impl Action {
    /// Makes the call.
    pub fn apply_to(self, link: &mut Link) {
        match self {
            Self::Write(line) => link.write(&line),
            Self::ReplyToTool { connection, line } => {
                link.reply_to_tool(connection, line.as_deref())
            }
            Self::PassOver(strangers) => link.pass_over(strangers),
            Self::End => link.end(),
            Self::EndAtRest => link.end_at_rest(),
        }
    }
}

/// Whether a stop waits to be carried out. Of two, the later in this order holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StopStatus {
    /// The place in the session's history at which this was so.
    pub as_of: u64,
    /// If so, a holder with no host ends its agent at once.
    pub is_outstanding: bool,
}
