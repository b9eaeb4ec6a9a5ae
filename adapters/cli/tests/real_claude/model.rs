//! A stand-in for the Messages API, on loopback. It gives its replies in order.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::support::wait_for;

/// When [`Reply::UsageLimit`] is over, in Unix seconds.
pub const RESET_S: u64 = 4_102_444_800;

#[derive(Clone)]
pub enum Reply {
    Say(&'static str),
    Use(&'static str, Value),
    /// Says it after two seconds.
    SaySlowly(&'static str),
    /// Never answers.
    Hang,
    BadRequest,
    UsageLimit,
}

pub struct Model {
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<Value>>>,
    thread: Option<JoinHandle<()>>,
}

impl Model {
    /// The last reply is repeated.
    pub fn start(replies: Vec<Reply>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let asked = Arc::<Mutex<Vec<Value>>>::default();
        let (serving, log) = (server.clone(), asked.clone());
        let thread = thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (number, mut request) in serving.incoming_requests().enumerate() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                // The agent also asks for titles and the like, without tools.
                let mut reply = &Reply::Say("Aside.");
                if !body["tools"][0].is_null() && !request.url().contains("count_tokens") {
                    let mut log = log.lock();
                    reply = &replies[log.len().min(replies.len() - 1)];
                    log.push(body.clone());
                }
                unanswered.extend(answer(request, &body, reply, number));
            }
        });
        Self { server, asked, thread: Some(thread) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The conversation in each request so far, as text.
    pub fn conversations(&self) -> Vec<String> {
        self.asked.lock().iter().map(|body| body["messages"].to_string()).collect()
    }

    pub fn was_offered(&self, tool: &str) -> bool {
        self.asked.lock()[0]["tools"].as_array().unwrap().iter().any(|it| it["name"] == tool)
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        wait_for("a request to the model", || (self.asked.lock().len() >= count).then_some(()));
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Returns the request if it is to stay open.
fn answer(request: Request, body: &Value, reply: &Reply, number: usize) -> Option<Request> {
    let error = |status: u16, kind: &str, message: &str| {
        let error = json!({"type": "error", "error": {"type": kind, "message": message}});
        response("application/json", error.to_string()).with_status_code(status)
    };
    let limit = |name, value: &str| header(&format!("anthropic-ratelimit-unified-{name}"), value);
    let response = match reply {
        Reply::Hang => return Some(request),
        Reply::Say(text) => message(body, number, json!({"type": "text", "text": text})),
        Reply::SaySlowly(text) => {
            thread::sleep(Duration::from_secs(2));
            return answer(request, body, &Reply::Say(text), number);
        }
        Reply::Use(name, input) => {
            let id = format!("toolu_{number}");
            message(
                body,
                number,
                json!({"type": "tool_use", "id": id, "name": name, "input": input}),
            )
        }
        Reply::BadRequest => error(400, "invalid_request_error", "The mock objects."),
        Reply::UsageLimit => error(429, "rate_limit_error", "No more for now.")
            .with_header(limit("status", "rejected"))
            .with_header(limit("reset", &RESET_S.to_string()))
            .with_header(limit("representative-claim", "five_hour")),
    };
    // The agent may have been ended meanwhile.
    let _ = request.respond(response);
    None
}

fn message(body: &Value, number: usize, block: Value) -> tiny_http::ResponseBox {
    let mut empty = block.clone();
    let (stop_reason, delta) = if block["type"] == "text" {
        empty["text"] = json!("");
        ("end_turn", json!({"type": "text_delta", "text": block["text"]}))
    } else {
        empty["input"] = json!({});
        (
            "tool_use",
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()}),
        )
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let mut message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant",
        "model": body["model"], "content": [], "stop_reason": null, "usage": usage,
    });
    if body["stream"] != true {
        (message["content"], message["stop_reason"]) = (json!([block]), json!(stop_reason));
        return response("application/json", message.to_string());
    }
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": empty}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let events =
        events.map(|it| format!("event: {}\ndata: {it}\n\n", it["type"].as_str().unwrap()));
    response("text/event-stream", events.concat())
}

fn response(kind: &str, body: String) -> tiny_http::ResponseBox {
    Response::from_string(body).with_header(header("content-type", kind)).boxed()
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}
