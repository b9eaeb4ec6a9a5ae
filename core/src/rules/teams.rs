//! W12: the workers that an orchestrator starts, and when it may give them work.

use crate::command::JoinTeam;
use crate::draft::Scope;
use crate::event::Fact;
use crate::reply::{Reply, refuse};
use crate::{Answer, Filing, Hold, Refusal};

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
    let is_held = orchestrator.is_under(Hold::Stopped) || orchestrator.closed;
    if is_held || orchestrator.has_claimed_work() {
        let id = &orchestrator.id;
        refuse!(
            Held,
            "orchestrator {id:?} has been stopped; it gives out no work until it resumes"
        );
    }
    Ok(())
}
