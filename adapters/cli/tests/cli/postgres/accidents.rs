//! Erasing in a database, and a Stop while the database is down.

use rustix::process::Signal;
use serde_json::json;

use super::server::Server;
use crate::serve::request;
use crate::support::{assert_has, wait_for};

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
