//! The `lastword` binary with real agents, each against a mock model.
//!
//! `LASTWORD_TEST_AGENTS` names the folder that holds `claude`, `codex` and `gemini`. The tests
//! refuse to run where any interface but loopback is up; `.ci/run` shows how to give them a network
//! namespace.

#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::print_stderr, clippy::unwrap_used)]

/// Makes three tests of each function that takes an [`agent::Agent`].
macro_rules! for_each_agent {
    ($($test:ident),* $(,)?) => {
        for_each_agent!(@ claude Claude $($test)*);
        for_each_agent!(@ codex Codex $($test)*);
        for_each_agent!(@ gemini Gemini $($test)*);
    };
    (@ $module:ident $agent:ident $($test:ident)*) => {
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
mod crashes;
mod examples;
mod model;
mod quirks;
mod rig;
mod stops;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
mod teams;
mod turns;
mod workers;
