//! `lastword run` when its agent asks something.

use crate::support::{Running, User};

const ALLOW: &str = "Allow it?";

/// Runs a script at a terminal, and types each answer once its question shows.
#[cfg(unix)]
fn at_a_terminal(script: &str, dialogue: &[(&str, &str)]) -> (Option<i32>, String) {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::process::Stdio;

    use rustix::fs::{Mode, OFlags};
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let mut person = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&person, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(ptsname(&person, []).unwrap(), flags, Mode::empty()).unwrap();
    rustix::io::ioctl_fionbio(&person, true).unwrap();
    // Typed ahead, so it answers nothing.
    person.write_all(b"y\n").unwrap();

    let user = User::new();
    let mut run = user.command(&["run", "--agent", "scripted", script]);
    run.stdin(terminal.try_clone().unwrap()).stderr(terminal).stdout(Stdio::piped());
    let mut run = run.spawn().unwrap();
    for (question, answer) in dialogue {
        let mut screen = Vec::new();
        crate::support::wait_for(question, || {
            let _ = person.read_to_end(&mut screen);
            String::from_utf8_lossy(&screen).contains(question).then_some(())
        });
        person.write_all(answer.as_bytes()).unwrap();
    }
    crate::support::wait_for("the exit", || run.try_wait().unwrap());
    let output = run.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[cfg(windows)]
fn at_a_terminal(_: &str, _: &[(&str, &str)]) -> (Option<i32>, String) {
    unreachable!("the tests that call this are ignored")
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix terminal")]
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
#[cfg_attr(windows, ignore = "needs a Unix terminal")]
fn stop_at_a_prompt_is_a_persons_stop() {
    let (code, out) = at_a_terminal("ask Bash", &[(ALLOW, "s\n")]);
    assert_eq!(code, Some(130));
    assert!(out.starts_with("Interrupted after"), "{out}");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix terminal")]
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

#[test]
#[cfg_attr(windows, ignore = "needs a Unix terminal")]
fn a_request_takes_always_and_a_reason_for_a_denial() {
    let dialogue = [("[a]lways", "a\n"), (ALLOW, "no, use the other one\n")];
    let (_, out) = at_a_terminal("ask Edit; ask Bash", &dialogue);
    assert!(out.starts_with("The answer is allow always.\nThe answer is deny."), "{out}");
}

/// Runs a shell's line with a controlling terminal. `RUN` stands for a run of the scripted agent.
fn in_a_shell(user: &User, line: &str) -> Running {
    let run = format!("'{}' run --agent=scripted", env!("CARGO_BIN_EXE_lastword"));
    std::fs::write(user.path("line"), line.replace("RUN", &run)).unwrap();
    let mut script = user.program("env");
    // A test runner in the background would pass on an ignored SIGINT.
    script.args(["--default-signal=INT", "script", "-qefc", "exec bash line", "/dev/null"]);
    user.spawn(script)
}

#[test]
fn a_request_shows_the_command_or_the_diff_and_every_other_field() {
    let user = User::new();
    let bash = r#"ask Bash {"command": "rm -r a\nrm -r b", "unsandboxed": true}"#;
    let edit =
        r#"ask Edit {"file_path": "a.txt", "old_string": "one\nred", "new_string": "one\nblue"}"#;
    user.detach("chat", &[&format!("{bash}; {edit}")]);
    for shown in [
        "$ rm -r a\n      rm -r b\n    unsandboxed: true\n",
        "a.txt\n     one\n    -red\n    +blue\n",
    ] {
        user.view_when("chat", |view| view["state"] == "asking");
        user.call(&["show", "chat"]).exits(0).says(shown);
        user.call(&["answer", "chat", "n"]).exits(0);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs util-linux's script")]
fn with_the_prompt_on_standard_input_the_terminal_is_asked() {
    let user = User::new();
    let mut shell = in_a_shell(&user, "echo 'ask Bash' | RUN -");
    shell.says(ALLOW);
    shell.write("y\n");
    shell.says("The answer is allow.");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs util-linux's script")]
fn attach_puts_a_request_to_the_terminal() {
    let user = User::new();
    let line =
        format!("RUN -d -s chat 'ask Bash'; '{}' attach chat", env!("CARGO_BIN_EXE_lastword"));
    let mut shell = in_a_shell(&user, &line);
    shell.says(ALLOW);
    shell.write("n Not today.\n");
    shell.says("Worked for");
    assert_eq!(user.shown("chat")["denials"][0]["reason"], "Not today.");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs util-linux's script")]
fn a_typed_ctrl_c_ends_a_loop_of_runs() {
    let user = User::new();
    let mut shell = in_a_shell(&user, "for name in one two; do RUN -s $name think; done");
    user.at_work("one");
    shell.write("\x03");
    shell.says("Interrupted after");
    shell.finish().exits(130);
    assert_eq!(user.view("two"), serde_json::Value::Null);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs util-linux's script")]
fn a_run_in_the_background_keeps_its_timeout_while_it_asks() {
    let user = User::new();
    let shell =
        in_a_shell(&user, "set -m; RUN -s chat --timeout=3 'ask Bash' & wait $!; echo code $?");
    shell.says(ALLOW);
    shell.says("code 124");
}
