//! A person's response to a prompt, as JSON.

use lastword::agents::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// What a person says to a prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum PromptResponse {
    /// The agent may use the tool, this once. If the prompt allows it, `input` replaces the agent's.
    Allow { input: Option<Value> },
    /// It may, and need not ask about such a use again. The prompt says whether this is on offer.
    AllowAlways {},
    /// It may not, for this reason. Its turn goes on.
    Deny { reason: Option<String> },
    /// One answer for each question, in order.
    Answers { answers: Vec<String> },
    /// The same, where a question can have several.
    Choices { choices: Vec<Vec<String>> },
}

impl From<PromptResponse> for Response {
    fn from(response: PromptResponse) -> Self {
        match response {
            PromptResponse::Allow { input } => input.map_or(Self::Allow, Self::AllowWith),
            PromptResponse::AllowAlways {} => Self::AllowAlways,
            PromptResponse::Deny { reason } => Self::Deny(reason.unwrap_or("Not allowed.".into())),
            PromptResponse::Answers { answers } => Self::Answers(answers),
            PromptResponse::Choices { choices } => Self::Choices(choices),
        }
    }
}
