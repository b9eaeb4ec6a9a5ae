//! Starting an agent, and handing it messages.

use lastword_agents::driver::{Completion, EndCause, Input, Output, StoreFailure};
use lastword_core::command::{Open, SendMessage, SetConversation, Stop};
use lastword_core::{Attachment, By, Found};

use crate::rig::{Rig, SECOND};

/// A ready agent, and the hand-over of `m2`, which is yet to be stored.
fn handing_over() -> (Rig, Output<()>) {
    let mut rig = Rig::new().working();
    rig.store(&[SendMessage::new("c", "m2", By::Person).text("m2").into()]).unwrap();
    rig.pass_on_effects();
    let hand_over = rig.poll().unwrap();
    (rig, hand_over)
}

#[test]
fn a_message_waits_until_its_agent_is_ready() {
    let mut rig = Rig::new().starting();
    assert_eq!(rig.view().agent.unwrap().process.as_deref(), Some("spawned"));
    assert_eq!((&*rig.launches[0].folder, &rig.launches[0].tools), ("/project", &None));
    assert!(rig.messages().is_empty() && !rig.driver.is_idle());
    rig.answer_greeting();
    assert_eq!(rig.messages(), ["m1"]);
    assert_eq!(rig.driver.deadline(), None);
}

#[test]
fn a_driver_is_idle_only_with_nothing_in_hand() {
    let mut rig = Rig::new();
    assert!(rig.driver.is_idle());
    rig.store(&[SendMessage::new("c", "m1", By::Person).into()]).unwrap();
    rig.pass_on_effects();
    assert!(!rig.driver.is_idle(), "it has an input");
    rig.driver.handle(Input::Quit);
    rig.pump();
    assert!(rig.driver.is_idle() && rig.launches.is_empty());

    rig.driver.handle(Input::HostPanicked);
    rig.poll().unwrap();
    assert!(!rig.driver.is_idle(), "it awaits a completion");
}

#[test]
fn a_stop_that_overtakes_the_hand_over_keeps_the_message_back() {
    let (mut rig, hand_over) = handing_over();
    rig.store(&[Stop::new("c", By::Person).into()]).unwrap();
    rig.carry_out(hand_over);
    rig.pump();
    assert_eq!((rig.messages(), rig.troubles()), (vec!["m1"], vec![]));
}

#[test]
fn a_hand_over_that_can_never_be_stored_is_trouble() {
    let (mut rig, hand_over) = handing_over();
    rig.failure = Some(StoreFailure::Fatal("closed".into()));
    rig.carry_out(hand_over);
    rig.pump();
    assert_eq!((rig.messages(), rig.troubles()), (vec!["m1"], vec!["closed"]));
}

#[test]
fn a_completion_of_another_kind_answers_no_request() {
    let (mut rig, hand_over) = handing_over();
    rig.give(Input::Completed(Completion::Probed(Found::Absent)));
    assert_eq!(rig.messages(), ["m1"]);
    rig.carry_out(hand_over);
    rig.pump();
    assert_eq!(rig.messages(), ["m1", "m2"]);
}

#[test]
fn an_agent_that_is_being_ended_gets_no_message() {
    let mut ordered = Rig::new().working();
    ordered.give(Input::EndAgent);
    let mut exited = Rig::new().working();
    exited.begin_ending(EndCause::Exited);
    for mut rig in [ordered, exited] {
        rig.send("m2");
        assert_eq!(rig.messages(), ["m1"]);
    }
}

#[test]
fn a_message_is_refused_whole_if_the_agent_cannot_take_an_attachment() {
    let mut rig = Rig::new().working();
    let attachment = Attachment::new("text/csv", "a,b");
    rig.run(SendMessage::new("c", "m2", By::Person).text("m2").attachments(vec![attachment]));
    assert!(rig.last_send().starts_with("refused: only images can be attached"));
    assert_eq!(rig.messages(), ["m1"]);
}

#[test]
fn a_start_that_fails_refuses_the_message_and_says_why() {
    let mut unplanned = Rig::new();
    unplanned.books.plan = Err("no agent is set".into());
    assert_eq!(unplanned.starting().last_send(), "refused: no agent is set");

    let mut missing = Rig::new();
    missing.spawn_error = Some("no such program".into());
    let missing = missing.starting();
    assert_eq!(missing.last_send(), "refused: no such program");
    assert!(missing.driver.is_idle());

    let mut other_kind = Rig::new();
    other_kind.run(SetConversation::new("c", "talk", "codex"));
    assert!(other_kind.starting().last_send().starts_with("refused: this conversation is with"));
}

#[test]
fn only_a_remote_agent_that_needs_a_relay_for_its_tools_cannot_start() {
    for case in 0..8 {
        let (is_remote, needs_relay, is_worker) = (case & 1 != 0, case & 2 != 0, case & 4 != 0);
        let mut open = Open::new("c");
        open.parent = is_worker.then(|| "o".into());
        let mut rig = Rig::opening([Open::new("o"), open]);
        (rig.plan().is_remote, rig.plan().needs_tool_relay) = (is_remote, needs_relay);
        let rig = rig.starting();
        assert_eq!(rig.last_send().starts_with("refused: on another machine"), case == 7);
        assert!(rig.launches.iter().all(|launch| launch.tools.is_some() == is_worker));
    }
}

#[test]
fn an_agent_that_never_answers_is_given_up() {
    let mut rig = Rig::new().starting();
    assert_eq!(rig.driver.deadline(), Some(30 * SECOND));
    rig.wait(29 * SECOND);
    assert_eq!(rig.ends, 0);
    rig.wait(SECOND);
    rig.answer_greeting();
    assert_eq!((rig.ends, rig.messages()), (1, vec![]));
    rig.end(EndCause::Asked, "hello");
    let expected = "refused: the agent did not answer in 30s; does it speak claude?\n\
        Its last output: hello";
    assert_eq!(rig.last_send(), expected);
}

#[test]
fn an_agent_that_is_held_back_gets_its_time_to_start_afterwards() {
    let mut rig = Rig::new().starting();
    rig.wait(29 * SECOND);
    rig.give(Input::HeldBack);
    rig.wait(29 * SECOND);
    assert_eq!(rig.ends, 0);
}

#[test]
fn an_agent_that_is_being_ended_has_no_time_limit_to_start() {
    let mut rig = Rig::new().starting();
    rig.give(Input::EndAgent);
    assert_eq!(rig.driver.deadline(), None);
}
