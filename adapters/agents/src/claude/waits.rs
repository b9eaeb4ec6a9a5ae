//! Claude Code's background tasks and timers, as waits.

use std::collections::BTreeSet;

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::{Timestamp, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::timers::Timers;
use super::{Out, list, text};

const TASK: &str = "claude:task:";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Waits {
    tasks: BTreeSet<String>,
    timers: Timers,
    background_forbidden: bool,
}

impl Waits {
    pub fn heard(&mut self, out: &mut Out, frame: &Value, now: Timestamp) {
        match (text(&frame["type"]), text(&frame["subtype"])) {
            ("system", "background_tasks_changed") => self.set_tasks(out, list(&frame["tasks"])),
            ("command_lifecycle", _) if !frame["wakeup_source"].is_null() => {
                self.timers.fired(out, text(&frame["wakeup_source"]), now);
            }
            ("user", _) if !self.background_forbidden => {
                self.timers.tool_returned(out, &frame["tool_use_result"]);
            }
            _ => {}
        }
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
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
        self.timers.end_all(out);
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
