//! The main agent's tool calls, plan and usage, for a host to draw.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::blocks;
use crate::out::{Out, list, owned, text};
use crate::update::{Diff, PlanEntry, ToolCall, ToolKind, ToolStatus, Update, Usage, text_of};

/// How many calls can be under way at once, and how many steps a plan can have.
const MOST: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Updates {
    /// Those that have no result yet, each with its tool's name.
    calls: VecDeque<(String, ToolCall)>,
    /// The plan that `TaskCreate` and `TaskUpdate` build, by the tasks' ids.
    tasks: Vec<(String, PlanEntry)>,
    context_tokens: Option<u64>,
}

impl Updates {
    pub fn heard(&mut self, out: &mut Out, frame: &Value) {
        match text(&frame["type"]) {
            "assistant" => {
                self.context_tokens =
                    input_tokens(&frame["message"]["usage"]).or(self.context_tokens);
                blocks(frame, "tool_use").for_each(|block| self.called(out, block));
            }
            "user" => {
                for block in blocks(frame, "tool_result") {
                    self.returned(out, block, &frame["tool_use_result"]);
                }
            }
            "result" => self.count(out, frame),
            _ => {}
        }
    }

    fn called(&mut self, out: &mut Out, block: &Value) {
        let (tool, input) = (text(&block["name"]), &block["input"]);
        let subjects = ["command", "file_path", "pattern", "url", "query", "description"];
        let call = ToolCall {
            id: text(&block["id"]).into(),
            title: match subjects.iter().find_map(|name| input[name].as_str()) {
                Some(command) if tool == "Bash" => command.into(),
                Some(subject) => format!("{tool} {subject}"),
                None => tool.into(),
            },
            kind: kind(tool),
            status: ToolStatus::InProgress,
            input: input.clone(),
            output: None,
            diffs: Vec::from_iter(diff(tool, input)),
        };
        out.update(Update::ToolCall(call.clone().into()));
        self.calls.truncate(MOST - 1);
        self.calls.push_front((tool.into(), call));
    }

    fn returned(&mut self, out: &mut Out, block: &Value, output: &Value) {
        let place = self.calls.iter().position(|(_, call)| block["tool_use_id"] == call.id);
        let Some((tool, mut call)) = place.and_then(|place| self.calls.remove(place)) else {
            return;
        };
        let has_failed = block["is_error"] == true;
        let plan = (!has_failed).then(|| self.plan(&tool, &call.input, output)).flatten();
        call.status = if has_failed { ToolStatus::Failed } else { ToolStatus::Completed };
        call.output = text_of(&block["content"]);
        out.update(Update::ToolCall(call.into()));
        out.steps.extend(plan.map(|plan| crate::Step::Update(Update::Plan(plan))));
    }

    /// The plan, if this tool has changed it.
    fn plan(&mut self, tool: &str, input: &Value, output: &Value) -> Option<Vec<PlanEntry>> {
        let entry = |content: &Value, status: &Value| PlanEntry {
            content: text(content).into(),
            status: ToolStatus::read(status),
        };
        match tool {
            "TodoWrite" => {
                let todos = list(&input["todos"]).iter();
                return Some(todos.map(|todo| entry(&todo["content"], &todo["status"])).collect());
            }
            "TaskCreate" if self.tasks.len() < MOST => {
                let task = &output["task"];
                self.tasks.push((owned(&task["id"])?, entry(&task["subject"], &Value::Null)));
            }
            "TaskUpdate" if input["status"] == "deleted" => {
                self.tasks.retain(|(id, _)| input["taskId"] != *id);
            }
            "TaskUpdate" => {
                let (_, task) = self.tasks.iter_mut().find(|(id, _)| input["taskId"] == *id)?;
                task.content = owned(&input["subject"]).unwrap_or(task.content.clone());
                task.status = input.get("status").map_or(task.status, ToolStatus::read);
            }
            _ => return None,
        }
        Some(self.tasks.iter().map(|(_, task)| task.clone()).collect())
    }

    fn count(&mut self, out: &mut Out, result: &Value) {
        self.calls.clear();
        let models = result["modelUsage"].as_object().into_iter().flatten();
        let usage = Usage {
            input_tokens: input_tokens(&result["usage"]),
            output_tokens: result["usage"]["output_tokens"].as_u64(),
            context_tokens: self.context_tokens.take(),
            context_window: models.filter_map(|(_, model)| model["contextWindow"].as_u64()).max(),
            total_cost_usd: result["total_cost_usd"].as_f64(),
        };
        if usage != Usage::default() {
            out.update(Update::Usage(usage));
        }
    }
}

fn input_tokens(usage: &Value) -> Option<u64> {
    let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    parts.iter().filter_map(|part| usage[part].as_u64()).reduce(u64::saturating_add)
}

fn kind(tool: &str) -> ToolKind {
    match tool {
        "Read" => ToolKind::Read,
        "Edit" | "Write" | "NotebookEdit" => ToolKind::Edit,
        "Glob" | "Grep" => ToolKind::Search,
        "Bash" | "PowerShell" => ToolKind::Execute,
        "Agent" | "Task" | "TodoWrite" | "TaskCreate" | "TaskUpdate" => ToolKind::Think,
        "WebFetch" | "WebSearch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

fn diff(tool: &str, input: &Value) -> Option<Diff> {
    let new_text = match tool {
        "Edit" => &input["new_string"],
        "Write" => &input["content"],
        _ => return None,
    };
    let (path, old_text) = (owned(&input["file_path"])?, owned(&input["old_string"]));
    Some(Diff { path, old_text, new_text: owned(new_text), patch: None })
}
