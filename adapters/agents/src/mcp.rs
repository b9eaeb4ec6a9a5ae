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

use lastword_core::command::Report;
use lastword_core::{ReportState, SessionId};
use serde_json::{Value, json};

/// The server's name, which agents put before the names of its tools.
pub const SERVER: &str = "lastword";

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
    if message.is_null() {
        let error = json!({"code": -32700, "message": "this is not JSON"});
        return Some(json!({"jsonrpc": "2.0", "id": null, "error": error}));
    }
    let (id, method, params) = (message.get("id")?, message.get("method")?, &message["params"]);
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
                let result = call(name, &params["arguments"]);
                let (Ok(words) | Err(words)) = &result;
                Ok(
                    json!({"content": [{"type": "text", "text": words}], "isError": result.is_err()}),
                )
            }
            _ => Err(json!({"code": -32602, "message": "you have no tool of that name"})),
        },
        _ => Err(json!({"code": -32601, "message": "this server has only tools"})),
    };
    Some(match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    })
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
    tool("report", description, properties, &["state", "text"])
}

/// The command for a call of the `report` tool. `worker` is whoever the connection belongs to.
pub fn report(worker: impl Into<SessionId>, arguments: &Value) -> Result<Report, String> {
    let state = serde_json::from_value::<ReportState>(arguments["state"].clone());
    match (state, arguments["text"].as_str()) {
        (Ok(state), Some(words)) => Ok(Report::new(worker, state, words)),
        _ => Err("give `text`, and `state` as progress, done, blocked or question".into()),
    }
}
