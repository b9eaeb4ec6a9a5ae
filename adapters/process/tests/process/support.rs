//! Reads from links.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use lastword_process::{Exit, Identity, Link, Output, ToolSocket, Waker};

/// Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);

pub fn spawn_with(command: Command, tools: Option<ToolSocket>) -> Link {
    Link::spawn(command, Identity::for_agent(None), tools, Waker::new().unwrap()).unwrap()
}

#[track_caller]
pub fn next(link: &mut Link) -> Output {
    link.next(Some(Instant::now() + TIMEOUT)).unwrap().output
}

#[track_caller]
pub fn next_line(link: &mut Link) -> String {
    match next(link) {
        Output::Line(line) => line,
        other => panic!("expected a line, got {other:?}"),
    }
}

/// All that comes before `Gone`, and the exit.
pub fn rest(link: &mut Link) -> (Vec<Output>, Exit) {
    let mut outputs = Vec::new();
    loop {
        match next(link) {
            Output::Gone(exit) => return (outputs, exit),
            output => outputs.push(output),
        }
    }
}

pub fn line(text: &str) -> Output {
    Output::Line(text.into())
}

pub fn process(pid: &str) -> Identity {
    Identity::of_process(pid.parse().unwrap())
}

#[track_caller]
pub fn wait_until(mut is_reached: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !is_reached() {
        assert!(Instant::now() < deadline, "gave up waiting");
        thread::sleep(Duration::from_millis(5));
    }
}
