//! What `status`, `show`, `log` and `timeline` say became of the work.

use std::fs;

use serde_json::json;

use crate::support::{User, assert_has, column};

fn names(user: &User, filter: &[&str]) -> Vec<String> {
    let listed = user.call(&[&["status"], filter].concat()).exits(0).out;
    let rows = listed.lines().skip(1).take_while(|row| !row.is_empty());
    rows.map(|row| row.split(' ').next().unwrap().into()).collect()
}

fn row(user: &User, session: &str) -> Vec<String> {
    let listed = user.call(&["status"]).exits(0).out;
    let row = listed.lines().find(|row| row.starts_with(&format!("{session} "))).unwrap();
    row.split("  ").map(|cell| cell.trim().to_owned()).filter(|cell| !cell.is_empty()).collect()
}

#[test]
fn each_outcome_of_a_worker_reads_differently_and_has_its_last_word() {
    let user = User::new();
    for (name, arguments, state, last_word) in [
        ("a", &["report done Painted"][..], "Done", "Painted"),
        ("b", &["report blocked No paint"], "Blocked", "No paint"),
        ("c", &["report question Which?"], "Has a question", "Which?"),
        ("d", &["Bye"], "No report", "I have nothing to add."),
        ("e", &["--timeout=2", "wrap-up report progress Half; think"], "Timed out", "Half"),
    ] {
        user.run(name, &[&["--worker"], arguments].concat()).finish();
        let row = row(&user, name);
        assert_eq!([&row[1], &row[3], &row[4], &row[5]], [state, "scripted", "~", last_word]);
    }
    assert_eq!(names(&user, &[]), ["e", "d", "c", "b", "a"]);
    assert_eq!(names(&user, &["--needs-me"]), ["c", "b"]);
}

#[test]
fn the_filters_choose_and_a_limit_says_when_it_resets() {
    let user = User::new();
    fs::create_dir(user.path("other")).unwrap();
    user.run("limited", &["--folder=other", "limit 7300"]).finish().exits(4);
    user.run("over", &["Hi"]).finish().exits(0);
    user.detach("asking", &["ask Bash"]);
    user.view_when("asking", |view| view["needs_me"] == true);

    assert!(row(&user, "limited")[1].contains("resets in 2h"));
    assert_eq!(names(&user, &["--running"]), ["asking"]);
    assert_eq!(names(&user, &["--needs-me"]), ["asking", "limited"]);
    assert_eq!(names(&user, &["--here"]), ["asking", "over"]);
    assert_eq!(names(&user, &["--since=1h"]).len(), 3);
    assert_eq!(names(&user, &["--since=2999-01-01"]), ["asking"]);
    user.call(&["show", "asking"]).exits(0).says("lastword answer asking y");
}

#[test]
fn a_teams_workers_have_their_outcomes_after_their_leader_has_heard_them() {
    let user = User::new();
    let start = |name, task| format!(r#"call start_worker {{"name": "{name}", "task": "{task}"}}"#);
    let orders = [
        start("a", "report done Painted"),
        start("b", "report blocked No paint"),
        start("c", "Bye"),
    ];
    let summary =
        user.run("lead", &["--team", "--json", &orders.join("; ")]).finish().exits(0).json();
    assert_eq!(column(&summary["workers"], "outcome"), ["done", "blocked", "no_report"]);
    assert_eq!(names(&user, &[]), ["lead", "lead/a", "lead/b", "lead/c"]);
    user.call(&["show", "lead"]).exits(0).says("lead/b: Blocked").says("lead/c: No report");
    user.call(&["show", "lead/b"]).exits(0).says("Report (blocked)\n  No paint");
    assert_eq!(names(&user, &["--needs-me"]), ["lead/b"]);
    user.call(&["wait", "lead/b"]).exits(7);
    user.call(&["send", "lead/b", "Hi"]).exits(1).warns("lastword send lead");
}

#[test]
fn show_has_the_whole_result_of_the_last_run() {
    let user = User::new();
    user.run("job", &["--worker", "ask Write; report done Old"]).finish().exits(0);
    user.run("job", &["ask Bash; report done One\nTwo"]).finish().exits(0);
    let shown = user.call(&["show", "job"]).exits(0).says("job: Done").says("  One\n  Two\n");
    let shown = shown.says("1 tokens out").says("Conversation  scripted").says("Denied\n  Bash");
    assert!(!shown.out.contains("Write"), "{shown:?}");
    assert_has(
        &user.shown("job"),
        json!({"exit_code": 0, "report": {"state": "done", "text": "One\nTwo"}}),
    );
}

#[test]
fn nothing_says_that_a_dead_agent_is_at_work() {
    let user = User::new();
    let run = user.run("chat", &["think"]);
    user.at_work("chat");
    run.crash();
    user.wait_until_no_process_is_left();
    user.call(&["explain", "chat"]).exits(0).says("reads: Ended, but not recorded yet");

    // Nobody can take this store's lock, as on a read-only disk.
    let lock = user.path("state/lastword/chat/lock");
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
    user.call(&["status"]).exits(0).says("Ended, but not recorded yet").warns("last stored");
    user.call(&["show", "chat"]).exits(0).says("Ended, but not recorded yet");
}

#[test]
fn the_log_joins_the_stores_of_any_sessions_in_the_order_of_time() {
    let user = User::new();
    for (name, arguments) in
        [("b", &["ask Bash"][..]), ("a", &["--worker", "report done Yes"]), ("b", &["Hi"])]
    {
        user.run(name, arguments).finish().exits(0);
    }
    for sessions in [&[][..], &["a", "b"]] {
        let entries =
            user.call(&[&["log", "--json", "--topic=task"], sessions].concat()).exits(0).out;
        assert_eq!(
            column(&crate::serve::parse(&entries), "session"),
            ["b", "b", "a", "a", "b", "b"]
        );
    }
    user.call(&["log", "a:script"]).exits(0).says("It was told that \"a\" reported");
    let brief = user.call(&["log", "b"]).exits(0).says("was denied");
    assert!(!brief.out.contains("was given to the agent"), "{brief:?}");
    user.call(&["log", "b", "--all"]).exits(0).says("was given to the agent");
}

#[test]
fn the_timeline_tells_reports_apart_has_no_empty_lane_and_is_private() {
    let user = User::new();
    user.run("job", &["--worker", "report progress Half; report blocked No paint"])
        .finish()
        .exits(7);
    user.touch("page.html");
    user.call(&["timeline", "-o", "page.html"]).exits(0);
    let page = fs::read_to_string(user.path("page.html")).unwrap();
    let count = |words: &str| page.matches(words).count();
    assert_eq!(
        ["Progress", "Blocked", "Done"].map(|it| count(&format!(r#"aria-label="{it}""#))),
        [1, 1, 0]
    );
    assert_eq!(count(r#"<section class="lane">"#), 1);
    crate::support::assert_is_private(&user.path("page.html"));
}

#[test]
fn the_timeline_draws_a_turn_that_began_before_its_window() {
    let user = User::new();
    crate::serve::exchange(&user, crate::why::story());
    for window in ["--since=2026-01-05T09:00:10Z", "--last=3"] {
        let page = user.call(&["timeline", "--data=store", window]).exits(0);
        assert!(!page.says(">Interrupted after 15s</a>").out.contains("Worked for"));
    }
}
