//! Teams whose host, leader or workers die, or are stopped at a bad moment.

use std::fs;

use lastword::command::{AgentStarted, Annotate, Open, TurnStart};
use serde_json::json;

use crate::acp::{self, END};
use crate::support::{Signal, User, column, wait_for};
use crate::team::{call, on, script, start};

#[test]
fn after_a_crash_the_orchestrator_hears_of_every_worker() {
    let user = User::new();
    let steps = script([start("a", "report done Painted"), start("b", "drone"), "think".into()]);
    let run = user.run("lead", &["--team", &steps]);
    user.at_work("lead/b");
    user.view_when("lead", |view| view["digest"][0]["text"] == "Painted");
    run.crash();
    let again = user.run("lead", &["--team", "Go on"]).finish().exits(0);
    again.says("> Painted").says("Worker b failed (cause: crash)");
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "freezes a process")]
fn news_that_never_opened_a_turn_is_told_later() {
    let user = User::new();
    let run = user.run("lead", &["--team", &start("a", "await go; report done Painted")]);
    user.at_work("lead/a");
    let lead = user.view_when("lead", |view| view["working"] == false);
    let pid = lead["agent"]["process"]["pid"].as_u64().unwrap();
    crate::support::signal(pid.try_into().unwrap(), Signal::STOP);
    fs::write(user.path("go"), "").unwrap();
    user.view_when("lead", |view| view["sends"][1]["state"] == "handed_over");
    // Killed while it is frozen, so that it cannot take the message afterwards.
    run.crash();
    wait_for("the doubt", || (user.view("lead")["sends"][1]["state"] == "in_doubt").then_some(()));

    let again = user.run("lead", &["--team", "Go on"]).finish().exits(0);
    assert_eq!(again.out.matches("> Painted").count(), 1, "{again:?}");
    assert!(!user.run("lead", &["--team", "Again"]).finish().exits(0).out.contains("Painted"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_worker_whose_agent_cannot_start_is_news_too() {
    let user = User::new();
    let steps = call("start_worker", json!({"name": "a", "task": "Hi", "agent": "broken"}));
    let broken = "broken=acp sh -c 'echo No licence. >&2'";
    let run =
        user.run("lead", &["--team", "--worker-agent=scripted", "--worker-agent", broken, &steps]);
    run.finish()
        .exits(0)
        .says("Worker a failed")
        .says("> the agent exited (exit status: 0): No licence.");
}

/// An ACP leader that starts a worker and ends its turn, and then goes on with `rest`.
fn lead(user: &User, rest: &str) -> crate::support::Running {
    let arguments = json!({"name": "a", "task": "await go; report done Painted"});
    let params = json!({"name": "start_worker", "arguments": arguments});
    let start = json!({"id": 1, "method": "tools/call", "params": params});
    let script = format!(
        "[ -e expired ] && echo 'Log in.' >&2 && exit; greet; read -r line; \
         echo '{start}' | tools >reply; {END}; {rest}"
    );
    acp::run(user, &script, &["--team", "--worker-agent=scripted", "Go"])
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn news_is_not_lost_with_a_leader_that_dies_before_it_reads_it() {
    let user = User::new();
    lead(&user, "touch go; read -r line").finish().exits(3).says("> Painted");
    user.call(&["status"]).exits(0).says("> Painted");
    lead(&user, &format!(r#"read -r line; echo "$line" >heard; {END}; read -r line"#))
        .finish()
        .exits(0);
    assert!(fs::read_to_string(user.path("heard")).unwrap().contains("> Painted"));
    assert_eq!(user.view("job")["digest"], json!([]));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn news_stays_unread_if_the_turn_that_it_opens_fails() {
    let user = User::new();
    let fail = r#"echo "{\"id\":$(id),\"error\":{\"code\":-32603,\"message\":\"Overloaded\"}}""#;
    lead(&user, &format!("touch go; read -r line; {fail}; read -r line")).finish().exits(3);
    assert_eq!(user.view("job")["digest"][0]["text"], "Painted");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_leader_that_cannot_be_told_fails_the_run() {
    let user = User::new();
    let run = lead(&user, "touch expired");
    user.view_when("job", |view| view["agent"]["state"] == "gone");
    fs::write(user.path("go"), "").unwrap();
    run.finish().exits(1).warns("Log in.").says("> Painted");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_stopped_leader_gives_out_no_more_work() {
    let user = User::new();
    let late = r#"{"id":1,"method":"tools/call","params":{"name":"start_worker","arguments":{"name":"a","task":"think"}}}"#;
    let script = format!(
        "greet; read -r line; read -r cancel; echo '{late}' | tools >reply; {END}; read -r line"
    );
    let run = acp::run(&user, &script, &["--team", "--worker-agent=scripted", "Go"]);
    user.at_work("job");
    user.call(&["stop", "job"]).exits(0);
    run.finish();
    assert!(fs::read_to_string(user.path("reply")).unwrap().contains("you have been stopped"));
    assert!(user.view("job/a").is_null());
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_worker_cannot_make_a_persons_stop() {
    let user = User::new();
    let program = env!("CARGO_BIN_EXE_lastword");
    let worker = format!("--worker-agent=acp sh -c '\"$0\" stop lead' '{program}'");
    let ended = user.run("lead", &["--team", &worker, &start("a", "Hi")]).finish();
    ended.exits(0).says("cannot make a person's Stop").says("did not take up your last message");
    assert_eq!(user.view("lead")["stops"], json!([]));
}

#[test]
fn a_dismissed_worker_leaves_no_task_behind() {
    let user = User::new();
    let steps = [
        start("a", "think"),
        "await go".into(),
        on("send_to_worker", "a"),
        call("dismiss_worker", json!({"worker": "a"})),
    ];
    let run = user.run("lead", &["--team", &script(steps)]);
    user.at_work("lead/a");
    user.call(&["stop", "lead/a"]).exits(0);
    user.view_when("lead/a", |view| view["busy"] == false);
    fs::write(user.path("go"), "").unwrap();
    run.finish().exits(0).says("Dismissed.");
    user.run("lead", &["--team", "--resume", "Go on"]).finish().exits(0);
    assert_eq!(column(&user.view("lead/a")["sends"], "state"), ["delivered", "withdrawn"]);
}

#[test]
fn a_worker_that_cannot_be_proven_gone_needs_replace() {
    let user = User::new();
    let host = lastword::Host::open(user.path("s")).unwrap();
    host.call(Open::new("lead")).unwrap();
    host.call(Open::new("lead/a").parent("lead")).unwrap();
    host.call(Annotate::new("lead/a", r#"{"team":{"agent":"scripted"}}"#)).unwrap();
    host.call(AgentStarted::new("lead/a", 1)).unwrap();
    host.call(TurnStart::new("lead/a", 1, "t1")).unwrap();
    drop(host);

    user.run("lead", &["--team", "--data=s", "Hi"])
        .finish()
        .exits(1)
        .warns("lead/a")
        .warns("--replace");
    let ended = user.run("lead", &["--team", "--data=s", "--replace", "Hi"]).finish();
    ended.exits(0).says("lead/a: Couldn't confirm");
}
