//! Claude Code reaches an MCP server over its own pipes. So lastword's tools need no process or
//! socket, and the caller can only be this agent.

use serde_json::{Value, json};

use super::text;
use crate::mcp::SERVER;
use crate::out::Out;
use crate::{Step, ToolRequest};

pub(super) fn arguments() -> [String; 2] {
    let servers = json!({"mcpServers": {SERVER: {"type": "sdk", "name": SERVER}}});
    [format!("--mcp-config={servers}"), format!("--allowedTools=mcp__{SERVER}")]
}

pub(super) fn heard(out: &mut Out, frame: &Value) {
    let message = frame["request"]["message"].clone();
    out.steps.push(Step::Tools(ToolRequest { message, id: text(&frame["request_id"]).into() }));
}

/// Claude Code wants a reply even to a notification.
pub(super) fn reply(out: &mut Out, request: &ToolRequest, reply: Option<Value>) {
    let reply = reply.unwrap_or_else(|| json!({"jsonrpc": "2.0", "id": 0, "result": {}}));
    super::reply(out, &request.id, json!({"mcp_response": reply}));
}
