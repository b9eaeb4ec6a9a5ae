//! The bindings' example hosts. `LASTWORD_TEST_INSTALLED` names the folder that `.ci/packages` has
//! installed the npm tarball and the wheel in.

use std::env;
use std::path::PathBuf;

use rustix::process::Signal;

use crate::agent::Agent;
use crate::model::Reply::{Say, Stream};
use crate::rig::Rig;
use crate::support::{Running, signal, wait_for};

fn stops_survive_crashes(program: &str, example: &str) {
    let installed =
        PathBuf::from(env::var_os("LASTWORD_TEST_INSTALLED").expect("run .ci/packages"));
    let mut rig = Rig::new(Agent::Claude, [Say("Painted.")]);
    let [agents, path] = ["LASTWORD_TEST_AGENTS", "PATH"].map(|it| env::var(it).unwrap());
    rig.user
        .environment
        .push(("PATH", format!("{}/venv/bin:{agents}:{path}", installed.display())));
    let host = |prompt: &[&str]| {
        let mut command = rig.user.program(program);
        command.arg(installed.join(example)).args(prompt);
        rig.user.spawn(command)
    };
    let at_work = || -> Running {
        let host = host(&["Paint the fence."]);
        host.says("Painting");
        host
    };

    // A message that an earlier run never handed over goes too.
    let left = lastword::Host::open(rig.user.path("state")).unwrap().session("chat").unwrap();
    left.send("m0", lastword::By::Person, "Paint the door.").unwrap();
    drop(left);
    host(&["Paint the gate."])
        .finish()
        .exits(0)
        .says("Painted.")
        .says("Worked for")
        .says("delivered");
    rig.model.will([Stream("Painting")]);
    let stopped = at_work();
    stopped.signal(Signal::INT);
    stopped.finish().exits(0).says("Stop: recorded").says("Interrupted after");

    // The agent is frozen, so that the host dies before the Stop has had any effect.
    let stopped = at_work();
    let agents = Vec::from_iter(rig.user.processes().into_iter().filter(|it| *it != stopped.pid()));
    agents.iter().for_each(|&pid| signal(pid, Signal::STOP));
    stopped.signal(Signal::INT);
    stopped.says("Stop: recorded");
    stopped.crash();
    agents.iter().for_each(|&pid| signal(pid, Signal::KILL));
    host(&[]).finish().exits(0).says("Interrupted after");

    at_work().crash();
    host(&[]).finish().exits(0).says("Failed after");
    wait_for("the agents' end", || rig.user.processes().is_empty().then_some(()));
}

#[test]
#[ignore = "needs real agents"]
fn the_node_host_on_the_claude_agent_sdk() {
    stops_survive_crashes("node", "claude-host.mjs");
}

#[test]
#[ignore = "needs real agents"]
fn the_python_host() {
    stops_survive_crashes("python", "claude_host.py");
}
