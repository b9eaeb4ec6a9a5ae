//! `--via`, through a relay that stands for ssh: what it runs is no descendant of the transport, and
//! outlives it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use serde_json::json;

use crate::support::{Running, Signal, User, assert_has, signal};

const CLIENT: &str = r#"#!/bin/sh
[ -e "$HOME/down" ] && { echo 'No route.' >&2; exit 255; }
call=$(mktemp -d "$HOME/calls/XXXXXX"); mkfifo "$call/in" "$call/out"
printf %s "$1" >"$call/next"; mv "$call/next" "$call/line"
exec 3<&0; cat <&3 >"$call/in" & cat "$call/out"
until [ -s "$call/code" ]; do sleep 0.02; done; kill $! 2>/dev/null; exit "$(cat "$call/code")"
"#;
const SERVER: &str = r#"sh -c "$(cat taken)" <in >out; echo $? >code"#;

fn user_with_relay() -> User {
    let user = User::new();
    fs::write(user.path("relay"), CLIENT).unwrap();
    fs::set_permissions(user.path("relay"), fs::Permissions::from_mode(0o700)).unwrap();
    let calls = user.path("calls");
    fs::create_dir(&calls).unwrap();
    thread::spawn(move || {
        while let Ok(entries) = fs::read_dir(&calls) {
            for call in entries.flatten().map(|it| it.path()) {
                if fs::rename(call.join("line"), call.join("taken")).is_ok() {
                    let mut server = Command::new("sh");
                    server.args(["-c", SERVER]).current_dir(call).stderr(Stdio::null()).env_clear();
                    server
                        .env("PATH", env::var_os("PATH").unwrap())
                        .env("HOME", calls.parent().unwrap());
                    thread::spawn(move || server.status());
                }
            }
            thread::sleep(Duration::from_millis(10));
        }
    });
    user
}

fn run(user: &User, arguments: &[&str]) -> Running {
    user.run("far", &[&["--via=./relay"], arguments].concat())
}

/// New connections fail from now on. One that is open goes on.
fn take_down(user: &User) {
    File::create(user.path("down")).unwrap();
}

#[test]
fn a_worker_reports_from_afar_and_its_words_stay_words() {
    let user = user_with_relay();
    let folder = "it's $(here)";
    fs::create_dir(user.path(folder)).unwrap();
    fs::write(user.path(folder).join("go"), "").unwrap();
    let task = "await go; spawn; report done Painted";
    run(&user, &["--worker", "--folder", folder, task, "--", "'; touch hacked #"])
        .finish()
        .exits(0)
        .says("> Painted");
    assert_eq!(user.view("far")["agent"]["state"], "gone");
    assert!(!user.path(folder).join("hacked").exists());
    user.wait_until_no_process_is_left();
}

#[test]
fn a_lost_transport_is_no_proof_until_a_probe_settles_it() {
    let user = user_with_relay();
    let running = run(&user, &["drone"]);
    let transport = user.at_work("far");
    take_down(&user);
    signal(transport, Signal::KILL);
    let view = user.view_when("far", |view| view["label"] == "Couldn't confirm");
    assert_eq!(view["agent"]["state"], "lost");

    fs::remove_file(user.path("down")).unwrap();
    running.finish().exits(3).says("Failed after").warns("the transport ended");
    user.wait_until_no_process_is_left();
}

#[test]
fn a_stop_proves_nothing_either_but_counts_once_the_agent_is_ended() {
    let user = user_with_relay();
    let running = run(&user, &["--grace=0", "drone"]);
    let transport = user.at_work("far");
    // If the route were still up when the Stop's grace ran out, the run would end the agent itself.
    take_down(&user);
    user.call(&["stop", "far"]).exits(0);
    signal(transport, Signal::KILL);
    running.finish().says("Couldn't confirm");

    user.call(&["status"]).exits(0).says("Couldn't confirm");
    user.call(&["status", "--via=./relay"]).exits(0).says("Couldn't confirm");
    run(&user, &["Hello"]).finish().exits(1).warns("--replace");
    fs::remove_file(user.path("down")).unwrap();
    user.call(&["status", "--via=./relay elsewhere"]).exits(0).says("Couldn't confirm");
    user.call(&["status", "--via=./relay"]).exits(0).says("Interrupted after");
    user.wait_until_no_process_is_left();
}

#[test]
fn after_a_crash_the_next_run_ends_the_far_agent_and_goes_on() {
    let user = user_with_relay();
    let running = run(&user, &["drone"]);
    user.at_work("far");
    running.crash();
    assert_eq!(user.view("far")["label"], "Couldn't confirm");

    run(&user, &["Hello"]).finish().exits(0);
    assert_has(&user.view("far")["turns"][0], json!({"outcome": "failed", "cause": "crash"}));
    user.wait_until_no_process_is_left();
}

#[test]
fn status_on_a_backup_leaves_the_transport_and_the_far_agent_alone() {
    let user = user_with_relay();
    let _running = run(&user, &["think"]);
    let transport = user.at_work("far");
    user.call(&["backup", "--data=state/lastword/far", "--to=copy"]).exits(0);
    user.call(&["status", "--data=copy", "--via=./relay"]).exits(0).says("Couldn't confirm");
    assert!(user.processes().contains(&transport));
    // The relay has carried the agent, and no probe or signal.
    assert_eq!(fs::read_dir(user.path("calls")).unwrap().count(), 1);
}

#[test]
fn a_machine_that_cannot_be_reached_gives_the_transports_words() {
    let user = user_with_relay();
    take_down(&user);
    run(&user, &["Hello"]).finish().exits(1).warns("No route.");
    run(&user, &["Hello"]).finish().exits(1).warns("this --via gets no answer");
}

#[test]
fn a_stop_with_no_host_ends_a_far_agent_that_was_kept_alive() {
    let user = user_with_relay();
    let running = run(&user, &["--keep-alive=10m", "drone"]);
    user.at_work("far");
    running.crash();
    user.call(&["stop", "far"]).exits(0);
    user.wait_until_no_process_is_left();
}

#[test]
fn a_stop_with_no_host_ends_the_far_agent_or_says_that_it_could_not() {
    let user = user_with_relay();
    let running = run(&user, &["drone"]);
    user.at_work("far");
    take_down(&user);
    running.crash();
    let unreached = user.call(&["stop", "far"]).exits(1).warns("may still be running");
    assert_eq!(unreached.out, "");
    user.call(&["rm", "far"]).exits(1);

    fs::remove_file(user.path("down")).unwrap();
    // The transport's path is relative to where it was given.
    let mut elsewhere = user.command(&["stop", "--all"]);
    elsewhere.current_dir(user.path("calls"));
    user.spawn(elsewhere).finish().exits(0);
    user.wait_until_no_process_is_left();
    assert_ne!(user.view("far")["turns"][0]["outcome"], "unconfirmed");
}

#[test]
fn a_team_works_afar_and_its_transport_is_remembered() {
    let user = user_with_relay();
    run(&user, &["--team", "Hi"]).finish().exits(0);
    let order = r#"call start_worker {"name": "a", "task": "report done Painted"}"#;
    user.call(&["run", "-s", "far", order]).exits(0).says("> Painted");
    assert_eq!(user.view("far/a")["agent"]["process"]["far"]["machine"], "./relay");
}
