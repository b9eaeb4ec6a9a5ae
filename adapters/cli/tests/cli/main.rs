//! The `lastword` binary, with its scripted agent in place of a real one.

#![cfg(target_os = "linux")]
#![allow(clippy::print_stderr, clippy::unwrap_used)]

mod acp;
mod carry_on;
mod holder;
mod limits;
mod maintain;
mod postgres;
mod prompts;
mod remote;
mod run;
mod serve;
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

use std::fs;
use std::os::unix::fs::PermissionsExt;

use support::{Running, User};

impl User {
    /// `lastword run` with the scripted agent.
    fn run(&self, session: &str, arguments: &[&str]) -> Running {
        self.start(&[&["run", "--agent", "scripted", "--session", session], arguments].concat())
    }

    /// `lastword run` with a shell script as its agent.
    fn run_shell(&self, script: &str, arguments: &[&str]) -> Running {
        let program = self.path("agent");
        fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(program, fs::Permissions::from_mode(0o700)).unwrap();
        self.start(&[&["run", "--program", "./agent", "--session", "chat"], arguments].concat())
    }
}
