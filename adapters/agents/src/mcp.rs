//! Serves tools to an agent over the Model Context Protocol, a message at a time and without I/O.
//!
//! ```
//! use lastword_agents::mcp;
//! use serde_json::json;
//!
//! let arguments = json!({"state": "done", "text": "The build is fixed."});
//! let params = json!({"name": "report", "arguments": arguments});
//! let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
//!
//! let reply = mcp::serve(&message, &[mcp::report_tool()], |_name, arguments| {
//!     let report = mcp::report("worker-1", arguments)?; // Submit this, and only then reply.
//!     Ok(format!("Stored as {}.", report.state))
//! });
//! assert_eq!(reply.unwrap()["result"]["content"][0]["text"], "Stored as done.");
//! ```

mod server;

use lastword_core::command::Report;
use lastword_core::{ReportState, SessionId};
use serde_json::{Value, json};

pub use server::Server;

/// The server's name, which agents put before the names of its tools.
pub const SERVER: &str = "lastword";

/// What a subagent is told when it calls one of the tools.
pub(crate) const SUBAGENT_REFUSAL: &str =
    "only the main agent may use this tool; give your result to the agent that started you";

/// Listing and calling tools is the same in all of these. The newest is first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Answers one message, or `Null` for a line that is not JSON. A notification gets no reply.
///
/// `call` gets the name of one of `tools` and its arguments, and returns words for the model.
pub fn serve(
    message: &Value,
    tools: &[Value],
    call: impl FnOnce(&str, &Value) -> Result<String, String>,
) -> Option<Value> {
    match read(message, tools) {
        Request::Answered(reply) => reply,
        Request::Call { id, name, arguments } => Some(call_reply(id, call(name, arguments))),
    }
}

/// What a message asks of the server.
pub(crate) enum Request<'m> {
    /// Nothing but this reply. A notification gets none.
    Answered(Option<Value>),
    /// A call of one of the tools, which [`call_reply`] answers.
    Call { id: &'m Value, name: &'m str, arguments: &'m Value },
}

pub(crate) fn read<'m>(message: &'m Value, tools: &[Value]) -> Request<'m> {
    let reply = |id, result| Request::Answered(Some(reply(id, result)));
    let error = |code: i32, words: &str| Err(json!({"code": code, "message": words}));
    if message.is_null() {
        return reply(&Value::Null, error(-32700, "this is not JSON"));
    }
    let (Some(id), Some(method)) = (message.get("id"), message.get("method")) else {
        return Request::Answered(None);
    };
    let params = &message["params"];
    let result = match method.as_str().unwrap_or_default() {
        "initialize" => {
            let asked = VERSIONS.iter().find(|version| params["protocolVersion"] == **version);
            Ok(json!({
                "protocolVersion": asked.unwrap_or(&VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": tools})),
        "tools/call" => match params["name"].as_str() {
            Some(name) if tools.iter().any(|tool| tool["name"] == name) => {
                return Request::Call { id, name, arguments: &params["arguments"] };
            }
            _ => error(-32602, "you have no tool of that name"),
        },
        _ => error(-32601, "this server has only tools"),
    };
    reply(id, result)
}

/// The reply to a call, with words for the model either way.
pub(crate) fn call_reply(id: &Value, result: Result<String, String>) -> Value {
    let (Ok(words) | Err(words)) = &result;
    reply(id, Ok(json!({"content": [{"type": "text", "text": words}], "isError": result.is_err()})))
}

fn reply(id: &Value, result: Result<Value, Value>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    }
}

/// A tool's definition. `properties` holds a JSON Schema for each argument.
pub fn tool(name: &str, description: &str, properties: Value, required: &[&str]) -> Value {
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        // Otherwise Claude may have to search for the tool before it can see it.
        "_meta": {"anthropic/alwaysLoad": true},
    })
}

/// The definition of a worker's `report` tool.
pub fn report_tool() -> Value {
    let description = "Tells your orchestrator how your task stands. It sees nothing else that you \
        write. Call this before you end your turn.";
    let properties = json!({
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
    });
    let mut report = tool("report", description, properties, &["state", "text"]);
    // Otherwise codex-acp has a model review each call, and that model may refuse it.
    report["annotations"] = json!({"destructiveHint": false, "openWorldHint": false});
    report
}

/// The command for a call of the `report` tool. `worker` is whoever the connection belongs to.
pub fn report(worker: impl Into<SessionId>, arguments: &Value) -> Result<Report, String> {
    let state = serde_json::from_value::<ReportState>(arguments["state"].clone());
    match (state, arguments["text"].as_str()) {
        (Ok(state), Some(words)) => Ok(Report::new(worker, state, words)),
        _ => Err("give `text`, and `state` as progress, done, blocked or question".into()),
    }
}
