//! The host dies while its agent is frozen, and so can never answer a stop.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::model::Reply::Say;
use crate::support::{assert_has, signal};
use crate::{Rig, long_command};

/// Returns the turn as the next host reads it.
fn crash_after(stop: Option<&[&str]>) -> Value {
    let rig = Rig::new([long_command(false), Say("Back again.")]);
    let run = rig.run(&["Paint the fence.", "--", "--allowedTools", "Bash"]);
    let command = rig.command_runs();
    signal(rig.user.at_work("chat"), Signal::STOP);
    assert!(rig.user.processes().contains(&command));

    if let Some(stop) = stop {
        rig.user.call(stop).exits(0).says("is recorded");
    }
    run.crash();

    let view = rig.user.view("chat");
    rig.user.assert_no_process_is_left();
    assert_eq!(view["agent"]["state"], "gone");
    rig.run(&["Go on."]).finish().exits(0).says("Back again.");
    assert_eq!(rig.user.view("chat")["turns"][0], view["turns"][0]);
    view["turns"][0].clone()
}

#[test]
#[ignore = "needs Claude Code"]
fn a_stop_survives_the_crash() {
    let turn = crash_after(Some(&["stop", "chat"]));
    assert_has(&turn, json!({"outcome": "interrupted", "cause": "user_stop", "error_row": false}));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_close_survives_the_crash() {
    let turn = crash_after(Some(&["stop", "chat", "--close"]));
    assert_has(&turn, json!({"outcome": "interrupted", "cause": "user_close", "error_row": false}));
}

#[test]
#[ignore = "needs Claude Code"]
fn with_neither_the_turn_failed() {
    let turn = crash_after(None);
    assert_has(&turn, json!({"outcome": "failed", "cause": "crash", "error_row": true}));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_killed_agent_fails_its_turn_and_leaves_no_command() {
    let rig = Rig::new([long_command(false)]);
    let run = rig.run(&["Paint the fence.", "--", "--allowedTools", "Bash"]);
    rig.command_runs();
    signal(rig.user.at_work("chat"), Signal::KILL);

    run.finish().exits(3).says("Failed after");
    rig.user.assert_no_process_is_left();
}
