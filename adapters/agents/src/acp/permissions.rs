//! An agent's requests for permission, each with options of its own to choose from.

use lastword_core::WaitId;
use serde_json::{Value, json};

use crate::Response;
use crate::mcp::SERVER;
use crate::out::{Out, list};
use crate::rpc::{self, Prompts};

#[derive(Debug)]
pub(super) struct Permissions {
    /// Each with its options.
    open: Prompts<Value>,
    /// Without lastword's tools, a server of that name is someone else's.
    has_tools: bool,
}

impl Permissions {
    pub fn new(has_tools: bool) -> Self {
        Self { open: Prompts::default(), has_tools }
    }

    /// `too_late`: the request has crossed a cancel.
    pub fn asked(&mut self, out: &mut Out, id: &Value, params: &Value, too_late: bool) {
        let (call, options) = (&params["toolCall"], &params["options"]);
        if too_late {
            return rpc::reply(out, id, cancelled());
        }
        if self.has_tools && is_lastwords(call) {
            return rpc::reply(out, id, choose(options, "allow_once"));
        }
        let tool = call["title"].as_str().unwrap_or("a tool");
        let input = call.get("rawInput").unwrap_or(&call["content"]).clone();
        self.open.open(out, id, (tool, input, Vec::new()), options.clone());
    }

    pub fn respond(&mut self, out: &mut Out, prompt: &WaitId, response: &Response) {
        let kind = if *response == Response::Allow { "allow_once" } else { "reject_once" };
        self.open.answer(out, prompt, |options| choose(&options, kind));
    }

    /// Gemini heeds no cancel until its requests are answered.
    pub fn cancel(&mut self, out: &mut Out) {
        self.open.dismiss(out, &cancelled());
    }

    /// Even a request that the agent withdraws is owed a reply.
    pub fn withdraw(&mut self, out: &mut Out, id: &Value) {
        if self.open.withdraw(out, id) {
            rpc::reply(out, id, cancelled());
        }
    }

    pub fn answered(&mut self, out: &mut Out, id: &Value) {
        self.open.answered(out, id);
    }
}

/// A call's title and input are the model's to choose, so only what the agent adds counts.
fn is_lastwords(call: &Value) -> bool {
    call["_meta"]["gemini-cli"]["mcp"]["server_name"] == SERVER
}

/// No other option stands in: one that holds for always is more than the person said.
fn choose(options: &Value, kind: &str) -> Value {
    match list(options).iter().find(|option| option["kind"] == kind) {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        None => cancelled(),
    }
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}
