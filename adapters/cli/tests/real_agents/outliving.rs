//! Real agents whose host dies, and that carry on.

mod kills;

use lastword::Settings;
use rustix::process::Signal;
use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::{Overloaded, Run, Say, Trickle};
use crate::rig::{LONG_COMMAND, Rig};
use crate::support::{assert_has, signal};

const WORDS: &str = "The fence has forty boards and each of them now has two coats of blue paint on \
    both sides while the gate was sanded first and then given a coat of white.";

for_main_agents!(a_killed_agents_work_is_carried_on_in_its_conversation);
for_agents!([witnessed Claude] [a_turn_that_ends_after_its_host_reads_as_the_agent_said]);
for_agents!([overloaded Claude] [a_passing_failure_is_carried_on]);

mod long {
    use super::*;

    for_agents!([codex Codex] [a_passing_failure_is_carried_on]);
    for_other_agents!(a_turn_outlives_its_host);
}

fn a_turn_that_ends_after_its_host_reads_as_the_agent_said(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Trickle(WORDS)]);
    let run = rig.run(&["Paint the fence."]);
    run.says("The fence");
    run.crash();
    rig.user.wait_until_no_process_is_left();
    assert_has(
        &rig.user.view("chat")["turns"][0],
        json!({"outcome": "completed", "cause": "agent"}),
    );
}

fn a_turn_outlives_its_host(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Trickle(WORDS), Say("Back again.")]);
    let run = rig.run(&["--keep-alive=5m", "Paint the fence."]);
    run.says("The fence");
    run.crash();
    rig.user.view_when("chat", |view| view["turns"][0]["outcome"] == "completed");
    rig.run(&["Go on."]).finish().exits(0).says("coat of white.").says("Back again.");
    assert_eq!(rig.user.view("chat")["agent"]["number"], 1);
    rig.user.assert_no_process_is_left();
}

fn a_killed_agents_work_is_carried_on_in_its_conversation(agent: Agent) {
    let rig = Rig::new(agent, [Run(LONG_COMMAND), Say("Painted.")]);
    let run = rig.run(&["--retry=1", "Paint the fence."]);
    rig.command_runs();
    rig.has_saved("Paint the fence.");
    signal(rig.user.at_work("chat"), Signal::KILL);

    run.finish().exits(0).says("Painted.");
    let heard = rig.model.heard();
    assert_eq!(heard.matches(&*Settings::default().carry_on_notice).count(), 1, "{heard}");
    assert!(heard.contains("Paint the fence."), "{heard}");
    assert_eq!(rig.outcomes(), ["failed", "completed"]);
}

fn a_passing_failure_is_carried_on(agent: Agent) {
    let mut rig = Rig::with_defaults(agent, [Overloaded]);
    rig.user.environment.push(("CLAUDE_CODE_MAX_RETRIES", "0".into()));
    let run = rig.run(&["--retry=1", "Paint the fence."]);
    run.warns("after a failure of the API");
    rig.model.will([Say("Painted.")]);
    run.finish().exits(0).says("Painted.");
}
