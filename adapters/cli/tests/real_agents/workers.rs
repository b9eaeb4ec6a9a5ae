//! Workers, their report tool and their wrap-ups.

use lastword::Settings;
use serde_json::json;

use crate::agent::{Agent, Permissions};
use crate::model::Reply::{self, *};
use crate::rig::{Rig, report};
use crate::support::{assert_has, column};

for_main_agents!(
    a_worker_that_reports_needs_no_wrap_up,
    a_silent_worker_gets_one_wrap_up_and_its_report_reaches_the_digest,
    a_worker_that_stays_silent_gets_no_second_wrap_up,
);

for_other_agents!(a_worker_that_reports_needs_no_wrap_up);

mod long {
    use super::*;

    for_other_agents!(a_silent_worker_gets_one_wrap_up_and_its_report_reaches_the_digest);
}

const TASK: &[&str] = &["--worker", "--json", "Paint the fence."];

fn worker(agent: Agent, replies: impl Into<Vec<Reply>>) -> Rig {
    let mut rig = Rig::with_defaults(agent, replies);
    // Gemini starts no MCP server in a folder that it does not trust.
    if agent == Agent::Gemini {
        agent.trust(&mut rig.user);
    }
    rig
}

#[test]
#[ignore = "needs real agents"]
fn gemini_in_an_untrusted_folder_cannot_report_and_the_run_says_why() {
    let rig = Rig::with_defaults(Agent::Gemini, [Say("Hm.")]);
    let ended = rig.run(&["--worker", "Paint the fence."]).finish().exits(9);
    ended.warns("has not listed lastword's tools").says("never listed");
}

#[test]
#[ignore = "needs real agents"]
fn a_task_names_a_file_to_claude_unless_it_is_verbatim() {
    for flags in [&["--worker"][..], &["--worker", "--verbatim"]] {
        let rig = worker(Agent::Claude, [report("done", "Read."), Say("Reported.")]);
        std::fs::write(rig.user.path("secret.txt"), "The key is under the mat.").unwrap();
        rig.run(&[flags, &["Read @~/secret.txt"]].concat()).finish().exits(0);
        assert_eq!(rig.model.heard().contains("under the mat"), flags.len() == 1);
    }
}

#[test]
#[ignore = "needs real agents"]
fn a_leaders_words_are_no_command_and_name_no_file_to_claude() {
    let task = json!({"name": "w", "task": "/cost of @~/secret.txt"});
    let mut rig = worker(Agent::Claude, [report("done", "Cheap."), Say("Reported.")]);
    rig.permissions = Permissions::Ask;
    std::fs::write(rig.user.path("secret.txt"), "The key is under the mat.").unwrap();
    rig.model.will_order([Call("start_worker", task), Say("Started.")]);
    rig.run(&["--team", "Find the cost."]).finish().exits(0);
    let heard = rig.model.heard();
    assert!(
        heard.contains("/cost of @~/secret.txt") && !heard.contains("under the mat"),
        "{heard}"
    );
}

fn a_worker_that_reports_needs_no_wrap_up(agent: Agent) {
    let replies = [report("blocked", "There is no paint."), Say("I told them.")];
    // Nor does it need a permission.
    let rig = worker(agent, replies);
    let summary = rig.run(TASK).finish().exits(7).json();
    assert!(rig.model.was_offered_the_report_tool());
    assert!(rig.model.heard().contains("Your orchestrator has your report."));
    assert_eq!(column(&summary["turns"], "wrap_up"), [false]);
    assert_eq!(summary["report"]["text"], "There is no paint.");
    rig.user.assert_no_process_is_left();
}

fn a_silent_worker_gets_one_wrap_up_and_its_report_reaches_the_digest(agent: Agent) {
    let rig = worker(agent, [Say("Painted."), report("done", "It is blue."), Say("Reported.")]);
    let summary = rig.run(TASK).finish().exits(0).json();
    assert_eq!(rig.model.heard().matches(&*Settings::default().silent_notice).count(), 1);
    assert_eq!(column(&summary["turns"], "wrap_up"), [false, true]);
    assert_eq!(column(&summary["digest"], "kind"), ["report"]);
    assert_has(&summary["digest"][0], json!({"state": "done", "text": "It is blue."}));
}

fn a_worker_that_stays_silent_gets_no_second_wrap_up(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Say("Hm.")]);
    let summary = rig.run(TASK).finish().exits(9).json();
    assert_eq!(rig.model.conversations().len(), 2);
    assert_eq!(column(&summary["digest"], "kind"), ["silent"]);
    assert_eq!(column(&rig.user.view("chat")["sends"], "state"), ["delivered", "delivered"]);
}
