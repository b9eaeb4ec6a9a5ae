//! The `lastword` binary, with its scripted agent in place of a real one.

#![allow(clippy::print_stderr, clippy::unwrap_used)]

mod accidents;
mod acp;
mod carry_on;
#[cfg(target_os = "linux")]
mod costs;
mod detached;
mod holder;
mod limits;
mod maintain;
mod manual;
mod memory;
mod output;
// Each test starts a server with Debian's scripts.
#[cfg(unix)]
mod postgres;
mod prompts;
// The other machine must run Linux.
#[cfg(target_os = "linux")]
mod remote;
mod remove;
mod run;
mod serve;
mod standing;
mod status;
mod stop;
mod supervisor;
#[path = "../support/mod.rs"]
mod support;
mod team;
mod team_failures;
mod tour;
mod trace;
mod why;
#[cfg(windows)]
mod windows;

use std::fs;

use support::{Running, User};

impl User {
    /// `lastword run` with the scripted agent.
    fn run(&self, session: &str, arguments: &[&str]) -> Running {
        self.start(&[&["run", "--agent", "scripted", "--session", session], arguments].concat())
    }

    /// The same, in the background.
    #[track_caller]
    fn detach(&self, session: &str, arguments: &[&str]) {
        let ended = self.run(session, &[&["--detach"], arguments].concat()).finish().exits(0);
        assert_eq!(ended.out.trim(), session);
    }

    /// SIGKILL for the program that has the session's own store open.
    fn kill_host(&self, session: &str) {
        // On Windows nobody can read a locked file, but the socket's begins with the pid too.
        let file = if cfg!(windows) { "control/socket" } else { "lock" };
        let text = fs::read_to_string(self.path(&format!("state/lastword/{session}/{file}")));
        // With no socket, it has ended by itself.
        if cfg!(windows) && text.is_err() {
            return;
        }
        let pid = text.unwrap().split([' ', '-']).next().unwrap().parse().unwrap();
        support::signal(pid, support::Signal::KILL);
        support::wait_for("its end", || (!self.processes().contains(&pid)).then_some(()));
    }

    fn shown(&self, session: &str) -> serde_json::Value {
        self.call(&["show", session, "--json"]).exits(0).json()
    }

    fn touch(&self, name: &str) {
        fs::write(self.path(name), "").unwrap();
    }

    /// `lastword run` with a shell script as its agent.
    fn run_shell(&self, script: &str, arguments: &[&str]) -> Running {
        let program = self.path("agent");
        fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
        support::make_executable(&program);
        self.start(&[&["run", "--program", "./agent", "--session", "chat"], arguments].concat())
    }
}
