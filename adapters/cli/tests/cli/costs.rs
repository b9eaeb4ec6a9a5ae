//! What a running host costs, in the counts that Linux keeps: wake-ups, bytes read and memory.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::serve::{SERVE, exchange, lines, open, request, view};
use crate::support::{User, wait_for};

fn field(path: &str, name: &str) -> u64 {
    let text = fs::read_to_string(path).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    value.map_or(0, |value| value.parse().unwrap())
}

fn peak_mib(pid: u32) -> u64 {
    field(&format!("/proc/{pid}/status"), "VmHWM:") >> 10
}

/// How much a count grows in a second.
fn growth(count: impl Fn() -> u64) -> u64 {
    let before = count();
    thread::sleep(Duration::from_secs(1));
    count().abs_diff(before)
}

#[test]
fn silent_agents_and_their_holders_wake_nothing() {
    let user = User::new();
    let script = r#"call start_worker {"name": "w", "task": "think"}; think"#;
    let _run = user.run("lead", &["--team", script]);
    user.at_work("lead/w");
    let wake_ups = || {
        let threads =
            user.processes().into_iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")));
        let status = threads.flatten().flatten().map(|thread| thread.path().join("status"));
        status.map(|path| field(path.to_str().unwrap(), "voluntary_ctxt_switches:")).sum()
    };
    wait_for("a second without a wake-up", || (growth(wake_ups) == 0).then_some(()));
}

#[test]
fn following_an_idle_store_reads_none_of_its_log() {
    let user = User::new();
    let note = |n| request("annotate", json!({"session": "c", "data": format!("{n:50000}")}));
    exchange(&user, lines([open("c")].into_iter().chain((0..40).map(note)).chain([open("last")])));
    let follower = user.start(&["log", "--data=store", "--last=1", "--follow"]);
    follower.says("last");
    let bytes = growth(|| field(&format!("/proc/{}/io", follower.pid()), "rchar:"));
    assert!(bytes < 32 << 10, "{bytes}");
}

#[test]
fn a_subscriber_gets_nothing_for_a_heartbeat() {
    let user = User::new();
    let mut serve = user.start(SERVE);
    let agent = json!({"session": "c", "agent": 1});
    serve.write(lines([open("c"), request("agent_started", agent.clone())]));
    serve.says(r#""id":"agent_started""#);
    serve.write(lines([
        request("subscribe", json!({})),
        request("heartbeat", agent),
        open("other"),
    ]));
    serve.says(r#""session":"other""#);
    assert_eq!(serve.out().matches(r#""method":"changed""#).count(), 1);
}

#[test]
fn a_frame_of_many_small_values_takes_little_more_than_its_size() {
    let user = User::new();
    let many = format!("[{}0]", r#"{"f":1},"#.repeat(10 << 17));
    fs::write(
        user.path("frame"),
        format!(r#"{{"type":"user","message":{{"content":{many}}}}}"#) + "\n",
    )
    .unwrap();
    let run = user.run("chat", &["ready; await go; paste frame; parsed; think"]);
    run.says("ready");
    let before = peak_mib(run.pid());
    user.touch("go");
    run.says("parsed");
    assert!(peak_mib(run.pid()) - before <= 30, "{} MiB after {before}", peak_mib(run.pid()));
}

#[test]
fn a_client_that_reads_no_replies_is_held_up_before_they_take_much_memory() {
    let user = User::new();
    let mut command = user.command(SERVE);
    let mut serve = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, written) = (serve.stdin.take().unwrap(), AtomicU64::new(0));
    // Each view keeps a message that the session itself soon drops.
    let round = |n: u64| {
        let send = json!({"session": "c", "send": n.to_string()});
        let message = json!({"session": "c", "send": n.to_string(), "by": "person", "text": "x".repeat(1 << 20)});
        lines([open("c"), request("send", message), view("c"), request("withdraw", send)])
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..300).try_for_each(|n| {
                input.write_all(round(n).as_bytes()).map(|()| written.store(n, Relaxed))
            })
        });
        let count = || written.load(Relaxed);
        wait_for("the client to be held up", || (count() > 50 && growth(count) == 0).then_some(()));
        let (rounds, peak) = (count(), peak_mib(serve.id()));
        serve.kill().and_then(|()| serve.wait()).unwrap();
        assert!(rounds < 70 && peak < 200, "{peak} MiB after {rounds} rounds");
    });
}
