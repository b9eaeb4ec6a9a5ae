//! Claude Code reaches an MCP server over its own pipes. So lastword's tools need no process or
//! socket, and the caller can only be this agent.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{blocks, text};
use crate::mcp::{self, SERVER};
use crate::out::Out;
use crate::{Step, ToolRequest};

/// The main agent's tool calls that have no result yet. Subagents get the same tools, and not all
/// of their frames are shown, so a call is known for a subagent's by not being among these.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct OwnCalls(HashSet<String>);

impl OwnCalls {
    /// Takes a frame of the main agent's.
    pub fn heard(&mut self, frame: &Value) {
        let streamed = Some(&frame["event"]["content_block"]);
        let streamed = streamed.filter(|block| block["type"] == "tool_use");
        for call in blocks(frame, "tool_use").chain(streamed) {
            self.0.insert(text(&call["id"]).into());
        }
        for result in blocks(frame, "tool_result") {
            self.0.remove(text(&result["tool_use_id"]));
        }
        if frame["type"] == "result" {
            self.0.clear();
        }
    }

    pub fn is_subagents(&self, message: &Value) -> bool {
        let call = message["params"]["_meta"]["claudecode/toolUseId"].as_str();
        message["method"] == "tools/call" && call.is_some_and(|call| !self.0.contains(call))
    }
}

/// Claude Code adds these to any servers and allowed tools that the user gives.
pub(super) fn arguments() -> [String; 2] {
    let servers = json!({"mcpServers": {SERVER: {"type": "sdk", "name": SERVER}}});
    [format!("--mcp-config={servers}"), format!("--allowedTools=mcp__{SERVER}")]
}

/// Plan mode asks about every MCP tool, even an allowed one. A report changes nothing that the
/// mode guards, whereas an orchestrator's tools set other agents to work.
pub(super) fn is_report_held_by_mode(request: &Value) -> bool {
    request["tool_name"] == format!("mcp__{SERVER}__report")
        && request["mcp_server"]["source"] == "sdk"
        && request["decision_reason_type"] == "mode"
        && request["matched_ask_rule"].is_null()
}

/// A subagent's call is refused here, so that no host can serve it by mistake.
pub(super) fn heard(out: &mut Out, frame: &Value, own_calls: &OwnCalls) {
    let message = frame["request"]["message"].clone();
    let request = ToolRequest { message, id: text(&frame["request_id"]).into() };
    if frame["request"]["server_name"] == SERVER && own_calls.is_subagents(&request.message) {
        let refusal = mcp::call_reply(&request.message["id"], Err(mcp::SUBAGENT_REFUSAL.into()));
        reply(out, &request, Some(refusal));
    } else {
        out.steps.push(Step::Tools(request));
    }
}

/// Claude Code wants a reply even to a notification.
pub(super) fn reply(out: &mut Out, request: &ToolRequest, reply: Option<Value>) {
    let reply = reply.unwrap_or_else(|| json!({"jsonrpc": "2.0", "id": 0, "result": {}}));
    super::reply(out, &request.id, json!({"mcp_response": reply}));
}
