//! The same settings allow the same things under lastword as under the agent's own headless command.
//! codex-acp and claude-agent-acp have none, so they are compared with the agents that they wrap.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::agent::Agent::{self, *};
use crate::agent::Permissions;
use crate::model::Reply::{Run, Say};
use crate::rig::Rig;
use crate::support::Running;

for_agents!(
    [claude Claude, codex Codex]
    [the_defaults_allow_the_same a_changed_setting_allows_the_same a_follow_up_obeys_new_settings]
);

mod long {
    use super::*;

    for_agents!(
        [gemini Gemini, opencode OpenCode, qwen Qwen, copilot Copilot]
        [the_defaults_allow_the_same a_changed_setting_allows_the_same]
    );

    mod follow_ups {
        use super::*;

        for_agents!(
            [claude Claude, codex Codex, gemini Gemini, qwen Qwen, copilot Copilot]
            [a_follow_up_without_the_setting_allows_the_same]
        );
    }

    mod adapters {
        use super::*;

        for_agents!(
            [claude_acp ClaudeAcp, codex_acp CodexAcp] [an_adapter_obeys_the_wrapped_agents_settings]
        );
    }
}

fn the_defaults_allow_the_same(agent: Agent) {
    assert_both_allow([agent == OpenCode; 2], || Rig::with_defaults(agent, []), |_| {});
}

/// The setting forbids commands if the defaults allow them, and the other way round.
fn a_changed_setting_allows_the_same(agent: Agent) {
    let new_rig = || {
        let mut rig = Rig::new(agent, []);
        rig.user.environment.push(("OPENCODE_PERMISSION", r#"{"bash": "ask"}"#.into()));
        if agent == Claude {
            rig.permissions = Permissions::Default;
            set_claudes_mode(&rig, "acceptEdits");
        }
        rig
    };
    assert_both_allow([agent != OpenCode; 2], new_rig, |_| {});
}

fn a_follow_up_obeys_new_settings(agent: Agent) {
    let tighten = |rig: &mut Rig| rig.permissions = Permissions::Ask;
    assert_both_allow([true, false], || Rig::new(agent, []), tighten);
}

/// The permission was given for the first run alone.
fn a_follow_up_without_the_setting_allows_the_same(agent: Agent) {
    let drop_setting = |rig: &mut Rig| rig.permissions = Permissions::Default;
    let [headless, hosted] = [run_headless, run_hosted]
        .map(|start| commands_run(Rig::new(agent, []), start, drop_setting));
    assert_eq!((headless[0], hosted), (true, headless));
}

fn an_adapter_obeys_the_wrapped_agents_settings(agent: Agent) {
    for is_allowed in [true, false] {
        let mut rig = Rig::with_defaults(agent, []);
        set_claudes_mode(&rig, if is_allowed { "acceptEdits" } else { "default" });
        let mode = if is_allowed { "agent-full-access" } else { "read-only" };
        rig.user.environment.push(("INITIAL_AGENT_MODE", mode.into()));
        assert_eq!(commands_run(rig, run_hosted, |_| {}), [is_allowed; 2]);
    }
}

#[test]
#[ignore = "needs real agents"]
fn codex_does_not_come_to_trust_the_project() {
    let rig = Rig::new(Codex, [Say("Done.")]);
    assert!(
        Command::new("git").args(["init", "-q"]).arg(rig.user.path("")).status().unwrap().success()
    );
    let settings = || fs::read_to_string(rig.user.path(".codex/config.toml")).unwrap();
    let before = settings();
    for message in ["Paint the fence.", "Paint it again."] {
        rig.run(&[message]).finish().exits(0);
    }
    assert_eq!(settings(), before);
}

fn set_claudes_mode(rig: &Rig, mode: &str) {
    fs::create_dir_all(rig.user.path(".claude")).unwrap();
    let settings = json!({"permissions": {"defaultMode": mode}});
    fs::write(rig.user.path(".claude/settings.json"), settings.to_string()).unwrap();
}

#[track_caller]
fn assert_both_allow(expected: [bool; 2], new_rig: impl Fn() -> Rig, between: impl Fn(&mut Rig)) {
    let headless = commands_run(new_rig(), run_headless, &between);
    let hosted = commands_run(new_rig(), run_hosted, &between);
    assert_eq!((headless, hosted), (expected, expected));
}

/// Whether the model's command runs in a first run, and in a follow-up.
fn commands_run(
    mut rig: Rig,
    start: impl Fn(&Rig, &str, bool) -> Running,
    between: impl Fn(&mut Rig),
) -> [bool; 2] {
    [("Paint the fence.", false), ("Paint it again.", true)].map(|(message, is_follow_up)| {
        if is_follow_up {
            between(&mut rig);
        }
        rig.model.will([Run("touch painted"), Say("That is all.")]);
        let ended = start(&rig, message, is_follow_up).finish();
        let heard = rig.model.heard();
        assert!(heard.contains("Paint the fence.") && heard.contains(message), "{ended:#?}");
        fs::remove_file(rig.user.path("painted")).is_ok()
    })
}

fn run_hosted(rig: &Rig, message: &str, _is_follow_up: bool) -> Running {
    rig.run(&[message])
}

fn run_headless(rig: &Rig, message: &str, is_follow_up: bool) -> Running {
    let (first, follow_up) = match rig.agent {
        Codex => ("exec --skip-git-repo-check", "exec resume --last --skip-git-repo-check"),
        OpenCode => ("run", "run --continue"),
        // It refuses to run headless in a folder that it does not trust.
        Gemini => ("--skip-trust -p", "--skip-trust --resume=latest -p"),
        _ => ("-p", "--continue -p"),
    };
    let mut command = rig.user.program(&rig.agent.program());
    command.args(if is_follow_up { follow_up } else { first }.split(' ')).arg(message);
    let settings = rig.agent.arguments(rig.permissions);
    command.args(settings.into_iter().filter(|word| !matches!(*word, "acp" | "--acp")));
    rig.user.spawn(command)
}
