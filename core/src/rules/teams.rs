//! W12: the workers that an orchestrator starts, and when it may give them work.

use super::queue::RESERVED;
use crate::command::JoinTeam;
use crate::draft::Scope;
use crate::event::Fact;
use crate::reply::{Reply, refuse};
use crate::session::{Cut, Role};
use crate::{Answer, By, Filing, Hold, Refusal, Session};

pub(crate) fn join(s: &mut Scope, command: &JoinTeam) -> Reply {
    if !s.is_worker() {
        refuse!(Invalid, "session {:?} is no worker; open it with a `parent`", s.id);
    }
    if let Some(cap) = command.max_workers
        && other_workers(s) as u64 >= cap
    {
        refuse!(TooLarge, "the team is at its cap of {cap} workers; reuse one, or dismiss one");
    }
    s.emit(Fact::TeamJoined { team_agent: command.team_agent.clone() });
    Ok(Answer::Ok)
}

/// How many other members the team has, at all depths. Its leader is the nearest session above
/// that is no member itself.
fn other_workers(s: &Scope) -> usize {
    let leader = s.draft.ancestors_of(s).find(|above| above.team_agent.is_none());
    let below = leader.map(|leader| s.draft.descendants_of(&leader.id)).unwrap_or_default();
    let others = below.iter().filter(|id| **id != s.id).filter_map(|id| s.draft.peek(id));
    others.filter(|other| other.team_agent.is_some() && other.filing != Filing::Archived).count()
}

/// An order can be on its way when the orchestrator is stopped, and the new work would escape
/// the stop.
pub(super) fn require_orchestrator_not_stopped(s: &Scope) -> Result<(), Refusal> {
    let Some(orchestrator) = s.draft.ancestors_of(s).next() else { return Ok(()) };
    let id = &orchestrator.id;
    if orchestrator.is_under(Hold::Stopped) || orchestrator.closed {
        refuse!(
            Held,
            "orchestrator {id:?} has been stopped; it gives out no work until it resumes"
        );
    }
    if orchestrator.has_claimed_work()
        || orchestrator.last_work_was_stopped()
        || orchestrator.present_agent().is_some_and(|agent| agent.host_quit)
        || s.draft.ancestors_of(s).any(Session::has_used_up_its_teams_time)
    {
        refuse!(
            Held,
            "orchestrator {id:?} has been stopped; it gives out no work until it has new work"
        );
    }
    Ok(())
}

impl Session {
    /// A wrap-up is no new work. A person's Stop is left out, since `resume` can lift that.
    fn last_work_was_stopped(&self) -> bool {
        let last =
            self.past_turns.iter().chain(&self.turn).rfind(|turn| turn.role == Role::Ordinary);
        let claimed_by = last.and_then(|turn| turn.verdict.as_ref()?.claimed_by);
        self.stops
            .iter()
            .any(|stop| Some(stop.number) == claimed_by && stop.reason.by() != By::Person)
    }

    /// It still hears its workers' news, and could otherwise start them again with no timeout.
    fn has_used_up_its_teams_time(&self) -> bool {
        let Some(task) = self.task.as_ref().filter(|task| task.terms.team) else { return false };
        let ended =
            || self.past_sends.iter().map(|send| &send.id).rfind(|id| !id.starts_with(RESERVED));
        let waiting = || self.sends.latest(|send| !send.id.starts_with(RESERVED));
        task.outcome.is_some()
            && task.was_cut_by(Cut::Timeout)
            && waiting().map(|send| &send.id).or_else(ended).is_none_or(|id| *id == task.terms.send)
    }
}
