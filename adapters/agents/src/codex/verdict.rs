//! What `turn/completed` says of its turn. An `error` notification ends nothing.

use lastword_core::command::TurnEnd;
use lastword_core::{End, Timestamp, TurnId};
use serde_json::Value;

use crate::out::{Out, text};

pub(super) fn read(out: &Out, id: TurnId, turn: &Value, resets_at: Option<Timestamp>) -> TurnEnd {
    let error = &turn["error"];
    let said = match text(&turn["status"]) {
        "completed" => End::Completed,
        "interrupted" => End::Cancelled,
        "failed" if error["codexErrorInfo"] == "usageLimitExceeded" => End::UsageLimit,
        "failed" => End::Failed,
        _ => End::NoVerdict,
    };
    let mut end = TurnEnd::new(&out.session, out.agent, id, said);
    end.detail = error["message"].as_str().filter(|_| said != End::Cancelled).map(Into::into);
    end.resets_at = resets_at.filter(|_| said == End::UsageLimit);
    end
}

/// A usage limit's error gives its reset only in prose. The number comes beforehand.
#[derive(Debug, Default)]
pub(super) struct Limits {
    resets_at: Option<Timestamp>,
}

impl Limits {
    pub fn update(&mut self, limits: &Value) {
        let windows = [&limits["primary"], &limits["secondary"]];
        // An update leaves out what it does not know.
        if windows.iter().any(|window| window.is_object()) {
            let spent = windows.iter().filter(|it| it["usedPercent"].as_f64() >= Some(100.0));
            let seconds = spent.filter_map(|window| window["resetsAt"].as_u64()).max();
            self.resets_at = seconds.map(|it| it.saturating_mul(1000).into());
        }
    }

    /// One that has passed belongs to an earlier limit.
    pub fn reset_after(&self, now: Timestamp) -> Option<Timestamp> {
        self.resets_at.filter(|reset| *reset > now)
    }
}
