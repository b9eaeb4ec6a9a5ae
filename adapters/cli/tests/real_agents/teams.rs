//! Real orchestrators with real workers.

use lastword::Settings;
use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::{self, *};
use crate::rig::{LONG_COMMAND, Rig, report};
use crate::support::{assert_has, column};

for_main_agents!(a_worker_that_its_orchestrator_stops_says_how_far_it_got);

fn start(name: &str, agent: Agent) -> Reply {
    Call("start_worker", json!({"name": name, "task": "Paint it.", "agent": agent.name()}))
}

/// The agent is both the orchestrator and the worker.
fn a_worker_that_its_orchestrator_stops_says_how_far_it_got(agent: Agent) {
    let rig =
        Rig::new(agent, [Run(LONG_COMMAND), report("blocked", "Half is blue."), Say("Reported.")]);
    let stop = Call("stop_worker", json!({"worker": "fence"}));
    rig.model.will_order([
        start("fence", agent),
        Once(rig.user.path("pid"), stop.into()),
        Say("I see."),
    ]);
    let workers = format!("--worker-agent={}", agent.as_worker());
    rig.run(&["--team", &workers, "Have the fence painted."]).finish().exits(0);

    let turns = &rig.user.view("chat/fence")["turns"];
    assert_has(&turns[0], json!({"outcome": "interrupted", "by": "orchestrator"}));
    assert_eq!(column(turns, "wrap_up"), [false, true]);
    assert_eq!(rig.model.heard().matches(&*Settings::default().stopped_notice).count(), 1);
    assert!(rig.model.heard_as_orchestrator().contains("> Half is blue."));
    rig.user.assert_no_process_is_left();
}

#[test]
#[ignore = "needs real agents"]
fn a_mixed_team_is_killed_and_its_orchestrator_hears_of_both_workers() {
    let mut rig = Rig::new(Agent::Claude, []);
    let codex = rig
        .add(Agent::Codex, [Stream("Sanding."), report("done", "It is blue."), Say("Reported.")]);
    let gemini = rig.add(Agent::Gemini, [Stream("Sanding."), Say("Hm.")]);
    let workers =
        [Agent::Codex, Agent::Gemini].map(|it| format!("--worker-agent={}", it.as_worker()));
    let run = |message| rig.run(&["--team", &workers[0], &workers[1], message]);

    rig.model.will_order([
        start("fence", Agent::Codex),
        start("gate", Agent::Gemini),
        Say("I will wait."),
    ]);
    let first = run("Have both painted.");
    first.says("I will wait.");
    codex.wait_for_requests(1);
    gemini.wait_for_requests(1);
    ["chat/fence", "chat/gate"].into_iter().for_each(|worker| _ = rig.user.at_work(worker));
    first.crash();

    let again = |name| Call("send_to_worker", json!({"worker": name, "text": "Carry on."}));
    rig.model.will_order([again("fence"), again("gate"), Say("I see.")]);
    run("Go on.").finish().exits(0);

    let heard = rig.model.heard_as_orchestrator();
    let silent = "Worker gate ended its turn without reporting";
    for news in
        ["Have both painted.", "Worker fence failed", "Worker gate failed", "> It is blue.", silent]
    {
        assert_eq!(heard.matches(news).count(), 1, "{news:?} in {heard}");
    }
    assert_eq!(column(&rig.user.view("chat/fence")["turns"], "cause"), ["crash", "agent"]);
    assert_eq!(column(&rig.user.view("chat/gate")["turns"], "wrap_up"), [false, false, true]);
    rig.user.assert_no_process_is_left();
}
