//! Workers, their report tool and their wrap-ups.

use lastword::Settings;
use serde_json::json;

use crate::model::Reply::{self, *};
use crate::support::{assert_has, column};
use crate::{Rig, brief_command, long_command};

const REPORT: &str = "mcp__lastword__report";
/// It has to leave a busy machine time to start the agent.
const TIMEOUT: &str = "--timeout=15s";

fn report(state: &str, text: &str) -> Reply {
    Use(REPORT, json!({"state": state, "text": text}))
}

fn notices(rig: &Rig, notice: &str) -> usize {
    rig.model.conversations().pop().unwrap().matches(notice).count()
}

#[test]
#[ignore = "needs Claude Code"]
fn a_worker_that_reports_needs_no_wrap_up() {
    let rig = Rig::new([report("blocked", "There is no paint."), Say("I told them.")]);
    let summary = rig.run(&["--worker", "--json", "Paint the fence."]).finish().exits(7).json();
    assert!(rig.model.was_offered(REPORT));
    assert!(rig.model.conversations()[1].contains("Your orchestrator has the report."));
    assert_eq!(column(&summary["turns"], "wrap_up"), [false]);
    assert_eq!(summary["report"]["text"], "There is no paint.");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_silent_worker_gets_one_wrap_up_and_its_report_reaches_the_digest() {
    let rig = Rig::new([Say("Painted."), report("done", "It is blue."), Say("Reported.")]);
    let summary = rig.run(&["--worker", "--json", "Paint the fence."]).finish().exits(0).json();
    assert_eq!(notices(&rig, &Settings::default().silent_notice), 1);
    assert_eq!(column(&summary["turns"], "wrap_up"), [false, true]);
    assert_eq!(column(&summary["digest"], "kind"), ["report"]);
    assert_has(&summary["digest"][0], json!({"state": "done", "text": "It is blue."}));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_worker_that_stays_silent_gets_no_second_wrap_up() {
    let rig = Rig::new([Say("Hm.")]);
    let summary = rig.run(&["--worker", "--json", "Paint the fence."]).finish().exits(9).json();
    assert_eq!(rig.model.conversations().len(), 2);
    assert_eq!(column(&summary["digest"], "kind"), ["silent"]);
    assert_eq!(column(&rig.user.view("chat")["sends"], "state"), ["delivered", "delivered"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_task_that_ends_after_the_report_does_not_fail_the_worker() {
    let rig = Rig::new([brief_command(), report("done", "It is blue."), SaySlowly("Reported.")]);
    let run = rig.run(&["--worker", "--json", "Paint.", "--", "--allowedTools", "Bash"]);
    assert_eq!(column(&run.finish().exits(0).json()["digest"], "kind"), ["report"]);
    assert!(column(&rig.user.view("chat")["turns"], "outcome").iter().all(|it| it == "completed"));
}

fn time_runs_out(before: &[Reply]) -> (Rig, Vec<serde_json::Value>) {
    let rig = Rig::new([before, &[report("progress", "Half is blue."), Say("Reported.")]].concat());
    let run = rig.run(&["--worker", "--json", TIMEOUT, "Paint.", "--", "--allowedTools", "Bash"]);
    let summary = run.finish().exits(124).json();
    assert_eq!(summary["report"]["text"], "Half is blue.", "{summary:#}");
    assert_eq!(column(&summary["turns"], "wrap_up"), [false, true], "{summary:#}");
    rig.user.assert_no_process_is_left();
    (rig, column(&summary["turns"], "by"))
}

#[test]
#[ignore = "needs Claude Code"]
fn a_worker_that_runs_out_of_time_gets_the_stopped_notice() {
    let (rig, by) = time_runs_out(&[Hang]);
    assert_eq!(notices(&rig, &Settings::default().stopped_notice), 1);
    assert_eq!(by[0], "orchestrator");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_background_shell_does_not_put_off_the_stopped_notice() {
    let (rig, by) = time_runs_out(&[long_command(true), Hang]);
    assert!(rig.user.path("pid").exists());
    assert_eq!(notices(&rig, &Settings::default().stopped_notice), 1);
    assert_eq!(by[0], "orchestrator");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_worker_that_only_waits_for_a_shell_reports_when_the_time_is_up() {
    let (rig, by) = time_runs_out(&[long_command(true), Say("I will wait for that.")]);
    assert_eq!(notices(&rig, &Settings::default().silent_notice), 1);
    assert!(by[0].is_null());
}
