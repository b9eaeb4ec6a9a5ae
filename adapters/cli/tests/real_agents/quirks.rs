//! What only one agent does: background work, subagents and goals.

mod claude;
mod codex;

use lastword::Settings;
use serde_json::Value;

use crate::agent::Agent;
use crate::model::Reply::{self, Say};
use crate::rig::{Rig, report};
use crate::support::column;

/// It has to leave a busy machine time to start the agent.
const TIMEOUT: &str = "--timeout=15s";

/// A worker gives these replies and is out of time. Returns who ended its first turn.
fn time_runs_out(agent: Agent, before: &[Reply]) -> Value {
    let after = [report("progress", "Half is blue."), Say("Reported.")];
    let rig = Rig::new(agent, [before, &after].concat());
    let summary = rig.run(&["--worker", "--json", TIMEOUT, "Paint."]).finish().exits(124).json();
    assert_eq!(summary["report"]["text"], "Half is blue.", "{summary:#}");
    assert_eq!(column(&summary["turns"], "wrap_up"), [false, true], "{summary:#}");
    assert_eq!(rig.user.path("pid").exists(), before.len() > 1);
    rig.user.assert_no_process_is_left();

    let (by, settings) = (summary["turns"][0]["by"].clone(), Settings::default());
    let notice = if by.is_null() { settings.silent_notice } else { settings.stopped_notice };
    assert_eq!(rig.model.heard().matches(&*notice).count(), 1);
    by
}
