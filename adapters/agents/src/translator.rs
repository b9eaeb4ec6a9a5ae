use std::collections::BTreeMap;
use std::fmt::Debug;

use lastword_core::{AgentNumber, Attachment, SendId, SessionId, Timestamp, TurnId, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::Frames;
use crate::{Acp, Claude, Codex, Response, Step, ToolRequest, json, mcp};

/// Speaks one agent's protocol, for one process. Implement it to add an agent.
///
/// It does no I/O and decides no outcome: it says what the agent said, as commands, and the rules
/// do the rest. The host carries out the [`Step`]s of each call in order.
pub trait Translator: Debug + Send {
    /// Opens the protocol. [`Step::Ready`] follows, now or from a later call.
    fn begin(&mut self) -> Vec<Step>;

    /// Takes a frame of the agent's output, or `Null` for a line that is not JSON. A frame that it
    /// does not know is never an error. A frame earns a `heartbeat`, at most one a second, unless it
    /// only tells of a retry or a warning: those are no progress.
    fn heard_frame(&mut self, frame: &Value, now: Timestamp) -> Vec<Step>;

    /// Carries out `deliver`. Call it only once `hand_over` has been taken.
    fn deliver(&mut self, send: SendId, text: &str) -> Vec<Step>;

    /// As [`Translator::deliver`], with all that the effect carries. An error says why the agent
    /// cannot take the message. By default that is so if it has attachments.
    fn deliver_message(&mut self, send: SendId, message: Message) -> Result<Vec<Step>, String> {
        match message.attachments {
            [] => Ok(self.deliver(send, message.text)),
            _ => Err(NO_ATTACHMENTS.into()),
        }
    }

    /// Carries out `interrupt`.
    fn interrupt(&mut self, turn: Option<TurnId>) -> Vec<Step>;

    /// As [`Translator::heard_frame`], for a line that is not parsed yet. A frame that cannot be
    /// read is reported as a [`Step::Notice`].
    fn heard(&mut self, line: &str, now: Timestamp) -> Vec<Step> {
        // What a host's own translator needs of a large frame is not known.
        match if self.built_in().is_some() { Frames::thinned(line) } else { Frames::whole(line) } {
            Ok(frames) => frames.tell(self, now),
            Err(error) => {
                let (substitute, steps) = json::unreadable(line, &error);
                [steps, self.heard_frame(&substitute, now)].concat()
            }
        }
    }

    /// Whether it wants [`Translator::heard_silence`] called if the agent writes nothing for 5 s.
    fn minds_silence(&self) -> bool {
        false
    }

    /// The agent has written nothing for 5 s, or for 5 s since the last such call.
    fn heard_silence(&mut self) -> Vec<Step> {
        Vec::new()
    }

    /// The arguments that make the agent's program speak this protocol.
    fn arguments(&self) -> Vec<String> {
        Vec::new()
    }

    /// The environment variables that it needs for that.
    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Whether the agent can take a message now. If not, `hand_over` waits until it can.
    fn takes_message(&self) -> bool {
        true
    }

    /// Whether a new process could carry on this one's conversation. If not, a
    /// [`Step::Conversation`] is not stored.
    fn can_resume(&self) -> bool {
        true
    }

    /// Whether the error output of a process that has exited says what [`Step::ConversationLost`]
    /// does.
    fn lost_conversation(&self, _stderr: &str) -> bool {
        false
    }

    /// Passes on a person's response. One to a prompt that is no longer open does nothing.
    fn respond(&mut self, _prompt: &WaitId, _response: Response) -> Vec<Step> {
        Vec::new()
    }

    /// Whether this MCP `tools/call` comes from a subagent, which must not speak for its parent.
    fn is_subagents_call(&self, _message: &Value) -> bool {
        false
    }

    /// Passes on the reply to a [`Step::Tools`]. A notification has none.
    fn tools_replied(&mut self, _request: ToolRequest, _reply: Option<Value>) -> Vec<Step> {
        Vec::new()
    }

    /// Ends the agent's background work and those waits. New work is ended as it appears, until
    /// [`Translator::allow_background_work`].
    fn end_background_work(&mut self) -> Vec<Step> {
        Vec::new()
    }

    /// Undoes [`Translator::end_background_work`] for work that starts from now on.
    fn allow_background_work(&mut self) {}

    /// Takes a frame that the host wrote itself. Its messages count as a person's sends, and its
    /// interrupts as a person's Stops. Carry out the steps before the frame is written.
    fn overheard(&mut self, _frame: &Value) -> Vec<Step> {
        Vec::new()
    }

    /// Only lastword's own translators can be handed on to the next host.
    #[doc(hidden)]
    fn built_in(&self) -> Option<BuiltIn<&Claude, &Codex, &Acp>> {
        None
    }
}

/// One of lastword's own translators, borrowed to be saved or owned once it is restored.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "it is not exported")]
pub enum BuiltIn<C, X, A> {
    Claude(C),
    Codex(X),
    Acp(A),
}

pub(crate) const NO_ATTACHMENTS: &str = "this agent takes no attachments; send the text alone";

/// What the effect `deliver` carries. Start from [`Message::new`] and assign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message<'m> {
    /// Its text.
    pub text: &'m str,
    /// What goes with the text.
    pub attachments: &'m [Attachment],
    /// A model may have written the text. It must not get the powers of a person's typing, such as
    /// running a command or reading a file that it names.
    pub verbatim: bool,
}

impl<'m> Message<'m> {
    /// A person's typing, with no attachments.
    pub fn new(text: &'m str) -> Self {
        Self { text, attachments: &[], verbatim: false }
    }

    /// Its attachments, unless one of them is no image.
    pub(crate) fn images(&self) -> Result<&'m [Attachment], String> {
        match self.attachments.iter().find(|other| !other.mime_type.starts_with("image/")) {
            Some(other) => Err(format!("only images can be attached, not {:?}", other.mime_type)),
            None => Ok(self.attachments),
        }
    }
}

/// What a translator is told about its process. Start from [`Launch::new`] and assign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launch {
    /// The session that the process serves.
    pub session: SessionId,
    /// Its number.
    pub agent: AgentNumber,
    /// Must be random: the ids of messages and turns are made from it, and both lastword and the
    /// agent drop one whose id they have seen.
    pub seed: u128,
    /// The absolute path of the folder that it works in.
    pub folder: String,
    /// What an earlier process gave as [`Step::Conversation`], to resume it.
    pub conversation: Option<String>,
    /// If it is to get lastword's [tools](crate::mcp): a program and its arguments, which serve
    /// them on standard input and output. A translator may give [`Step::Tools`] instead.
    pub tools: Option<(String, Vec<String>)>,
    /// The file name of the agent's program, without its extension, if the host knows it.
    pub program: Option<String>,
    /// The id of the method to log in with, if an ACP agent asks for a login.
    pub auth_method: Option<String>,
    /// The model to use, if not the one in the agent's own settings.
    pub model: Option<String>,
    /// The agent's own name for the mode that says what it asks permission for.
    pub permission_mode: Option<String>,
    /// Codex's own name for its sandbox.
    pub sandbox: Option<String>,
    /// The host's own MCP servers, by name. They can hold secrets, so they are not serialized.
    #[serde(skip)]
    pub mcp_servers: BTreeMap<String, mcp::Server>,
    /// No other translator will serve this agent, so its number alone keeps the ids apart.
    pub(crate) is_sole_translator: bool,
}

impl Launch {
    /// For a new conversation in `/`, without tools.
    pub fn new(session: impl Into<SessionId>, agent: impl Into<AgentNumber>, seed: u128) -> Self {
        let (session, agent) = (session.into(), agent.into());
        Self {
            session,
            agent,
            seed,
            folder: "/".into(),
            conversation: None,
            tools: None,
            program: None,
            auth_method: None,
            model: None,
            permission_mode: None,
            sandbox: None,
            mcp_servers: BTreeMap::new(),
            is_sole_translator: false,
        }
    }
}
