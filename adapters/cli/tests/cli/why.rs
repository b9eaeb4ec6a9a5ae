//! `explain`, `log`, `timeline`, and the habits of a command line.

use std::fs;

use serde_json::{Value, json};

use crate::serve::{exchange, lines, open, parse, request};
use crate::support::{User, assert_has, column};

/// 2026-01-05T09:00:00Z.
const START_MS: u64 = 1_767_603_600_000;
const HOSTILE: &str = "<b>\u{1b}[2J\"w";

/// In `store`: a person stops `chat` after 15 s, and the host dies. A worker of `chat` stays silent.
pub fn story() -> String {
    let at = |at: u64, method, mut params: Value, session| {
        (params["session"], params["at"]) = (json!(session), json!(START_MS + at));
        request(method, params)
    };
    lines([
        at(0, "open", json!({}), "chat"),
        at(0, "agent_started", json!({"agent": 1}), "chat"),
        at(1000, "turn_start", json!({"agent": 1, "turn": "t1"}), "chat"),
        at(2000, "open", json!({"parent": "chat"}), HOSTILE),
        at(2000, "agent_started", json!({"agent": 1}), HOSTILE),
        at(2000, "turn_start", json!({"agent": 1, "turn": HOSTILE}), HOSTILE),
        at(9000, "turn_end", json!({"agent": 1, "turn": HOSTILE, "end": "completed"}), HOSTILE),
        at(16_000, "stop", json!({"by": "person"}), "chat"),
        at(90_000, "evidence", json!({"agent": 1, "found": "absent"}), "chat"),
    ])
}

fn user() -> User {
    let user = User::new();
    exchange(&user, story());
    user
}

fn log(user: &User, arguments: &[&str]) -> Value {
    parse(&user.call(&[&["log", "--data=store", "--json"], arguments].concat()).exits(0).out)
}

#[test]
fn the_manuals_explanation_is_what_is_printed() {
    let printed = user().call(&["explain", "chat", "--data=store"]).exits(0).out;
    assert!(include_str!("../../../../docs/debugging.md").contains(&printed), "{printed}");
}

#[test]
fn the_command_and_the_protocol_explain_alike() {
    let user = user();
    let why = user.call(&["explain", HOSTILE, HOSTILE, "--data=store", "--json"]).exits(0).json();
    assert_has(&why, json!({"label": "Worked for 7s", "by": null, "whole_history": true}));
    assert_eq!(column(&why["wrap_up"]["statements"], "rule"), ["W3", "W4"]);
    let asked = exchange(&user, lines([request("explain", json!({"session": HOSTILE}))]));
    assert_eq!(asked[0]["result"], why);
}

#[test]
fn a_wrong_name_says_where_to_find_the_right_one() {
    let user = user();
    user.call(&["explain", "chat", "t9", "--data=store"]).exits(1).warns("no turn \"t9\"");
    user.call(&["explain", "chat", "--data=nowhere"]).exits(1).warns("holds no lastword store");
    for command in ["explain", "log", "timeline"] {
        user.call(&[command, "caht"]).exits(1).warns("`lastword status` lists them");
        user.call(&[command, "caht", "--data=store"])
            .exits(1)
            .warns("`lastword status` lists them");
    }
    assert_eq!(user.call(&["log"]).exits(0).out, "");
    user.call(&["log", "chat", "--since=soon"]).exits(2).warns("say how long ago");
    assert!(!user.path("nowhere").exists() && !user.path("state/lastword").exists());
}

#[test]
fn the_log_is_filtered_by_session_topic_time_and_count() {
    let user = user();
    let stops = log(&user, &["chat", "--topic=stop,hold"]);
    assert_eq!(column(&stops, "topic"), ["stop", "hold", "stop", "stop"]);
    assert_eq!(stops[0]["event"]["stop_recorded"]["reason"], "user_stop");
    assert_eq!(log(&user, &["--last=1", "--topic=stop"])[0], stops[3]);
    let period = ["--since=2026-01-05T09:00:01Z", "--until=2026-01-05 09:00:02"];
    assert_eq!(column(&log(&user, &period), "text"), [r#"Turn "t1" started."#]);
    assert_eq!(log(&user, &["--since=1h"]), json!([]));
    assert!(column(&log(&user, &["--all"]), "topic").contains(&json!("routine")));

    let params = json!({"session": "chat", "topics": ["stop", "hold"]});
    let page = &exchange(&user, lines([request("history", params)]))[0]["result"];
    assert_has(page, json!({"entries": stops, "next": null, "kept_from": 1}));
}

#[test]
fn all_three_work_beside_a_live_host_and_the_log_follows_it() {
    let user = User::new();
    let run = user.run("chat", &["think"]);
    user.at_work("chat");
    let follower = user.start(&["log", "chat", "--follow", "--last=3"]);
    follower.says("chat");
    user.call(&["explain", "chat"]).exits(0).says("reads: Working");
    user.call(&["timeline"]).exits(0).says(">Working</a>");

    user.call(&["stop", "chat"]).exits(0);
    run.finish().exits(130);
    let followed = follower.says("recorded as interrupted, by a person");
    assert_eq!(followed.matches("pressed Stop").count(), 1);
    assert!(!followed.contains("was opened"));
}

#[test]
fn peoples_text_stays_text_and_a_pipe_gets_no_colour() {
    let user = user();
    exchange(&user, lines([request("open", json!({"session": "late", "at": u64::MAX}))]));
    for arguments in [&["log"][..], &["explain", HOSTILE], &["timeline"]] {
        let out = user.call(&[arguments, &["--data=store"]].concat()).exits(0).out;
        assert!(out.contains("\\u{1b}[2J") && !out.contains('\u{1b}'), "{out}");
        assert_eq!(out.contains("<b>"), arguments != ["timeline"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs util-linux's script")]
fn a_terminal_gets_colour_unless_it_asks_for_none() {
    let user = user();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let line = format!("{} explain chat --data=store", env!("CARGO_BIN_EXE_lastword"));
        let mut script = user.program("script");
        script.args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").env("NO_COLOR", no_color);
        let out = user.spawn(script).finish().exits(0).says("Interrupted after 15s").out;
        assert_eq!(out.contains('\u{1b}'), is_coloured, "{out}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn bash_completes_commands_and_values() {
    let user = User::new();
    fs::write(user.path("script"), user.call(&["completions", "bash"]).exits(0).out).unwrap();
    let complete = |words: &str| {
        let line = format!(
            r#"source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _lastword lastword "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = user.program("bash");
        bash.args(["-c", &line]);
        user.spawn(bash).finish().exits(0).out
    };
    assert_eq!(complete("lastword exp"), "explain\n");
    assert_eq!(complete("lastword log --topic wr"), "wrap_up\n");
}

#[test]
fn the_writers_spans_show_when_asked_for() {
    let mut user = User::new();
    user.environment.push(("LASTWORD_LOG", "debug".into()));
    let mut serve = user.start(crate::serve::SERVE);
    serve.write(lines([open("chat")]));
    serve.finish().exits(0).warns("open{store=").warns("batch{jobs=1 sync_micros=");
}

#[test]
fn the_timeline_marks_only_deaths_in_a_turn_and_leaves_out_what_was_forgotten() {
    let user = user();
    let marks = || {
        user.call(&["timeline", "--data=store"])
            .exits(0)
            .out
            .matches(r#"aria-label="Agent died""#)
            .count()
    };
    assert_eq!(marks(), 1);
    let worker = json!({"session": HOSTILE});
    let exited = request("evidence", json!({"session": HOSTILE, "agent": 1, "found": "exited"}));
    exchange(&user, lines([exited]));
    assert_eq!(marks(), 1);

    exchange(
        &user,
        lines([request("close", worker.clone()), request("forget", worker), open(HOSTILE)]),
    );
    assert!(!user.call(&["timeline", "--data=store"]).exits(0).out.contains("Worked for"));
}
