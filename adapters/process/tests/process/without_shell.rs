//! What holds on every system. The agent is this test program, and takes a step for each line of its input.

use std::io::{self, BufRead, Write};
use std::process::{self, Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use lastword_core::Found;
use lastword_process::{EndCause, Identity, Link, Output, ToolSocket, local_socket, relay};

use crate::support::{TIMEOUT, line, next, next_line, process, rest, spawn_with, wait_until};

const READY: &str = "ready";

fn this_program(role: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", "--ignored", "--nocapture", "without_shell::agent"])
        .env("TEST_ROLE", role);
    command
}

fn start(tools: Option<ToolSocket>) -> Link {
    let mut link = spawn_with(this_program("agent"), tools);
    while next_line(&mut link) != READY {}
    link
}

#[test]
#[ignore = "other tests run it as a second process"]
#[allow(clippy::zombie_processes, reason = "it is meant to leave one")]
fn agent() {
    let say = |text: &str| writeln!(io::stdout(), "{text}").unwrap();
    let quiet =
        |role| this_program(role).stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    match env::var("TEST_ROLE").as_deref() {
        Ok("agent") => say(&format!("\n{READY}")),
        Ok("parent") => return say(&format!("\nleft {}", quiet("sleeper").id())),
        Ok("sleeper") => return thread::sleep(TIMEOUT),
        _ => return,
    }
    for step in io::stdin().lock().lines().map(Result::unwrap) {
        match step.split_once(' ').unwrap() {
            ("say", words) => say(words),
            ("leave", _) => drop(quiet("parent").wait()),
            ("call", socket) => relay(socket, &b"call\n"[..], io::stdout()).unwrap(),
            (_, code) => process::exit(code.parse().unwrap()),
        }
    }
    say("saved");
    process::exit(0);
}

#[test]
fn more_than_a_pipe_holds_goes_both_ways_and_the_exit_comes_last() {
    let mut link = start(None);
    let long = String::from_iter((0..200_000).map(|number| number.to_string()));
    for step in [&format!("say {long}"), "say last", "exit 3"] {
        link.write(step);
    }
    let (outputs, exit) = rest(&mut link);
    assert!(outputs == [line(&long), line("last"), Output::Ending(EndCause::Exited)]);
    assert_eq!(exit.code, Some(3));
}

#[test]
fn a_process_whose_parent_has_exited_is_ended_with_the_agent() {
    let mut link = start(None);
    link.write("leave one");
    let left = std::iter::repeat_with(|| next_line(&mut link));
    let left = left.filter_map(|line| line.strip_prefix("left ").map(process)).next().unwrap();
    let family: [Identity; 2] = [left, link.identity().clone()];
    assert_eq!(family.each_ref().map(Identity::probe), [Found::Orphaned; 2]);
    link.end();
    assert!(rest(&mut link).0.contains(&Output::Ending(EndCause::Asked)));
    assert_eq!(family.each_ref().map(Identity::probe), [Found::Absent; 2]);
}

#[test]
fn only_the_agent_reaches_its_tools_and_gets_its_reply_after_its_input_has_ended() {
    let folder = tempfile::tempdir().unwrap();
    let tools = ToolSocket::bind(folder.path()).unwrap();
    let path = tools.path().to_owned();
    let mut link = start(Some(tools));
    let mut stranger = local_socket::connect(&path).unwrap();
    stranger.write_all(b"call\n").unwrap();
    wait_until(|| link.next(Some(Instant::now())).is_none() && stranger.write_all(b"\n").is_err());

    link.write(&format!("call {}", path.display()));
    link.write("say closed");
    assert_eq!(next(&mut link), Output::ToolMessage { connection: 1, line: "call".into() });
    link.reply_to_tool(1, "reply");
    assert_eq!([next(&mut link), next(&mut link)], [line("reply"), line("closed")]);
}

#[test]
#[cfg(windows)]
fn an_agent_at_rest_is_asked_to_exit_by_the_end_of_its_input() {
    let mut link = start(None);
    link.end_at_rest();
    let (outputs, exit) = rest(&mut link);
    assert_eq!(
        (outputs, exit.code),
        (vec![Output::Ending(EndCause::Asked), line("saved")], Some(0))
    );
}
