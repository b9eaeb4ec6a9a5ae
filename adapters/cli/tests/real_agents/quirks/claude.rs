use serde_json::json;

use super::time_runs_out;
use crate::agent::Agent::Claude;
use crate::model::Reply::{self, *};
use crate::rig::{LONG_COMMAND, Rig, report};
use crate::support::column;

fn in_background(command: &str) -> Reply {
    Use("Bash", json!({"command": command, "run_in_background": true}))
}

#[test]
#[ignore = "needs real agents"]
fn a_stop_ends_background_shells_and_the_next_message_has_one_turn() {
    let rig = Rig::new(Claude, [in_background(LONG_COMMAND), Hang, Say("Blue it is.")]);
    let run = rig.run(&["Paint the fence."]);
    rig.command_runs();
    rig.model.wait_for_requests(2);
    rig.user.call(&["stop", "chat"]).exits(0);
    run.finish().exits(130);
    rig.user.assert_no_process_is_left();

    rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    assert_eq!(rig.outcomes(), ["interrupted", "completed"]);
}

#[test]
#[ignore = "needs real agents"]
fn the_model_is_told_why_a_permission_is_denied() {
    let rig = Rig::new(Claude, [Run("touch painted"), Say("I may not.")]).untrusted();
    rig.run(&["Paint the fence."]).finish().exits(0).warns("denied Bash");
    assert!(rig.model.heard().contains("Nobody is there to ask"));
}

#[test]
#[ignore = "needs real agents"]
fn the_turn_that_a_finished_task_opens_is_not_cut_off() {
    let replies = [in_background("sleep 1"), SaySlowly("Started."), SaySlowly("It is over.")];
    let rig = Rig::new(Claude, replies);
    rig.run(&["Paint the fence."]).finish().exits(0).says("It is over.");
    assert!(rig.outcomes().iter().all(|it| it == "completed"));
}

#[test]
#[ignore = "needs real agents"]
fn a_background_subagent_is_awaited() {
    let task = json!({"description": "Paint", "prompt": "Paint.", "run_in_background": true});
    let rig =
        Rig::new(Claude, [Use("Agent", task), Say("One."), SaySlowly("Two."), Say("It is back.")]);
    rig.run(&["Paint the fence."]).finish().exits(0).says("It is back.");
}

#[test]
#[ignore = "needs real agents"]
fn a_background_shell_ends_with_the_run() {
    let rig = Rig::new(Claude, [in_background(LONG_COMMAND), Say("It runs.")]);
    rig.run(&["Paint the fence."]).finish().exits(0);
    rig.user.assert_no_process_is_left();
    assert_eq!(rig.outcomes(), ["completed"]);
}

#[test]
#[ignore = "needs real agents"]
fn a_task_that_ends_after_the_report_does_not_fail_the_worker() {
    let replies = [in_background("sleep 1"), report("done", "It is blue."), SaySlowly("Reported.")];
    let rig = Rig::new(Claude, replies);
    let summary = rig.run(&["--worker", "--json", "Paint."]).finish().exits(0).json();
    assert_eq!(column(&summary["digest"], "kind"), ["report"]);
    assert!(rig.outcomes().iter().all(|it| it == "completed"));
}

#[test]
#[ignore = "needs real agents"]
fn a_worker_that_runs_out_of_time_gets_the_stopped_notice() {
    assert_eq!(time_runs_out(Claude, &[Hang]), "orchestrator");
}

#[test]
#[ignore = "needs real agents"]
fn a_background_shell_does_not_put_off_the_stopped_notice() {
    assert_eq!(time_runs_out(Claude, &[in_background(LONG_COMMAND), Hang]), "orchestrator");
}

#[test]
#[ignore = "needs real agents"]
fn a_worker_that_only_waits_for_a_shell_reports_when_the_time_is_up() {
    assert!(time_runs_out(Claude, &[in_background(LONG_COMMAND), Say("I will wait.")]).is_null());
}
