use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use lastword::Host;
use lastword::command::{AgentStarted, TurnStart};
use lastword::supervisor::identify;
use serde_json::{Value, json};

use crate::support::{User, assert_has, column};

/// Leaves a running turn in the store of "chat", as a host that died would.
fn leave_turn(user: &User, process: &Value) {
    let host = Host::open(user.path("state/lastword/chat")).unwrap();
    host.session("chat").unwrap();
    host.call(AgentStarted::new("chat", 1).process(process.to_string())).unwrap();
    host.call(TurnStart::new("chat", 1, "t1")).unwrap();
}

#[test]
fn it_creates_nothing() {
    let user = User::new();
    user.call(&["status"]).exits(0).says("No sessions yet");
    user.call(&["status", "--data=state"]).exits(1).warns("state");
    assert!(!user.path("state").exists());
}

#[test]
fn a_live_host_is_not_disturbed() {
    let user = User::new();
    let _run = user.run("chat", &["think"]);
    let agent = user.at_work("chat");
    user.call(&["status"]).exits(0).says("chat     Working");
    assert_eq!(user.view("chat")["agent"]["state"], "live");
    assert!(user.processes().contains(&agent));
}

#[test]
fn a_dead_hosts_turn_fails_and_its_processes_are_ended() {
    // One agent outlives its host. The other exits, and leaves only its command.
    for script in ["spawn; drone", "spawn; think"] {
        let user = User::new();
        let run = user.run("chat", &[script]);
        let command = run.says("\n").lines().next().unwrap().parse().unwrap();
        run.crash();
        assert!(user.processes().contains(&command));

        user.call(&["status"]).exits(0).says("Failed after").says("resumable");
        user.assert_no_process_is_left();
        assert_has(&user.view("chat")["turns"][0], json!({"cause": "crash", "error_row": true}));
    }
}

#[test]
fn news_of_a_dead_hosts_worker_is_shown() {
    let user = User::new();
    let run = user.run("job", &["--worker", "drone"]);
    run.says("Still at it.");
    run.crash();
    let listed = user.call(&["status"]).exits(0).says("Unread news").says("job failed");
    assert!(!listed.out.contains(":script"), "{listed:?}");
}

#[test]
fn a_reused_pid_is_never_signalled() {
    let user = User::new();

    let mut stranger = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
    let mut process: Value = serde_json::from_str(&identify(stranger.id())).unwrap();
    process["started"] = json!("1");
    leave_turn(&user, &process);

    let view = user.view("chat");
    let survived = stranger.try_wait().unwrap().is_none();
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
    assert!(survived);
    assert_eq!(column(&view["turns"], "outcome"), ["failed"]);
}

#[test]
fn an_agent_on_another_machine_stays_unconfirmed_until_it_is_replaced() {
    let user = User::new();
    leave_turn(&user, &json!({"machine": "elsewhere", "boot": "other", "pid_space": ""}));
    user.call(&["status"]).exits(0).says("Couldn't confirm");

    user.run("chat", &["Hi"]).finish().exits(1).warns("add --replace");
    user.run("chat", &["--replace", "Hi"]).finish().exits(0).says("Hi\nWorked for");
    assert_eq!(column(&user.view("chat")["turns"], "outcome"), ["unconfirmed", "completed"]);
}

#[test]
fn a_damaged_store_does_not_hide_the_others() {
    let user = User::new();
    for session in ["bad", "good"] {
        user.run(session, &["Hi"]).finish().exits(0);
    }
    for file in fs::read_dir(user.path("state/lastword/bad")).unwrap().flatten() {
        if file.path().is_file() {
            fs::write(file.path(), [b'x'; 4096]).unwrap();
        }
    }
    user.call(&["status"]).exits(1).says("good").warns("bad");
}
