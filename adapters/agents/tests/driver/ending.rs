//! Ending an agent, and what its death proves.

use lastword_agents::Trace;
use lastword_agents::driver::{Activity, Driver, EndCause, Input};
use lastword_core::command::{Evict, Stop, TimeOut};
use lastword_core::{AgentState, By, Outcome};
use serde_json::json;

use crate::rig::{Rig, SECOND};

/// The first turn's outcome and detail.
fn first_turn(rig: &Rig) -> String {
    let turn = rig.view().turns.remove(0);
    format!("{}: {}", turn.outcome, turn.detail.as_deref().unwrap_or_default())
}

/// A second agent is starting, to resume the conversation of a first turn that ended in this way.
fn resuming(end_turn: fn(&mut Rig)) -> Rig {
    let mut rig = Rig::new().working();
    end_turn(&mut rig);
    rig.give(Input::EndAgent);
    rig.end(EndCause::Asked, "");
    rig.send("m2");
    assert_eq!(rig.launches[1].conversation.as_deref(), Some("talk"));
    rig
}

#[test]
fn an_unasked_death_is_explained() {
    for (cause, errors, why) in [
        (EndCause::Exited, "", "the agent exited (status 1)"),
        (EndCause::Exited, "no memory", "the agent exited (status 1): no memory"),
        (EndCause::OutputClosed, "", "the agent closed its output"),
    ] {
        let mut rig = Rig::new().working();
        rig.end(cause, errors);
        assert_eq!((first_turn(&rig), rig.troubles()), (format!("failed: {why}"), vec![why]));
        assert!(rig.told.contains(&Activity::Active(false)) && rig.driver.is_idle());
    }
}

#[test]
fn an_agent_is_ended_once_and_that_needs_no_explanation() {
    let mut rig = Rig::new().working();
    rig.run(Evict::new("c"));
    assert_eq!(rig.ends, 1);
    rig.give(Input::EndAgent);
    rig.end(EndCause::Asked, "terminated");
    assert_eq!((rig.ends, first_turn(&rig), rig.troubles()), (1, "failed: ".into(), vec![]));
}

#[test]
fn an_exit_that_beats_the_order_to_end_is_explained() {
    let mut rig = Rig::new().working();
    rig.give(Input::EndAgent);
    rig.end(EndCause::Exited, "");
    assert_eq!(first_turn(&rig), "failed: the agent exited (status 1)");
}

#[test]
fn a_cancelled_that_answers_a_signal_is_no_interruption() {
    let mut rig = Rig::new().working();
    rig.give(Input::EndAgent);
    rig.begin_ending(EndCause::Asked);
    assert!(!rig.driver.has_unreported_exit());
    rig.cancel_turn();
    rig.finish_ending("");
    assert_eq!(rig.view().turns[0].outcome, Outcome::Failed);
}

#[test]
fn a_stop_after_the_exit_reaches_no_agent_and_takes_no_blame() {
    let mut rig = Rig::new().working();
    rig.begin_ending(EndCause::Exited);
    assert!(rig.driver.has_unreported_exit());
    rig.wait(SECOND);
    let written = rig.written.len();
    rig.run(Stop::new("c", By::Person));
    rig.finish_ending("");
    assert_eq!((rig.written.len(), rig.view().turns[0].outcome), (written, Outcome::Failed));
}

#[test]
fn a_timeout_ends_background_work_and_interrupts() {
    let mut rig = Rig::new().working();
    let tasks = json!([{"task_id": "shell"}]);
    rig.hear(json!({"type": "system", "subtype": "background_tasks_changed", "tasks": tasks}));
    rig.written.clear();
    rig.run(TimeOut::new("c"));
    let requests = Vec::from_iter(rig.written.iter().map(|frame| &frame["request"]["subtype"]));
    assert_eq!(requests, ["stop_task", "interrupt"]);
}

#[test]
fn a_death_refuses_waiting_messages_only_during_the_start_up() {
    let mut starting = Rig::new().starting();
    starting.end(EndCause::Exited, "bad flag");
    assert_eq!(starting.last_send(), "refused: the agent exited (status 1): bad flag");

    let mut ready = Rig::new().working();
    ready.begin_ending(EndCause::Exited);
    ready.send("m2");
    ready.finish_ending("");
    assert_eq!((ready.last_send(), ready.launches.len()), ("pending: ".into(), 2));
}

#[test]
fn a_lost_conversation_refuses_the_message() {
    let mut said = resuming(Rig::complete_turn);
    said.hear(json!({"type": "result", "startup_failure_reason": "resume_target_not_found"}));
    said.end(EndCause::Asked, "");
    let mut logged = resuming(Rig::complete_turn);
    logged.end(EndCause::Exited, "No conversation found");
    for rig in [said, logged] {
        assert!(rig.last_send().starts_with("refused: the agent no longer has this conversation"));
        assert_eq!((rig.view().conversation, rig.troubles()), (None, vec![]));
    }
}

#[test]
fn another_failure_to_resume_keeps_the_conversation() {
    let mut rig = resuming(Rig::complete_turn);
    rig.end(EndCause::Exited, "bad flag");
    assert_eq!(rig.view().conversation.unwrap().folder.as_deref(), Some("/project"));
}

#[test]
fn a_conversation_of_only_stopped_turns_begins_anew_with_a_warning() {
    let mut rig = resuming(Rig::cancel_turn);
    rig.end(EndCause::Exited, "No conversation found");
    assert_eq!(rig.launches[2].conversation, None);
    assert!(matches!(rig.troubles()[..], [warning] if warning.ends_with("a new conversation")));
}

#[test]
fn after_a_panic_the_agent_is_ended_and_nothing_is_left_waiting() {
    let mut rig = Rig::new().starting();
    rig.driver = Driver::new("c".into());
    rig.give(Input::HostPanicked);
    assert_eq!(rig.last_send(), "refused: the host's own code panicked");
    assert_eq!((rig.view().agent.unwrap().state, rig.probes), (AgentState::Gone, vec![true]));
}

#[test]
fn a_recording_of_an_unusable_agent_is_an_error() {
    let mut trace = Trace::acp();
    let greeting = json!({"t_ms": 0, "dir": "in", "frame": {"id": 1, "method": "initialize"}});
    trace.line(&greeting.to_string()).unwrap();
    let frame = json!({"id": 1, "result": {"protocolVersion": 2}});
    let error = trace.line(&json!({"t_ms": 1, "dir": "out", "frame": frame}).to_string());
    assert!(error.unwrap_err().problem.contains("speaks ACP version 2"));
}
