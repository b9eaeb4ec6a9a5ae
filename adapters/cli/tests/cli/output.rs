//! `lastword run` in scripts: what it prints, what it reads, and how it ends.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::serve::parse;
use crate::support::{Signal, User, assert_has, column, signal, wait_for};

#[test]
fn quiet_prints_only_the_final_answer() {
    let user = User::new();
    let ended =
        user.call(&["run", "--agent=scripted", "-q", "Let me see.; edit a.txt; It is blue."]);
    assert_eq!((&*ended.out, &*ended.err), ("It is blue.\n", ""));
    assert_eq!(user.run("job", &["-q", "--worker", "report done Yes; Bye"]).finish().out, "Yes\n");
    let failed = user.run("bad", &["-q", "fail"]).finish().exits(3).warns("It broke.");
    assert_eq!(failed.warns("Failed after").out, "");
}

#[test]
fn json_has_the_answer_usage_denials_and_conversation() {
    let ended = User::new().run("chat", &["--json", "ask Bash; edit a.txt; Done."]).finish();
    let summary = ended.exits(0).json();
    assert_has(
        &summary,
        json!({"answer": "Done.", "conversation": "scripted", "structured_output": null}),
    );
    assert_eq!(summary["usage"]["output_tokens"], 1);
    assert_eq!(column(&summary["denials"], "tool"), ["Bash"]);
}

#[test]
fn the_work_shows_on_standard_error_and_changes_no_output() {
    let (user, order) = (
        User::new(),
        r#"edit a.txt; call start_worker {"name": "w", "task": "edit b.txt,, report done Yes"}"#,
    );
    let silent = user.run("a", &["--team", order]).finish().exits(0);
    assert_eq!(silent.err, "");
    let verbose = user.run("b", &["--team", "-v", order]).finish().exits(0);
    let verbose = verbose
        .warns("  Edit a.txt (+1 -1)\n")
        .warns("b/w: Edit b.txt")
        .warns("b/w reported (done): Yes");
    assert!(!verbose.out.contains("Edit"), "{verbose:?}");
}

#[test]
fn events_are_json_lines() {
    let ended = User::new().run("chat", &["--events", "--json", "edit a.txt"]).finish().exits(0);
    let lines = parse(&ended.out);
    let kinds = json!(["turn_started", "tool_call", "tool_call", "usage", "turn_ended", null]);
    assert_eq!(json!(column(&lines, "kind")), kinds);
    assert_eq!(lines[5]["outcome"], "completed");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn piped_input_is_added_when_asked_for_and_else_left_with_a_warning() {
    let user = User::new();
    fs::write(user.path("input"), "\u{feff}The diff\r\n").unwrap();
    let program = env!("CARGO_BIN_EXE_lastword");
    let run = |flag: &str| {
        let mut shell = user.program("sh");
        shell.args([
            "-c",
            &format!("{{ '{program}' run --agent=scripted -q {flag} Review; wc -c; }} <input"),
        ]);
        user.spawn(shell).finish().exits(0)
    };
    assert_eq!(run("--stdin").out, "Review\n\nThe diff\n0\n");
    assert_eq!(run("").warns("standard input is left unread").out, "Review\n13\n");
}

#[test]
fn a_flag_of_codex_gets_a_pointed_error() {
    let user = User::new();
    for (words, code, advice) in [
        (&["--full-auto", "Hi"][..], 2, "-c sandbox_mode=workspace-write"),
        (&["-s", "read-only", "Hi"], 2, "-c sandbox_mode=read-only"),
        (&["-c", "model=o3", "Hi"], 2, "-- -c model=o3"),
        (&["Hi", "--", "--skip-git-repo-check"], 2, "leave it out"),
        (&["Hi", "--", "--sandbox=read-only"], 2, "sandbox_mode=MODE"),
    ] {
        user.call(&[&["run", "--agent=codex"], words].concat()).exits(code).warns(advice);
    }
    assert!(!user.path("state/lastword").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_is_known_by_name_and_a_missing_one_says_how_to_install_it() {
    let mut user = User::new();
    user.environment.push(("PATH", "/nowhere".into()));
    user.call(&["run", "--agent=gemini", "Hi"]).exits(1).warns("npm install -g @google/gemini-cli");
    user.call(&["run", "--agent=qwen", "--via=/bin/sh -c", "--worker", "Hi"])
        .exits(1)
        .warns("only Claude Code");
    assert!(!user.path("state/lastword").exists());
}

#[test]
fn a_run_whose_output_nobody_reads_holds_its_agent_back_and_can_be_ended() {
    for (which, code) in
        [(Signal::INT, 130)].into_iter().chain(cfg!(unix).then_some((Signal::TERM, 143)))
    {
        let user = User::new();
        let mut run = user.command(&["run", "--agent=scripted", "-s", "chat", "flood 100000"]);
        let mut run = run.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = run.stdout.take().unwrap();
        #[cfg(unix)]
        wait_for("a full pipe", || {
            (rustix::io::ioctl_fionread(&output).unwrap() > 40_000).then_some(())
        });
        user.at_work("chat");
        signal(run.id(), which);
        assert_eq!(wait_for("the exit", || run.try_wait().unwrap()).code(), Some(code));
        assert_ne!(user.view("chat")["turns"][0]["outcome"], "completed");
        user.wait_until_no_process_is_left();
        drop(output);
    }
}
