//! A worker's `report` tool, as an MCP server that Claude Code reaches over its own pipes. So it
//! needs no process or socket, the caller can only be this agent, and a report always arrives
//! before the end of its turn.

use lastword_core::ReportState;
use lastword_core::command::Report;
use serde_json::{Value, json};

use super::{Out, text};
use crate::{ReportCall, Step};

pub(super) fn arguments() -> [String; 2] {
    let servers = json!({"mcpServers": {"lastword": {"type": "sdk", "name": "lastword"}}});
    [format!("--mcp-config={servers}"), "--allowedTools=mcp__lastword__report".into()]
}

fn definition() -> Value {
    json!({
        "name": "report",
        "description": "Tells your orchestrator how your task stands. It sees nothing else that \
            you write. Call this before you end your turn.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "state": {
                    "type": "string",
                    "enum": ["progress", "done", "blocked", "question"],
                    "description": "done: the whole task is finished. blocked: you cannot go on. \
                        question: you need an answer. progress: some of the task is left.",
                },
                "text": {
                    "type": "string",
                    "description": "What is finished, what you tried and ruled out, what is left.",
                },
            },
            "required": ["state", "text"],
        },
        // Otherwise the model may have to search for the tool before it can see it.
        "_meta": {"anthropic/alwaysLoad": true},
    })
}

pub(super) fn serve(out: &mut Out, request: &Value) {
    let message = &request["request"]["message"];
    let params = &message["params"];
    let result = match text(&message["method"]) {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "lastword", "version": env!("CARGO_PKG_VERSION")},
        }),
        "tools/list" => json!({"tools": [definition()]}),
        "tools/call" if params["name"] == "report" => return call(out, request),
        method if method == "ping" || message["id"].is_null() => json!({}),
        _ => {
            let error = json!({"code": -32601, "message": "this server has only the report tool"});
            return reply(out, request, "error", error);
        }
    };
    reply(out, request, "result", result);
}

fn call(out: &mut Out, request: &Value) {
    let arguments = &request["request"]["message"]["params"]["arguments"];
    let state = serde_json::from_value::<ReportState>(arguments["state"].clone());
    let (Ok(state), Some(words)) = (state, arguments["text"].as_str()) else {
        let problem = "give `text`, and `state` as progress, done, blocked or question";
        return acknowledge(out, request, Err(problem.into()));
    };
    let report = Report::new(&out.session, state, words);
    out.steps.push(Step::Report(ReportCall { report, request: request.clone() }));
}

pub(super) fn acknowledge(out: &mut Out, request: &Value, stored: Result<(), String>) {
    let words = match &stored {
        Ok(()) => "Your orchestrator has the report.".into(),
        Err(problem) => format!("The report was not stored: {problem}"),
    };
    let result = json!({"content": [{"type": "text", "text": words}], "isError": stored.is_err()});
    reply(out, request, "result", result);
}

/// Claude Code wants a reply even to a notification, which has no id.
fn reply(out: &mut Out, request: &Value, field: &str, value: Value) {
    let id = request["request"]["message"].get("id").cloned().unwrap_or(json!(0));
    let response = json!({"mcp_response": {"jsonrpc": "2.0", "id": id, field: value}});
    out.reply(text(&request["request_id"]), response);
}
