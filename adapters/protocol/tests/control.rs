//! The client, and the control socket's side of the protocol.

#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::cell::RefCell;
use std::io::{self, Read, Write};

use lastword::command::{Annotate, Close, Evict, Resume, SendMessage, Stop};
use lastword::{Answer, By, Command, Host};
use lastword_protocol::client;
use lastword_protocol::control::{self, Peer};
use serde_json::{Value, json};

/// A connection whose other end has said all that it will.
struct Connection<R> {
    input: R,
    output: Vec<u8>,
}

impl<R: Read> Read for Connection<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer)
    }
}

impl<R> Write for Connection<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The reply, and the commands that reached the run.
fn answer(peer: Peer, input: impl Read) -> (Value, Vec<Command>) {
    let (mut client, taken) = (Connection { input, output: Vec::new() }, RefCell::new(Vec::new()));
    let carry_out = |command| {
        taken.borrow_mut().push(command);
        Ok(Answer::Recorded)
    };
    let folder = tempfile::tempdir().unwrap();
    control::answer(&Host::open(&folder).unwrap().into(), &mut client, peer, carry_out).unwrap();
    (serde_json::from_slice(&client.output).unwrap(), taken.into_inner())
}

/// What the client writes, and what it makes of this reply.
fn call(command: impl Into<Command>, reply: &Value) -> (String, Result<Answer, String>) {
    let mut server =
        Connection { input: io::Cursor::new(format!("{reply}\n")), output: Vec::new() };
    let result = client::call(&mut server, &command.into()).unwrap();
    (String::from_utf8(server.output).unwrap(), result.map_err(|failure| failure.to_string()))
}

fn request(command: impl Into<Command>) -> String {
    call(command, &json!({"result": {"answer": "ok"}})).0
}

fn stop() -> Stop {
    Stop::new("chat", By::Person)
}

#[test]
fn a_persons_commands_are_carried_out_and_answered() {
    let (send, resume) = (SendMessage::new("chat", "m", By::Person), Resume::new("chat"));
    let close = Command::from(Close::new("chat"));
    for command in [stop().turn("t1").all(true).into(), close, send.into(), resume.into()] {
        let (reply, taken) = answer(Peer::Person, request(command.clone()).as_bytes());
        assert_eq!(reply, json!({"jsonrpc": "2.0", "id": 1, "result": {"answer": "recorded"}}));
        assert_eq!(call(command.clone(), &reply).1, Ok(Answer::Recorded));
        assert_eq!(taken, [command]);
    }
}

#[test]
fn nothing_else_is_carried_out() {
    let dated = json!({"session": "chat", "by": "person", "at": 1});
    let line = |method, params| {
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
    };
    let atomic = json!({"commands": [Command::from(stop())]});
    for (peer, line, reason) in [
        (Peer::Agent, request(stop()), "invalid"),
        (Peer::Agent, request(Close::new("chat")), "invalid"),
        (Peer::Person, request(Stop::new("chat", By::Host)), "invalid"),
        (Peer::Agent, request(SendMessage::new("chat", "m", By::Person)), "invalid"),
        (Peer::Agent, line("answer", json!({})), "invalid"),
        (Peer::Agent, line("view", json!({"session": "chat"})), "invalid"),
        (Peer::Person, request(SendMessage::new("chat", "m", By::Orchestrator)), "invalid"),
        (Peer::Person, line("session", json!({"session": "chat"})), "invalid"),
        (Peer::Person, request(Evict::new("chat")), "invalid"),
        (Peer::Person, line("atomic", atomic), "invalid"),
        (Peer::Person, line("stop", dated), "invalid_params"),
        (Peer::Person, line("fly", json!({})), "unknown_method"),
        (Peer::Person, "not JSON".into(), "parse_error"),
    ] {
        let (reply, taken) = answer(peer, line.as_bytes());
        assert_eq!(reply["error"]["data"]["reason"], reason, "{line}");
        assert_eq!(taken, []);
        assert_eq!(call(stop(), &reply).1.unwrap_err(), reply["error"]["message"]);
    }
}

#[test]
fn a_line_without_an_end_is_refused_at_the_limit() {
    let (reply, _) = answer(Peer::Person, io::repeat(b' '));
    assert_eq!(reply["error"]["data"]["reason"], "too_large");
}

#[test]
fn the_first_releases_stop_gets_its_own_kind_of_answer() {
    let line = r#"{"method":"stop","params":{"session":"chat","by":"person","turn":null,"caller":null,"all":false}}"#;
    let (reply, taken) = answer(Peer::Person, line.as_bytes());
    assert_eq!((reply, taken), (json!({"Ok": "recorded"}), vec![stop().into()]));

    let (reply, taken) = answer(Peer::Agent, line.as_bytes());
    assert_eq!(reply, json!({"Err": control::AGENT_REFUSAL}));
    assert_eq!(taken, []);
}

#[test]
fn the_first_releases_run_understands_the_client_and_is_understood() {
    let (line, result) = call(stop(), &json!({"Ok": "recorded"}));
    assert_eq!(serde_json::from_str::<Command>(&line).unwrap(), stop().into());
    assert_eq!(result, Ok(Answer::Recorded));
    assert_eq!(call(stop(), &json!({"Err": "no such session"})).1, Err("no such session".into()));
}

#[test]
fn the_client_sends_only_the_parameters_that_were_given() {
    let params = |line: String| serde_json::from_str::<Value>(&line).unwrap()["params"].take();
    assert_eq!(params(request(stop())), json!({"session": "chat", "by": "person"}));
    assert_eq!(
        params(request(stop().all(true))),
        json!({"session": "chat", "by": "person", "all": true})
    );
    assert_eq!(params(request(Annotate::new("chat", r#"{"n":1}"#)))["data"], json!({"n": 1}));
}

#[test]
fn a_server_that_hangs_up_has_not_answered() {
    let server = Connection { input: io::empty(), output: Vec::new() };
    let error = client::call(server, &stop().into()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::UnexpectedEof);
}
