use lastword_core::{Command, WaitId};
use serde_json::Value;

use crate::out::{list, text};

/// One thing for the host to do, or to know. Order matters: a command comes before the line that
/// must not reach the agent until the command is durable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// Give this to lastword.
    Submit(Command),
    /// Write this line, and a newline, to the agent.
    Write(String),
    /// The agent has started up. A message handed over before this is in doubt if it never does.
    Ready,
    /// Whether the agent has more to do. While it has, another turn may follow the one that ended.
    /// If it has not, and a turn is still open, the rules settle that turn after 20 s of silence.
    Active(bool),
    /// The agent said this to the person. Pieces join up without separators.
    Text(String),
    /// The agent waits for a person's response.
    Prompt(Prompt),
    /// The agent no longer wants a response to this prompt.
    PromptWithdrawn(WaitId),
    /// Serve this, then give the reply to [`tools_replied`](crate::Translator::tools_replied).
    Tools(ToolRequest),
    /// A later process can resume the conversation by this id.
    Conversation(String),
    /// The conversation that this process was to resume does not exist.
    ConversationLost,
    /// The agent will never be ready. This says why, and what a person can do about it.
    Unusable(String),
    /// The agent retries, or warns of something. Show it to the person. It ends nothing.
    Notice(String),
}

/// A request for permission, or some questions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prompt {
    /// Names the prompt, and the wait that stands for it.
    pub id: WaitId,
    /// The tool that the agent wants to use.
    pub tool: String,
    /// What it would give the tool.
    pub input: Value,
    /// Empty if the agent only wants permission.
    pub questions: Vec<Question>,
    /// What the agent wants the person to know before they answer, such as why it asks.
    pub warning: Option<String>,
}

impl Prompt {
    /// A request for permission. Assign to its fields to add questions or a warning.
    pub fn new(id: impl Into<WaitId>, tool: impl Into<String>, input: Value) -> Self {
        Self { id: id.into(), tool: tool.into(), input, questions: Vec::new(), warning: None }
    }
}

/// Something that an agent asks a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// The question.
    pub text: String,
    /// The answers that the agent suggests.
    pub options: Vec<String>,
}

impl Question {
    /// A question with these suggested answers.
    pub fn new(
        text: impl Into<String>,
        options: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { text: text.into(), options: options.into_iter().map(Into::into).collect() }
    }

    /// Claude Code and Codex word theirs alike.
    pub(crate) fn read(asked: &Value) -> Self {
        let options = list(&asked["options"]).iter().map(|option| text(&option["label"]).into());
        Self { text: text(&asked["question"]).into(), options: options.collect() }
    }
}

/// What a person says to a [`Prompt`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Response {
    /// The agent may use the tool, this once.
    Allow,
    /// It may not, for this reason. Its turn goes on.
    Deny(String),
    /// One answer for each question, in order.
    Answers(Vec<String>),
}

/// An MCP message that came over the agent's own pipes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolRequest {
    /// What to give to [`mcp::serve`](crate::mcp::serve).
    pub message: Value,
    /// What the translator needs in order to reply.
    pub(crate) id: String,
}
