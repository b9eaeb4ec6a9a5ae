//! What the supervisor runs in place of Claude Code. It starts the real one as the SDK would have.

use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ExitCode, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use lastword::agents::parse_line;
use lastword_process::END_OF_INPUT;
use lastword_process::local_socket::{Listener, Stream};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Greeting;
use super::routes::{self, Route};
use crate::{system, threads};

const REFUSAL: &str = "send and stop through lastword's session, so that the books know of it";

struct Bridge {
    /// None once either side has closed its own output.
    to_agent: Mutex<Option<ChildStdin>>,
    to_sdk: Mutex<Stream>,
    /// The request id of the SDK's `initialize`, until that is answered.
    sdks_handshake: Mutex<Option<Value>>,
}

/// `arguments` are those that the supervisor gives Claude Code.
pub fn main(arguments: Vec<String>) -> Result<ExitCode> {
    // Claude Code takes one handshake. The SDK's has the hooks, and its answer serves for both.
    let mut handshake = String::new();
    io::stdin().read_line(&mut handshake)?;
    let handshake = parse_line(&handshake)?["request_id"].take();

    let mut from_sdk = BufReader::new(await_client()?);
    let mut greeting = String::new();
    from_sdk.read_line(&mut greeting)?;
    let (program, sdks_arguments, environment) = match serde_json::from_str(&greeting)? {
        Greeting::Start { program, arguments, environment } => (program, arguments, environment),
        Greeting::Failure(reason) => bail!("the host's SDK client did not start: {reason}"),
    };
    // The agent's mark is among these, so that a later host finds it.
    let own = env::vars_os().filter(|(name, _)| {
        name.as_encoded_bytes().starts_with(b"LASTWORD_")
            || name == "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"
    });
    let mut agent = lastword_process::command_for(&program)
        .args(sdks_arguments.iter().chain(&arguments))
        .env_clear()
        .envs(environment)
        .envs(own)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {program:?}"))?;
    // The agent gets the same signal, and its last words must still be passed on.
    system::ignore_requests_to_exit()?;

    let bridge = Arc::new(Bridge {
        to_agent: Mutex::new(agent.stdin.take()),
        to_sdk: Mutex::new(from_sdk.get_ref().try_clone()?),
        sdks_handshake: Mutex::default(),
    });
    let (for_sdk, for_supervisor) = (bridge.clone(), bridge.clone());
    threads::spawn(move || for_sdk.pass_on_from_sdk(from_sdk))?;
    threads::spawn(move || for_supervisor.pass_on_from_supervisor())?;
    let sdk_answers_prompts =
        sdks_arguments.iter().any(|it| it.starts_with("--permission-prompt-tool"));
    let from_agent = BufReader::new(agent.stdout.take().context("the agent has no output")?);
    bridge.pass_on_from_agent(from_agent, &handshake, sdk_answers_prompts);

    let code = system::exit_code(agent.wait()?);
    Ok(ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}

fn await_client() -> Result<Stream> {
    let folder = tempfile::tempdir()?;
    let socket = folder.path().join("sdk");
    let listener = Listener::bind(&socket)?;
    writeln!(io::stdout(), "{}", json!({"type": "lastword_bridge", "socket": socket}))?;
    // If the host dies first, no client will come.
    let (arrived, arrival) = std::sync::mpsc::channel();
    threads::spawn(move || arrived.send(listener.accept()))?;
    let host = system::parent_id();
    loop {
        if let Ok(accepted) = arrival.recv_timeout(std::time::Duration::from_secs(1)) {
            return accepted?.context("the socket was closed");
        }
        if system::parent_id() != host {
            bail!("the host has gone");
        }
    }
}

impl Bridge {
    fn pass_on_from_supervisor(&self) {
        lines(io::stdin().lock()).for_each(|line| self.write_to_agent(&line));
        self.to_agent.lock().take();
    }

    fn pass_on_from_sdk(&self, from_sdk: impl BufRead) {
        for line in lines(from_sdk).take_while(|line| line != END_OF_INPUT) {
            let frame = parse_line(&line).unwrap_or_default();
            if frame["request"]["subtype"] == "initialize" {
                *self.sdks_handshake.lock() = Some(frame["request_id"].clone());
            }
            if routes::bypasses_supervisor(&frame) {
                let _ = writeln!(io::stderr(), "{REFUSAL}");
                let error = json!({"subtype": "error", "request_id": frame["request_id"], "error": REFUSAL});
                self.write_to_sdk(
                    &json!({"type": "control_response", "response": error}).to_string(),
                );
            } else {
                self.write_to_agent(&line);
            }
        }
        self.to_agent.lock().take();
    }

    /// It reads on even if nobody listens, so that the agent can exit.
    fn pass_on_from_agent(
        &self,
        from_agent: impl BufRead,
        handshake: &Value,
        sdk_answers_prompts: bool,
    ) {
        for line in lines(from_agent) {
            let mut frame = parse_line(&line).unwrap_or_default();
            let route = routes::from_agent(&frame, sdk_answers_prompts);
            if route != Route::Sdk {
                let _ = writeln!(io::stdout(), "{line}");
            }
            if route != Route::Supervisor {
                self.write_to_sdk(&line);
            }
            let answered = &frame["response"]["request_id"];
            if self.sdks_handshake.lock().take_if(|id| id == answered).is_some() {
                frame["response"]["request_id"] = handshake.clone();
                let _ = writeln!(io::stdout(), "{frame}");
            }
        }
    }

    fn write_to_agent(&self, line: &str) {
        if let Some(input) = &mut *self.to_agent.lock() {
            let _ = writeln!(input, "{line}");
        }
    }

    fn write_to_sdk(&self, line: &str) {
        let _ = writeln!(self.to_sdk.lock(), "{line}");
    }
}

fn lines(input: impl BufRead) -> impl Iterator<Item = String> {
    let lines = input.split(b'\n').map_while(Result::ok).filter(|line| !line.is_empty());
    lines.map(|line| String::from_utf8_lossy(&line).into())
}
