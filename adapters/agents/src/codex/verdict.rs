//! How a turn ended: by its status, its error, and what Codex said while it ran.

use lastword_core::command::TurnEnd;
use lastword_core::{End, Timestamp, TurnId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::{Out, list, text};
use crate::{KnownValues, rpc};

/// Every value of `TurnStatus`. Any other is no verdict.
const STATUSES: [(&str, End); 4] = [
    ("completed", End::Completed),
    ("interrupted", End::Cancelled),
    ("failed", End::Failed),
    ("inProgress", End::NoVerdict),
];

/// Every value of `CodexErrorInfo`, which is this string or an object with this key.
const ERRORS: [(&str, End); 27] = [
    ("usageLimitExceeded", End::UsageLimit),
    ("apiKeySpendLimitExceeded", End::UsageLimit),
    ("projectSpendLimitExceeded", End::UsageLimit),
    ("organizationSpendLimitExceeded", End::UsageLimit),
    ("sessionBudgetExceeded", End::MaxTurns),
    ("tooManyDenials", End::CutShort),
    ("inferenceHookDenied", End::CutShort),
    ("contextWindowExceeded", End::Failed),
    ("rateLimitExceeded", End::Failed),
    ("flexUnavailable", End::Failed),
    ("serverOverloaded", End::Failed),
    ("modelNotFound", End::Failed),
    ("policyCapacityUnavailable", End::Failed),
    ("cyberPolicy", End::Failed),
    ("bioPolicy", End::Failed),
    ("misalignmentPolicyViolation", End::Failed),
    ("internalServerError", End::Failed),
    ("unauthorized", End::Failed),
    ("badRequest", End::Failed),
    ("threadRollbackFailed", End::Failed),
    ("sandboxError", End::Failed),
    ("other", End::Failed),
    ("httpConnectionFailed", End::Failed),
    ("responseStreamConnectionFailed", End::Failed),
    ("responseStreamDisconnected", End::Failed),
    ("responseTooManyFailedAttempts", End::Failed),
    ("activeTurnNotSteerable", End::Failed),
];

/// Those of [`ERRORS`] that pass by themselves, unless they carry a status that says otherwise.
const TRANSIENT_ERRORS: [&str; 9] = [
    "rateLimitExceeded",
    "flexUnavailable",
    "serverOverloaded",
    "policyCapacityUnavailable",
    "internalServerError",
    "httpConnectionFailed",
    "responseStreamConnectionFailed",
    "responseStreamDisconnected",
    "responseTooManyFailedAttempts",
];

/// Takes a `CodexErrorInfo`.
pub(crate) fn is_transient_error(info: &Value) -> bool {
    let status = info[name(info)]["httpStatusCode"].as_i64().filter(|status| *status >= 400);
    TRANSIENT_ERRORS.contains(&name(info)) && status.is_none_or(rpc::is_transient_status)
}

/// The values that each table has, by the name of its list in Codex's schema.
pub(super) fn known_values() -> KnownValues {
    let names = |table: &[(&str, End)]| table.iter().map(|row| row.0.into()).collect();
    vec![("TurnStatus", names(&STATUSES)), ("CodexErrorInfo", names(&ERRORS))]
}

pub(crate) fn end_of_error(kind: &str) -> Option<End> {
    look_up(&ERRORS, kind)
}

/// The hooks that can end a turn early. After a tool's hook the model goes on, and before a `stop`
/// hook it has finished.
const HALTING_HOOKS: [&str; 6] = [
    "sessionStart",
    "userPromptSubmit",
    "preModelRequest",
    "postModelRequest",
    "preCompact",
    "postCompact",
];

/// The items that come without the model's doing.
const CODEXS_OWN_ITEMS: [&str; 3] = ["userMessage", "hookPrompt", "contextCompaction"];

/// What the running turn has shown so far. Its status alone says `completed` even if a hook kept
/// the prompt from the model.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Course {
    has_model_worked: bool,
    /// What has stopped the turn, unless the model is heard from again.
    obstacle: Option<(End, String)>,
    is_goals_budget_spent: bool,
}

impl Course {
    pub fn heard(&mut self, out: &mut Out, method: &str, params: &Value) {
        let run = &params["run"];
        match method {
            "item/started" if !CODEXS_OWN_ITEMS.contains(&text(&params["item"]["type"])) => {
                self.has_model_worked = true;
                if let Some((End::Failed, error)) = self.obstacle.take() {
                    out.notice(&error);
                }
            }
            "hook/completed"
                if HALTING_HOOKS.contains(&text(&run["eventName"]))
                    && matches!(text(&run["status"]), "blocked" | "stopped") =>
            {
                let deed = format!("a {} hook stopped the turn", text(&run["eventName"]));
                self.obstacle = Some((End::CutShort, joined([&*deed, &hooks_words(run)])));
            }
            "error" if params["willRetry"] != true => {
                self.obstacle = Some((End::Failed, explain(&params["error"])));
            }
            _ => {}
        }
    }

    pub fn spend_goals_budget(&mut self) {
        self.is_goals_budget_spent = true;
    }

    pub fn end(self, out: &mut Out, id: TurnId, turn: &Value, reset: Option<Timestamp>) -> TurnEnd {
        let has_model_worked = self.has_model_worked;
        let (said, detail) = self.judge(out, turn);
        let is_unheard = matches!(said, End::CutShort | End::MaxTurns) && !has_model_worked;
        let said = if is_unheard { End::Failed } else { said };
        let mut end = TurnEnd::new(&out.session, out.agent, id, said);
        end.detail = (!detail.is_empty()).then(|| detail.into());
        end.transient = said == End::Failed && is_transient_error(&turn["error"]["codexErrorInfo"]);
        end.resets_at = reset.filter(|_| said == End::UsageLimit);
        end
    }

    fn judge(self, out: &mut Out, turn: &Value) -> (End, String) {
        let error = &turn["error"];
        let Some(status) = look_up(&STATUSES, text(&turn["status"])) else {
            let unknown = format!("Codex ended the turn with the status {}", turn["status"]);
            return (End::NoVerdict, joined([&*unknown, &explain(error)]));
        };
        if !error.is_null() {
            let said = match (status, end_of_error(name(&error["codexErrorInfo"]))) {
                (End::Cancelled, None | Some(End::Failed)) => End::Cancelled,
                (_, said) => said.unwrap_or(End::Failed),
            };
            return (said, explain(error));
        }
        match (status, self.obstacle) {
            (End::Completed | End::Cancelled, Some(halt @ (End::CutShort, _))) => halt,
            (End::Completed, Some(error)) if !self.has_model_worked => error,
            (End::Failed, Some((_, reason))) => (status, reason),
            (End::Completed, _) if self.is_goals_budget_spent => {
                (End::MaxTurns, "the goal's budget of tokens is spent".into())
            }
            // Codex also sends errors that end nothing, such as a failure to save its history.
            (_, obstacle) => {
                out.notice(&obstacle.map(|(_, reason)| reason).unwrap_or_default());
                (status, String::new())
            }
        }
    }
}

/// Whether a turn of the history has truly ended. The history lists any turn that is not running
/// as ended, and then gives it no time.
pub(super) fn has_ended(turn: &Value) -> bool {
    let is_timed = turn["completedAt"].is_number() && turn["status"] != "inProgress";
    is_timed || turn["status"] == "completed"
}

/// The words of a `TurnError`, or failing those, whatever it holds.
pub(super) fn explain(error: &Value) -> String {
    let explanation = &error["misalignment"]["detailedExplanation"];
    let parts = [error, &error["message"], &error["additionalDetails"], explanation];
    match (joined(parts.map(text)), &error["codexErrorInfo"]) {
        (words, _) if !words.is_empty() || error.is_null() => words,
        (_, Value::String(kind)) => kind.clone(),
        _ => error.to_string(),
    }
}

/// What a hook has said to the person. Its `context` is for the model.
pub(super) fn hooks_words(run: &Value) -> String {
    let entries = list(&run["entries"]).iter().filter(|entry| entry["kind"] != "context");
    joined(entries.map(|entry| text(&entry["text"])))
}

/// Joins the parts that are not empty, each explaining the one before.
pub(super) fn joined<'p>(parts: impl IntoIterator<Item = &'p str>) -> String {
    Vec::from_iter(parts.into_iter().map(str::trim).filter(|part| !part.is_empty())).join(": ")
}

fn name(info: &Value) -> &str {
    info.as_object().and_then(|object| object.keys().next()).map_or(text(info), String::as_str)
}

fn look_up(table: &[(&str, End)], name: &str) -> Option<End> {
    table.iter().find(|(known, _)| *known == name).map(|(_, end)| *end)
}

/// A usage limit's error gives its reset only in prose. The number comes beforehand.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Limits {
    resets_at: Option<Timestamp>,
}

impl Limits {
    pub fn update(&mut self, limits: &Value) {
        let windows = [&limits["primary"], &limits["secondary"]];
        // An update leaves out what it does not know.
        if windows.iter().any(|window| window.is_object()) {
            let spent =
                windows.iter().filter(|window| window["usedPercent"].as_f64() >= Some(100.0));
            let seconds = spent.filter_map(|window| window["resetsAt"].as_u64()).max();
            self.resets_at = seconds.map(|seconds| seconds.saturating_mul(1000).into());
        }
    }

    /// One that has passed belongs to an earlier limit.
    pub fn reset_after(&self, now: Timestamp) -> Option<Timestamp> {
        self.resets_at.filter(|reset| *reset > now)
    }
}
