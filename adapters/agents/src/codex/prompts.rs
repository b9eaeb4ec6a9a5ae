//! Codex's approvals and questions. Each kind wants its reply in another form.

use std::collections::VecDeque;

use lastword_core::WaitId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::out::{Out, list, text};
use crate::{Prompt, Question, Response, form, rpc};

/// How many edits can be under way at once and still be shown in their prompts.
const EDITS: usize = 16;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Prompts {
    open: rpc::Prompts<(Origin, Form)>,
    /// A request to edit files names only its item. The changes come in the item.
    edits: VecDeque<Value>,
}

/// What asks. An MCP server's request has no item, and may have no turn.
#[derive(Debug, Serialize, Deserialize)]
struct Origin {
    thread: String,
    turn: Option<String>,
    item: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
enum Form {
    Decision,
    /// An MCP server wants a yes or a no.
    Consent,
    /// It wants the fields of this schema.
    Fields(Value),
    /// It wants what no answer can give, such as proof of who the person is.
    Unanswerable,
    /// Those that are asked for.
    Permissions(Value),
    /// The questions' ids.
    Answers(Vec<String>),
}

impl Prompts {
    pub fn asked(&mut self, out: &mut Out, id: &Value, method: &str, params: &Value) {
        let mut input = params.as_object().cloned().unwrap_or_default();
        let bookkeeping = ["threadId", "turnId", "itemId", "startedAtMs", "availableDecisions"];
        input.retain(|name, value| !value.is_null() && !bookkeeping.contains(&name.as_str()));
        let mut questions = Vec::new();
        let (tool, form) = match method {
            "item/commandExecution/requestApproval" => ("commandExecution", Form::Decision),
            "item/fileChange/requestApproval" => {
                let edit = self.edits.iter().find(|edit| edit["id"] == params["itemId"]);
                input.extend(edit.map(|edit| ("changes".into(), edit["changes"].clone())));
                ("fileChange", Form::Decision)
            }
            "item/permissions/requestApproval" => {
                ("permissions", Form::Permissions(params["permissions"].clone()))
            }
            "mcpServer/elicitation/request" => {
                let schema = &params["requestedSchema"];
                questions = form::questions(schema);
                let form = match params.get("challenge") {
                    Some(_) => Form::Unanswerable,
                    None if questions.is_empty() => Form::Consent,
                    None => Form::Fields(schema.clone()),
                };
                ("mcpServer", form)
            }
            "item/tool/requestUserInput" => {
                let asked = list(&params["questions"]);
                questions.extend(asked.iter().map(Question::read));
                let ids = asked.iter().map(|question| text(&question["id"]).into());
                ("requestUserInput", Form::Answers(ids.collect()))
            }
            _ => return rpc::refuse(out, id),
        };
        let field = |name: &str| params[name].as_str().map(String::from);
        let thread = text(&params["threadId"]).into();
        let origin = Origin { thread, turn: field("turnId"), item: field("itemId") };
        let warning = field("reason").or(field("message")).filter(|words| !words.is_empty());
        let offered = params["availableDecisions"].as_array();
        let can_allow_always = match form {
            Form::Decision => offered.is_none_or(|all| all.contains(&json!("acceptForSession"))),
            _ => matches!(form, Form::Permissions(_)),
        };
        let prompt =
            Prompt { questions, warning, can_allow_always, ..Prompt::new("", tool, input.into()) };
        self.open.open(out, id, prompt, (origin, form));
    }

    pub fn heard(&mut self, out: &mut Out, method: &str, params: &Value) {
        let item = &params["item"];
        if let ("item/completed", Some(id)) = (method, item["id"].as_str()) {
            self.open.withdraw_where(out, |(origin, _)| {
                params["threadId"] == origin.thread && origin.item.as_deref() == Some(id)
            });
        }
        match (method, text(&item["type"])) {
            ("serverRequest/resolved", _) => _ = self.open.withdraw(out, &params["requestId"]),
            ("item/started", "fileChange") => {
                self.edits.truncate(EDITS - 1);
                self.edits.push_front(item.clone());
            }
            ("item/completed", "fileChange") => self.edits.retain(|edit| edit["id"] != item["id"]),
            _ => {}
        }
    }

    /// A prompt that outlived its turn would hold the queue and put off the wrap-up.
    pub fn turn_ends(&mut self, out: &mut Out, thread: &str, turn: &str) {
        self.open.withdraw_where(out, |(origin, _)| {
            origin.thread == thread && origin.turn.as_deref() == Some(turn)
        });
    }

    /// The host has written the reply itself. Returns the thread that asked.
    pub fn answered(&mut self, out: &mut Out, id: &Value) -> Option<String> {
        self.open.answered(out, id).map(|(origin, _)| origin.thread)
    }

    /// A denial is `decline`, since `cancel` would also abort the turn.
    pub fn respond(&mut self, out: &mut Out, prompt: &WaitId, response: Response) {
        let choices = response.choices();
        self.open.answer(out, prompt, |(_, form)| match (form, response) {
            (Form::Decision, Response::Allow) => json!({"decision": "accept"}),
            (Form::Decision, Response::AllowAlways) => json!({"decision": "acceptForSession"}),
            (Form::Decision, _) => json!({"decision": "decline"}),
            (Form::Consent, Response::Allow) => json!({"action": "accept", "content": {}}),
            (Form::Fields(schema), _) => {
                match choices.and_then(|choices| form::content(&schema, &choices)) {
                    Some(content) => json!({"action": "accept", "content": content}),
                    None => json!({"action": "decline"}),
                }
            }
            (Form::Consent | Form::Unanswerable, _) => json!({"action": "decline"}),
            (Form::Permissions(asked), Response::Allow) => {
                json!({"permissions": asked, "scope": "turn"})
            }
            (Form::Permissions(asked), Response::AllowAlways) => {
                json!({"permissions": asked, "scope": "session"})
            }
            (Form::Permissions(_), _) => json!({"permissions": {}}),
            (Form::Answers(ids), _) => {
                let answers = choices.into_iter().flatten().map(|all| json!({"answers": all}));
                json!({"answers": Map::from_iter(ids.into_iter().zip(answers))})
            }
        });
    }
}
