//! Codex's `sleep` tool, as a wait. It lasts up to twelve hours, and never outlives its turn.

use std::time::Duration;

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::limits::MAX_WAITS;
use lastword_core::{Timestamp, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::{Out, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Timers {
    waits: Vec<String>,
}

impl Timers {
    pub fn start(&mut self, out: &mut Out, item: &Value, now: Timestamp) {
        if self.waits.len() < MAX_WAITS {
            let mut wait = Wait::new(&out.session, wait_id(item), WaitKind::ScheduledWake);
            wait.until = item["durationMs"].as_u64().map(|ms| now + Duration::from_millis(ms));
            out.submit(wait.ends_with_agent(true));
            self.waits.push(wait_id(item));
        }
    }

    pub fn end(&mut self, out: &mut Out, item: &Value) {
        for wait in self.waits.extract_if(.., |wait| *wait == wait_id(item)) {
            out.submit(WaitEnd::new(&out.session, wait));
        }
    }

    pub fn end_all(&mut self, out: &mut Out) {
        for wait in self.waits.drain(..) {
            out.submit(WaitEnd::new(&out.session, wait));
        }
    }
}

fn wait_id(item: &Value) -> String {
    format!("codex:sleep:{}", text(&item["id"]))
}
