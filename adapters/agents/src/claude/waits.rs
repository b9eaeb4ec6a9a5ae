//! Claude Code's prompts, background tasks and timer, as waits.

use std::collections::{BTreeMap, BTreeSet};

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::{WaitId, WaitKind};
use serde_json::{Map, Value, json};

use super::{Out, list, text};
use crate::{Prompt, Question, Response, Step};

pub(super) const TIMER: &str = "claude:timer";
const PROMPT: &str = "claude:prompt:";
const TASK: &str = "claude:task:";

#[derive(Debug, Default)]
pub(super) struct Waits {
    /// By request id.
    prompts: BTreeMap<String, Prompt>,
    tasks: BTreeSet<String>,
    background_forbidden: bool,
}

impl Waits {
    pub fn heard(&mut self, out: &mut Out, frame: &Value) {
        let request_id = text(&frame["request_id"]);
        match (text(&frame["type"]), text(&frame["subtype"])) {
            ("control_request", _) if frame["request"]["subtype"] == "can_use_tool" => {
                self.open_prompt(out, request_id, &frame["request"]);
            }
            ("control_cancel_request", _) => {
                let withdrawn = self.close_prompt(out, request_id);
                out.steps.extend(withdrawn.map(|prompt| Step::PromptWithdrawn(prompt.id)));
            }
            ("system", "background_tasks_changed") => self.set_tasks(out, list(&frame["tasks"])),
            ("command_lifecycle", _) if !frame["wakeup_source"].is_null() => end(out, TIMER),
            ("user", _) => match frame["tool_use_result"]["scheduledFor"].as_u64() {
                Some(0) => end(out, TIMER),
                Some(due) if !self.background_forbidden => {
                    let timer = Wait::new(&out.session, TIMER, WaitKind::ScheduledWake);
                    out.submit(timer.until(due).ends_with_agent(true));
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn open_prompt(&mut self, out: &mut Out, request_id: &str, request: &Value) {
        let (tool, input) = (text(&request["tool_name"]), &request["input"]);
        let asks = tool == "AskUserQuestion";
        let prompt = Prompt {
            id: format!("{PROMPT}{request_id}").into(),
            tool: tool.into(),
            input: input.clone(),
            questions: list(&input["questions"])
                .iter()
                .filter(|_| asks)
                .map(Question::read)
                .collect(),
            warning: None,
        };
        let kind = if asks { WaitKind::Question } else { WaitKind::Approval };
        out.submit(Wait::new(&out.session, &prompt.id, kind));
        out.steps.push(Step::Prompt(prompt.clone()));
        self.prompts.insert(request_id.into(), prompt);
    }

    pub fn close_prompt(&mut self, out: &mut Out, request_id: &str) -> Option<Prompt> {
        self.prompts.remove(request_id).inspect(|prompt| end(out, &prompt.id))
    }

    pub fn respond(&mut self, out: &mut Out, id: &WaitId, response: Response) {
        let request_id = id.strip_prefix(PROMPT).unwrap_or_default();
        let Some(Prompt { mut input, questions, .. }) = self.close_prompt(out, request_id) else {
            return;
        };
        // Answers must never pass for a permission.
        let response = match response {
            Response::Answers(_) if questions.is_empty() => Response::Deny("Not allowed.".into()),
            response => response,
        };
        if let (Response::Answers(answers), Some(input)) = (&response, input.as_object_mut()) {
            let pairs = questions.into_iter().zip(answers);
            let answers: Map<_, _> =
                pairs.map(|(asked, answer)| (asked.text, json!(answer))).collect();
            input.insert("answers".into(), answers.into());
        }
        let reply = match response {
            Response::Allow | Response::Answers(_) => {
                json!({"behavior": "allow", "updatedInput": input})
            }
            Response::Deny(message) => json!({"behavior": "deny", "message": message}),
        };
        super::reply(out, request_id, reply);
    }

    /// The frame gives the whole live set. Ambient tasks are the agent's own housekeeping.
    fn set_tasks(&mut self, out: &mut Out, tasks: &[Value]) {
        let mut ended = std::mem::take(&mut self.tasks);
        for task in tasks.iter().filter(|task| task["ambient"] != true) {
            let id = text(&task["task_id"]);
            if !self.tasks.insert(id.into()) || ended.remove(id) {
                continue;
            }
            let kind = match text(&task["task_type"]) {
                "local_agent" => WaitKind::Subagent,
                "local_workflow" => WaitKind::Workflow,
                _ => WaitKind::Shell,
            };
            match self.background_forbidden {
                true => stop_task(out, id),
                false => out.submit(Wait::new(&out.session, format!("{TASK}{id}"), kind)),
            }
        }
        // After the new ones have begun, so that a worker is never without a wait in between.
        for id in ended {
            end(out, &format!("{TASK}{id}"));
        }
    }

    pub fn end_background_work(&mut self, out: &mut Out) {
        self.background_forbidden = true;
        for id in &self.tasks {
            stop_task(out, id);
            end(out, &format!("{TASK}{id}"));
        }
        end(out, TIMER);
    }

    pub fn allow_background_work(&mut self) {
        self.background_forbidden = false;
    }
}

/// A task that is stopped this way opens no turn.
fn stop_task(out: &mut Out, id: &str) {
    super::request(out, json!({"subtype": "stop_task", "task_id": id}));
}

fn end(out: &mut Out, wait: &str) {
    out.submit(WaitEnd::new(&out.session, wait));
}
