//! `streamGenerateContent`, for Gemini CLI.

use serde_json::{Value, json};

use super::{Answer, OBJECTION, Reply};

pub fn answer(reply: &Reply) -> Answer {
    let call =
        |name: &str, arguments: &Value| json!({"functionCall": {"name": name, "args": arguments}});
    let part = match reply {
        Reply::Say(text) | Reply::Stream(text) => json!({"text": text}),
        Reply::Run(command) => call("run_shell_command", &json!({"command": command})),
        Reply::Call(name, arguments) => call(&format!("mcp_lastword_{name}"), arguments),
        Reply::Use(name, arguments) => call(name, arguments),
        Reply::UsageLimit => {
            let daily = json!({
                "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                "violations": [{"quotaId": "RequestsPerDay"}],
            });
            return error(429, "RESOURCE_EXHAUSTED", json!([daily]));
        }
        Reply::Overloaded => return error(503, "UNAVAILABLE", json!([])),
        _ => return error(400, "INVALID_ARGUMENT", json!([])),
    };
    let mut candidate = json!({"content": {"role": "model", "parts": [part]}});
    if !matches!(reply, Reply::Stream(_)) {
        candidate["finishReason"] = json!("STOP");
    }
    Answer::Events(vec![json!({"candidates": [candidate]})])
}

fn error(code: u16, status: &str, details: Value) -> Answer {
    let error = json!({"code": code, "status": status, "message": OBJECTION, "details": details});
    Answer::Json { status: code, headers: vec![], body: json!({"error": error}) }
}
