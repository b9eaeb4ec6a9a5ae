//! The compound values that commands, events and views share. Events store their fields by order.

use serde::{Deserialize, Serialize};

use crate::{Json, ReportState, Text};

/// How a session's agent is started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AgentConfig {
    /// What the agent speaks, such as `claude`, `codex` or `acp`.
    pub protocol: Text,
    /// Its program.
    pub program: Text,
    /// The arguments that the host gives it, apart from those that the protocol needs.
    pub arguments: Vec<Text>,
    /// The folder that it works in.
    pub folder: Option<Text>,
    /// The names of the environment variables that the host sets. Their values are never stored.
    pub variables: Vec<Text>,
    /// All that the host needs in order to start it again, without any secret.
    pub description: Option<Json>,
}

/// A conversation that a new agent can resume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: Text,
    /// The protocol of the agent that has it.
    pub protocol: Text,
    /// Where it took place. Some agents find a conversation only from that folder.
    pub folder: Option<Text>,
}

/// Something that goes with a message, such as an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attachment {
    /// What it is, such as `image/png`.
    pub mime_type: Text,
    /// Its contents, in Base64 unless they are text. The rules never read them.
    pub data: Text,
}

impl Attachment {
    /// An attachment of this type.
    pub fn new(mime_type: impl Into<Text>, data: impl Into<Text>) -> Self {
        Self { mime_type: mime_type.into(), data: data.into() }
    }
}

/// One of the questions in a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PromptQuestion {
    /// The question.
    pub text: Text,
    /// The answers that the agent suggests.
    pub options: Vec<Text>,
    /// Several of them may be chosen.
    #[serde(default)]
    pub multiple: bool,
}

impl PromptQuestion {
    /// A question with these suggested answers.
    pub fn new(text: impl Into<Text>, options: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        let options = options.into_iter().map(Into::into).collect();
        Self { text: text.into(), options, multiple: false }
    }
}

/// What a worker reported on its task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TaskReport {
    /// How the task stands.
    pub state: ReportState,
    /// The worker's words.
    pub text: Text,
    /// It came after the timeout, and so does not decide the task's outcome.
    pub late: bool,
}

/// When a session carries on by itself (C1). By default it never does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CarryOnPolicy {
    /// How many times in a row it does so after a crash, a quit or a passing API failure.
    pub retries: u64,
    /// It does so once a usage limit is over.
    pub after_limit: bool,
}

impl CarryOnPolicy {
    /// With this many retries, and with or without waiting for a limit.
    pub fn new(retries: u64, after_limit: bool) -> Self {
        Self { retries, after_limit }
    }
}
