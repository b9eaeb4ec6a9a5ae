//! Opening, filing, pausing and forgetting sessions.

use std::iter::successors;

use super::{digest, waits, wrap_up};
use crate::command::{Annotate, Mark, Open};
use crate::draft::{Draft, Scope};
use crate::event::Fact;
use crate::limits::{MAX_DEPTH, MAX_GROUPS};
use crate::reply::{Reply, refuse};
use crate::{Answer, Filing, Group, News};

/// A parent exists before its workers and never changes, so there are no cycles.
pub(crate) fn open(draft: &mut Draft, command: &Open) -> Reply {
    let Open { session, parent, groups, script } = command;
    if groups.as_ref().is_some_and(|groups| groups.len() > MAX_GROUPS) {
        refuse!(TooLarge, "a session belongs to at most {MAX_GROUPS} groups; name fewer");
    }
    if let Some(parent) = parent {
        draft.session(parent)?;
        let mut above = successors(draft.peek(parent), |it| draft.peek(it.parent.as_ref()?));
        if above.nth(MAX_DEPTH).is_some() {
            refuse!(TooLarge, "workers nest at most {MAX_DEPTH} deep; choose a higher parent");
        }
    }
    if draft.peek(session).is_none() {
        draft.create(session, parent.clone());
    }

    let s = &mut draft.session(session)?;
    if parent.is_some() && *parent != s.parent {
        refuse!(Invalid, "session {session:?} exists, and cannot change its parent; open another");
    }
    if s.closed {
        s.emit(Fact::Reopened);
    }
    if *script && !s.is_script {
        s.emit(Fact::ScriptMarked);
    }
    if let Some(groups) = groups.clone().filter(|groups| **groups != *s.groups) {
        s.emit(Fact::Regrouped { groups });
        follow_groups(s);
    }
    Ok(Answer::Ok)
}

pub(crate) fn set_paused(draft: &mut Draft, group: &Group, paused: bool) -> Reply {
    if draft.shared().paused.contains(group) != paused {
        draft.emit(Fact::GroupPauseSet { group: group.clone(), paused });
        draft.each(draft.members_of(group), follow_groups);
    }
    Ok(Answer::Ok)
}

fn follow_groups(s: &mut Scope) {
    let paused = s.groups.iter().any(|group| s.draft.shared().paused.contains(group));
    if s.paused != paused {
        s.emit(Fact::PauseSet { paused });
    }
    // W5.
    if paused && let Some(basis) = wrap_up::withdraw(s) {
        digest::tell(s, News::Held, basis.about());
    }
}

pub(crate) fn mark(s: &mut Scope, command: &Mark) -> Reply {
    s.emit(Fact::Filed { filing: command.state });
    // W5.
    if command.state != Filing::Active {
        wrap_up::withdraw(s);
    }
    Ok(Answer::Ok)
}

pub(crate) fn annotate(s: &mut Scope, command: &Annotate) -> Reply {
    s.emit(Fact::Annotated { data: command.data.clone() });
    Ok(Answer::Ok)
}

pub(crate) fn forget(s: &mut Scope) -> Reply {
    let id = &s.id;
    if !s.closed {
        refuse!(Busy, "session {id:?} is open; close it first");
    }
    // Its `end_agent` or `probe` would be forgotten with it, and the process left running.
    if s.present_agent().is_some() {
        refuse!(Busy, "the agent of session {id:?} is not gone; end it and give evidence first");
    }
    if let Some(worker) = s.draft.workers_of(id).first() {
        refuse!(Busy, "session {id:?} has workers, such as {worker:?}; forget them first");
    }
    wrap_up::judge_again(s);
    waits::show_orchestrator(s, false);
    let worker = s.id.clone();
    if let Some(mut parent) = s.orchestrator() {
        super::briefing::rewrite_if_unsent(&mut parent);
        parent.emit(Fact::WorkerForgotten { worker });
    }
    s.emit(Fact::Forgotten { ordinal: s.ordinal });
    Ok(Answer::Ok)
}
