//! The tool calls that are under way, and whose they are.

use std::collections::VecDeque;

use serde_json::{Map, Value};

use super::vendor::Vendor;
use crate::mcp::SERVER;
use crate::out::text;

/// How many can be under way at once and still be described in their prompts.
const MAX_CALLS: usize = 64;

/// Newest first. A request for permission may give only the id of a call.
#[derive(Debug, Default)]
pub(super) struct ToolCalls(VecDeque<Call>);

#[derive(Debug)]
struct Call {
    id: Value,
    /// With OpenCode this is the tool's name. Later titles are the model's.
    first_title: String,
    fields: Value,
    is_subagents: bool,
}

impl ToolCalls {
    /// Takes a `tool_call` or a `tool_call_update`, and says whether that call is over.
    pub fn updated(&mut self, update: &Value) -> bool {
        let place = self.0.iter().position(|call| call.id == update["toolCallId"]);
        let known = place.and_then(|place| self.0.remove(place));
        if matches!(text(&update["status"]), "completed" | "failed") {
            return true;
        }
        let mut call = known.unwrap_or_else(|| Call {
            id: update["toolCallId"].clone(),
            first_title: text(&update["title"]).into(),
            fields: Map::new().into(),
            is_subagents: false,
        });
        call.is_subagents |= has_subagents_mark(&update["_meta"]);
        for name in ["title", "rawInput", "content", "_meta"] {
            if !update[name].is_null() {
                call.fields[name] = update[name].clone();
            }
        }
        self.0.truncate(MAX_CALLS - 1);
        self.0.push_front(call);
        false
    }

    /// What has been said of this call, or `Null`.
    pub fn get(&self, id: &Value) -> &Value {
        self.0.iter().find(|call| call.id == *id).map_or(&Value::Null, |call| &call.fields)
    }

    /// At a turn's end. A subagent may work on in the background.
    pub fn forget_main_agents(&mut self) {
        self.0.retain(|call| call.is_subagents);
    }

    /// `params` are those of an MCP `tools/call`. Where it cannot be told, the answer is no.
    pub fn is_subagents(&self, params: &Value, vendor: Vendor, conversation: Option<&str>) -> bool {
        let (marks, mut calls) = (&params["_meta"], self.0.iter());
        match vendor {
            Vendor::Claude => {
                calls.any(|call| call.is_subagents && call.id == marks["claudecode/toolUseId"])
            }
            Vendor::Codex => marks["threadId"].as_str().is_some_and(|id| Some(id) != conversation),
            // OpenCode announces the main agent's calls alone.
            Vendor::OpenCode => {
                let tool = format!("{SERVER}_{}", text(&params["name"]));
                calls.clone().any(|call| call.first_title == "task")
                    && !calls.any(|call| call.first_title == tool)
            }
            _ => {
                let mut alike = calls.filter(|call| call.fields["rawInput"] == params["arguments"]);
                alike.next().is_some_and(|call| call.is_subagents)
                    && alike.all(|call| call.is_subagents)
            }
        }
    }
}

/// The marks of claude-agent-acp, Qwen and Copilot.
fn has_subagents_mark(marks: &Value) -> bool {
    marks["claudeCode"]["parentToolUseId"].is_string()
        || marks["parentToolCallId"].is_string()
        || marks["github.com/copilot"]["agentId"].is_string()
}
