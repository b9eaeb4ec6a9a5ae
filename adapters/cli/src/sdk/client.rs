//! What the SDK runs in place of Claude Code. It only passes bytes to and from the bridge.

use std::env;
use std::io::{self, Cursor, Read};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Greeting;

/// The SDK chooses the arguments, so the packages' adapters say these two things in the environment.
const SOCKET: &str = "LASTWORD_SDK_SOCKET";
const PROGRAM: &str = "LASTWORD_SDK_PROGRAM";

pub fn main_if_started_by_sdk() -> Option<Result<ExitCode>> {
    Some(relay(&env::var(SOCKET).ok()?, env::var(PROGRAM).ok()?))
}

fn relay(socket: &str, program: String) -> Result<ExitCode> {
    // A terminal's Ctrl-C must reach the host alone, which records it first.
    crate::system::ignore_ctrl_c();
    let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
    let variables = env::vars_os().filter(|(name, _)| name != SOCKET && name != PROGRAM);
    let greeting = Greeting::Start {
        program,
        arguments: env::args_os().skip(1).map(text).collect(),
        environment: variables.map(|(name, value)| (text(name), text(value))).collect(),
    };
    let input = Cursor::new(format!("{}\n", serde_json::json!(greeting))).chain(io::stdin());
    lastword_process::relay(socket, input, io::stdout())
        .context("the supervisor no longer waits for this client")?;
    Ok(ExitCode::SUCCESS)
}
