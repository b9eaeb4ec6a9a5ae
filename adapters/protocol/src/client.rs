//! Makes a call to a server, and reads its answer.

use std::io::{self, ErrorKind, Read, Write};

use lastword::{Answer, Command};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::results::{Answered, with_data};

/// An answer is one word, and a failure's message is cut to fit.
const MAX_REPLY_BYTES: u64 = 64 << 10;

#[derive(Deserialize)]
#[serde(untagged)]
enum Response {
    Result {
        result: Answered,
    },
    Error {
        error: Failure,
    },
    /// A `run` of the first release reads a request as a bare command, and answers like this.
    FirstRelease(Result<Answer, String>),
}

/// Makes one call on a connection that has no other. The outer error means that no answer came, so
/// the command may or may not have been carried out.
pub fn call(server: impl Read + Write, command: &Command) -> io::Result<Result<Answer, Failure>> {
    call_method(server, command.method(), given_params(command))
}

/// As [`call`], for any method that gives an answer. It reads nothing past the reply's line.
pub fn call_method(
    mut server: impl Read + Write,
    method: &str,
    params: Value,
) -> io::Result<Result<Answer, Failure>> {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    server.write_all(format!("{request}\n").as_bytes())?;
    server.flush()?;

    let reader = server.take(MAX_REPLY_BYTES);
    let response = serde_json::Deserializer::from_reader(reader).into_iter().next();
    Ok(match response.ok_or(ErrorKind::UnexpectedEof)?? {
        Response::Result { result } => Ok(result.answer),
        Response::Error { error } => Err(error),
        Response::FirstRelease(result) => result.map_err(Failure::not_stored),
    })
}

/// The events that follow a call of `subscribe_events`. Kinds that this release lacks are skipped.
pub fn events(server: impl Read) -> impl Iterator<Item = lastword::supervisor::Event> {
    let lines = serde_json::Deserializer::from_reader(io::BufReader::new(server)).into_iter();
    lines.map_while(Result::ok).filter_map(|mut line: Value| {
        // The rules keep it as text.
        if let Some(input) = line.pointer_mut("/params/prompt/input").filter(|it| !it.is_null()) {
            *input = input.to_string().into();
        }
        serde_json::from_value(line.get_mut("params")?.take()).ok()
    })
}

/// Leaves out each parameter that has its default, since an older server refuses a name that it
/// does not know.
fn given_params(command: &Command) -> Value {
    let mut call = json!(command);
    let names = Vec::from_iter(
        call["params"].as_object().into_iter().flatten().map(|(name, _)| name.clone()),
    );
    for name in names {
        let mut shorter = call.clone();
        if let Some(params) = shorter["params"].as_object_mut() {
            params.shift_remove(&name);
        }
        if Command::deserialize(&shorter).is_ok_and(|parsed| parsed == *command) {
            call = shorter;
        }
    }
    with_data(call["params"].take(), ["/data", "/process"])
}
