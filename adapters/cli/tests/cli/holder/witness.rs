//! By default, a holder only keeps what the agent says after its host has died.

use std::fs;
use std::time::SystemTime;

use lastword::Timestamp;
use serde_json::json;

use super::{go, holders_files, host, host_at_work, result, status};
use crate::acp::{self, END};
use crate::support::server::{Server, one_story, text_of};
use crate::support::{User, assert_has, column, wait_for};

#[test]
fn a_turn_that_ends_with_no_host_reads_as_the_agent_said_and_when() {
    let user = User::new();
    let mut events = host_at_work(&user, &[], "Before.; await go; After.").crash();
    go(&user);
    user.wait_until_no_process_is_left();
    let by_now = Timestamp::from(SystemTime::now()).get();

    let mut server = host(&user, &[]);
    assert_has(&result(&mut server), json!({"outcome": "completed", "answer": "Before.\nAfter."}));
    assert!(server.view("chat")["turns"][0]["ended_at"].as_u64().unwrap() <= by_now);
    server.event(|event| event["kind"] == "turn_ended");
    events.extend(server.events());
    assert_eq!(text_of(&one_story("chat", &events)), "Before.\nAfter.\n");
    assert_eq!(holders_files(&user).len(), 0);
}

#[test]
fn a_report_that_no_host_heard_decides_the_task() {
    let user = User::new();
    let run = user.run("job", &["--worker", "await go; report done Painted"]);
    user.at_work("job");
    run.crash();
    go(&user);
    user.wait_until_no_process_is_left();
    assert_eq!(user.view("job")["task"]["outcome"], "done");
}

#[test]
fn a_wrap_up_that_an_old_end_earns_is_not_overdue() {
    let user = User::new();
    let arguments = ["--options", r#"{"wrap_up_start_ms": 3000}"#];
    let mut server = Server::start(&user, &arguments);
    let task = json!({"session": "job", "text": "await go", "agent": {"kind": "scripted"}});
    server.request("run_task", task.clone());
    server.view_when("job", |view| view["label"] == "Working");
    server.crash();
    go(&user);
    user.wait_until_no_process_is_left();
    // Longer than a wrap-up may take to start.
    std::thread::sleep(std::time::Duration::from_secs(3));

    let mut server = Server::start(&user, &arguments);
    server.call("run_task", task);
    assert_eq!(column(&server.view("job")["turns"], "wrap_up"), [false, true]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_cancel_that_only_answers_the_closed_input_is_no_verdict() {
    let user = User::new();
    let cancelled = END.replace("end_turn", "cancelled");
    let run = acp::run(
        &user,
        &format!("greet; read -r line; touch asked; read -r nothing; {cancelled}"),
        &["Hi"],
    );
    wait_for("the message", || user.path("asked").exists().then_some(()));
    run.crash();
    user.wait_until_no_process_is_left();
    let turn = &user.view("job")["turns"][0];
    assert_has(turn, json!({"outcome": "failed", "cause": "crash"}));
    assert!(turn["detail"].as_str().unwrap().starts_with("its host died"), "{turn}");
}

#[test]
fn the_next_host_ends_a_survivor() {
    let user = User::new();
    host_at_work(&user, &[], "drone").crash();
    assert_has(&status(&user, "books")["turns"][0], json!({"outcome": "failed", "cause": "crash"}));
    user.assert_no_process_is_left();
}

#[test]
fn a_saved_spool_is_private_and_has_no_secret() {
    let user = User::new();
    let mut server = Server::start(&user, &[]);
    let servers = json!({"web": {"url": "http://localhost", "headers": {"Key": "hunter2"}}});
    let agent =
        json!({"kind": "scripted", "environment": {"KEY": "hunter2"}, "mcp_servers": servers});
    server.call("session", json!({"session": "chat", "agent": agent}));
    server.call(
        "send",
        json!({"session": "chat", "send": "m", "by": "person", "text": "await go; Said."}),
    );
    server.view_when("chat", |view| view["label"] == "Working");
    server.crash();
    go(&user);
    user.wait_until_no_process_is_left();

    let [spool] = &holders_files(&user)[..] else { panic!("{:?}", holders_files(&user)) };
    for path in [spool.as_path(), spool.parent().unwrap()] {
        crate::support::assert_is_private(path);
    }
    let contents = String::from_utf8_lossy(&fs::read(spool).unwrap()).into_owned();
    assert!(contents.contains("Said.") && !contents.contains("hunter2"), "{contents}");
}

#[test]
fn its_last_words_are_kept_although_only_status_has_looked() {
    let user = User::new();
    host_at_work(&user, &[], "await go; Done.").crash();
    go(&user);
    user.wait_until_no_process_is_left();
    assert_eq!(status(&user, "books")["last_words"], "Done.");
    assert_eq!(result(&mut host(&user, &[]))["answer"], "Done.");
}
