//! A streaming replica: reading from it, and failing over to it.

use rustix::process::Signal;
use serde_json::json;

use super::server::Server;
use crate::serve::{lines, open, request, view};
use crate::support::Running;

const LONG_LEASE: &str = "--lease=1h";

/// The replica comes first, so that whatever needs the primary has to pass over it.
fn both(primary: &Server, replica: &Server) -> String {
    primary.url().replace('@', &format!("@127.0.0.1:{},", replica.port))
}

/// It runs as the replica's user, whichever server it reaches.
fn serve(replica: &Server, url: &str, more: &[&str]) -> Running {
    replica.user.start(&[&["serve", "--store=s", "--data", url], more].concat())
}

fn begin_turn(owner: &mut Running) {
    owner.write(lines([
        open("chat"),
        request("agent_started", json!({"session": "chat", "agent": 1})),
        request("turn_start", json!({"session": "chat", "agent": 1, "turn": "t"})),
    ]));
    owner.says("turn_start");
}

fn stop(owner: &mut Running) {
    owner.write(lines([request("stop", json!({"session": "chat", "by": "person"}))]));
    owner.says("recorded");
}

fn catch_up(primary: &Server, replica: &Server) {
    let end = primary.sql("SELECT pg_current_wal_flush_lsn()");
    replica.wait_until(&format!("pg_last_wal_replay_lsn() >= '{end}'"));
}

/// From now on the replica lags.
fn cut_off(primary: &Server, replica: &Server) {
    catch_up(primary, replica);
    replica.reload("primary_conninfo", "");
    replica.wait_until("NOT EXISTS (SELECT FROM pg_stat_wal_receiver)");
}

fn fail_over(primary: &Server, replica: &Server) {
    primary.halt();
    replica.program("pg_ctl", &["-D", "data", "promote"]);
}

/// Fails over while the owner is frozen, so that another host gets there first. Returns how many
/// stops that host has, and what the old owner is told.
fn replace(primary: &Server, replica: &Server, mut owner: Running) -> (usize, String) {
    owner.signal(Signal::STOP);
    fail_over(primary, replica);
    let mut next = serve(replica, &both(primary, replica), &[]);
    // So that its log is as long as the old owner's.
    next.write(lines([open("other"), view("chat")]));
    next.says(r#""id":"view""#);
    let seen = next.json_lines(r#""id":"view""#).next().unwrap();
    owner.signal(Signal::CONT);
    owner.write(lines([open("late")]));
    (seen["result"]["stops"].as_array().unwrap().len(), owner.says(r#""reason":"replaced""#))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn readers_work_on_a_replica_and_under_a_read_only_role() {
    let primary = Server::start("");
    primary.sql("CREATE ROLE viewer LOGIN IN ROLE pg_read_all_data");
    primary.sql("ALTER ROLE viewer SET default_transaction_read_only = on");
    let replica = primary.replica("");
    let url = both(&primary, &replica);
    let read = |url: &str| {
        for (command, words) in [
            (&["status"][..], "chat"),
            (&["status", "--store=s"], "chat"),
            // With a transport it would settle a dead host's agents, if it could write.
            (&["status", "--store=s", "--via=false"], "chat"),
            (&["log", "--store=s"], "chat"),
            (&["explain", "chat", "--store=s"], "chat"),
            (&["verify", "--store=s"], "sound"),
        ] {
            replica.user.call(&[command, &["--data", url]].concat()).exits(0).says(words);
        }
    };
    // It renews its lease all the while, which a replica sees without seeing its connection.
    let mut owner = serve(&replica, &url, &["--lease=2s"]);
    begin_turn(&mut owner);
    catch_up(&primary, &replica);
    read(&replica.url());
    read(&url.replace("app@", "viewer@"));
    replica.call("serve", &[]).exits(1).warns("it is a replica");
    let unwritable = format!("{url}&target_session_attrs=standby");
    serve(&replica, &unwritable, &[]).finish().exits(1).warns("`target_session_attrs`");

    owner.crash();
    replica.wait_until("clock_timestamp() > renewed_at + interval '2 s' FROM lastword.stores");
    read(&url.replace("app@", "viewer@"));
    primary.halt();
    read(&url);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_synchronous_failover_loses_nothing_and_a_replaced_owner_says_so() {
    let primary = Server::start("");
    let replica = primary.replica("");
    primary.reload("synchronous_standby_names", "*");
    primary.wait_until("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')");
    let url = both(&primary, &replica);
    let mut survivor = replica.user.start(&["serve", "--store=t", "--data", &url, LONG_LEASE]);
    let mut owner = serve(&replica, &url, &[LONG_LEASE]);
    for host in [&mut survivor, &mut owner] {
        begin_turn(host);
        stop(host);
    }
    let (stops, told) = replace(&primary, &replica, owner);
    assert_eq!(stops, 1);
    assert!(told.contains("Every command that this host acknowledged is stored"), "{told}");

    survivor.write(lines([open("later")]));
    assert!(!survivor.finish().exits(0).out.contains("error"));
    replica.user.call(&["log", "--data", &url, "--store=t"]).exits(0).says("Stop").says("later");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn after_an_asynchronous_failover_each_owner_says_that_commands_are_lost() {
    let primary = Server::start("");
    let replica = primary.replica("");
    let url = both(&primary, &replica);
    let preferring = format!("{url}&target_session_attrs=prefer-standby");
    let mut survivor =
        replica.user.start(&["serve", "--store=t", "--data", &preferring, LONG_LEASE]);
    let mut owner = serve(&replica, &url, &[LONG_LEASE]);
    begin_turn(&mut survivor);
    begin_turn(&mut owner);
    cut_off(&primary, &replica);
    stop(&mut survivor);
    stop(&mut owner);

    // Neither a reader that has the choice nor an owner reads from the replica that lags.
    let log = |url: &str| replica.user.call(&["log", "--data", url, "--store=s"]).exits(0).out;
    assert!(log(&url).contains("Stop") && !log(&preferring).contains("Stop"));
    let mut fresh = replica.user.start(&["serve", "--store=u", "--data", &preferring]);
    fresh.write(lines([open("chat")]));
    fresh.finish().exits(0).says("ok");

    let (stops, told) = replace(&primary, &replica, owner);
    assert_eq!(stops, 0);
    assert!(told.contains("has lost commands that this host acknowledged"), "{told}");
    survivor.write(lines([open("later")]));
    survivor.says("has lost commits");
}
