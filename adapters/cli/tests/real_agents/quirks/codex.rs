use serde_json::json;

use super::time_runs_out;
use crate::agent::Agent::Codex;
use crate::model::Reply::*;
use crate::rig::{LONG_COMMAND, Rig};
use crate::support::wait_for;

#[test]
#[ignore = "needs real agents"]
fn a_stopped_workers_command_ends_while_its_agent_lives_on() {
    let rig = Rig::new(Codex, [Run(LONG_COMMAND), Hang]);
    let _run = rig.run(&["--worker", "--timeout=8s", "--grace=10m", "Paint."]);
    let command = rig.command_runs();
    rig.model.wait_for_requests(2);
    wait_for("the command's end", || (!rig.user.processes().contains(&command)).then_some(()));
    assert_eq!(rig.outcomes(), ["interrupted", "running"]);
}

#[test]
#[ignore = "needs real agents"]
fn a_worker_that_only_waits_for_a_command_reports_when_the_time_is_up() {
    let command = Use("exec_command", json!({"cmd": LONG_COMMAND, "yield_time_ms": 250}));
    assert!(time_runs_out(Codex, &[command, Say("I will wait.")]).is_null());
}

#[test]
#[ignore = "needs real agents"]
fn the_turn_that_a_goal_opens_is_not_cut_off() {
    let set = Use("goals.create_goal", json!({"objective": "A blue fence."}));
    let reached = Use("goals.update_goal", json!({"status": "complete"}));
    let rig = Rig::new(Codex, [set, Say("Started."), reached, Say("It is blue.")]);
    rig.run(&["Paint the fence."]).finish().exits(0).says("It is blue.");
    assert_eq!(rig.outcomes(), ["completed", "completed"]);
}
