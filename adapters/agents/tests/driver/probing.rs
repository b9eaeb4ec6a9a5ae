//! Agents to which there is no link.

use lastword_agents::driver::{Driver, EndCause, Input};
use lastword_core::command::{Evidence, Relaunch};
use lastword_core::{AgentState, Found};

use crate::rig::{Rig, SECOND, disk_full};

fn state(rig: &Rig) -> AgentState {
    rig.view().agent.unwrap().state
}

/// A remote agent's transport has exited, and its machine does not answer.
fn lost() -> Rig {
    let mut rig = Rig::new().remote().working();
    rig.found = Found::Unknown;
    rig.end(EndCause::Exited, "reset");
    rig
}

#[test]
fn a_lost_agent_is_probed_less_and_less_often_until_it_is_found() {
    let mut rig = lost();
    assert_eq!(rig.troubles(), ["the transport ended (status 1): reset"]);
    for seconds in [1, 2, 4, 8, 16, 32, 60, 60] {
        assert_eq!(rig.driver.deadline(), Some(rig.uptime + seconds * SECOND));
        assert!(state(&rig) == AgentState::Lost && !rig.driver.is_idle());
        rig.wait(seconds * SECOND);
    }
    rig.found = Found::Absent;
    rig.wait(60 * SECOND);
    assert!(state(&rig) == AgentState::Gone && rig.driver.is_idle());
    assert_eq!(rig.probes, [false; 10]);
}

#[test]
fn probing_stops_at_a_quit_or_at_anothers_proof() {
    let mut quit = lost();
    quit.give(Input::Quit);
    let mut proven = lost();
    proven.run(Evidence::new("c", 1, Found::Absent));
    proven.wait(SECOND);
    for rig in [quit, proven] {
        assert_eq!((rig.probes.len(), rig.driver.deadline()), (1, None));
    }
}

#[test]
fn a_local_agent_is_probed_once_and_an_orphan_is_ended_first() {
    for (found, end_first) in [(Found::Unknown, false), (Found::Orphaned, true)] {
        let mut rig = Rig::new().working();
        (rig.driver, rig.found) = (Driver::new("c".into()), found);
        rig.run(Relaunch::new().evidence(vec![Evidence::new("c", 1, found)]));
        assert_eq!((rig.driver.deadline(), rig.probes), (None, vec![end_first]));
    }
}

#[test]
fn an_agent_with_a_link_needs_no_probe() {
    let mut rig = Rig::new().working();
    rig.run(Evidence::new("c", 1, Found::Unknown));
    assert_eq!((state(&rig), rig.probes), (AgentState::Live, vec![]));
}

#[test]
fn a_remote_agent_is_ended_on_its_machine_too() {
    let mut rig = Rig::new().remote().working();
    rig.give(Input::EndAgent);
    rig.end(EndCause::Asked, "");
    assert_eq!((state(&rig), rig.probes), (AgentState::Gone, vec![true]));
}

#[test]
fn only_a_lost_agent_is_replaced() {
    let mut rig = lost();
    rig.give(Input::Replace);
    assert_eq!((rig.launches.len(), rig.view().replaced.len()), (2, 1));

    let mut gone = Rig::new().working();
    gone.end(EndCause::Exited, "");
    let mut quitting = lost();
    quitting.give(Input::Quit);
    for mut rig in [gone, quitting] {
        rig.give(Input::Replace);
        assert_eq!(rig.launches.len(), 1);
    }
}

#[test]
fn a_replacement_that_is_not_stored_is_trouble() {
    let mut rig = lost();
    rig.failure = disk_full();
    rig.give(Input::Replace);
    assert_eq!((rig.launches.len(), rig.troubles().pop()), (1, Some("the disk is full")));
}

#[test]
fn why_a_transport_ended_is_the_detail_of_the_turn_that_it_cost() {
    let mut rig = Rig::new().remote().working();
    rig.end(lastword_agents::driver::EndCause::Exited, "broken pipe");
    let detail = rig.view().turns[0].detail.clone();
    assert_eq!(detail.as_deref(), Some("the transport ended (status 1): broken pipe"));
}
