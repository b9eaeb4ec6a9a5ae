//! `serve --supervise`, for a host in any language.

use serde_json::{Value, json};

use crate::support::{Running, Signal, User, assert_has, signal, wait_for};

const OPTIONS: &str = r#"{"labels": {"by_cause": {"quit": {"label": "Paused", "mark": "muted"}}}}"#;

fn start(user: &User) -> Running {
    user.start(&["serve", "--data", "books", "--supervise", "--options", OPTIONS])
}

fn call(server: &mut Running, id: &str, method: &str, mut params: Value) {
    params["session"] = json!("chat");
    server.write(format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    ));
}

#[track_caller]
fn line(server: &Running, is_it: impl Fn(&Value) -> bool) -> Value {
    wait_for("a line", || server.out().lines().filter_map(|line| line.parse().ok()).find(&is_it))
}

#[track_caller]
fn reply(server: &Running, id: &str) -> Value {
    line(server, |line| line["id"] == id)
}

#[test]
fn a_wait_for_a_result_holds_up_no_later_call() {
    let user = User::new();
    let mut server = start(&user);
    call(&mut server, "1", "session", json!({"agent": {"kind": "scripted"}}));
    call(&mut server, "2", "subscribe_events", json!({}));
    call(
        &mut server,
        "3",
        "send",
        json!({"send": "m", "by": "person", "text": "ask Bash", "data": {"n": 1}}),
    );
    call(&mut server, "result", "result", json!({"send": "m"}));
    let prompt =
        line(&server, |line| line["params"]["kind"] == "prompt")["params"]["prompt"].take();
    assert_eq!(prompt["input"], json!({}));

    call(&mut server, "bare", "respond", json!({"prompt": prompt["id"], "answer": "allow"}));
    assert_eq!(reply(&server, "bare")["error"]["data"]["reason"], "invalid_request");
    call(
        &mut server,
        "4",
        "answer",
        json!({"prompt": prompt["id"], "response": {"kind": "allow"}}),
    );
    assert_has(
        &reply(&server, "result")["result"],
        json!({"outcome": "completed", "answer": "The answer is allow."}),
    );
    call(&mut server, "view", "view", json!({}));
    assert_eq!(reply(&server, "view")["result"]["sends"][0]["data"], json!({"n": 1}));
    server.finish().exits(0);
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "freezes a process")]
fn the_first_view_after_a_crash_has_the_outcome_though_the_agent_survived() {
    let user = User::new();
    let mut server = start(&user);
    call(&mut server, "1", "session", json!({"agent": {"kind": "scripted"}}));
    call(&mut server, "2", "subscribe_events", json!({}));
    call(&mut server, "3", "send", json!({"send": "m", "by": "person", "text": "think"}));
    line(&server, |line| line["params"]["kind"] == "turn_started");
    user.agents_processes().into_iter().for_each(|pid| signal(pid, Signal::STOP));
    call(&mut server, "stop", "stop", json!({"by": "person"}));
    reply(&server, "stop");
    server.crash();

    let mut server = start(&user);
    call(&mut server, "view", "view", json!({}));
    assert_eq!(reply(&server, "view")["result"]["turns"][0]["outcome"], "interrupted");
    user.processes().into_iter().for_each(|pid| assert_eq!(pid, server.pid()));
}

#[test]
fn the_end_of_the_input_is_a_quit_that_need_not_read_as_a_failure() {
    let user = User::new();
    let mut server = start(&user);
    call(&mut server, "task", "run_task", json!({"text": "think", "agent": {"kind": "scripted"}}));
    server.write(r#"{"jsonrpc": "2.0", "id": "watch", "method": "watch"}"#.to_owned() + "\n");
    line(&server, |line| line["params"]["view"]["label"] == "Working");
    server.finish().exits(0).says(r#""outcome":"quit""#);

    let mut server = start(&user);
    call(&mut server, "view", "view", json!({}));
    let expected =
        json!({"outcome": "failed", "label": "Paused", "mark": "muted", "error_row": false});
    assert_has(&reply(&server, "view")["result"]["turns"][0], expected);
}

#[test]
fn a_wrong_option_is_named() {
    let arguments = ["serve", "--data", "books", "--options", r#"{"stal_ms": 1}"#];
    User::new().call(&arguments).exits(2).warns("stal_ms");
}
