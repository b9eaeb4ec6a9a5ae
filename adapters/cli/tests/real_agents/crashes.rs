//! The agent dies, the host quits, or the host dies while its agent is frozen and so can never
//! answer a stop.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::model::Reply::{Run, Say, Stream};
use crate::rig::{LONG_COMMAND, Rig};
use crate::support::{assert_has, signal};

for_main_agents!(
    a_stop_survives_the_crash,
    a_close_survives_the_crash,
    with_neither_the_turn_failed,
    a_killed_agent_fails_its_turn_and_leaves_no_command,
    a_quit_is_nobodys_stop,
);

mod long {
    use super::*;

    for_other_agents!(a_killed_agent_fails_its_turn_and_leaves_no_command, a_quit_is_nobodys_stop);
}

/// Returns the turn as the next host reads it.
fn crash_after(agent: Agent, stop: Option<&[&str]>) -> Value {
    let rig = Rig::new(agent, [Run(LONG_COMMAND), Say("Back again.")]);
    let run = rig.run(&["Paint the fence."]);
    let command = rig.command_runs();
    rig.user.at_work("chat");
    rig.has_saved("Paint the fence.");
    // The process that lastword started may be only a launcher.
    let agents = rig.user.agents_processes().into_iter().filter(|pid| *pid != command);
    agents.for_each(|pid| signal(pid, Signal::STOP));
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

fn a_stop_survives_the_crash(agent: Agent) {
    let turn = crash_after(agent, Some(&["stop", "chat"]));
    assert_has(&turn, json!({"outcome": "interrupted", "cause": "user_stop", "error_row": false}));
}

fn a_close_survives_the_crash(agent: Agent) {
    let turn = crash_after(agent, Some(&["stop", "chat", "--close"]));
    assert_has(&turn, json!({"outcome": "interrupted", "cause": "user_close", "error_row": false}));
}

fn with_neither_the_turn_failed(agent: Agent) {
    let turn = crash_after(agent, None);
    assert_has(&turn, json!({"outcome": "failed", "cause": "crash", "error_row": true}));
}

fn a_killed_agent_fails_its_turn_and_leaves_no_command(agent: Agent) {
    let rig = Rig::new(agent, [Run(LONG_COMMAND)]);
    let run = rig.run(&["Paint the fence."]);
    rig.command_runs();
    // This may be only a launcher, which the real agent outlives.
    signal(rig.user.at_work("chat"), Signal::KILL);

    run.finish().exits(3).says("Failed after");
    rig.user.assert_no_process_is_left();
}

/// Some agents answer SIGTERM with "cancelled", as they would a Stop.
fn a_quit_is_nobodys_stop(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Stream("Stirring the paint.\n")]);
    let run = rig.run(&["Paint the fence."]);
    run.says("Stirring");
    run.signal(Signal::TERM);

    run.finish().exits(143);
    let turn = &rig.user.view("chat")["turns"][0];
    assert_has(turn, json!({"outcome": "failed", "cause": "quit", "by": null}));
    rig.user.assert_no_process_is_left();
}
