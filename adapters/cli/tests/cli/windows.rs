//! What only Windows has: batch files as programs, and other programs that keep a file in place.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use serde_json::json;

use crate::serve::SERVE;
use crate::support::server::Server;
use crate::support::{User, wait_for};

const PROGRAM: &str = env!("CARGO_BIN_EXE_lastword");
const FILE_SHARE_READ: u32 = 1;

#[test]
fn an_npm_launcher_is_found_by_name_and_no_argument_becomes_a_command() {
    let mut user = User::new();
    fs::create_dir(user.path("npm")).unwrap();
    // It stands in for Node, and the script's name for the subcommand's arguments.
    fs::copy(PROGRAM, user.path("npm/node.exe")).unwrap();
    let call = r#"endLocal & "%_prog%" scripted-agent "%dp0%\cli.js" %*"#;
    fs::write(user.path("npm/claude.cmd"), format!("@ECHO off\r\nSETLOCAL\r\n{call}\r\n")).unwrap();
    user.environment.push(("PATH", user.path("npm").display().to_string()));

    let words = "\"& echo >broken & %PATH% ^ \\\nnext";
    let ended = user.call(&["run", "--json", "argument x", "--", &format!("--x={words}")]).exits(0);
    assert_eq!(ended.json()["answer"], words);
    assert!(!user.path("broken").exists());
}

#[test]
fn any_other_batch_file_is_refused_an_argument_that_it_would_take_for_commands() {
    let user = User::new();
    fs::write(user.path("agent.cmd"), format!("@\"{PROGRAM}\" scripted-agent\r\n")).unwrap();
    user.call(&["run", "--program=./agent.cmd", "Hi"]).exits(0).says("Worked for");
    let ended = user.call(&["run", "--program=./agent.cmd", "Hi", "--", "a\necho >broken"]);
    ended.exits(1).warns("batch file arguments are invalid");
}

#[test]
fn a_process_that_the_agent_left_cannot_make_a_persons_stop() {
    let user = User::new();
    let left = format!(
        "@echo off\r\n:wait\r\nif not exist go goto wait\r\n\"{PROGRAM}\" stop chat 2>said\r\necho >asked\r\n"
    );
    fs::write(user.path("left.cmd"), left).unwrap();
    // The shell in between exits at once, so the process no longer descends from the run.
    let agent =
        format!("@echo off\r\ncmd /c start /b cmd /c left.cmd\r\n\"{PROGRAM}\" scripted-agent\r\n");
    fs::write(user.path("agent.cmd"), agent).unwrap();
    let run = user.start(&["run", "--program=./agent.cmd", "--session=chat", "think"]);
    user.at_work("chat");
    user.touch("go");
    wait_for("its attempt", || user.path("asked").exists().then_some(()));
    assert!(fs::read_to_string(user.path("said")).unwrap().contains("cannot make a person's Stop"));

    user.call(&["stop", "chat"]).exits(0);
    run.finish().exits(130);
    user.assert_no_process_is_left();
}

#[test]
fn a_manifest_that_is_kept_open_refuses_new_work_for_that_long_and_never_a_stop() {
    let user = User::new();
    let mut server = Server::of(user.start(SERVE));
    server.call("open", json!({"session": "a"}));
    let mut scanner = File::options();
    let scanner = scanner.read(true).share_mode(FILE_SHARE_READ).open(user.path("store/manifest"));

    // More than the first segment takes.
    let large = json!({"session": "a", "send": "m", "by": "host", "text": "x".repeat(100_000)});
    let refusal = server.try_call("send", large.clone())["error"]["message"].to_string();
    assert!(refusal.contains("when no other program has it open"), "{refusal}");
    server.call("stop", json!({"session": "a", "by": "person"}));
    drop(scanner.unwrap());
    server.call("send", large);
    server.running.finish().exits(0);
    user.call(&["verify", "--data=store"]).exits(0);
}
