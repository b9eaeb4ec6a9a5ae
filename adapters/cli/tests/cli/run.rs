use std::fs;
use std::process::{Command, Stdio};

use lastword::{By, Host};
use serde_json::json;

use crate::support::{Signal, User, assert_has, column, wait_for};

const INIT: &str = r#"{"type":"system","subtype":"init","session_id":"s1"}"#;
/// A shell agent's answer to `initialize`.
const STARTS_UP: &str = r#"read line
echo '{"type":"control_response","response":{"subtype":"success","request_id":"lastword-1"}}'"#;

/// A run that inherits this signal as ignored.
fn ignoring(signal: &str, user: &User, arguments: &[&str]) -> Command {
    let run = user.command(&[&["run", "--agent=scripted", "--session=chat"], arguments].concat());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"trap '' {signal}; exec "$@""#), "sh"]);
    shell.arg(run.get_program()).args(run.get_args()).current_dir(user.path("")).env_clear();
    shell.envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

#[test]
fn it_streams_the_text_and_then_prints_the_label() {
    let user = User::new();
    let ended = user.start(&["run", "--agent", "scripted", "One; Two"]).finish().exits(0);
    assert!(ended.out.starts_with("One\nTwo\nWorked for "), "{ended:?}");
    let session = ended.err.trim().strip_prefix("lastword: this is session ").unwrap();
    assert_eq!(column(&user.view(session)["turns"], "outcome"), ["completed"]);
    user.assert_no_process_is_left();
}

#[test]
fn each_outcome_has_its_exit_code() {
    let cases: &[(&[&str], _, _)] = &[
        (&["Hello"], "completed", 0),
        (&["fail"], "failed", 3),
        (&["exit"], "failed", 3),
        (&["limit"], "limited", 4),
        (&["abort"], "interrupted", 6),
        (&["--worker", "report done Painted"], "done", 0),
        (&["--worker", "wrap-up report done Painted"], "done", 0),
        (&["--worker", "report done Painted; report progress Tidying"], "done", 0),
        (&["--worker", "fail"], "failed", 3),
        (&["--worker", "report blocked No paint"], "blocked", 7),
        (&["--worker", "report question Which colour?"], "question", 8),
        (&["--worker", "report progress Half"], "no_report", 9),
        (&["--worker", "Hello"], "no_report", 9),
    ];
    for &(arguments, outcome, code) in cases {
        let ended = User::new().run("chat", &[&["--json"], arguments].concat()).finish();
        assert_has(&ended.exits(code).json(), json!({"outcome": outcome, "exit_code": code}));
    }
}

#[test]
fn json_holds_the_text_the_turns_and_the_report() {
    let user = User::new();
    let script = "Hello; wrap-up report done Painted";
    let summary = user.run("job", &["--worker", "--json", script]).finish().exits(0).json();
    assert_has(&summary, json!({"session": "job", "text": "Hello\n", "error": null}));
    assert_has(&summary["report"], json!({"worker": "job", "state": "done", "text": "Painted"}));
    assert_eq!(column(&summary["turns"], "wrap_up"), [false, true]);
    assert_eq!(user.view("job:script")["digest"], json!([]), "what is printed is read");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_that_dies_at_its_start_is_not_started_again() {
    let user = User::new();
    let ended = user.run_shell("echo 'No licence.' >&2; exit 2", &["Hello"]).finish().exits(1);
    assert_eq!(ended.err, "lastword: the agent exited (exit status: 2): No licence.\n");
    assert_eq!(user.view("chat")["agent"]["number"], 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_message_that_the_agent_took_to_its_grave_is_unconfirmed() {
    let user = User::new();
    let ended = user.run_shell(&format!("{STARTS_UP}\nread message"), &["Hello"]).finish();
    ended.exits(5).warns("before it began the turn");
    assert_eq!(column(&user.view("chat")["sends"], "state"), ["in_doubt"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_that_has_more_to_do_is_given_time_for_it() {
    let turn = r#"echo '{"type":"system","subtype":"init"}'; echo '{"type":"result"}'"#;
    let state = |it| {
        format!(
            "echo '{}'",
            json!({"type": "system", "subtype": "session_state_changed", "state": it})
        )
    };
    let (running, idle) = (state("running"), state("idle"));
    let script =
        format!("{STARTS_UP}; read m; {running}; {turn}; sleep 0.3; {turn}; {idle}; read m");
    let summary = User::new().run_shell(&script, &["--json", "Hello"]).finish().exits(0).json();
    assert_eq!(column(&summary["turns"], "outcome"), ["completed", "completed"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid")]
fn what_ignores_sigterm_or_leaves_the_family_is_ended_too() {
    let user = User::new();
    // One is found only by its mark, and the other only by descent. Both hold the output open.
    let hide = r#"trap '' TERM; (setsid sleep 60 &); env -i HOME="$HOME" setsid sleep 60 &"#;
    let run = user.run_shell(&format!("{hide}\n{STARTS_UP}; touch ready; wait"), &["Hello"]);
    wait_for("the agent", || user.path("ready").exists().then_some(()));
    run.signal(Signal::TERM);
    run.finish().exits(143);
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_that_reads_nothing_and_floods_its_errors_can_be_stopped() {
    let user = User::new();
    let mut run = user.run_shell(&format!("{STARTS_UP}; exec yes >&2"), &["-"]);
    run.write("long ".repeat(200_000));
    run.end_input();
    user.view_when("chat", |view| view["sends"][0]["state"] == "handed_over");
    user.call(&["stop", "chat", "--close"]).exits(0);
    run.finish().exits(130);
    user.assert_no_process_is_left();
}

#[test]
fn ctrl_c_is_a_persons_stop() {
    let user = User::new();
    let run = user.run("chat", &["spawn; think"]);
    run.says("\n");
    run.signal(Signal::INT);
    run.finish().exits(130).says("Interrupted after");
    user.assert_no_process_is_left();
    assert_has(&user.view("chat")["turns"][0], json!({"cause": "user_stop", "error_row": false}));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_turn_that_the_agent_opens_right_behind_a_stop_is_no_failure() {
    let user = User::new();
    let stopped = r#"{"type":"result","terminal_reason":"aborted_streaming"}"#;
    let script = format!(
        "{STARTS_UP}; read m; echo '{INIT}'; read m; printf '%s\\n' '{stopped}' '{INIT}'; read m"
    );
    let run = user.run_shell(&script, &["--json", "Hello"]);
    user.at_work("chat");
    run.signal(Signal::INT);
    let summary = run.finish().exits(130).json();
    assert_eq!(column(&summary["turns"], "outcome"), ["interrupted", "interrupted"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_run_that_is_cut_while_a_subagent_works_has_not_completed() {
    let task = json!({"task_id": "helper", "task_type": "local_agent"});
    let tasks = json!({"type": "system", "subtype": "background_tasks_changed", "tasks": [task]});
    let turn = format!(r#"printf '%s\n' '{INIT}' '{tasks}' '{{"type":"result"}}'"#);
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let user = User::new();
        let run = user.run_shell(&format!("{STARTS_UP}; read m; {turn}; sleep 60"), &["Hello"]);
        user.view_when("chat", |view| view["turns"][0]["outcome"] == "completed");
        run.signal(signal);
        run.finish().exits(code);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_worker_that_goes_on_by_itself_after_its_time_is_stopped_again() {
    let stopped = r#"{"type":"result","terminal_reason":"aborted_streaming"}"#;
    let script = format!(
        "{STARTS_UP}; read m; echo '{INIT}'; read m; printf '%s\\n' '{stopped}' '{INIT}'
         read m; echo '{stopped}'; read m; printf '%s\\n' '{INIT}' '{{\"type\":\"result\"}}'; read m"
    );
    let user = User::new();
    let run =
        user.run_shell(&script, &["--worker", "--json", "--timeout=3", "--grace=30", "Hello"]);
    assert_eq!(column(&run.finish().exits(124).json()["turns"], "wrap_up"), [false, false, true]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux shows an ignored signal")]
fn under_nohup_a_hang_up_ends_nothing() {
    let user = User::new();
    let mut nohup = ignoring("HUP", &user, &["await go"]);
    let mut run = nohup.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    user.at_work("chat");
    crate::support::signal(run.id(), Signal::HUP);
    fs::write(user.path("go"), "").unwrap();
    assert_eq!(wait_for("the exit", || run.try_wait().unwrap()).code(), Some(0));
}

#[test]
fn a_second_ctrl_c_ends_an_agent_that_does_not_listen() {
    let user = User::new();
    let run = user.run("chat", &["drone"]);
    run.says("Still at it.");
    run.signal(Signal::INT);
    run.warns("Ctrl-C again");
    run.signal(Signal::INT);
    run.finish().exits(130).says("Interrupted after");
    user.assert_no_process_is_left();
    assert_eq!(user.view("chat")["hold"], "closed");
    user.run("chat", &["Hello"]).finish().exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "a test cannot close a console's window")]
fn sigterm_and_sighup_are_nobodys_stop() {
    // Under `nohup` the run would inherit an ignored SIGHUP. A handled one is reset for it.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Default::default()).unwrap();
    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let user = User::new();
        let run = user.run("chat", &["spawn; think"]);
        run.says("\n");
        run.signal(signal);
        run.finish().exits(code);
        user.assert_no_process_is_left();
        let view = user.view("chat");
        assert_has(&view, json!({"stops": [], "resumable": true}));
        assert_has(&view["turns"][0], json!({"outcome": "failed", "cause": "quit"}));
    }
}

#[test]
fn a_reader_that_leaves_ends_the_run() {
    let user = User::new();
    let mut run = user.command(&["run", "--agent", "scripted", "--session", "chat", "drone"]);
    let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
    run.stdout = None;
    assert_eq!(wait_for("the exit", || run.try_wait().unwrap()).code(), Some(1));
    user.assert_no_process_is_left();
    assert_eq!(column(&user.view("chat")["turns"], "cause"), ["quit"]);
}

#[test]
fn a_worker_that_runs_out_of_time_still_reports() {
    let user = User::new();
    let script = "wrap-up report progress Half; background; think";
    let run = user.run("job", &["--worker", "--json", "--timeout=3", script]);
    let summary = run.finish().exits(124).json();
    assert_has(&summary["turns"][0], json!({"outcome": "interrupted", "by": "orchestrator"}));
    assert_eq!(summary["report"]["text"], "Half");
    assert_eq!(user.view("job")["sends"][1]["notice"], "stopped");
}

#[test]
fn after_the_grace_the_agent_is_ended() {
    let user = User::new();
    let run = user.run("job", &["--worker", "--json", "--timeout=3s", "--grace=100ms", "drone"]);
    let summary = run.finish().exits(124).json();
    assert_eq!(column(&summary["digest"], "kind"), ["interrupted"]);
    user.assert_no_process_is_left();
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_timeout_stops_an_agent_that_never_starts_up() {
    let user = User::new();
    user.run_shell("exec sleep 60", &["--timeout=0.2", "Hello"]).finish().exits(124);
    assert_eq!(column(&user.view("chat")["sends"], "state"), ["stopped"]);
    user.assert_no_process_is_left();
}

#[test]
fn m_in_a_timeout_is_minutes() {
    let user = User::new();
    let run = user.run("chat", &["--timeout=1m", "--grace=0", "drone"]);
    run.says(&"Still at it.\n".repeat(3));
    assert_eq!(user.view("chat")["stops"], json!([]));
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_session_continues_its_conversation() {
    let user = User::new();
    user.run("chat", &["One"]).finish().exits(0);
    user.run_shell(r#"echo "$@" >&2"#, &["Two", "--", "--model", "x"])
        .finish()
        .warns("--resume=scripted --model x");
    let summary = user.run("chat", &["--json", "Three"]).finish().exits(0).json();
    assert_eq!(column(&summary["turns"], "outcome"), ["completed"]);
    assert_eq!(column(&user.view("chat")["turns"], "outcome"), ["completed", "completed"]);
    user.run("chat", &["--worker", "Four"]).finish().exits(1).warns("leave out --worker");
}

#[test]
fn a_worker_that_a_person_stopped_needs_resume() {
    let user = User::new();
    let run = user.run("job", &["--worker", "--json", "think"]);
    user.at_work("job");
    run.signal(Signal::INT);
    assert_eq!(column(&run.finish().exits(130).json()["turns"], "wrap_up"), [false]);

    user.run("job", &["--worker", "report done Yes"]).finish().exits(1).warns("add --resume");
    user.run("job", &["--worker", "--resume", "report done Yes"]).finish().exits(0).says("> Yes");
}

#[test]
fn runs_work_side_by_side() {
    let user = User::new();
    let (first, second) = (user.run("first", &["think"]), user.run("second", &["think"]));
    assert_ne!(user.at_work("first"), user.at_work("second"));
    first.signal(Signal::INT);
    first.finish().exits(130);
    assert_eq!(user.view("second")["label"], "Working");
    second.signal(Signal::INT);
    second.finish().exits(130);
}

#[test]
fn a_run_leaves_the_other_sessions_of_its_store_alone() {
    let user = User::new();
    let store = user.path("shared");
    Host::open(&store).unwrap().session("a").unwrap().send("m", By::Person, "Not mine").unwrap();

    user.run("b", &["--data=shared", "Mine"]).finish().exits(0);
    let other = Host::open(&store).unwrap().view("a").unwrap();
    assert_eq!((other.agent, other.sends[0].state), (None, lastword::SendState::Pending));
}

#[test]
fn the_prompt_can_come_from_standard_input() {
    let user = User::new();
    let mut run = user.run("chat", &["-"]);
    run.write("\u{feff}Grüß dich\r\n");
    assert!(run.finish().exits(0).out.starts_with("Grüß dich\nWorked"));
}

#[test]
fn escape_sequences_are_shown_and_not_obeyed() {
    let (user, name) = (User::new(), "../\x1b[2J\nchat");
    let script = "\x1b]0\x07Hi\r\u{9b}\u{202e}; ask \x1b[1m; report done \x1b[8mHidden";
    let run = user.run(name, &["--worker", script]).finish().exits(0).says(r"\u{1b}]0\u{7}Hi");
    let again = user.run(name, &["--new", "Hi"]).finish().exits(1);
    let status = user.call(&["status"]).exits(0).says(r"../\u{1b}[2J\nchat");
    for shown in [run, again, status].map(|it| it.out + &it.err) {
        assert!(!shown.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
    assert_eq!(fs::read_dir(user.path("state")).unwrap().count(), 1);
}

#[test]
fn bad_input_creates_nothing() {
    let user = User::new();
    user.call(&["run", "--program", "./missing", "Hi"]).exits(1).warns("cannot find the program");
    user.run("chat", &[" "]).finish().exits(1).warns("the prompt is empty");
    user.run("", &["Hi"]).finish().exits(1).warns("cannot be empty");
    user.run(&"n".repeat(300), &["Hi"]).finish().exits(1).warns("too long");
    user.run(&"n".repeat(2000), &["--data=state", "Hi"]).finish().exits(1).warns("too long");
    user.run("chat", &["--timeout=soon", "Hi"]).finish().exits(2).warns("--timeout");
    assert!(!user.path("state/lastword").exists());
}

#[test]
fn a_locked_or_unusable_folder_is_left_as_it_is() {
    let user = User::new();
    let holder = Host::open(user.path("locked")).unwrap();
    user.run("chat", &["--data=locked", "Hi"]).finish().exits(1).warns("locked");
    assert_eq!(holder.views(None).count(), 0);
    assert!(!user.path("locked/control").exists());

    fs::write(user.path("file"), "Mine.").unwrap();
    user.run("chat", &["--data=file/store", "Hi"]).finish().exits(1).warns(if cfg!(windows) {
        r"file\\store"
    } else {
        "file/store"
    });
    assert_eq!(fs::read_to_string(user.path("file")).unwrap(), "Mine.");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs prlimit")]
fn a_stop_that_cannot_be_stored_still_ends_the_agent_and_says_so() {
    let user = User::new();
    let mut run = ignoring("XFSZ", &user, &["--json", "spawn; think"]);
    let run = run.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    user.at_work("chat");
    crate::support::forbid_writes(run.id());

    user.call(&["stop", "chat"]).exits(1).warns("the Stop was not recorded");
    let summary: serde_json::Value =
        serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
    assert_has(&summary, json!({"outcome": "unconfirmed", "exit_code": 5}));
    assert!(summary["error"].is_string(), "{summary}");
    assert_eq!(user.agents_processes(), [0; 0]);
    // The holder exits by itself, once it has saved its spool.
    user.wait_until_no_process_is_left();
    // The holder had the Stop, and the next host stored it.
    assert_has(&user.view("chat")["turns"][0], json!({"outcome": "interrupted", "by": "person"}));
}

#[test]
fn a_stall_ends_the_run_under_its_limit() {
    let ended = User::new().run("chat", &["--stall=1", "--json", "think"]).finish();
    let summary = ended.exits(124).json();
    assert_eq!(summary["error"], "the agent showed no progress for too long");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn what_the_agent_says_as_it_exits_is_kept() {
    let words = r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Bye."}]}}"#;
    let script = format!(
        "bye() {{ echo '{words}'; exit; }}; trap bye TERM
         {STARTS_UP}; read m; echo '{INIT}'; echo '{{\"type\":\"result\"}}'; read m"
    );
    let summary = User::new().run_shell(&script, &["--json", "Hello"]).finish().exits(0).json();
    assert_eq!(summary["text"], "Bye.\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn the_errors_of_an_agent_that_dies_after_a_stop_stay_off_the_output() {
    let user = User::new();
    let script = format!("{STARTS_UP}; read m; echo '{INIT}'; read m; echo boom >&2; exit 1");
    let run = user.run_shell(&script, &["Hello"]);
    user.at_work("chat");
    run.signal(Signal::INT);
    let ended = run.finish().exits(130).warns("boom");
    assert!(!ended.out.contains("boom"), "{}", ended.out);
}
