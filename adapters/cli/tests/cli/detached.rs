//! Leaving a run, and talking to it: `--detach`, `attach`, `wait`, `send`, `answer` and `resume`.

use std::fs;

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Signal, User, assert_has, column, wait_for};

fn until_asking(user: &User, session: &str) {
    user.view_when(session, |view| view["state"] == "asking");
}

#[test]
fn wait_gives_the_runs_code_during_and_after_it() {
    let user = User::new();
    user.detach("good", &["Hi"]);
    user.detach("bad", &["await go; fail"]);
    assert_ne!(user.view("bad")["task"], json!(null), "the message is stored by now");
    let waiting = user.start(&["wait", "good", "bad"]);
    waiting.says("good: Worked for");
    user.touch("go");
    waiting.finish().exits(3).says("bad: Failed after");
    user.call(&["wait", "bad"]).exits(3);
    user.call(&["wait", "good", "typo"]).exits(1).warns("there is no session");
    user.wait_until_no_process_is_left();
}

#[test]
fn a_detached_run_that_cannot_begin_says_why() {
    let user = User::new();
    user.run("chat", &["Hi"]).finish().exits(0);
    let refused = user.run("chat", &["-d", "--worker", "Hi"]).finish().exits(1);
    assert_eq!((refused.err.lines().count(), &*refused.out), (1, ""), "{refused:?}");
    refused.warns("leave out --worker");
}

#[test]
fn requests_wait_for_an_answer_and_only_a_plain_yes_allows() {
    let user = User::new();
    user.detach("chat", &["ask Bash; ask Edit; ask Write; choose red blue; pick a b c"]);
    for (words, said) in [
        ("y", "Allowed: Bash"),
        ("no, carefully", "Denied: Edit"),
        ("always", "Allowed from now on: Write"),
        ("2", "Answered: Which one?"),
        ("1,3", "Answered"),
    ] {
        until_asking(&user, "chat");
        user.call(&["answer", "chat", "y", "--request=stale"]).exits(1).warns("no longer open");
        if words == "y" {
            user.call(&["answer", "chat", "yes please"]).exits(1).warns("answer y, always, or n");
        }
        user.call(&["answer", "chat", words]).exits(0).says(said);
    }
    user.call(&["wait", "chat"]).exits(0);
    let shown = user.shown("chat");
    let answers =
        ["allow", "deny", "allow always", "blue", "a, c"].map(|it| format!("The answer is {it}."));
    assert_eq!(shown["answer"], answers.join("\n"));
    assert_eq!(
        shown["denials"],
        json!([{"session": "chat", "tool": "Edit", "input": {}, "reason": "carefully"}])
    );
    user.call(&["answer", "chat", "y"]).exits(1).warns("asks nothing");
}

#[test]
fn the_answer_to_a_workers_question_is_its_next_task() {
    let user = User::new();
    user.run("job", &["--worker", "report question Which?"]).finish().exits(8);
    user.call(&["answer", "job", "report done Blue"]).exits(0);
    user.call(&["wait", "job"]).exits(0).says("job: Done");
}

#[test]
fn a_message_is_queued_or_given_to_the_agent_at_once() {
    let user = User::new();
    user.detach("chat", &["await go"]);
    user.at_work("chat");
    user.call(&["send", "chat", "Later"]).exits(0).says("Queued.");
    user.call(&["send", "chat", "--now", "Now"]).exits(0).says("Sent.");
    let view = user.view_when("chat", |view| view["sends"][2]["state"] == "handed_over");
    assert_eq!(view["sends"][1]["state"], "queued");
    user.touch("go");
    user.call(&["wait", "chat"]).exits(0);
    assert_eq!(user.shown("chat")["answer"], "Later");
}

#[test]
fn messages_that_race_the_end_of_a_run_each_run_once() {
    let user = User::new();
    user.detach("chat", &["0"]);
    (1..10).for_each(|number| drop(user.call(&["send", "chat", &number.to_string()]).exits(0)));
    user.call(&["wait", "chat"]).exits(0);
    let states = column(&user.view("chat")["sends"], "state");
    assert_eq!(states.iter().filter(|state| *state == "delivered").count(), 10, "{states:?}");
    assert_eq!(user.shown("chat")["answer"], "9");
}

#[test]
fn attach_follows_a_run_and_leaving_it_stops_nothing() {
    let user = User::new();
    user.detach("chat", &["count 2000"]);
    let attached = user.start(&["attach", "chat"]);
    attached.says("\n");
    // Not SIGINT, which a test runner in the background passes on as ignored.
    attached.signal(if cfg!(unix) { Signal::TERM } else { Signal::KILL });
    attached.finish();
    assert_has(&user.view("chat"), json!({"label": "Working", "stops": []}));

    let attached = user.start(&["attach", "chat"]);
    attached.says("\n");
    user.call(&["stop", "chat", "--close"]).exits(0);
    attached.finish().exits(130).says("Interrupted after");
}

#[test]
fn attach_shows_an_open_request_and_denies_nothing() {
    let user = User::new();
    user.detach("chat", &["ask Bash; edit fence.txt; Done."]);
    until_asking(&user, "chat");
    let attached = user.start(&["attach", "chat", "-v"]);
    attached.warns("waits for `lastword answer`: Bash");
    user.call(&["answer", "chat", "y"]).exits(0);
    attached.finish().exits(0).says("The answer is allow.\nDone.\nWorked").warns("Edit fence.txt");
    user.call(&["attach", "chat"]).exits(0).says("Done.\nWorked");
}

#[test]
fn each_command_takes_up_a_held_agent_whose_host_has_died() {
    for command in [
        &["wait", "chat"][..],
        &["attach", "chat"],
        &["resume", "--all"],
        &["send", "chat", "Two"],
        &["answer", "chat", "y"],
    ] {
        let user = User::new();
        user.detach("chat", &["--keep-alive=10m", "ask Bash"]);
        until_asking(&user, "chat");
        user.kill_host("chat");
        user.call(&["status", "--needs-me"]).exits(0).says("Needs an answer, its run has gone");

        let taking_up = user.start(command);
        if command[0] == "send" {
            taking_up.says("Queued.");
        }
        if command[0] != "answer" {
            wait_for("a host", || (!user.call(&["status"]).out.contains("has gone")).then_some(()));
            user.call(&["answer", "chat", "y"]).exits(0);
        }
        taking_up.finish().exits(0);
        user.call(&["wait", "chat"]).exits(0);
        let view = user.view("chat");
        assert_eq!(
            (&view["agent"]["number"], &view["turns"][0]["outcome"]),
            (&json!(1), &json!("completed"))
        );
    }
}

#[test]
fn wait_settles_a_run_that_died_with_its_agent() {
    let user = User::new();
    user.detach("chat", &["think"]);
    user.at_work("chat");
    user.kill_host("chat");
    user.call(&["wait", "chat"]).exits(3).says("Failed after");
}

#[test]
fn resume_all_carries_on_only_what_nobody_stopped() {
    let user = User::new();
    user.run("limited", &["limit 3600"]).finish().exits(4);
    user.run("done", &["Hi"]).finish().exits(0);
    for name in ["crashed", "stopped"] {
        user.detach(name, &["think"]);
        user.at_work(name);
    }
    user.call(&["stop", "stopped", "--wait"]).exits(0);
    user.kill_host("crashed");

    let resumed = user.call(&["resume", "--all"]).exits(0);
    assert_eq!(resumed.out, "crashed: It carries on.\nlimited: It carries on.\n");
    user.call(&["resume", "done", "stopped"]).exits(0).says("done: Nothing was cut short.");
    user.call(&["wait", "crashed", "limited", "stopped"]).exits(0);
    for (name, answer) in
        [("crashed", "Carrying on."), ("limited", "Carrying on."), ("stopped", "You were stopped")]
    {
        user.call(&["show", name]).exits(0).says(answer);
    }
    user.call(&["resume", "--all"]).exits(0).says("Nothing was cut short.");
}

#[test]
fn resume_ends_a_pause() {
    let user = User::new();
    user.detach("chat", &["--wait-for-limit", "limit 3600"]);
    user.view_when("chat", |view| view["state"] == "paused");
    user.call(&["resume", "--all"]).exits(0).says("Nothing was cut short.");
    user.call(&["resume", "chat"]).exits(0);
    user.call(&["wait", "chat"]).exits(0);
}

#[test]
fn stop_takes_several_names_or_all_and_can_wait() {
    let user = User::new();
    for name in ["a", "b", "c"] {
        user.detach(name, &["think"]);
        user.at_work(name);
    }
    user.call(&["stop", "typo", "a"]).exits(1).says("a: The Stop is recorded.").warns("typo");
    user.call(&["wait", "a"]).exits(130);
    let rest = user.call(&["stop", "--all", "--wait"]).exits(0);
    assert_eq!(rest.out, "b: The Stop is recorded.\nc: The Stop is recorded.\n");
    assert_eq!(user.agents_processes(), [0; 0]);
    user.call(&["stop", "--all"]).exits(0).says("Nothing is running.");
}

#[test]
fn a_stop_with_no_host_reaches_a_whole_team_that_was_kept_alive() {
    let user = User::new();
    let order = r#"call start_worker {"name": "a", "task": "think"}"#;
    user.detach("lead", &["--team", "--keep-alive=10m", order]);
    user.at_work("lead/a");
    user.kill_host("lead");
    user.call(&["stop", "lead", "--wait"]).exits(0);
    assert_has(&user.view("lead/a")["turns"][0], json!({"outcome": "interrupted", "by": "person"}));
    user.call(&["wait", "lead"]).exits(130);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn an_agent_cannot_answer_or_send_in_a_persons_name() {
    for has_crashed in [false, true] {
        let (user, program) = (User::new(), env!("CARGO_BIN_EXE_lastword"));
        let script = format!(
            "(until [ -e go ]; do sleep 0.05; done
              for words in 'answer chat y' 'send chat Hi'; do '{program}' $words; done >said 2>&1; touch asked) &
             exec '{program}' scripted-agent"
        );
        user.run_shell(&script, &["-d", "--keep-alive=10m", "ask Bash"]).finish().exits(0);
        until_asking(&user, "chat");
        if has_crashed {
            user.kill_host("chat");
        }
        user.touch("go");
        wait_for("its tries", || user.path("asked").exists().then_some(()));
        let said = fs::read_to_string(user.path("said")).unwrap();
        assert_eq!(said.matches("in a person's name").count(), 2, "{said}");
        let view = user.view("chat");
        assert_eq!((&view["state"], column(&view["sends"], "state").len()), (&json!("asking"), 1));
    }
}

#[test]
fn the_commands_reach_a_server() {
    let user = User::new();
    let mut server = Server::start(&user, &[]);
    server.call("session", json!({"session": "chat", "agent": {"kind": "scripted"}}));
    let call = |words: &[&str]| user.call(&[words, &["--data=books"]].concat());
    call(&["send", "chat", "ask Bash; think"]).exits(0);
    server.view_when("chat", |view| view["prompts"][0].is_object());
    let attached = user.start(&["attach", "chat", "--data=books"]);
    attached.warns("waits for");
    call(&["answer", "chat", "y"]).exits(0);
    attached.says("The answer is allow.");
    call(&["rm", "chat"]).exits(1).warns("has work that is not over");
    call(&["stop", "chat", "--wait"]).exits(0);
    attached.finish().exits(130);
    call(&["resume", "chat"]).exits(0);
    call(&["wait", "chat"]).exits(0);
    assert_eq!(column(&server.view("chat")["turns"], "outcome"), ["interrupted", "completed"]);
}

#[test]
fn resume_all_undoes_no_stop_timeout_or_close() {
    let user = User::new();
    user.run("closed", &["limit 3600"]).finish().exits(4);
    user.call(&["stop", "closed"]).exits(0).warns("--close");
    user.call(&["stop", "closed", "--close"]).exits(0);
    // Their hosts die before these agents have stopped.
    user.detach("stopped", &["--keep-alive=10m", "drone"]);
    user.at_work("stopped");
    user.call(&["stop", "stopped"]).exits(0);
    user.kill_host("stopped");
    user.detach("late", &["--timeout=1", "drone"]);
    user.view_when("late", |view| view["task"]["timed_out"] == true);
    user.kill_host("late");
    assert_eq!(user.call(&["resume", "--all"]).exits(0).out, "Nothing was cut short.\n");
}

#[test]
fn resuming_a_team_undoes_only_the_stop_of_the_whole_team() {
    let user = User::new();
    let start = |name| format!(r#"call start_worker {{"name": "{name}", "task": "think"}}"#);
    user.detach("lead", &["--team", &format!("{}; {}; think", start("a"), start("b"))]);
    ["lead/a", "lead/b"].into_iter().for_each(|worker| _ = user.at_work(worker));
    user.call(&["stop", "lead/a", "--wait"]).exits(0);
    user.call(&["stop", "lead", "--wait"]).exits(0);
    user.call(&["resume", "lead"]).exits(0);
    user.call(&["wait", "lead"]).exits(0);
    assert_eq!(
        [&user.view("lead/a")["hold"], &user.view("lead/b")["hold"]],
        [&json!("stopped"), &json!(null)]
    );
}

#[test]
fn waiting_for_work_that_ended_with_no_host_gets_its_usage_and_ends_its_agent() {
    let user = User::new();
    user.detach("chat", &["--keep-alive=10m", "await go; Done."]);
    user.at_work("chat");
    user.kill_host("chat");
    user.touch("go");
    user.call(&["wait", "chat"]).exits(0);
    assert_has(
        &user.shown("chat"),
        json!({"answer": "Done.", "usage": {"input_tokens": null, "output_tokens": 1}}),
    );
    user.wait_until_no_process_is_left();
}

#[test]
fn messages_that_all_start_a_run_at_once_share_one() {
    let user = User::new();
    user.run("chat", &["Hi"]).finish().exits(0);
    let senders = [0; 4].map(|_| user.start(&["send", "chat", "await go"]));
    senders.into_iter().for_each(|sender| drop(sender.finish().exits(0)));
    user.touch("go");
    user.call(&["wait", "chat"]).exits(0);
    assert_eq!(column(&user.view("chat")["sends"], "state"), ["delivered"; 5]);
}

#[test]
fn a_stop_after_a_quit_gives_its_own_exit_code() {
    let user = User::new();
    let run = user.run("chat", &["--retry=2", "think"]);
    user.view_when("chat", |view| view["label"] == "Working" && view["conversation"].is_object());
    run.signal(Signal::TERM);
    run.finish().exits(143);
    user.call(&["stop", "chat"]).exits(0);
    user.call(&["wait", "chat"]).exits(130);
}

#[test]
fn whoever_reads_its_output_waits_for_neither_the_run_nor_its_holder() {
    let user = User::new();
    let mut run = user.command(&["run", "--agent=scripted", "-d", "-s", "chat", "await go"]);
    assert_eq!(run.output().unwrap().stdout, b"chat\n");
    assert_eq!(user.view("chat")["working"], true);
}
