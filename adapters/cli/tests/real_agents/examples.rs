//! The packages' examples. `LASTWORD_TEST_INSTALLED` names the folder that `.ci/packages` has installed
//! the npm tarball and the wheel in.

use std::env;

use rustix::process::Signal;
use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::rig::{Rig, needs_permission, report};
use crate::support::{Running, signal};

fn installed(name: &str) -> String {
    format!("{}/{name}", env::var("LASTWORD_TEST_INSTALLED").expect("run .ci/packages"))
}

fn start(rig: &Rig, example: &str, arguments: &[&str]) -> Running {
    let program =
        if example.ends_with(".py") { installed("venv/bin/python") } else { "node".into() };
    let mut command = rig.user.program(&program);
    command.arg(installed(example)).args(arguments);
    rig.user.spawn(command)
}

#[test]
#[ignore = "needs real agents"]
fn each_readmes_host_goes_on_with_its_conversation() {
    for example in ["readme.mjs", "readme.py"] {
        let rig = Rig::new(Agent::Claude, [Say("Painted.")]);
        for message in ["Paint the fence.", "Paint the gate."] {
            start(&rig, example, &[message]).finish().exits(0).says("Painted.\nWorked for");
        }
        assert!(rig.model.heard().contains("Paint the fence."));
    }
}

fn the_sdks_hooks_and_tools_work_and_stops_survive_crashes(example: &str) {
    let rig = Rig::new(Agent::Claude, [Use("mcp__house__colour", json!({})), Say("Painted.")]);
    let ended = start(&rig, example, &["Paint the gate."]).finish().exits(0);
    ended.says("The hook saw a tool call.").says("Painted.").says("Worked for");
    assert!(rig.model.heard().contains("Blue."));

    rig.model.will([Stream("Painting")]);
    let at_work = || {
        let host = start(&rig, example, &["Paint the fence."]);
        host.says("Painting");
        host
    };
    let stopped = at_work();
    assert!(rig.model.heard().contains("Paint the gate."));
    stopped.signal(Signal::INT);
    stopped.finish().exits(0).says("Stop: recorded").says("Interrupted after");

    // The agent is frozen, so that the host dies before the Stop has had any effect.
    let stopped = at_work();
    let others = rig.user.processes().into_iter().filter(|pid| *pid != stopped.pid());
    others.for_each(|pid| signal(pid, Signal::STOP));
    stopped.signal(Signal::INT);
    stopped.says("Stop: recorded");
    stopped.crash();
    start(&rig, example, &[]).finish().exits(0).says("Interrupted after");
    rig.user.processes().into_iter().for_each(|client| signal(client, Signal::CONT));

    at_work().crash();
    start(&rig, example, &[]).finish().exits(0).says("Failed after");
    crate::support::wait_for("the agents' end", || rig.user.processes().is_empty().then_some(()));
}

#[test]
#[ignore = "needs real agents"]
fn the_node_host_on_the_sdk() {
    the_sdks_hooks_and_tools_work_and_stops_survive_crashes("sdk.mjs");
}

#[test]
#[ignore = "needs real agents"]
fn the_python_host_on_the_sdk() {
    the_sdks_hooks_and_tools_work_and_stops_survive_crashes("sdk.py");
}

#[test]
#[ignore = "needs real agents"]
fn the_orchestrator_takes_up_its_tasks_after_a_crash() {
    let replies = [report("done", "A leak."), Say("Reported."), Hang];
    let mut rig = Rig::with_defaults(Agent::Claude, replies);
    let codex = rig.add(Agent::Codex, [report("done", "A race."), Say("Reported.")]);
    let first = start(&rig, "orchestrator.py", &[]);
    rig.model.wait_for_requests(3);
    first.crash();
    assert!(["A leak.", "A race."].iter().all(|finding| rig.model.heard().contains(finding)));

    let again = start(&rig, "orchestrator.py", &[]).finish().exits(0);
    again.says("review-codex: done: A race.").says("fix: failed: its turn failed");
    assert_eq!((codex.conversations().len(), rig.model.conversations().len()), (2, 3));
}

for_agents!([claude Claude, codex Codex] [the_chat_works_in_a_browser_through_two_kills]);

fn the_chat_works_in_a_browser_through_two_kills(agent: Agent) {
    let replies =
        [needs_permission(agent), Say("<b>Painted.</b>"), Stream("Stirring"), Stream("Sanding")];
    let rig = Rig::with_defaults(agent, replies);
    let mut command = rig.user.program("node");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../node/test/chat.browser.mjs"));
    command.args([installed("chat/server.mjs"), format!("{agent:?}")]);
    rig.user.spawn(command).finish().exits(0);
    assert!(rig.model.heard().contains("Paint the fence."));
}
