//! The command in daily use, with real agents.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::Signal;
use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::rig::{Rig, needs_permission, report};
use crate::support::{assert_has, column, signal};

for_main_agents!(
    it_is_known_by_name_and_a_follow_up_needs_no_options,
    a_request_shows_its_command_and_a_denial_is_on_record,
);

mod long {
    use super::*;

    for_other_agents!(it_is_known_by_name_and_a_follow_up_needs_no_options);
}

/// The value of `--agent`, and a model that is not the agent's default. Under a provider of
/// the user's own, codex-acp offers no other.
fn name_and_model(agent: Agent) -> (&'static str, &'static str) {
    match agent {
        Agent::Claude => ("claude", "claude-haiku-4-5"),
        Agent::ClaudeAcp => ("claude-acp", "haiku"),
        Agent::CodexAcp => ("codex-acp", "gpt-5.5"),
        Agent::OpenCode => ("opencode", "mock/gpt-5.4"),
        Agent::Gemini => ("gemini", "gemini-2.5-flash"),
        _ => (agent.name(), "gpt-5.4"),
    }
}

fn it_is_known_by_name_and_a_follow_up_needs_no_options(agent: Agent) {
    let (rig, (name, model)) =
        (Rig::with_defaults(agent, [Say("Painted.")]), name_and_model(agent));
    fs::create_dir(rig.user.path("yard")).unwrap();
    let first = ["run", "-q", "--agent", name, "--model", model, "-C", "yard", "Paint the fence."];
    assert_eq!(rig.user.call(&first).exits(0).out, "Painted.\n");
    let model = model.trim_start_matches("mock/");
    assert!(rig.model.last_model().contains(model), "{}", rig.model.last_model());

    let summary =
        rig.user.call(&["run", "-c", "-C", "yard", "--json", "And the gate."]).exits(0).json();
    assert_eq!(summary["answer"], "Painted.");
    assert!(summary["conversation"].is_string(), "{summary}");
    assert!(
        rig.model.heard().contains("Paint the fence.") && rig.model.last_model().contains(model)
    );
}

fn a_request_shows_its_command_and_a_denial_is_on_record(agent: Agent) {
    let rig = Rig::with_defaults(agent, [needs_permission(agent), Say("I see.")]).untrusted();
    rig.run(&["--detach", "Paint the fence."]).finish().exits(0);
    rig.user.view_when("chat", |view| view["state"] == "asking");
    rig.user.call(&["show", "chat"]).exits(0).says("touch painted");
    rig.user.call(&["answer", "chat", "n", "Not today."]).exits(0);
    rig.user.call(&["wait", "chat"]);
    rig.user
        .call(&["show", "chat"])
        .exits(0)
        .says("Denied")
        .says("touch painted")
        .says("Not today.");
    assert!(!rig.user.path("painted").exists() && rig.model.heard().contains("Not today."));
}

#[test]
#[ignore = "needs real agents"]
fn json_has_claudes_structured_output_and_cost() {
    let rig = Rig::with_defaults(
        Agent::Claude,
        [Use("StructuredOutput", json!({"coats": 2})), Say("Done.")],
    );
    let schema = r#"--json-schema={"type":"object","properties":{"coats":{"type":"integer"}}}"#;
    let summary = rig.run(&["--json", "Count the coats.", "--", schema]).finish().exits(0).json();
    assert_eq!(summary["structured_output"], json!({"coats": 2}));
    assert!(summary["cost_usd"].as_f64().unwrap() > 0.0, "{summary}");
    assert!(summary["usage"]["input_tokens"].as_u64().unwrap() > 0, "{summary}");
}

#[test]
#[ignore = "needs real agents"]
fn a_detached_team_gets_through_a_limit_a_question_and_the_death_of_its_host() {
    let mut rig = Rig::with_defaults(Agent::Claude, []);
    let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 30;
    let codex = rig.add(
        Agent::Codex,
        [UsageLimitUntil(reset), report("done", "Two coats."), Say("Reported.")],
    );
    let options =
        json!([{"label": "Red", "description": "Warm"}, {"label": "Teal", "description": "Cool"}]);
    let question = json!({"question": "Which colour?", "header": "Gate", "options": options, "multiSelect": false});
    rig.model.will_order([
        Call("start_worker", json!({"name": "fence", "task": "Paint it."})),
        Use("AskUserQuestion", json!({"questions": [question]})),
        Until("Two coats.", Say("I will wait.").into(), Say("All is painted.").into()),
    ]);
    let user = &rig.user;
    let night = ["run", "-d", "-s", "night", "--team", "--worker-agent=codex", "--wait-for-limit"];
    user.call(&[&night[..], &["--keep-alive=10m", "Have the fence painted."]].concat()).exits(0);
    user.view_when("night", |view| view["state"] == "asking");
    user.view_when("night/fence", |view| view["turns"][0]["outcome"] == "limited");

    let host = fs::read_to_string(user.path("state/lastword/night/lock")).unwrap();
    signal(host.trim().parse().unwrap(), Signal::KILL);
    crate::support::wait_for("its end", || {
        user.call(&["status"]).out.contains("has gone").then_some(())
    });
    user.call(&["status", "--needs-me"]).exits(0).says("Needs an answer").says("Which colour?");
    user.call(&["answer", "night", "2"]).exits(0);
    user.call(&["wait", "night"]).exits(0);

    user.call(&["status"]).exits(0).says("All is painted.").says("Done").says("Two coats.");
    assert!(rig.model.heard_as_orchestrator().contains(r#"Which colour?\"=\"Teal"#));
    assert_eq!(column(&user.view("night/fence")["turns"], "outcome"), ["limited", "completed"]);
    assert_has(&user.view("night")["agent"], json!({"number": 1, "state": "gone"}));
    assert_eq!(codex.conversations().len(), 3);
    user.wait_until_no_process_is_left();
}
