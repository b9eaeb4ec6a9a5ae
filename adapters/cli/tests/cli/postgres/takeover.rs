//! What hosts and people see when a store changes hands.

use rustix::process::Signal;
use serde_json::json;

use super::server::Server;
use crate::serve::{lines, open, request, view};
use crate::support::{assert_has, wait_for};

const RUN: &[&str] = &["--agent=scripted", "--session=chat"];

#[test]
#[ignore = "needs PostgreSQL"]
fn the_lost_machines_turns_are_unconfirmed_until_there_is_proof_and_its_stops_count() {
    let server = Server::start("");
    let mut owner = server.begin("serve", &[]);
    for session in ["stopped", "cut"] {
        let started = request("agent_started", json!({"session": session, "agent": 1}));
        let turn = request("turn_start", json!({"session": session, "agent": 1, "turn": "t1"}));
        owner.write(lines([open(session), started, turn]));
    }
    owner.write(lines([request("stop", json!({"session": "stopped", "by": "person"}))]));
    owner.says("recorded");
    owner.crash();

    let gone =
        |session| request("evidence", json!({"session": session, "agent": 1, "found": "absent"}));
    let relaunch = request("relaunch", json!({}));
    let replies = server.exchange([
        relaunch,
        view("stopped"),
        gone("stopped"),
        gone("cut"),
        view("stopped"),
        view("cut"),
    ]);
    assert_eq!(replies[1]["result"]["label"], "Couldn't confirm");
    assert_has(
        &replies[4]["result"]["turns"][0],
        json!({"outcome": "interrupted", "by": "person"}),
    );
    assert_has(&replies[5]["result"]["turns"][0], json!({"outcome": "failed", "by": null}));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_idle_owner_keeps_its_store_and_other_stores_are_their_own() {
    let server = Server::start("");
    let mut owner = server.begin("serve", &["--lease=2s"]);
    owner.write(lines([open("mine")]));
    owner.says("ok");
    let first = server.sql("SELECT renewed_at FROM lastword.stores");
    let outlived =
        format!("SELECT renewed_at > '{first}'::timestamptz + '2 s' FROM lastword.stores");
    wait_for("a lease's time", || (server.sql(&outlived) == "t").then_some(()));
    server.call("serve", &[]).exits(1).warns("locked by another lastword host");

    let mut other = server.user.start(&["serve", "--data", &server.url(), "--store=it's; other"]);
    other.write(lines([open("theirs"), view("mine")]));
    other.finish().exits(0).says("unknown_session");
    server.user.call(&["status", "--data", &server.url()]).exits(0).says("mine").says("theirs");
    server.user.call(&["serve", "--data", &server.url()]).exits(1).warns("name one with --store");
    server
        .user
        .call(&["log", "--data", &server.url(), "--store=none"])
        .exits(1)
        .warns("holds no lastword store");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replaced_owner_stores_nothing_and_answers_nothing_from_memory() {
    let server = Server::start("");
    // From memory, the Stop would be `idle`, and would miss whatever the new owner has begun.
    for command in [open("other"), request("stop", json!({"session": "chat", "by": "person"}))] {
        let mut owner = server.begin("serve", &["--lease=1h", "--clock=manual"]);
        owner.write(lines([open("chat")]));
        owner.says("ok");
        server.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
        // It writes nothing, so only the epoch has changed.
        server.exchange([]);
        owner.write(lines([command]));
        owner.finish().says(r#""reason":"replaced""#);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_idle_owner_is_told_unasked() {
    let server = Server::start("");
    let mut owner = server.begin("serve", &["--lease=1s"]);
    owner.write(lines([request("subscribe_effects", json!({}))]));
    owner.says("ok");
    owner.signal(Signal::STOP);
    server.call("serve", &["--standby"]).exits(0);
    owner.signal(Signal::CONT);
    assert!(owner.says(r#""method":"lost""#).contains("taken over"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_is_stopped_and_explained_and_its_crash_is_settled() {
    let server = Server::start("");
    let at_work = || {
        let run = server.begin("run", &[RUN, &["think"]].concat());
        // The table reads "Working" while the agent is still starting, and the view does not.
        let label = || {
            server
                .call("status", &["--json"])
                .out
                .parse::<serde_json::Value>()
                .ok()
                .map(|all| all["sessions"][0]["label"].clone())
        };
        wait_for("a turn", || label().filter(|label| label == "Working"));
        run
    };
    let run = at_work();
    server.call("timeline", &[]).exits(0).says(">Working</a>");
    let follower = server.begin("log", &["--follow"]);
    server.call("stop", &["chat"]).exits(0).says("recorded");
    run.finish().exits(130).says("Interrupted after");
    follower.says("A person pressed Stop");
    server.call("explain", &["chat"]).exits(0).says("that stop's doing");

    at_work().crash();
    wait_for("the settling", || {
        server.call("status", &[]).out.contains("Failed after").then_some(())
    });
    server.call("verify", &[]).exits(0).says("The store is sound: 1 session");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_that_is_replaced_ends_its_agent_and_says_why() {
    let server = Server::start("");
    let run = server.begin("run", &[RUN, &["think"]].concat());
    wait_for("a turn", || server.call("status", &[]).out.contains("Working").then_some(()));
    run.signal(Signal::STOP);
    server.call("status", &[]).exits(0).says("Working");
    server.call("serve", &["--standby"]).exits(0);
    run.signal(Signal::CONT);
    assert_eq!(run.finish().exits(5).warns("taken over").out, "");
    server.user.assert_no_process_is_left();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_next_owner_on_this_machine_re_attaches() {
    let server = Server::start("");
    let host = || server.begin("serve", &["--supervise", "--keep-alive=10m", "--standby"]);
    let (chat, message) = (
        json!({"session": "chat", "agent": {"kind": "scripted"}}),
        json!({"session": "chat", "send": "m"}),
    );
    let mut first = host();
    let send = json!({"session": "chat", "send": "m", "by": "person", "text": "await go; Done."});
    first.write(lines([
        request("session", chat),
        request("subscribe_events", json!({})),
        request("send", send),
    ]));
    first.says("turn_started");
    first.crash();

    let mut second = host();
    second.write(lines([view("chat"), request("result", message)]));
    second.says(r#""label":"Working""#);
    std::fs::write(server.user.path("go"), "").unwrap();
    second.says(r#""answer":"Done.""#);
}
