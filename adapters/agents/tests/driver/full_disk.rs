//! A store that takes nothing, for a while or for good.

use lastword_agents::driver::{EndCause, Input, StoreFailure};
use serde_json::json;

use crate::rig::{Rig, SECOND, disk_full};

#[test]
fn facts_wait_in_order_and_keep_their_times() {
    let mut rig = Rig::new().working();
    rig.failure = disk_full();
    rig.wait(5 * SECOND);
    rig.complete_turn();
    rig.end(EndCause::Exited, "");
    assert_eq!(rig.driver.deadline(), Some(6 * SECOND));
    assert!(!rig.driver.is_idle());
    rig.wait(SECOND);
    assert_eq!(rig.troubles(), ["the disk is full", "the agent exited (status 1)"]);

    rig.failure = None;
    rig.wait(SECOND / 2);
    assert!(rig.view().working);
    rig.wait(SECOND / 2);
    assert_eq!(rig.view().label.as_deref(), Some("Worked for 5s"));
    assert!(rig.driver.is_idle());
}

#[test]
fn signs_of_life_do_not_wait_for_room() {
    let mut rig = Rig::new().working();
    rig.failure = disk_full();
    for _ in 0..10 {
        rig.wait(SECOND);
        rig.hear(json!({}));
    }
    (rig.failure, rig.submits) = (None, 0);
    rig.wait(SECOND);
    assert_eq!(rig.submits, 0);
}

#[test]
fn a_start_and_a_hand_over_are_tried_again() {
    let mut rig = Rig::new();
    rig.failure = disk_full();
    rig.send("m1");
    assert!(rig.launches.is_empty() && !rig.driver.is_idle());
    rig.failure = None;
    rig.wait(SECOND);
    rig.answer_greeting();

    rig.failure = disk_full();
    rig.send("m2");
    assert_eq!(rig.messages(), ["m1"]);
    rig.failure = None;
    rig.wait(SECOND);
    assert_eq!(rig.messages(), ["m1", "m2"]);
}

#[test]
fn a_store_that_is_closed_is_not_tried_again() {
    let mut rig = Rig::new().working();
    rig.failure = Some(StoreFailure::Fatal("closed".into()));
    rig.complete_turn();
    assert_eq!((rig.troubles(), rig.driver.deadline()), (vec!["closed"], None));
}

#[test]
fn a_quit_does_not_wait_for_room() {
    let mut rig = Rig::new().working();
    rig.failure = disk_full();
    rig.give(Input::Quit);
    assert!(rig.ends == 1 && !rig.driver.is_idle());
    rig.end(EndCause::Asked, "");
    assert!(rig.driver.is_idle());
}
