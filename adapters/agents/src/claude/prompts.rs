//! Claude Code's requests for permission, its questions and its MCP servers' forms, as prompts.

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::{WaitId, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Out, blocks, list, text};
use crate::{Prompt, Question, Response, Step, form};

const PROMPT: &str = "claude:prompt:";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Prompts {
    open: Vec<Open>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Open {
    request_id: String,
    prompt: Prompt,
    /// The tool call that it is about. A form names none.
    call: Option<String>,
    /// The subagent that asks. It can outlast the turn that started it.
    subagent: Option<String>,
    /// The schema, if it is a form.
    form: Option<Value>,
    /// The changes to its permissions with which Claude Code would not ask this again.
    suggestions: Value,
}

impl Prompts {
    /// Takes a `can_use_tool` or an `elicitation`.
    pub fn open(&mut self, out: &mut Out, request_id: &str, request: &Value) {
        let id = format!("{PROMPT}{request_id}");
        let is_form = request["subtype"] == "elicitation";
        let prompt = if is_form { form_prompt(id, request) } else { tool_prompt(id, request) };
        let kind =
            if prompt.questions.is_empty() { WaitKind::Approval } else { WaitKind::Question };
        out.submit(Wait::new(&out.session, &prompt.id, kind));
        out.steps.push(Step::Prompt(prompt.clone()));
        self.open.retain(|open| open.request_id != request_id);
        self.open.push(Open {
            request_id: request_id.into(),
            prompt,
            call: request["tool_use_id"].as_str().map(String::from),
            subagent: request["agent_id"].as_str().map(String::from),
            form: is_form.then(|| request["requested_schema"].clone()),
            suggestions: request["permission_suggestions"].clone(),
        });
    }

    /// Withdraws the prompts that this frame shows to be over. A host's SDK can answer one unseen.
    pub fn heard(&mut self, out: &mut Out, frame: &Value, has_background_tasks: bool) {
        let is_over = |open: &mut Open| match (text(&frame["type"]), text(&frame["subtype"])) {
            ("control_cancel_request", _) => frame["request_id"] == *open.request_id,
            ("user", _) => open.call.as_deref().is_some_and(|call| {
                blocks(frame, "tool_result").any(|result| result["tool_use_id"] == call)
            }),
            ("system", "task_notification") => {
                open.subagent.as_deref().is_some_and(|subagent| frame["task_id"] == subagent)
            }
            // A form does not say who asks, so it may be a background task's.
            ("result", _) if frame["parent_tool_use_id"].is_null() => {
                !(has_background_tasks && (open.subagent.is_some() || open.form.is_some()))
            }
            ("system", "session_state_changed") => frame["state"] == "idle",
            _ => false,
        };
        for open in self.open.extract_if(.., is_over) {
            out.submit(WaitEnd::new(&out.session, &open.prompt.id));
            out.steps.push(Step::PromptWithdrawn(open.prompt.id));
            // Otherwise the form's server would go on waiting.
            if open.form.is_some() && frame["type"] != "control_cancel_request" {
                super::reply(out, &open.request_id, json!({"action": "cancel"}));
            }
        }
    }

    /// The host has written an answer itself.
    pub fn answered(&mut self, out: &mut Out, request_id: &str) {
        self.close(out, request_id);
    }

    pub fn respond(&mut self, out: &mut Out, id: &WaitId, response: Response) {
        let Some(open) = id.strip_prefix(PROMPT).and_then(|request| self.close(out, request))
        else {
            return;
        };
        let reply = match &open.form {
            Some(schema) => form_reply(out, schema, &open.prompt, response),
            None => tool_reply(open.prompt, open.suggestions, response),
        };
        super::reply(out, &open.request_id, reply);
    }

    fn close(&mut self, out: &mut Out, request_id: &str) -> Option<Open> {
        let place = self.open.iter().position(|open| open.request_id == request_id)?;
        let open = self.open.remove(place);
        out.submit(WaitEnd::new(&out.session, &open.prompt.id));
        Some(open)
    }
}

fn tool_prompt(id: String, request: &Value) -> Prompt {
    let mut prompt = Prompt::new(id, text(&request["tool_name"]), request["input"].clone());
    if prompt.tool == "AskUserQuestion" {
        prompt.questions = list(&prompt.input["questions"]).iter().map(Question::read).collect();
    } else {
        prompt.can_change_input = true;
        prompt.can_allow_always = !list(&request["permission_suggestions"]).is_empty()
            && request["suppress_always_allow_rule"] != true;
    }
    let reason = match (text(&request["decision_reason"]), text(&request["decision_reason_type"])) {
        ("", "mode") => "Its permission mode does not allow this.",
        ("", "rule") => "A rule in its settings says to ask.",
        (reason, _) => reason,
    };
    let path = request["blocked_path"].as_str().map(|path| format!("It needs access to {path}"));
    let unchecked = match request["auto_mode_unchecked"] == true {
        true => "Auto mode's safety check did not run for this.",
        false => "",
    };
    prompt.warning = warning(&[reason, unchecked, &path.unwrap_or_default()]);
    prompt
}

fn form_prompt(id: String, request: &Value) -> Prompt {
    let shown = ["message", "url", "requested_schema"].into_iter();
    let input = shown.filter_map(|name| Some((name.into(), request.get(name)?.clone())));
    let mut prompt =
        Prompt::new(id, text(&request["mcp_server_name"]), Map::from_iter(input).into());
    prompt.questions = form::questions(&request["requested_schema"]);
    prompt.warning =
        warning(&["title", "description", "message", "url"].map(|name| text(&request[name])));
    prompt
}

fn warning(parts: &[&str]) -> Option<String> {
    let lines = parts.iter().filter(|part| !part.is_empty()).map(|part| without_colours(part));
    lines.reduce(|above, line| above + "\n" + &line)
}

/// Claude Code's reasons can hold a terminal's escape sequences.
fn without_colours(words: &str) -> String {
    let mut pieces = words.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| {
        piece.split_once(|letter: char| letter.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)
    });
    std::iter::once(first).chain(rest).collect()
}

/// Answers never pass for a permission, nor a permission for answers.
fn tool_reply(prompt: Prompt, suggestions: Value, response: Response) -> Value {
    let Prompt { mut input, questions, can_allow_always, .. } = prompt;
    let deny = |message: &str| json!({"behavior": "deny", "message": message});
    let allow = |input| json!({"behavior": "allow", "updatedInput": input});
    match (response.choices(), response, questions.is_empty()) {
        (_, Response::Deny(message), _) => deny(&message),
        (Some(choices), _, false) => {
            let pairs = questions.into_iter().zip(choices);
            let answers = pairs.map(|(asked, chosen)| (asked.text, json!(chosen.join(", "))));
            if let Some(input) = input.as_object_mut() {
                input.insert("answers".into(), Map::from_iter(answers).into());
            }
            allow(input)
        }
        (None, _, false) => deny("The questions were not answered."),
        (_, Response::Allow, true) => allow(input),
        (_, Response::AllowWith(changed), true) => allow(changed),
        (_, Response::AllowAlways, true) if can_allow_always => {
            let mut reply = allow(input);
            reply["updatedPermissions"] = suggestions;
            reply
        }
        _ => deny("Not allowed."),
    }
}

fn form_reply(out: &mut Out, schema: &Value, prompt: &Prompt, response: Response) -> Value {
    match (response.choices(), response, prompt.questions.is_empty()) {
        (_, Response::Allow, true) if schema.is_null() => return json!({"action": "accept"}),
        (_, Response::Allow, true) => return json!({"action": "accept", "content": {}}),
        (Some(choices), _, false) => match form::content(schema, &choices) {
            Some(content) => return json!({"action": "accept", "content": content}),
            None => out.notice("the answers do not fit the form, so it was declined"),
        },
        _ => {}
    }
    json!({"action": "decline"})
}
