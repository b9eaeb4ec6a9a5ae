//! Erasing in a database, and a Stop while the database is down.

use rustix::process::Signal;
use serde_json::json;

use super::server::Server;
use crate::serve::{lines, request};
use crate::support::{assert_has, column, wait_for};

const RUN: [&str; 2] = ["--agent=scripted", "--session=chat"];

#[test]
#[ignore = "needs PostgreSQL"]
fn a_forgotten_workers_words_are_in_no_table_file_after_compacting_and_a_vacuum() {
    let server = Server::start("");
    let is_on_disk = || {
        server.sql("VACUUM FULL lastword.batches, lastword.snapshots");
        server.sql("CHECKPOINT");
        let mut grep = server.user.program("grep");
        grep.args(["-rqa", "SECRET"]).arg(server.path("data/base"));
        grep.status().unwrap().success()
    };
    let order = r#"call start_worker {"name": "w", "task": "report done \u0053ECRET"}"#;
    server.call("run", &[RUN[0], RUN[1], "--team", order]).exits(0).says("> SECRET");
    server.call("compact", &[]).exits(0).says("Erased 0 events");
    server.exchange(["close", "forget"].map(|it| request(it, json!({"session": "chat/w"}))));
    assert!(is_on_disk());

    server.call("compact", &[]).exits(0);
    assert!(!is_on_disk());
    server.call("verify", &[]).exits(0).says("found 2 equal to replay");
    server.call("run", &[RUN[1], "Hi"]).exits(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn with_the_database_down_a_stop_or_a_quit_ends_the_agent_and_is_told_truly_later() {
    for (signal, outcome) in [(Signal::INT, "interrupted"), (Signal::TERM, "failed")] {
        let server = Server::start("");
        let run = server.begin("run", &[RUN[0], RUN[1], "drone"]);
        run.says("Still at it.");
        server.halt();
        run.signal(signal);
        wait_for("the agent's end", || server.user.agents_processes().is_empty().then_some(()));
        // It is still waiting for the database, so only what it has left can tell of the Stop.
        assert!(server.user.processes().contains(&run.pid()));
        run.crash();

        server.resume();
        let view = server.call("show", &["chat", "--json"]).exits(0).json();
        assert_has(&view["turns"][0], json!({"outcome": outcome}));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn in_an_outage_each_real_stop_is_acted_on_and_no_stale_one() {
    let server = Server::start("");
    let mut host = server.begin("serve", &["--supervise"]);
    let stop = |session, more: serde_json::Value| {
        let mut params = json!({"session": session, "by": "person"});
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        request("stop", params)
    };
    for session in ["a", "b", "c", "d"] {
        host.write(lines([
            request("session", json!({"session": session, "agent": {"kind": "scripted"}})),
            stop(session, json!({"key": "old"})),
            request(
                "send",
                json!({"session": session, "send": "m", "by": "person", "text": "think"}),
            ),
        ]));
    }
    wait_for("the turns", || {
        (server.call("status", &[]).out.matches("Working").count() == 4).then_some(())
    });
    server.halt();
    host.write(lines([
        stop("a", json!({"turn": "earlier"})),
        stop("b", json!({"key": "old"})),
        stop("c", json!({})),
        stop("d", json!({})),
    ]));
    wait_for("two agents' end", || (server.user.agents_processes().len() == 2).then_some(()));
    host.crash();

    server.resume();
    let sessions = server.call("status", &["--json"]).exits(0).json()["sessions"].take();
    let outcomes = Vec::from_iter(column(&sessions, "turns").iter().map(|it| it[0]["by"].clone()));
    assert_eq!(json!(outcomes), json!([null, null, "person", "person"]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stop_with_neither_a_run_nor_a_database_is_left_for_the_next_host() {
    let server = Server::start("");
    let run = server.begin("run", &[RUN[0], RUN[1], "--keep-alive=10m", "drone"]);
    run.says("Still at it.");
    run.crash();
    server.halt();
    server.call("stop", &["chat"]).exits(1).warns("may still be running").warns("will be recorded");
    server.resume();
    server.call("status", &[]).exits(0).says("Interrupted after");
    assert_eq!(server.user.agents_processes(), [0; 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_empty_sslmode_is_refused() {
    let server = Server::start("");
    let url = format!("{}?sslmode=", server.url());
    server.user.call(&["status", "--data", &url]).exits(1).warns("sslmode");
}
