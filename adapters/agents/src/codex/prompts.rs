//! Codex's approvals and questions. Each kind wants its reply in another form.

use std::collections::VecDeque;

use lastword_core::WaitId;
use serde_json::{Map, Value, json};

use crate::out::{Out, list, text};
use crate::{Prompt, Question, Response, rpc};

/// How many edits can be under way at once and still be shown in their prompts.
const EDITS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Prompts {
    /// Each with the thread that asks.
    open: rpc::Prompts<(String, Form)>,
    /// A request to edit files names only its item. The changes come in the item.
    edits: VecDeque<Value>,
}

#[derive(Debug)]
enum Form {
    Decision,
    Elicitation,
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
            "mcpServer/elicitation/request" => ("mcpServer", Form::Elicitation),
            "item/tool/requestUserInput" => {
                let asked = list(&params["questions"]);
                questions.extend(asked.iter().map(Question::read));
                let ids = asked.iter().map(|question| text(&question["id"]).into());
                ("requestUserInput", Form::Answers(ids.collect()))
            }
            _ => return rpc::refuse(out, id),
        };
        let thread = text(&params["threadId"]).into();
        let prompt = Prompt { questions, ..Prompt::new("", tool, input.into()) };
        self.open.open(out, id, prompt, (thread, form));
    }

    pub fn heard(&mut self, out: &mut Out, method: &str, params: &Value) {
        let item = &params["item"];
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

    /// The host has written the reply itself. Returns the thread that asked.
    pub fn answered(&mut self, out: &mut Out, id: &Value) -> Option<String> {
        self.open.answered(out, id).map(|(thread, _)| thread)
    }

    /// A denial is `decline`, since `cancel` would also abort the turn.
    pub fn respond(&mut self, out: &mut Out, prompt: &WaitId, response: Response) {
        self.open.answer(out, prompt, |(_, form)| match (form, response) {
            (Form::Decision, Response::Allow) => json!({"decision": "accept"}),
            (Form::Decision, _) => json!({"decision": "decline"}),
            (Form::Elicitation, Response::Allow) => json!({"action": "accept", "content": {}}),
            (Form::Elicitation, _) => json!({"action": "decline"}),
            (Form::Permissions(asked), Response::Allow) => {
                json!({"permissions": asked, "scope": "turn"})
            }
            (Form::Permissions(_), _) => json!({"permissions": {}}),
            (Form::Answers(ids), Response::Answers(answers)) => {
                let answers = answers.into_iter().map(|answer| json!({"answers": [answer]}));
                json!({"answers": Map::from_iter(ids.into_iter().zip(answers))})
            }
            (Form::Answers(_), _) => json!({"answers": {}}),
        });
    }
}
