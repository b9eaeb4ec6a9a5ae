//! What the SDK runs in place of Claude Code. It only passes bytes to and from the bridge.

use std::env;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Greeting;
use crate::threads;

/// The SDK chooses the arguments, so the packages' adapters say these two things in the environment.
const SOCKET: &str = "LASTWORD_SDK_SOCKET";
const PROGRAM: &str = "LASTWORD_SDK_PROGRAM";

pub fn main_if_started_by_sdk() -> Option<Result<ExitCode>> {
    Some(relay(&env::var(SOCKET).ok()?, env::var(PROGRAM).ok()?))
}

fn relay(socket: &str, program: String) -> Result<ExitCode> {
    // A terminal's Ctrl-C must reach the host alone, which records it first.
    let _ = rustix::process::setsid();
    let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
    let variables = env::vars_os().filter(|(name, _)| name != SOCKET && name != PROGRAM);
    let greeting = Greeting::Start {
        program,
        arguments: env::args_os().skip(1).map(text).collect(),
        environment: variables.map(|(name, value)| (text(name), text(value))).collect(),
    };
    let mut bridge =
        UnixStream::connect(socket).context("the supervisor no longer waits for this client")?;
    writeln!(bridge, "{}", serde_json::json!(greeting))?;

    let to_bridge = bridge.try_clone()?;
    threads::spawn(move || {
        let _ = copy(io::stdin(), &to_bridge);
        to_bridge.shutdown(Shutdown::Write)
    })?;
    copy(bridge, io::stdout())?;
    Ok(ExitCode::SUCCESS)
}

/// `io::copy` may use `splice`, which can hold a pipe's lock while it waits for the socket.
fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            count => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
        }
    }
}
