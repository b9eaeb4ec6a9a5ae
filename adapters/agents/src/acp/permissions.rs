//! An agent's requests for permission, each with options of its own to choose from.

use std::collections::VecDeque;

use lastword_core::WaitId;
use serde_json::{Value, json};

use crate::mcp::SERVER;
use crate::out::{Out, list};
use crate::rpc::{self, Prompts};
use crate::{Prompt, Response};

/// How many tool calls can be under way at once and still be described in their prompts.
const CALLS: usize = 16;

#[derive(Debug)]
pub(super) struct Permissions {
    /// Each with its options.
    open: Prompts<Value>,
    /// Newest first. A request may give only the id of a call that was announced before.
    calls: VecDeque<Value>,
    /// Without lastword's tools, a server of that name is someone else's.
    has_tools: bool,
}

impl Permissions {
    pub fn new(has_tools: bool) -> Self {
        Self { open: Prompts::default(), calls: VecDeque::new(), has_tools }
    }

    pub fn announced(&mut self, call: &Value) {
        self.calls.truncate(CALLS - 1);
        self.calls.push_front(call.clone());
    }

    /// `too_late`: the request has crossed a cancel.
    pub fn asked(&mut self, out: &mut Out, id: &Value, params: &Value, too_late: bool) {
        let (call, options) = (&params["toolCall"], &params["options"]);
        if too_late {
            return rpc::reply(out, id, cancelled());
        }
        let known = self.calls.iter().find(|known| known["toolCallId"] == call["toolCallId"]);
        let known = known.unwrap_or(&Value::Null);
        if self.has_tools && is_lastwords(params, known) {
            return rpc::reply(out, id, choose(options, "allow_once"));
        }
        let field = |name| call.get(name).or(known.get(name));
        let tool = field("title").and_then(Value::as_str).unwrap_or("a tool");
        let input = field("rawInput").or(field("content")).cloned().unwrap_or_default();
        self.open.open(out, id, Prompt::new("", tool, input), options.clone());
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

/// ACP does not say whose tool a call is, and a title or an input is the model's to choose. So only
/// the marks that these two agents add count; with any other, the person is asked.
fn is_lastwords(request: &Value, announced: &Value) -> bool {
    let gemini = &request["toolCall"]["_meta"]["gemini-cli"]["mcp"]["server_name"];
    // Under this mark Codex's adapter writes the input itself, with the model's one level down.
    let is_codex = request["_meta"]["is_mcp_tool_approval"] == true
        && announced["_meta"]["is_mcp_tool_call"] == true;
    gemini == SERVER || is_codex && announced["rawInput"]["server"] == SERVER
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
