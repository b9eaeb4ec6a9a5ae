//! The tool calls that are under way, and whose they are.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::vendor::Vendor;
use crate::mcp::SERVER;
use crate::out::{list, owned, text};
use crate::update::{Diff, ToolCall, ToolKind, ToolStatus, text_of};

/// How many can be under way at once and still be described in their prompts.
const MAX_CALLS: usize = 64;
/// Each update repeats the output so far, so later pieces are left out.
const MAX_TERMINAL_BYTES: usize = 64 << 10;

/// Newest first. A request for permission may give only the id of a call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct ToolCalls(VecDeque<Call>);

#[derive(Debug, Serialize, Deserialize)]
struct Call {
    id: Value,
    /// With OpenCode this is the tool's name. Later titles are the model's.
    first_title: String,
    fields: Value,
    diffs: Vec<Diff>,
    /// codex-acp gives a command's output only in pieces.
    terminal_output: String,
    is_subagents: bool,
}

impl ToolCalls {
    /// Takes a `tool_call` or a `tool_call_update`, and gives all that is now known of that call.
    pub fn updated(&mut self, update: &Value) -> ToolCall {
        let place = self.0.iter().position(|call| call.id == update["toolCallId"]);
        let known = place.and_then(|place| self.0.remove(place));
        let mut call = known.unwrap_or_else(|| Call {
            id: update["toolCallId"].clone(),
            first_title: text(&update["title"]).into(),
            fields: Map::new().into(),
            diffs: Vec::new(),
            terminal_output: String::new(),
            is_subagents: false,
        });
        call.is_subagents |= has_subagents_mark(&update["_meta"]);
        for name in ["title", "kind", "status", "rawInput", "rawOutput", "content", "_meta"] {
            if !update[name].is_null() {
                call.fields[name] = update[name].clone();
            }
        }
        if call.terminal_output.len() < MAX_TERMINAL_BYTES {
            call.terminal_output += text(&update["_meta"]["terminal_output_delta"]["data"]);
        }
        // The content that tells of the result often leaves out the changes.
        let diffs = Vec::from_iter(list(&update["content"]).iter().filter_map(diff));
        if !diffs.is_empty() {
            call.diffs = diffs;
        }
        let shown = call.shown();
        if !shown.is_over() {
            self.0.truncate(MAX_CALLS - 1);
            self.0.push_front(call);
        }
        shown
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

impl Call {
    fn shown(&self) -> ToolCall {
        let fields = &self.fields;
        ToolCall {
            id: text(&self.id).into(),
            title: text(&fields["title"]).into(),
            kind: ToolKind::deserialize(&fields["kind"]).unwrap_or_default(),
            status: ToolStatus::read(&fields["status"]),
            input: fields["rawInput"].clone(),
            output: text_of(&fields["content"])
                .or_else(|| text_of(&fields["rawOutput"]))
                .or_else(|| Some(self.terminal_output.clone()).filter(|output| !output.is_empty())),
            diffs: self.diffs.clone(),
        }
    }
}

fn diff(content: &Value) -> Option<Diff> {
    let (old_text, new_text) = (owned(&content["oldText"]), owned(&content["newText"]));
    let path = owned(&content["path"]).filter(|_| content["type"] == "diff")?;
    Some(Diff { path, old_text, new_text, patch: None })
}

/// The marks of claude-agent-acp, Qwen and Copilot.
fn has_subagents_mark(marks: &Value) -> bool {
    marks["claudeCode"]["parentToolUseId"].is_string()
        || marks["parentToolCallId"].is_string()
        || marks["github.com/copilot"]["agentId"].is_string()
}
