use lastword_core::command::Respond;
use lastword_core::{Command, PromptAnswer, SessionId, Text, WaitId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::{list, text};
use crate::update::Update;

/// One thing for the host to do, or to know. Order matters: a command comes before the line that
/// must not reach the agent until the command is durable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// The agent thinks, uses a tool, plans or counts its tokens.
    Update(Update),
}

/// A request for permission, or some questions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// The agent takes [`Response::AllowAlways`].
    pub can_allow_always: bool,
    /// The agent takes [`Response::AllowWith`].
    pub can_change_input: bool,
}

impl Prompt {
    /// A request for permission. Assign to its fields to add questions or a warning.
    pub fn new(id: impl Into<WaitId>, tool: impl Into<String>, input: Value) -> Self {
        Self {
            id: id.into(),
            tool: tool.into(),
            input,
            questions: Vec::new(),
            warning: None,
            can_allow_always: false,
            can_change_input: false,
        }
    }
}

/// Something that an agent asks a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// The question.
    pub text: String,
    /// The answers that the agent suggests.
    pub options: Vec<String>,
    /// Several of them may be chosen.
    pub multiple: bool,
}

impl Question {
    /// A question with these suggested answers.
    pub fn new(
        text: impl Into<String>,
        options: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let options = options.into_iter().map(Into::into).collect();
        Self { text: text.into(), options, multiple: false }
    }

    /// Claude Code and Codex word theirs alike.
    pub(crate) fn read(asked: &Value) -> Self {
        let options = list(&asked["options"]).iter().map(|option| text(&option["label"]));
        Self {
            multiple: asked["multiSelect"] == true,
            ..Self::new(text(&asked["question"]), options)
        }
    }
}

/// What a person says to a [`Prompt`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Response {
    /// The agent may use the tool, this once.
    Allow,
    /// It may not, for this reason. Its turn goes on.
    Deny(String),
    /// One answer for each question, in order.
    Answers(Vec<String>),
    /// The agent may use the tool, and need not ask about such a use again. The agent decides what
    /// counts as one, and for how long.
    AllowAlways,
    /// The agent may use the tool this once, with this input in place of its own.
    AllowWith(Value),
    /// As [`Response::Answers`], where a question can have several.
    Choices(Vec<Vec<String>>),
}

impl Response {
    /// What was chosen for each question, if it answers questions.
    pub(crate) fn choices(&self) -> Option<Vec<Vec<String>>> {
        match self {
            Self::Answers(answers) => Some(answers.iter().map(|one| vec![one.clone()]).collect()),
            Self::Choices(choices) => Some(choices.clone()),
            _ => None,
        }
    }

    /// The command that stores it.
    pub fn to_command(&self, session: &SessionId, prompt: &WaitId) -> Respond {
        let command = |answer| Respond::new(session, prompt, answer);
        match self {
            Self::Allow => command(PromptAnswer::Allow),
            Self::AllowAlways => command(PromptAnswer::AllowAlways),
            Self::AllowWith(input) => command(PromptAnswer::Allow).input(input.to_string()),
            Self::Deny(reason) => command(PromptAnswer::Deny).words([reason.as_str().into()]),
            Self::Answers(_) | Self::Choices(_) => {
                let answers = self.choices().into_iter().flatten().map(|all| all.join(", ").into());
                let mut command = command(PromptAnswer::Answers).words(Vec::from_iter(answers));
                if let Self::Choices(choices) = self {
                    let texts =
                        |all: &Vec<String>| all.iter().map(|one| Text::from(&**one)).collect();
                    command.choices = choices.iter().map(texts).collect();
                }
                command
            }
        }
    }

    /// The reverse of [`Response::to_command`].
    pub(crate) fn of_command(Respond { answer, input, words, choices, .. }: Respond) -> Self {
        let strings = |texts: &Vec<Text>| Vec::from_iter(texts.iter().map(Text::to_string));
        match (answer, input.map(|input| input.parse())) {
            (PromptAnswer::Allow, None) => Self::Allow,
            (PromptAnswer::Allow, Some(Ok(input))) => Self::AllowWith(input),
            (PromptAnswer::AllowAlways, _) => Self::AllowAlways,
            (PromptAnswer::Answers, _) if choices.is_empty() => Self::Answers(strings(&words)),
            (PromptAnswer::Answers, _) => Self::Choices(choices.iter().map(strings).collect()),
            _ => Self::Deny(strings(&words).concat()),
        }
    }
}

/// An MCP message that came over the agent's own pipes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolRequest {
    /// What to give to [`mcp::serve`](crate::mcp::serve).
    pub message: Value,
    /// What the translator needs in order to reply.
    pub(crate) id: String,
}
