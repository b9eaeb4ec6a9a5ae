//! Copies, snapshots, retention, damage, and what earlier releases stored.

use serde_json::json;

use super::server::Server;
use crate::serve::{SERVE, exchange, lines, open, request};
use crate::support::{Running, wait_for};
use crate::why::story;

/// A dump of a Stop and a crash, with a snapshot, as the first version of the tables holds them. Never change it.
const VERSION_1: &str = include_str!("version-1.sql");

/// Writes enough for many snapshots, waiting now and then so that each can finish.
fn fill(mut serve: Running) {
    serve.write(lines([open("notes")]));
    for round in 0..12 {
        let note = |n| {
            request("annotate", json!({"session": "notes", "data": format!("{round}.{n:9000}")}))
        };
        serve.write(lines((0..8).map(note)));
        wait_for("the answers", || {
            (serve.out().matches("annotate").count() == 8 * (round + 1)).then_some(())
        });
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    serve.finish().exits(0);
}

fn contents(server: &Server, place: &[&str]) -> [String; 2] {
    let read = |command: &[&str]| server.user.call(&[command, place].concat()).exits(0).out;
    [read(&["log", "--all", "--json"]), read(&["explain", "chat", "--json"])]
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_goes_to_a_database_and_back_whole_even_if_its_start_was_dropped() {
    for keep in ["--keep-bytes=1GB", "--keep-bytes=200KB"] {
        let server = Server::start("");
        let (user, url) = (&server.user, server.url());
        exchange(user, story());
        fill(user.start(&[SERVE, &[keep, "--clock=manual"]].concat()));
        let there = ["copy", "--data=store", "--to", &url, "--to-store=s"];
        user.call(&there).exits(0).says("The copy is sound: 3 sessions");
        user.call(&there).exits(1).warns("is not empty");
        server.call("copy", &["--to=back"]).exits(0);

        let original = contents(&server, &["--data=store"]);
        assert_eq!(original[1].contains(r#""whole_history":true"#), keep.ends_with("GB"));
        assert_eq!(contents(&server, &["--data", &url, "--store=s"]), original);
        assert_eq!(contents(&server, &["--data=back"]), original);
        assert_eq!(server.exchange([open("new")])[0]["result"]["answer"], "ok");
        server.call("verify", &[]).exits(0).says("4 sessions");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_live_store_can_be_backed_up_but_not_moved() {
    let server = Server::start("");
    let mut owner = server.begin("serve", &["--clock=manual"]);
    owner.write(story());
    owner.says(r#""id":"evidence""#);
    server.call("copy", &["--to=moved"]).exits(1).warns("a host has it open");
    server.call("backup", &["--to=kept"]).exits(0);
    server.user.call(&["explain", "chat", "--data=kept"]).exits(0).says("Interrupted after 15s");
    server.call("compact", &[]).exits(1).warns("locked by another lastword host");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_backup_is_of_one_moment_whatever_is_dropped_meanwhile() {
    let server = Server::start("");
    server.exchange([open("chat")]);
    let drop_once_read = "BEGIN; LOCK lastword.batches;
        DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP END LOOP; END $$;
        DELETE FROM lastword.stores; COMMIT";
    let mut dropping = server.command("psql");
    dropping.args([&server.url(), "-c", drop_once_read]);
    let dropping = server.user.spawn(dropping);
    let locked = "SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock'";
    wait_for("the lock", || (server.sql(locked) == "1").then_some(()));

    server.call("backup", &["--to=kept"]).exits(0);
    dropping.finish().exits(0);
    server.user.call(&["verify", "--data=kept"]).exits(0).says("1 session");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn history_is_dropped_behind_two_snapshots_and_a_bad_one_gives_way_to_the_other() {
    let server = Server::start("");
    fill(server.begin("serve", &["--keep-bytes=200KB"]));
    assert_eq!(server.sql("SELECT count(DISTINCT position) FROM lastword.snapshots"), "2");
    assert_eq!(server.sql("SELECT sum(length(records)) < 600000 FROM lastword.batches"), "t");
    server.call("log", &[]).exits(0).warns("was dropped");
    server.call("verify", &[]).exits(0).says("Read 2 snapshots, and found 1 equal to replay");

    let view = || server.call("status", &["--json"]);
    let (before, spoil) =
        (view().out, "UPDATE lastword.snapshots SET body = set_byte(body, 9, 77)");
    server.sql(&format!("{spoil} WHERE position = (SELECT max(position) FROM lastword.snapshots)"));
    assert_eq!(view().exits(0).out, before);
    server.call("serve", &[]).exits(0).warns("passed over a snapshot");
    server.call("verify", &[]).exits(1).warns("does not match its checksum");
    server.sql(spoil);
    server.call("serve", &[]).exits(1).warns("is damaged");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_changed_or_missing_row_is_refused_by_its_position() {
    let server = Server::start("");
    for name in ["a", "b", "c"] {
        server.exchange([open(name)]);
    }
    for (damage, position) in [
        ("DELETE FROM lastword.batches", 3),
        ("UPDATE lastword.batches SET records = set_byte(records, 9, 77)", 2),
        ("DELETE FROM lastword.batches", 1),
    ] {
        server.sql(&format!("{damage} WHERE last_position = {position}"));
        for command in ["serve", "verify"] {
            server
                .call(command, &[])
                .exits(1)
                .warns(&format!("record {position} is missing or not valid"));
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_the_first_version_stored_opens_whole() {
    let server = Server::start("");
    server.sql(VERSION_1);
    server.call("verify", &[]).exits(0).says("found 1 equal to replay");
    server.call("explain", &["chat"]).exits(0).says("Interrupted after 15s").says("pressed Stop");
    assert_eq!(server.exchange([open("new")])[0]["result"]["answer"], "ok");
}
