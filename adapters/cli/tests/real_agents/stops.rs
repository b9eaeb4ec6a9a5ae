//! A person's Stop at each stage of a turn, and the prompts at which a turn can stand.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};

use rustix::process::Signal;
use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::rig::{LONG_COMMAND, Rig, needs_permission};
use crate::support::{assert_has, column, wait_for};

for_main_agents!(
    while_streaming_and_the_conversation_goes_on,
    in_a_tool,
    in_a_retry,
    at_a_permission_prompt,
    before_the_turn_shows,
    a_permission_is_granted_only_by_a_person,
);

mod long {
    use super::*;

    for_other_agents!(while_streaming_and_the_conversation_goes_on, in_a_tool, in_a_retry);
}

/// It was the agent that ended the turn, and not a signal after 10 s.
#[track_caller]
fn assert_heeded(rig: &Rig, recording: &str) {
    let view = rig.user.view("chat");
    assert_has(
        &view["turns"][0],
        json!({"outcome": "interrupted", "by": "person", "error_row": false}),
    );
    rig.user.assert_no_process_is_left();

    let lines = std::fs::read_to_string(rig.user.path(recording)).unwrap();
    let before_exit = lines.trim_end().rsplit_once('\n').unwrap().0;
    std::fs::write(rig.user.path("cut.jsonl"), before_exit).unwrap();
    let traced = rig.user.call(&["trace", "--json", "--agent", rig.agent.protocol(), "cut.jsonl"]);
    assert_eq!(column(&traced.exits(0).json()["turns"], "by"), ["person"]);
}

fn while_streaming_and_the_conversation_goes_on(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Stream("Stirring the paint.\n"), Say("Blue it is.")]);
    let run = rig.run(&["--record=wire", "Paint the fence."]);
    run.says("Stirring");
    run.signal(Signal::INT);
    run.finish().exits(130).says("Interrupted after");
    assert_heeded(&rig, "wire");

    rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    let heard = rig.model.heard();
    assert!(heard.contains("Make it blue."), "{heard}");
    assert_eq!(heard.contains("Paint the fence."), agent != Agent::Gemini, "{heard}");
    assert_eq!(rig.outcomes(), ["interrupted", "completed"]);
}

fn in_a_tool(agent: Agent) {
    let rig = Rig::new(agent, [Run(LONG_COMMAND), Hang]);
    let run = rig.run(&["--record=wire", "Paint the fence."]);
    rig.command_runs();
    rig.user.call(&["stop", "chat"]).exits(0);
    run.finish().exits(130);
    assert_heeded(&rig, "wire");
}

fn in_a_retry(agent: Agent) {
    let rig = Rig::with_defaults(agent, [Overloaded]);
    let run = rig.run(&["--record=wire", "Paint the fence."]);
    rig.model.wait_for_requests(2);
    run.signal(Signal::INT);
    run.finish().exits(130).says("Interrupted after");
    assert_heeded(&rig, "wire");
}

fn at_a_permission_prompt(agent: Agent) {
    let rig = Rig::new(agent, [needs_permission(agent), Hang]).untrusted();
    let (mut run, _terminal) = until_asked(&rig, &["--record=wire", "Paint the fence."]);
    assert!(column(&rig.user.view("chat")["waits"], "kind").contains(&json!("approval")));
    rig.user.call(&["stop", "chat"]).exits(0);
    assert_eq!(wait_for("the exit", || run.try_wait().unwrap()).code(), Some(130));
    assert_heeded(&rig, "wire");
    assert!(!rig.user.path("painted").exists());
}

fn before_the_turn_shows(agent: Agent) {
    // Before the agent has started up, and as soon as it has the message.
    for waits_for_hand_over in [false, true] {
        let rig = Rig::new(agent, [Hang]);
        let run = rig.run(&["--record=wire", "Paint the fence."]);
        rig.user.view_when("chat", |view| view["sends"][0].is_object());
        if waits_for_hand_over {
            rig.is_written("wire", "Paint the fence.");
        }
        run.signal(Signal::INT);
        run.finish().exits(130).says("Interrupted after");
        rig.user.assert_no_process_is_left();

        rig.model.will([Say("Blue it is.")]);
        rig.run(&["Make it blue."]).finish().exits(0).says("Blue it is.");
    }
}

fn a_permission_is_granted_only_by_a_person(agent: Agent) {
    let replies =
        [needs_permission(agent), Say("I may not."), needs_permission(agent), Say("Done.")];
    let rig = Rig::new(agent, replies).untrusted();
    rig.run(&["Paint the fence."]).finish().exits(0).warns("denied").says("I may not.");
    assert!(!rig.user.path("painted").exists());

    let (mut run, mut terminal) = until_asked(&rig, &["Try again."]);
    terminal.write_all(b"y\n").unwrap();
    assert_eq!(wait_for("the exit", || run.try_wait().unwrap()).code(), Some(0));
    assert!(rig.user.path("painted").exists());
}

/// Runs at a terminal until a prompt shows there.
fn until_asked(rig: &Rig, arguments: &[&str]) -> (Child, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut person = File::from(openpt(flags).unwrap());
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    rustix::io::ioctl_fionbio(&person, true).unwrap();
    let terminal = ioctl_tiocgptpeer(&person, flags).unwrap();

    let mut command = rig.command(arguments);
    command.stdin(terminal.try_clone().unwrap()).stderr(terminal).stdout(Stdio::null());
    let (run, mut screen) = (command.spawn().unwrap(), Vec::new());
    wait_for("the prompt", || {
        let _ = person.read_to_end(&mut screen);
        String::from_utf8_lossy(&screen).contains("Allow it?").then_some(())
    });
    assert!(String::from_utf8_lossy(&screen).contains("touch painted"));
    (run, person)
}
