//! Runs the `lastword` binary as a user with an empty home, and ends whatever that starts.

#![allow(dead_code, reason = "each test binary uses a part")]

pub mod server;
mod system;

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use tempfile::TempDir;

pub use system::*;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct User {
    home: TempDir,
    pub environment: Vec<(&'static str, String)>,
    commands: Cell<u32>,
}

impl User {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        // There the state folder has a fixed place, to which `state` then leads.
        #[cfg(target_os = "macos")]
        {
            let state = home.path().join("Library/Application Support");
            fs::create_dir_all(&state).unwrap();
            std::os::unix::fs::symlink(state, home.path().join("state")).unwrap();
        }
        Self { home, environment: Vec::new(), commands: Cell::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_lastword"));
        command.args(arguments);
        if matches!(arguments, ["run" | "attach", ..]) {
            give_own_console(&mut command);
        }
        command
    }

    /// It works in the home folder, so relative paths are safe.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.home)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .env("HOME", self.home.path())
            .env(TEMPORARY_FOLDER, self.home.path())
            .env(STATE_FOLDER, self.path("state"))
            .envs(systems_variables(self.home.path()))
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        self.spawn(self.command(arguments))
    }

    /// Its output goes to files, which neither fill up nor wait for a grandchild.
    pub fn spawn(&self, mut command: Command) -> Running {
        let number = self.commands.replace(self.commands.get() + 1);
        let [out, err] = ["out", "err"].map(|kind| self.path(&format!("{number}.{kind}")));
        command.stdout(File::create(&out).unwrap()).stderr(File::create(&err).unwrap());
        Running { child: command.spawn().unwrap(), out, err }
    }

    pub fn call(&self, arguments: &[&str]) -> Ended {
        self.start(arguments).finish()
    }

    /// A session as `lastword status` gives it, or null.
    pub fn view(&self, session: &str) -> Value {
        let status = self.call(&["status", "--json"]).exits(0).json();
        let mut sessions = status["sessions"].as_array().unwrap().iter();
        sessions.find(|view| view["session"] == session).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn view_when(&self, session: &str, reached: impl Fn(&Value) -> bool) -> Value {
        wait_for("the session's state", || Some(self.view(session)).filter(&reached))
    }

    /// Waits for the session's latest turn to run, and returns its agent's pid.
    #[track_caller]
    pub fn at_work(&self, session: &str) -> u32 {
        let view = self.view_when(session, |view| view["label"] == "Working");
        view["agent"]["process"]["pid"].as_u64().unwrap().try_into().unwrap()
    }

    /// The live processes that this test's commands started, known by the home that they inherit.
    pub fn processes(&self) -> Vec<u32> {
        let home = format!("HOME={}", self.home.path().display());
        let has_home =
            |(_, variables): &(u32, Vec<Vec<u8>>)| variables.iter().any(|it| it == home.as_bytes());
        environments().into_iter().filter(has_home).map(|(pid, _)| pid).collect()
    }

    /// Those of [`User::processes`] that belong to an agent, and not to a host or a holder.
    pub fn agents_processes(&self) -> Vec<u32> {
        let (ours, mut all) = (self.processes(), environments());
        all.retain(|(_, variables)| variables.iter().any(|it| it.starts_with(b"LASTWORD_AGENT_")));
        all.into_iter().map(|(pid, _)| pid).filter(|pid| ours.contains(pid)).collect()
    }

    #[track_caller]
    pub fn wait_until_no_process_is_left(&self) {
        wait_for("the last process's end", || self.processes().is_empty().then_some(()));
    }

    #[track_caller]
    pub fn assert_no_process_is_left(&self) {
        assert_eq!(self.processes(), [0; 0], "processes are left");
    }
}

impl Drop for User {
    fn drop(&mut self) {
        self.processes().into_iter().for_each(|pid| signal(pid, Signal::KILL));
    }
}

pub struct Running {
    child: Child,
    out: PathBuf,
    err: PathBuf,
}

impl Running {
    pub fn write(&mut self, input: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(input.as_ref()).unwrap();
    }

    pub fn end_input(&mut self) {
        self.child.stdin = None;
    }

    pub fn out(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.out).unwrap()).into()
    }

    /// The lines of its output that hold these words, as JSON.
    pub fn json_lines(&self, words: &str) -> impl Iterator<Item = Value> + use<> {
        let out = self.out();
        Vec::from_iter(
            out.lines().filter(|line| line.contains(words)).filter_map(|line| line.parse().ok()),
        )
        .into_iter()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }

    pub fn bytes_said(&self) -> u64 {
        fs::metadata(&self.out).unwrap().len()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> String {
        wait_for(words, || Some(self.out()).filter(|out| out.contains(words)))
    }

    #[track_caller]
    pub fn warns(&self, words: &str) {
        wait_for(words, || fs::read_to_string(&self.err).ok().filter(|err| err.contains(words)));
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, which: Signal) {
        signal(self.child.id(), which);
    }

    /// SIGKILL.
    pub fn crash(self) {}

    /// Ends its input, and waits for its exit.
    #[track_caller]
    pub fn finish(mut self) -> Ended {
        self.end_input();
        let code = wait_for("the exit", || self.child.try_wait().unwrap()).code();
        Ended { code, out: self.out(), err: fs::read_to_string(&self.err).unwrap() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("{}{}", self.out(), fs::read_to_string(&self.err).unwrap_or_default());
        }
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words), "{words:?} is missing from the output: {self:#?}");
        self
    }

    #[track_caller]
    pub fn warns(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words:?} is missing from the errors: {self:#?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// One field of each row.
pub fn column(rows: &Value, field: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// Checks the fields that `expected` names.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&found[name], value, "`{name}` of {found:#}");
    }
}
