//! S10 and S11: work that goes on in an agent's process between its turns, and can open new ones.

use super::stops;
use crate::draft::Scope;
use crate::event::{EndOrder, Fact};
use crate::session::{Claim, Rank, Wait};
use crate::{By, Session};

/// S10: ends the agent if it has background work. Says whether it is newly ended.
pub(super) fn end_with_agent(s: &mut Scope) -> bool {
    s.has_background_work() && end_for_person(s)
}

fn end_for_person(s: &mut Scope) -> bool {
    let is_new = stops::end_agent(s, EndOrder::BackgroundWork);
    if is_new {
        ban(s);
    }
    is_new
}

/// S10: once the work that a person stopped is over, nothing may be left that could carry it on.
///
/// Agents do not tell of all that they run, such as a command that they put in the background with
/// `&`. So an agent whose conversation can be resumed is ended whether or not it has such a wait.
pub(crate) fn end_after_persons_stop(s: &mut Scope) {
    let Some(agent) = s.serving_agent().filter(|_| s.holds.stopped.is_some()) else { return };
    let is_replaceable = agent.was_handed_a_send && s.conversation.is_some();
    if !s.agent_has_work() && (is_replaceable || s.has_background_work()) {
        end_for_person(s);
    }
}

/// S10: a turn that the agent opens while it is being ended for a person's Stop is that Stop's.
pub(super) fn claim_late_turn(s: &mut Scope) {
    let is_ending = s.present_agent().is_some_and(|agent| agent.ending && agent.background_banned);
    let persons_stop = s.stops.iter().rfind(|stop| stop.reason.by() == By::Person);
    if let Some(stop) = persons_stop.filter(|_| is_ending && s.holds.stopped.is_some()) {
        let claim =
            Claim { stop: stop.number, reason: stop.reason, rank: Rank::Person, at: stop.at };
        s.emit(Fact::TurnClaimed { claim });
    }
}

/// S11: from now on `end_background_work` is listed whenever the agent has some.
pub(super) fn ban(s: &mut Scope) {
    set_ban(s, true);
}

/// S11: the agent is given new work, which may use the background again.
pub(super) fn allow(s: &mut Scope) {
    set_ban(s, false);
}

fn set_ban(s: &mut Scope, banned: bool) {
    if s.present_agent().is_some_and(|agent| agent.background_banned != banned) {
        s.emit(Fact::BackgroundBanSet { banned });
    }
}

impl Session {
    pub(crate) fn background_work(&self) -> impl Iterator<Item = &Wait> {
        self.waits.iter().filter(|wait| wait.is_background_work())
    }

    pub(crate) fn has_background_work(&self) -> bool {
        self.background_work().next().is_some()
    }
}
