//! `--retry` and `--wait-for-limit`.

use std::fs;

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Signal, User, column};

#[test]
fn a_run_carries_on_after_a_crash_or_a_passing_failure() {
    for (script, why) in [("exit", "after a crash"), ("overload", "after a failure of the API")] {
        let user = User::new();
        let ended = user.run("chat", &["--retry=1", script]).finish().exits(0);
        ended.warns(why).says("Carrying on.").says("Failed after").says("Worked for");
        user.call(&["explain", "chat", "t1.1"]).exits(0).says("was sent a message to carry on");
    }
}

#[test]
fn it_gives_up_after_its_tries_and_on_a_failure_that_lasts() {
    let user = User::new();
    fs::write(user.path("carry-on"), "overload").unwrap();
    let turns = |script| {
        user.run(script, &["--retry=1", "--json", script]).finish().exits(3).json()["turns"].take()
    };
    assert_eq!(column(&turns("overload"), "outcome"), ["failed", "failed"]);
    assert_eq!(column(&turns("fail"), "outcome"), ["failed"]);
    user.call(&["explain", "overload"]).exits(0).says("used up its tries");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn it_says_so_if_the_agent_has_lost_the_conversation() {
    let script = format!(
        "case $* in *--resume=*) echo 'No conversation found' >&2; exit 1;; esac
         exec '{}' scripted-agent",
        env!("CARGO_BIN_EXE_lastword")
    );
    let ended = User::new().run_shell(&script, &["--retry=1", "exit"]).finish();
    ended.exits(3).warns("the agent no longer has this conversation");
}

#[test]
fn a_later_run_does_not_carry_on_unless_it_asks_to() {
    let user = User::new();
    user.run("chat", &["--retry=1", "Hello"]).finish().exits(0);
    user.run("chat", &["overload"]).finish().exits(3);
}

#[test]
fn a_stop_in_the_pause_cancels_it() {
    let user = User::new();
    let run = user.run("chat", &["--wait-for-limit", "limit 3600"]);
    run.warns("after a usage limit");
    user.call(&["status"]).says("carries on in");
    run.signal(Signal::INT);
    run.finish().exits(130);
    assert_eq!(user.view("chat")["next_try"], json!(null));
}

#[test]
fn a_timeout_ends_the_wait() {
    let user = User::new();
    user.run("chat", &["--wait-for-limit", "--timeout=1s", "limit 3600"]).finish().exits(124);
}

#[test]
fn a_team_waits_for_a_worker_that_is_limited() {
    let user = User::new();
    fs::write(user.path("carry-on"), "report done Painted").unwrap();
    let order = r#"call start_worker {"name": "a", "task": "limit 3"}"#;
    let ended = user.run("lead", &["--team", "--wait-for-limit", order]).finish().exits(0);
    ended.says("will carry on by itself").says("> Painted");
}

#[test]
fn the_next_host_carries_on_a_task_that_a_crash_or_a_quit_cut_short() {
    for quits in [false, true] {
        let user = User::new();
        fs::write(user.path("carry-on"), "report done Painted").unwrap();
        let arguments = ["--options", r#"{"retry_pause_ms": 10}"#];
        let agent = json!({"kind": "scripted"});
        let task =
            json!({"session": "job", "text": "drone", "agent": agent, "carry_on": {"retries": 1}});
        let mut server = Server::start(&user, &arguments);
        server.request("run_task", task.clone());
        server.view_when("job", |view| {
            view["label"] == "Working" && view["conversation"].is_object()
        });
        if quits {
            server.running.finish().exits(0);
        } else {
            server.crash();
        }

        let mut server = Server::start(&user, &arguments);
        assert_eq!(server.call("run_task", task)["outcome"], "done");
        assert_eq!(column(&server.view("job")["turns"], "outcome"), ["failed", "completed"]);
    }
}
