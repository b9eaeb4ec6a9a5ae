//! W6: what a session waits for, its own workers included.

use super::{deadlines, stalls};
use crate::command::{self, WaitEnd};
use crate::draft::Scope;
use crate::event::Fact;
use crate::limits::MAX_WAITS;
use crate::reply::{Reply, refuse};
use crate::session::{Basis, Owed, Timer, Wait};
use crate::{Answer, Refusal, Session};

pub(crate) fn begin(s: &mut Scope, command: &command::Wait) -> Reply {
    let wait = Wait::new(command.wait.clone(), command.kind, command.until);
    let needs_tie = command.ends_with_agent && !wait.ends_with_agent();
    if needs_tie && s.present_agent().is_none() {
        refuse!(
            NoAgent,
            "session {:?} has no agent that this wait could end with; start one",
            s.id
        );
    }
    open(s, wait)?;
    if needs_tie {
        s.emit(Fact::WaitTiedToAgent { wait: command.wait.clone() });
        if let Some(due) = command.until {
            stalls::watch_from(s, due);
        }
    }
    Ok(Answer::Ok)
}

pub(super) fn open(s: &mut Scope, wait: Wait) -> Result<(), Refusal> {
    if s.waits.iter().filter(|open| open.id != wait.id).count() >= MAX_WAITS {
        refuse!(TooLarge, "session {:?} has {MAX_WAITS} open waits; end some first", s.id);
    }
    s.emit(Fact::WaitBegan { wait });
    Ok(())
}

pub(crate) fn end(s: &mut Scope, command: &WaitEnd) -> Reply {
    let had_prompt = s.has_open_prompt();
    end_where(s, |wait| wait.id == command.wait);
    // The time in which it waited for a person is no silence of the agent's.
    if had_prompt && !s.has_open_prompt() {
        stalls::watch(s);
        deadlines::restart(s, Timer::MissingEnd);
    }
    Ok(Answer::Ok)
}

pub(super) fn end_with_agent(s: &mut Scope) {
    end_where(s, Wait::ends_with_agent);
}

fn end_where(s: &mut Scope, over: impl Fn(&Wait) -> bool) {
    let ended: Vec<_> = s.waits.iter().filter(|it| over(it)).map(|it| it.id.clone()).collect();
    for wait in ended {
        s.emit(Fact::WaitEnded { wait });
    }
}

/// Runs the timer exactly while a waiting worker has nothing left to wait for.
pub(crate) fn watch_last_wait(s: &mut Scope) {
    let all_over = s.waiting().is_some() && !s.has_waits();
    deadlines::run_while(s, Timer::AfterLastWait, all_over);
}

/// Keeps the orchestrator's list of busy workers true, so that no rule has to visit them all.
pub(crate) fn show_orchestrator(s: &mut Scope, busy: bool) {
    let worker = s.id.clone();
    if let Some(mut parent) = s.orchestrator()
        && parent.busy_workers.contains(&worker) != busy
    {
        parent.emit(Fact::WorkerBusySet { worker, busy });
    }
}

impl Session {
    pub(super) fn has_waits(&self) -> bool {
        // S11: banned work is about to be ended, and must not put off the wrap-up.
        let is_banned = self.present_agent().is_some_and(|agent| agent.background_banned);
        let counts = |wait: &Wait| !(is_banned && wait.is_background_work());
        self.waits.iter().any(counts) || !self.busy_workers.is_empty() || self.has_news_due()
    }

    /// The turn after which the worker is waiting, if it is.
    pub(crate) fn waiting(&self) -> Option<&Basis> {
        match &self.duty.owed {
            Some(Owed::UntilWaitsEnd(basis)) => Some(basis),
            _ => None,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        let is_waiting = self.waiting().is_some() || self.paused_try().is_some();
        self.has_work() || is_waiting || self.ready_sends().next().is_some()
    }
}
