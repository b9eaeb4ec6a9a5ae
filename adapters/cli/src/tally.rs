//! What a run's events add up to. The store keeps no events.

use std::collections::HashMap;
use std::fmt;

use lastword::SessionId;
use lastword::agents::update::ToolStatus;
use lastword::supervisor::{Event, EventKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Under `--json-schema`, Claude Code gives its result to this tool.
const STRUCTURED_OUTPUT_TOOL: &str = "StructuredOutput";

#[derive(Default)]
pub struct Tally {
    /// All that the run's own agent has said, if that is wanted.
    pub text: Option<String>,
    /// What it said after its last tool call, in the last turn that had words there.
    pub answer: Option<String>,
    pub structured_output: Option<Value>,
    /// Of the whole team.
    pub usage: Usage,
    /// Each session's latest running total.
    costs: HashMap<SessionId, f64>,
}

/// A figure that no agent gave is left empty.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl Tally {
    pub fn new(keeps_text: bool) -> Self {
        Self { text: keeps_text.then(String::new), ..Self::default() }
    }

    pub fn add(&mut self, event: &Event, own: &SessionId) {
        match &event.kind {
            EventKind::Usage { usage, .. } => {
                let sum = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
                self.usage.input_tokens = sum(self.usage.input_tokens, usage.input_tokens);
                self.usage.output_tokens = sum(self.usage.output_tokens, usage.output_tokens);
                if let Some(total) = usage.total_cost_usd {
                    // A total that falls is that of a new process.
                    let before = self.costs.insert(event.session.clone(), total);
                    *self.usage.cost_usd.get_or_insert(0.0) +=
                        total - before.filter(|before| *before <= total).unwrap_or(0.0);
                }
            }
            _ if event.session != *own => {}
            EventKind::Text { text, .. } => self.text.iter_mut().for_each(|all| *all += text),
            EventKind::TurnEnded { answer, .. } if !answer.is_empty() => {
                self.answer = Some(answer.clone());
            }
            EventKind::ToolCall { call, .. }
                if call.title.split(' ').next() == Some(STRUCTURED_OUTPUT_TOOL)
                    && call.status == ToolStatus::Completed =>
            {
                self.structured_output = Some(call.input.clone());
            }
            EventKind::Prompt { .. } => self.end_line(),
            _ => {}
        }
    }

    pub fn end_line(&mut self) {
        if let Some(text) = self.text.as_mut().filter(|it| !it.is_empty() && !it.ends_with('\n')) {
            text.push('\n');
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.input_tokens.map(|count| format!("{count} tokens in")),
            self.output_tokens.map(|count| format!("{count} tokens out")),
            self.cost_usd.map(|cost| format!("${cost:.4}")),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
