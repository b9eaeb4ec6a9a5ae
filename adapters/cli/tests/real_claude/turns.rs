//! One message at a time, from a person.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::model::RESET_S;
use crate::model::Reply::*;
use crate::support::{assert_has, column};
use crate::{Rig, brief_command, long_command};

#[test]
#[ignore = "needs Claude Code"]
fn the_text_is_shown_once_and_then_the_label() {
    let rig = Rig::new([Say("Good morning.")]);
    let ended = rig.run(&["Hello."]).finish().exits(0);
    assert!(ended.out.starts_with("Good morning.\nWorked for "), "{ended:?}");
    assert_eq!(ended.err, "");
    assert!(!rig.model.was_offered("mcp__lastword__report"));
    rig.user.assert_no_process_is_left();
}

#[test]
#[ignore = "needs Claude Code"]
fn a_live_stop_reads_interrupted_and_the_conversation_goes_on() {
    let rig = Rig::new([Hang, Say("Blue it is.")]);
    let run = rig.run(&["Paint the fence."]);
    rig.model.wait_for_requests(1);
    run.signal(Signal::INT);
    run.finish().exits(130).says("Interrupted after");

    rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    let heard = rig.model.conversations().pop().unwrap();
    assert!(heard.contains("Paint the fence.") && heard.contains("Make it blue."), "{heard}");
    let view = rig.user.view("chat");
    assert_eq!(column(&view["turns"], "outcome"), ["interrupted", "completed"]);
    assert_has(&view["turns"][0], json!({"by": "person", "error_row": false}));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_stop_ends_background_shells_and_the_next_message_has_one_turn() {
    let rig = Rig::new([long_command(true), Hang, Say("Blue it is.")]);
    let run = rig.run(&["Paint the fence.", "--", "--allowedTools", "Bash"]);
    rig.command_runs();
    rig.model.wait_for_requests(2);
    rig.user.call(&["stop", "chat"]).exits(0);
    run.finish().exits(130);
    rig.user.assert_no_process_is_left();

    rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    assert_eq!(column(&rig.user.view("chat")["turns"], "outcome"), ["interrupted", "completed"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_very_early_stop_does_not_spoil_the_next_message() {
    // Before the agent has started up, and as soon as it has the message.
    for waits_for_hand_over in [false, true] {
        let rig = Rig::new([Hang]);
        let run = rig.run(&["Paint the fence."]);
        let reached = |state: &str| !waits_for_hand_over || state != "pending";
        rig.user.view_when("chat", |view| view["sends"][0]["state"].as_str().is_some_and(reached));
        run.signal(Signal::INT);
        run.finish().exits(130).says("Interrupted after");
        rig.user.assert_no_process_is_left();

        let rig = rig.with_replies([Say("Blue it is.")]);
        rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn a_conversation_that_the_agent_has_lost_is_not_continued_silently() {
    let rig = Rig::new([Say("Done.")]);
    rig.run(&["Paint the fence."]).finish().exits(0);
    fs::remove_dir_all(rig.user.path(".claude/projects")).unwrap();

    rig.run(&["Make it blue."]).finish().exits(1).warns("no longer has this conversation");
    rig.run(&["Mow the lawn."]).finish().exits(0);
    assert!(!rig.model.conversations().concat().contains("Make it blue."));
}

#[test]
#[ignore = "needs Claude Code"]
fn without_a_terminal_a_permission_is_denied() {
    let rig = Rig::new([Use("Bash", json!({"command": "touch painted"})), Say("I may not.")]);
    rig.run(&["Paint the fence."]).finish().exits(0).warns("denied Bash");
    assert!(!rig.user.path("painted").exists());
    assert!(rig.model.conversations()[1].contains("Nobody is there to ask"));
}

#[test]
#[ignore = "needs Claude Code"]
fn an_api_error_fails_the_turn() {
    let rig = Rig::new([BadRequest]);
    let ended = rig.run(&["Hello."]).finish().exits(3).says("Failed after");
    assert_eq!(ended.out.matches("The mock objects.").count(), 1, "{ended:?}");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_usage_limit_says_when_it_is_over() {
    let rig = Rig::signed_in_with("CLAUDE_CODE_OAUTH_TOKEN", [UsageLimit]);
    let summary = rig.run(&["--json", "Hello."]).finish().exits(4).json();
    assert_has(&summary, json!({"outcome": "limited", "resets_at": RESET_S * 1000}));
    assert_has(&summary["turns"][0], json!({"outcome": "limited", "error_row": false}));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_bad_argument_for_the_agent_gives_one_message() {
    let rig = Rig::new([Say("Hello.")]);
    let ended = rig.run(&["Hello.", "--", "--no-such-flag"]).finish().exits(1);
    let ended = ended.warns("unknown option '--no-such-flag'");
    assert_eq!((ended.err.lines().count(), &*ended.out), (1, ""), "{ended:?}");
    assert_has(&rig.user.view("chat")["agent"], json!({"number": 1, "state": "gone"}));
}

#[test]
#[ignore = "needs Claude Code"]
fn the_turn_that_a_finished_task_opens_is_not_cut_off() {
    let rig = Rig::new([brief_command(), SaySlowly("Started."), SaySlowly("It is over.")]);
    let run = rig.run(&["Paint the fence.", "--", "--allowedTools", "Bash"]);
    run.finish().exits(0).says("It is over.");
    assert!(column(&rig.user.view("chat")["turns"], "outcome").iter().all(|it| it == "completed"));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_background_subagent_is_awaited() {
    let task = json!({"description": "Paint", "prompt": "Paint.", "run_in_background": true});
    let rig = Rig::new([Use("Agent", task), Say("One."), SaySlowly("Two."), Say("It is back.")]);
    rig.run(&["Paint the fence."]).finish().exits(0).says("It is back.");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_background_shell_ends_with_the_run() {
    let rig = Rig::new([long_command(true), Say("It runs.")]);
    rig.run(&["Paint the fence.", "--", "--allowedTools", "Bash"]).finish().exits(0);
    rig.user.assert_no_process_is_left();
    assert_eq!(column(&rig.user.view("chat")["turns"], "outcome"), ["completed"]);
}
