//! Under load: nothing acknowledged is lost or doubled, and there is never more than one writer.

use rustix::process::Signal;
use serde_json::json;

use super::load::{Owner, assert_nothing_lost_or_doubled};
use super::relay::{Cut, Relay};
use super::server::Server;
use crate::serve::{open, request};
use crate::support::wait_for;

const STANDBY: &[&str] = &["--standby", "--lease=2s"];

/// Returns once they have all begun a second look at the owner. In its first, a standby takes a
/// closed connection for a dead owner.
fn wait_for_standbys(server: &Server, count: u32) {
    // One look can be two statements, if it is first prepared.
    for _ in 0..3 {
        let sql = format!(
            "SELECT count(*) FROM pg_stat_activity
             WHERE query LIKE 'SELECT id, epoch, token, renewed_at%' AND query_start > '{}'",
            server.sql("SELECT clock_timestamp()")
        );
        wait_for("the standbys", || (server.sql(&sql) == count.to_string()).then_some(()));
    }
}

fn owner_and_standby(server: &Server, owners_url: &str, more: &[&str]) -> (Owner, Owner) {
    let owner = Owner::start(server, owners_url, "owner", more);
    owner.goes_on();
    let standby = Owner::start(server, &server.url(), "standby", STANDBY);
    wait_for_standbys(server, 1);
    (owner, standby)
}

#[track_caller]
fn assert_owner_kept_its_store(server: &Server, owner: Owner, standby: Owner) {
    assert_eq!(standby.acknowledged(), 0);
    drop(standby);
    assert_nothing_lost_or_doubled(server, &[owner.finish()]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_killed_owners_store_opens_at_once() {
    let server = Server::start("");
    let tallies = (0..10).map(|round| {
        // Without `--standby` this fails unless the store is free, and no lease runs out in a test.
        let owner = Owner::start(&server, &server.url(), &format!("o{round}"), &["--lease=1h"]);
        owner.goes_on();
        owner.signal(Signal::KILL);
        owner.finish()
    });
    assert_nothing_lost_or_doubled(&server, &Vec::from_iter(tallies));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_three_standbys_one_at_a_time_takes_over_from_the_killed() {
    let server = Server::start("");
    let mut owner = Owner::start(&server, &server.url(), "first", STANDBY);
    owner.goes_on();
    let mut standbys =
        Vec::from(["a", "b", "c"].map(|it| Owner::start(&server, &server.url(), it, STANDBY)));
    wait_for_standbys(&server, 3);
    let mut tallies = Vec::new();
    while !standbys.is_empty() {
        owner.goes_on();
        assert!(standbys.iter().all(|it| it.acknowledged() == 0));
        owner.signal(Signal::KILL);
        let heir = wait_for("an heir", || standbys.iter().position(|it| it.acknowledged() > 0));
        tallies.push(std::mem::replace(&mut owner, standbys.remove(heir)).finish());
    }
    tallies.push(owner.finish());
    assert_nothing_lost_or_doubled(&server, &tallies);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_frozen_owner_is_replaced_and_once_thawed_is_told_so() {
    let server = Server::start("");
    let (mut owner, mut tallies) =
        (Owner::start(&server, &server.url(), "o0", STANDBY), Vec::new());
    for round in 1..=3 {
        owner.goes_on();
        let standby = Owner::start(&server, &server.url(), &format!("o{round}"), STANDBY);
        owner.signal(Signal::STOP);
        standby.goes_on();
        owner.signal(Signal::CONT);
        let tally = std::mem::replace(&mut owner, standby).fails();
        let failure = tally.failure.as_ref().unwrap();
        assert_eq!(failure["data"]["reason"], "replaced");
        assert!(
            failure["message"].as_str().unwrap().contains("taken over by process"),
            "{failure}"
        );
        tallies.push(tally);
    }
    owner.goes_on();
    tallies.push(owner.finish());
    assert_nothing_lost_or_doubled(&server, &tallies);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_is_cut_is_stored_once_and_deposes_nobody() {
    let server = Server::start("");
    let relay = Relay::to(server.port);
    let (owner, standby) = owner_and_standby(&server, &relay.url, &[]);
    let quick = [Cut::Request, Cut::Answer].repeat(10);
    for cut in quick.into_iter().chain([Cut::AnswerSilently, Cut::Halfway]) {
        relay.cut(cut);
        owner.goes_on();
    }
    assert_owner_kept_its_store(&server, owner, standby);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_owner_that_is_cut_off_in_a_commit_learns_later_whether_that_was_stored() {
    for cut in [Cut::Request, Cut::Answer, Cut::AnswerSilently, Cut::Halfway] {
        let server = Server::start("");
        let relay = Relay::to(server.port);
        let owner = Owner::start(&server, &relay.url, "owner", STANDBY);
        owner.goes_on();
        let standby = Owner::start(&server, &server.url(), "standby", STANDBY);
        relay.set_down(true);
        relay.cut(cut);
        standby.goes_on();
        relay.set_down(false);

        let tally = owner.fails();
        assert_eq!(tally.failure.as_ref().unwrap()["data"]["reason"], "replaced", "{cut:?}");
        assert_nothing_lost_or_doubled(&server, &[tally, standby.finish()]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_crashes_loses_nothing_even_if_it_does_not_wait_for_its_disk_by_default() {
    let server = Server::start("synchronous_commit = off\nwal_writer_delay = 10s");
    let (owner, standby) = owner_and_standby(&server, &server.url(), &[]);
    for _ in 0..3 {
        server.halt();
        server.resume();
        owner.goes_on();
    }
    assert_owner_kept_its_store(&server, owner, standby);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_stays_away_leaves_the_outcome_unknown() {
    let server = Server::start("");
    let owner = Owner::start(&server, &server.url(), "owner", &["--patience=1s"]);
    owner.goes_on();
    server.halt();
    let tally = owner.fails();
    assert_eq!(tally.failure.as_ref().unwrap()["data"]["reason"], "outcome_unknown");
    server.call("status", &[]).exits(1).warns("check that the server runs");
    server.resume();
    assert_nothing_lost_or_doubled(&server, &[tally]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_stalls_for_longer_than_the_lease_deposes_nobody_and_collects_no_connections() {
    let server = Server::start("");
    let (owner, standby) = owner_and_standby(&server, &server.url(), STANDBY);
    for lock in ["batches IN SHARE MODE", "stores"] {
        server.sql(&format!("BEGIN; LOCK lastword.{lock}; SELECT pg_sleep(5); COMMIT"));
        owner.goes_on();
        wait_for_standbys(&server, 1);
    }
    assert_owner_kept_its_store(&server, owner, standby);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn status_deposes_no_owner_that_is_out_of_reach_but_a_person_can_stop_a_silent_ones_work() {
    let server = Server::start("");
    let relay = Relay::to(server.port);
    server
        .exchange([open("chat"), request("agent_started", json!({"session": "chat", "agent": 1}))]);
    let owner = Owner::start(&server, &relay.url, "owner", &["--lease=1s"]);
    owner.goes_on();
    relay.set_down(true);
    relay.cut(Cut::Request);
    server.call("status", &[]).exits(0);
    relay.set_down(false);
    owner.goes_on();

    owner.signal(Signal::STOP);
    server.call("stop", &["chat"]).exits(0);
}
