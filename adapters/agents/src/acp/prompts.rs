//! An agent's requests for permission, each with options of its own, and its forms.

use lastword_core::WaitId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::vendor::Vendor;
use crate::mcp::SERVER;
use crate::out::{Out, list, text};
use crate::{Prompt, Response, form, rpc};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Prompts(rpc::Prompts<Asked>);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Asked {
    /// The id of the tool call that waits for the response, or `Null`.
    call: Value,
    kind: Kind,
}

#[derive(Debug, Serialize, Deserialize)]
enum Kind {
    Permission { options: Value },
    Form { schema: Value },
}

impl Asked {
    /// `announced`: what earlier updates said of the call.
    pub fn permission(params: &Value, announced: &Value, vendor: Vendor) -> (Self, Prompt) {
        let call = &params["toolCall"];
        let field = |name| [&call[name], &announced[name]].into_iter().find(|got| !got.is_null());
        let title = field("title").and_then(Value::as_str).unwrap_or("a tool");
        let input = field("rawInput").or(field("content")).cloned().unwrap_or_default();
        let mut prompt = Prompt::new("", title, input);
        // Qwen says here why it asks. Others put the model's own description in the same place.
        if vendor == Vendor::Qwen {
            let mut parts = list(&call["content"]).iter();
            prompt.warning =
                parts.find_map(|part| part["content"]["text"].as_str()).map(Into::into);
        }
        let options = list(&params["options"]);
        prompt.can_allow_always = options.iter().any(|option| option["kind"] == "allow_always");
        let kind = Kind::Permission { options: params["options"].clone() };
        (Self { call: call["toolCallId"].clone(), kind }, prompt)
    }

    pub fn form(params: &Value) -> (Self, Prompt) {
        let schema = params["requestedSchema"].clone();
        let mut prompt = Prompt::new("", "a form", json!({"message": params["message"]}));
        prompt.questions = form::questions(&schema);
        prompt.warning = params["message"].as_str().map(String::from);
        (Self { call: params["toolCallId"].clone(), kind: Kind::Form { schema } }, prompt)
    }

    pub fn reply(&self, response: &Response) -> Value {
        match &self.kind {
            Kind::Permission { options } => {
                let kind = match response {
                    Response::Allow => "allow_once",
                    Response::AllowAlways => "allow_always",
                    _ => "reject_once",
                };
                // No other option stands in: one that holds for always is more than the person said.
                match list(options).iter().find(|option| option["kind"] == kind) {
                    Some(option) => {
                        json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}})
                    }
                    None => self.cancellation(),
                }
            }
            Kind::Form { schema } => {
                let content = match (response, form::questions(schema).is_empty()) {
                    (Response::Allow, true) => Some(json!({})),
                    (_, false) => response.choices().and_then(|all| form::content(schema, &all)),
                    _ => None,
                };
                match content {
                    Some(content) => json!({"action": "accept", "content": content}),
                    None => json!({"action": "decline"}),
                }
            }
        }
    }

    pub fn cancellation(&self) -> Value {
        match self.kind {
            Kind::Permission { .. } => json!({"outcome": {"outcome": "cancelled"}}),
            Kind::Form { .. } => json!({"action": "cancel"}),
        }
    }
}

impl Prompts {
    pub fn open(&mut self, out: &mut Out, request: &Value, prompt: Prompt, asked: Asked) {
        self.0.open(out, request, prompt, asked);
    }

    pub fn respond(&mut self, out: &mut Out, prompt: &WaitId, response: &Response) {
        self.0.answer(out, prompt, |asked| asked.reply(response));
    }

    /// Gemini heeds no cancel until its requests are answered.
    pub fn cancel_all(&mut self, out: &mut Out) {
        self.0.dismiss_each(out, |_, asked| Some(asked.cancellation()));
    }

    /// The call is over, so nothing waits for the response any more.
    pub fn cancel_for_call(&mut self, out: &mut Out, call: &Value) {
        let fits = |asked: &Asked| !call.is_null() && asked.call == *call;
        self.0.dismiss_each(out, |_, asked| fits(asked).then(|| asked.cancellation()));
    }

    /// Even a request that the agent withdraws is owed a reply.
    pub fn withdraw(&mut self, out: &mut Out, id: &Value) {
        self.0.dismiss_each(out, |request, asked| (request == id).then(|| asked.cancellation()));
    }

    pub fn answered(&mut self, out: &mut Out, id: &Value) {
        self.0.answered(out, id);
    }
}

/// ACP does not say whose tool a call is, and a title or an input is the model's to choose. So only
/// the marks that these agents add count; with any other, the person is asked.
pub(super) fn is_for_lastwords_tool(request: &Value, announced: &Value, vendor: Vendor) -> bool {
    let marks = &request["toolCall"]["_meta"];
    let is_geminis = marks["gemini-cli"]["mcp"]["server_name"] == SERVER;
    // A server of that name from a settings file has another source.
    let server = &marks["claudeCode"]["mcpServer"];
    let is_claudes = server["name"] == SERVER && server["source"] == "dynamic";
    // Under this mark Codex's adapter writes the input itself, with the model's one level down.
    let is_codexs = request["_meta"]["is_mcp_tool_approval"] == true
        && announced["_meta"]["is_mcp_tool_call"] == true
        && announced["rawInput"]["server"] == SERVER;
    // With more underscores it would be the tool of a server whose name only begins like ours.
    let tool = text(&marks["toolName"]).strip_prefix(&format!("mcp__{SERVER}__"));
    let is_qwens = vendor == Vendor::Qwen
        && tool.is_some_and(|tool| !tool.starts_with('_') && !tool.contains("__"));
    is_geminis || is_claudes || is_codexs || is_qwens
}
