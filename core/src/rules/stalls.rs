//! W9: a turn that shows no progress.

use std::time::Duration;

use super::{deadlines, digest, stops, tasks};
use crate::draft::Scope;
use crate::session::{About, Timer};
use crate::{News, Session, Timestamp};

/// Starts the wait for the next sign of life, if anyone would be told of a stall.
pub(super) fn watch(s: &mut Scope) {
    if s.is_watched_for_stalls() {
        deadlines::start(s, Timer::Stall);
    }
}

/// An agent that sets a timer and then says nothing is asleep until that is due.
pub(super) fn watch_from(s: &mut Scope, due: Timestamp) {
    if s.is_watched_for_stalls() {
        deadlines::start_from(s, Timer::Stall, due.max(s.now()));
    }
}

/// How long a turn may be silent, if the session's own task or its team's says so.
pub(super) fn limit(s: &Scope) -> Option<Duration> {
    let leaders = s.draft.ancestors_of(s).filter(|above| above.leads_team_task());
    let mut owners = std::iter::once(&**s).chain(leaders);
    owners.find_map(|owner| owner.open_task()?.terms.stall_ms).map(Duration::from_millis)
}

pub(super) fn stall(s: &mut Scope) {
    digest::tell(s, News::Stalled, About { turn: s.turn_id(), ..About::default() });
    // It is the person who is slow, and not the agent.
    if limit(s).is_none() || s.has_open_prompt() {
        return;
    }
    match s.open_task() {
        Some(_) => tasks::stalled(s),
        None => _ = stops::time_out(s),
    }
}

impl Session {
    pub(super) fn is_watched_for_stalls(&self) -> bool {
        self.turn.is_some() && self.is_worker()
            || self.agent_has_work() && self.open_task().is_some()
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.is_watched_for_stalls() && self.timer(Timer::Stall).is_none()
    }

    pub(super) fn has_open_prompt(&self) -> bool {
        self.waits.iter().any(|wait| wait.kind.is_prompt())
    }
}
