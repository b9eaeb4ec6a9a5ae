//! The same settings allow the same things under lastword as under an ACP agent's own headless
//! command. codex-acp and claude-agent-acp have no such command.

use std::fs;

use crate::agent::Agent;
use crate::model::Reply::{Run, Say};
use crate::rig::Rig;
use crate::support::Running;

mod long {
    use super::*;

    for_agents!(
        [gemini Gemini, opencode OpenCode, qwen Qwen, copilot Copilot]
        [the_defaults_allow_the_same a_changed_setting_allows_the_same]
    );
}

fn the_defaults_allow_the_same(agent: Agent) {
    assert_both_allow(agent == Agent::OpenCode, || Rig::with_defaults(agent, []));
}

/// The setting forbids commands if the defaults allow them, and the other way round.
fn a_changed_setting_allows_the_same(agent: Agent) {
    assert_both_allow(agent != Agent::OpenCode, || {
        let mut rig = Rig::new(agent, []);
        rig.user.environment.push(("OPENCODE_PERMISSION", r#"{"bash": "ask"}"#.into()));
        rig
    });
}

#[track_caller]
fn assert_both_allow(is_allowed: bool, new_rig: impl Fn() -> Rig) {
    let headless = commands_run(&new_rig(), run_headless);
    let hosted = commands_run(&new_rig(), |rig, message, _| rig.run(&[message]));
    assert_eq!((headless, hosted), ([is_allowed; 2], [is_allowed; 2]));
}

/// Whether the model's command runs in a first run, and in a follow-up.
fn commands_run(rig: &Rig, start: impl Fn(&Rig, &str, bool) -> Running) -> [bool; 2] {
    [("Paint the fence.", false), ("Paint it again.", true)].map(|(message, is_follow_up)| {
        rig.model.will([Run("touch painted"), Say("That is all.")]);
        let ended = start(rig, message, is_follow_up).finish();
        let heard = rig.model.heard();
        assert!(heard.contains("Paint the fence.") && heard.contains(message), "{ended:#?}");
        fs::remove_file(rig.user.path("painted")).is_ok()
    })
}

fn run_headless(rig: &Rig, message: &str, is_follow_up: bool) -> Running {
    let mut command = rig.user.program(&rig.agent.program());
    command.args((rig.agent == Agent::OpenCode).then_some("run"));
    // The first argument is the one that makes it speak ACP.
    command.args(&rig.agent.arguments(rig.permissions)[1..]);
    let resume = if rig.agent == Agent::Gemini { "--resume=latest" } else { "--continue" };
    command.args(is_follow_up.then_some(resume));
    command.args((rig.agent != Agent::OpenCode).then_some("-p")).arg(message);
    rig.user.spawn(command)
}
