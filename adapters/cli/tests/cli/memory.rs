//! A session remembers how it was started.

use std::fs;

use lastword::Host;
use lastword::command::Annotate;
use serde_json::json;

use crate::support::{Signal, User, column};

#[test]
fn a_follow_up_has_the_agent_model_and_folder_of_the_first_run() {
    let user = User::new();
    fs::create_dir(user.path("tree")).unwrap();
    user.run("chat", &["--folder=tree", "--model=big", "Hi"]).finish().exits(0);
    user.call(&["run", "-s", "chat", "argument model"]).exits(0).says("big\n");
    assert_eq!(
        user.view("chat")["agent_config"]["folder"],
        json!(lastword_process::real_path(&user.path("tree")).unwrap())
    );

    user.call(&["run", "-s", "chat", "-m", "small", "-C", ".", "argument model"]).says("small\n");
    assert_eq!(
        user.view("chat")["agent_config"]["folder"],
        json!(lastword_process::real_path(&user.path("")).unwrap())
    );
}

#[test]
fn only_the_new_ways_reuse_the_agents_arguments() {
    let user = User::new();
    let first = || user.run("chat", &["Hi", "--", "--grant=all"]).finish().exits(0);
    first();
    user.call(&["run", "-c", "argument grant"]).exits(0).says("all\n");
    user.call(&["send", "chat", "argument grant"]).exits(0).says("Started.");
    user.call(&["wait", "chat"]).exits(0);
    assert_eq!(user.shown("chat")["answer"], "all");

    let plain =
        user.call(&["run", "-s", "chat", "argument grant"]).exits(0).warns("-c reuses them");
    assert!(!plain.out.contains("all"), "{plain:?}");
    // Nor do they come back afterwards.
    assert!(!user.call(&["run", "-c", "argument grant"]).exits(0).out.contains("all"));
}

#[test]
fn a_team_is_remembered_and_its_workers_arguments_are_reused_like_the_leaders() {
    let user = User::new();
    let start =
        |name| format!(r#"call start_worker {{"name": "{name}", "task": "report done Yes"}}"#);
    user.run("lead", &["--team", "--worker-agent=hand=scripted --grant=all", "Hi"])
        .finish()
        .exits(0);
    user.call(&["run", "-c", &start("a")]).exits(0).says("lead/a: Worked for").says("(done)");
    user.call(&["run", "-s", "lead", &start("b")]).exits(1).warns("add -c to reuse them");
    // As before there was a memory, `--team` alone gives workers the leader's own arguments.
    user.call(&["run", "-s", "lead", "--team", &start("b"), "--", "--deny=all"]).exits(0);
    user.call(&["run", "-s", "lead", "--max-workers=5", &start("c")]).exits(0).says("lead/c");
    let arguments =
        ["lead/a", "lead/b"].map(|name| user.view(name)["agent_config"]["arguments"][1].clone());
    assert_eq!(arguments, ["--grant=all", "--deny=all"]);
}

#[test]
fn a_worker_stays_one() {
    let user = User::new();
    user.run("job", &["--worker", "report question Which?"]).finish().exits(8);
    user.call(&["run", "-s", "job", "report done Blue"]).exits(0).says("> Blue");
}

#[test]
fn continuing_takes_this_folders_latest_and_new_takes_none() {
    let user = User::new();
    fs::create_dir(user.path("other")).unwrap();
    user.call(&["run", "-c", "Hi"]).exits(1).warns("no session has worked in");
    user.call(&["run", "-c", "-s", "b", "Hi"]).exits(1).warns("there is no session");
    for (name, folder) in [("b", "."), ("a", "."), ("c", "other")] {
        user.run(name, &["--new", "--folder", folder, "Hi"]).finish().exits(0);
    }
    assert_eq!(user.call(&["run", "-c", "--json", "Hi"]).exits(0).json()["session"], "a");
    user.run("a", &["--new", "Hi"]).finish().exits(1).warns("leave out --new");
}

#[test]
fn a_slip_stores_nothing() {
    let user = User::new();
    user.run("chat", &["Hi"]).finish().exits(0);
    let before = user.call(&["log", "chat", "--json"]).out;
    for (slip, code, words) in [
        ("--agent=codex", 1, "which codex cannot continue"),
        ("--folder=missing", 1, "is not a folder"),
        ("--worker", 1, "leave out --worker"),
        ("--max-workers=2", 2, "add --team"),
        ("--verbatim", 2, "add --worker"),
    ] {
        user.call(&["run", "-s", "chat", slip, "Hi"]).exits(code).warns(words);
    }
    assert_eq!(user.call(&["log", "chat", "--json"]).out, before);
}

#[test]
fn a_workers_name_is_the_teams_everywhere() {
    let user = User::new();
    user.run("day/db", &["Mine"]).finish().exits(0);
    user.run("day", &["--team", "Hi"]).finish().exits(1).warns("as this team's workers would");
    user.run("day:script", &["Hi"]).finish().exits(1).warns("lastword's own");
    user.detach("night", &["--team", r#"call start_worker {"name": "db", "task": "think"}"#]);
    // An earlier release allowed this.
    Host::open(user.path("state/lastword/night%2Fdb")).unwrap().session("night/db").unwrap();
    crate::support::wait_for("the worker", || {
        (user.shown("night/db")["label"] == "Working").then_some(())
    });
    for name in ["night/db", "night/ui"] {
        user.run(name, &["Hi"]).finish().exits(1).warns("a worker of team \"night\"");
    }
    user.call(&["stop", "night/db", "--wait"]).exits(0).says("The Stop is recorded.");
    assert_eq!(user.shown("night/db")["state"], "stopped");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_message_that_was_never_sent_is_dropped_by_the_next_run_and_sent_by_resume() {
    for resumes in [false, true] {
        let user = User::new();
        let slow = format!(
            "until [ -e go ]; do sleep 0.05; done; exec '{}' scripted-agent",
            env!("CARGO_BIN_EXE_lastword")
        );
        let run = user.run_shell(&slow, &["First"]);
        user.view_when("chat", |view| view["agent"]["state"] == "live");
        run.signal(Signal::TERM);
        run.finish().exits(143).warns("`lastword resume` sends it");
        user.call(&["wait", "chat"]).exits(143);
        user.touch("go");
        if resumes {
            user.call(&["resume", "--all"]).exits(0).says("chat: It carries on.");
            user.call(&["wait", "chat"]).exits(0);
        } else {
            user.call(&["run", "-s", "chat", "Second"]).exits(0).warns("never sent: First");
        }
        let shown = user.shown("chat");
        assert_eq!(column(&shown["sends"], "state"), ["withdrawn", "delivered"]);
        assert_eq!(shown["answer"], if resumes { "First" } else { "Second" });
    }
}

#[test]
fn another_hosts_annotation_is_left_alone() {
    let user = User::new();
    let host = Host::open(user.path("store")).unwrap();
    host.session("chat").unwrap();
    host.call(Annotate::new("chat", r#"{"title":"Mine"}"#)).unwrap();
    drop(host);
    user.run("chat", &["--data=store", "Hi"]).finish().exits(0);
    let shown = user.call(&["show", "chat", "--data=store", "--json"]).exits(0).json();
    assert_eq!(shown["data"], json!({"title": "Mine"}));
    user.call(&["send", "chat", "--data=store", "Hi"]).exits(1).warns("does not remember");
}

#[test]
fn a_name_can_be_as_long_in_any_script() {
    let user = User::new();
    let names = ["n".repeat(255), "名".repeat(255), "名".repeat(254) + "前"];
    for name in &names {
        user.run(name, &[name.chars().last().unwrap().to_string().as_str()]).finish().exits(0);
    }
    assert_eq!(names.each_ref().map(|name| user.shown(name)["answer"].clone()), ["n", "名", "前"]);
    assert_eq!(fs::read_dir(user.path("state/lastword")).unwrap().count(), 3);
    user.run(&"名".repeat(256), &["Hi"]).finish().exits(1).warns("255 characters");
}
