//! The `lastword` binary with real agents, each against a mock model.
//!
//! `LASTWORD_TEST_AGENTS` names the folder that holds the agents' programs. The tests refuse to run
//! where any interface but loopback is up; `.ci/isolated` gives them a network namespace.
//!
//! `.ci/run` leaves the tests in modules named `long` to `.ci/long agents`.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::print_stderr, clippy::unwrap_used)]

/// Makes a test of each function for Claude Code, Codex and Gemini CLI: one for each protocol.
macro_rules! for_main_agents {
    ($($test:ident),* $(,)?) => {
        for_agents!([claude Claude, codex Codex, gemini Gemini] [$($test)*]);
    };
}

/// The same for the other five agents.
macro_rules! for_other_agents {
    ($($test:ident),* $(,)?) => {
        for_agents!(
            [claude_acp ClaudeAcp, codex_acp CodexAcp, opencode OpenCode, qwen Qwen, copilot Copilot]
            [$($test)*]
        );
    };
}

/// Makes a module for each [`agent::Agent`], whose tests pass that agent to the functions.
macro_rules! for_agents {
    ([$($module:ident $agent:ident),*] $tests:tt) => {
        $(for_agents!($module $agent $tests);)*
    };
    ($module:ident $agent:ident [$($test:ident)*]) => {
        mod $module {$(
            #[test]
            #[ignore = "needs real agents"]
            fn $test() {
                super::$test(crate::agent::Agent::$agent);
            }
        )*}
    };
}

mod agent;
mod chats;
mod crashes;
mod daily;
mod examples;
mod model;
mod outliving;
mod permissions;
mod quirks;
mod rig;
mod ssh;
mod stops;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
mod teams;
mod turns;
mod vendor_lists;
mod workers;
