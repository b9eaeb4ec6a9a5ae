//! Compares what the rules recorded with what really happened, once a run has come to rest.

mod attribution;
mod tasks;
mod workers;

use lastword_core::{Action, BriefingState, SendState, View};

use super::agent::Agent;
use super::truth::Truth;

pub fn at_rest(views: &[View], agents: &[Agent], truth: &mut Truth) {
    for view in views {
        nothing_is_left(view, agents, truth);
    }
    let mut reached = Vec::new();
    for turn in &truth.turns {
        attribution::check(turn, truth, &mut reached);
    }
    for view in views {
        tasks::check(&view.session, truth, &mut reached);
        workers::check(view, truth, &mut reached);
    }
    for situation in reached {
        truth.tally.reach(situation);
    }
}

fn nothing_is_left(view: &View, agents: &[Agent], truth: &Truth) {
    let session = &view.session;
    assert!(!view.working, "{session} is still at work");
    // A briefing that failed is not tried again until something else happens.
    let is_unheard =
        view.briefing.as_ref().is_some_and(|told| told.state == BriefingState::Unheard);
    for effect in &view.effects {
        assert!(is_unheard && matches!(effect.action, Action::Wake { .. }), "{effect:?} is left");
    }
    let is_queued = view.sends.iter().any(|send| send.state == SendState::Queued);
    assert!(!is_queued || view.hold.is_some(), "{session}'s queue stands still under no hold");
    assert!(view.waits.is_empty(), "{session} still has {:?}", view.waits);

    let has_agent = agents.iter().any(|agent| agent.is_alive() && agent.session == *session);
    let has_had_workers = !truth.sessions[session].entries.is_empty();
    assert!(!has_agent || has_had_workers, "{session}'s agent is left running");
    let unwritten = truth.sessions[session].messages.iter().find(|message| message.is_due);
    assert!(unwritten.is_none(), "{session} never got {unwritten:?}");
}
