//! `lastword run` when its agent asks something.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::support::{User, wait_for};

const ALLOW: &str = "Allow it?";

/// Runs a script at a terminal, and types each answer once its question shows.
fn at_a_terminal(script: &str, dialogue: &[(&str, &str)]) -> (Option<i32>, String) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut person = File::from(openpt(flags).unwrap());
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    rustix::io::ioctl_fionbio(&person, true).unwrap();
    let terminal = ioctl_tiocgptpeer(&person, flags).unwrap();
    // Typed ahead, so it answers nothing.
    person.write_all(b"y\n").unwrap();

    let user = User::new();
    let mut run = user.command(&["run", "--agent", "scripted", script]);
    run.stdin(terminal.try_clone().unwrap()).stderr(terminal).stdout(Stdio::piped());
    let mut run = run.spawn().unwrap();
    for (question, answer) in dialogue {
        let mut screen = Vec::new();
        wait_for(question, || {
            let _ = person.read_to_end(&mut screen);
            String::from_utf8_lossy(&screen).contains(question).then_some(())
        });
        person.write_all(answer.as_bytes()).unwrap();
    }
    wait_for("the exit", || run.try_wait().unwrap());
    let output = run.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn only_yes_allows() {
    let dialogue = [(ALLOW, "\n"), (ALLOW, "maybe\n"), (ALLOW, "Y\n"), (ALLOW, "\x04")];
    let (code, out) = at_a_terminal("ask Edit; ask Bash; ask Write", &dialogue);
    assert_eq!(code, Some(0));
    assert!(
        out.starts_with("The answer is deny.\nThe answer is allow.\nThe answer is deny."),
        "{out}"
    );
}

#[test]
fn stop_at_a_prompt_is_a_persons_stop() {
    let (code, out) = at_a_terminal("ask Bash", &[(ALLOW, "s\n")]);
    assert_eq!(code, Some(130));
    assert!(out.starts_with("Interrupted after"), "{out}");
}

#[test]
fn a_question_takes_a_number_or_words() {
    let dialogue = [("2. blue", "2\n"), ("2. gloss", "oil\n")];
    let (_, out) = at_a_terminal("choose red blue; choose matt gloss", &dialogue);
    assert!(out.starts_with("The answer is blue.\nThe answer is oil."), "{out}");
}

#[test]
fn a_pipe_cannot_allow() {
    let user = User::new();
    let mut run = user.run("chat", &["ask Bash"]);
    run.write("y\n");
    run.finish().exits(0).says("The answer is deny.").warns("denied Bash");
}

#[test]
fn a_question_that_nobody_can_answer_is_shown() {
    let ended = User::new().run("chat", &["choose red blue"]).finish().exits(0);
    assert_eq!(ended.err, "lastword: no terminal to ask at: Which one?\n");
}
