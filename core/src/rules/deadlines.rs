//! G7, and the rules that fire by time: S6, S9, T11, Q4, W5, W6, W9, C3 and those of tasks.

use std::time::Duration;

use super::{carry_on, digest, holds, stalls, stops, tasks, turns, wrap_up};
use crate::draft::{Draft, Scope};
use crate::event::{EndOrder, Fact};
use crate::reply::Reply;
use crate::session::{Basis, Timer};
use crate::{Answer, Hold, News, Session, Timestamp};

/// How long an agent that has more to do may take to open its next turn (K2).
const NEXT_TURN: Duration = Duration::from_secs(5);
/// How long an agent that says it is idle may be silent with its turn still open (T11).
const MISSING_END: Duration = Duration::from_secs(20);

impl Timer {
    fn length(self, s: &Scope) -> Duration {
        let settings = s.draft.settings;
        let millis = |millis: Option<u64>| Duration::from_millis(millis.unwrap_or_default());
        let terms = s.task.as_ref().map(|task| &task.terms);
        match self {
            Self::InterruptGrace => settings.interrupt_grace,
            Self::IdleSweep => settings.idle_sweep,
            Self::WrapUpStart => settings.wrap_up_start,
            Self::AfterLastWait => settings.after_last_wait,
            Self::LongWait => settings.long_wait,
            Self::Stall => stalls::limit(s).unwrap_or(settings.stall),
            Self::MissingEnd => MISSING_END,
            Self::TaskTimeout => millis(terms.and_then(|terms| terms.timeout_ms)),
            Self::TaskGrace | Self::TaskContact => millis(terms.map(|terms| terms.grace_ms)),
            Self::TaskNextTurn => NEXT_TURN,
        }
    }
}

impl Session {
    /// When a timer runs out, if what it was started for is still open.
    pub(super) fn running(&self, timer: Timer) -> Option<Timestamp> {
        self.timer(timer).filter(|_| match timer {
            Timer::InterruptGrace => self.has_claimed_work(),
            Timer::IdleSweep => self.present_agent().is_some(),
            Timer::WrapUpStart => self.duty.wrap_up.is_some(),
            Timer::AfterLastWait | Timer::LongWait => self.waiting().is_some(),
            Timer::Stall => self.is_watched_for_stalls(),
            Timer::MissingEnd => self.turn.is_some(),
            // A task's timers are cleared when it ends.
            Timer::TaskTimeout | Timer::TaskGrace | Timer::TaskContact | Timer::TaskNextTurn => {
                true
            }
        })
    }

    /// When a running timer fires, unless something keeps it from firing for now.
    fn fires_at(&self, timer: Timer) -> Option<Timestamp> {
        let due = self.running(timer)?;
        let serving = self.serving_agent().is_some();
        match timer {
            Timer::InterruptGrace => serving.then_some(due),
            Timer::IdleSweep => {
                // Banned background work counts here, so that the host gets the time to end it.
                let has_waits = self.has_waits() || self.has_background_work();
                (serving && self.turn.is_none() && !has_waits).then_some(due)
            }
            Timer::LongWait => {
                let dates = self.waits.iter().filter_map(|wait| wait.until);
                self.has_waits().then(|| dates.fold(due, Timestamp::max))
            }
            Timer::Stall => self.live_agent().map(|_| due),
            Timer::MissingEnd => (serving && !self.has_open_prompt()).then_some(due),
            _ => Some(due),
        }
    }

    fn next_timer(&self) -> Option<(Timestamp, Timer)> {
        let set = Timer::ALL.iter().zip(&self.timers).filter(|(_, due)| due.is_some());
        let armed = set.filter_map(|(&it, _)| Some((self.fires_at(it)?, it)));
        armed.min_by_key(|(due, _)| *due)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        let dates = self.holds.limit_resets_at.into_iter().chain(self.next_try_fires_at());
        self.next_timer().map(|(due, _)| due).into_iter().chain(dates).min()
    }
}

pub(crate) fn tick(draft: &mut Draft) -> Reply {
    draft.each(draft.overdue(), |s| {
        if s.holds.limit_resets_at.is_some_and(|reset| reset <= s.now()) {
            holds::lift(s, Hold::Limit);
        }
        while let Some((_, timer)) = s.next_timer().filter(|(due, _)| *due <= s.now()) {
            clear(s, timer);
            fire(s, timer);
        }
        carry_on::send_if_due(s);
    });
    Ok(Answer::Ok)
}

fn fire(s: &mut Scope, timer: Timer) {
    match timer {
        Timer::InterruptGrace => drop(stops::end_agent(s, EndOrder::InterruptIgnored)),
        Timer::IdleSweep => stops::sweep(s),
        Timer::WrapUpStart => wrap_up::give_up(s),
        Timer::AfterLastWait => wrap_up::judge_again(s),
        Timer::LongWait => {
            let about = s.waiting().map(Basis::about).unwrap_or_default();
            digest::tell(s, News::Waiting, about);
            tasks::waited_long(s);
        }
        Timer::Stall => stalls::stall(s),
        Timer::MissingEnd => turns::settle_without_end(s),
        Timer::TaskTimeout => tasks::run_out_of_time(s),
        Timer::TaskGrace => tasks::run_out_of_grace(s),
        Timer::TaskContact => tasks::give_up_on_contact(s),
        Timer::TaskNextTurn => tasks::end(s),
    }
}

/// G7: time in which the host did not run counts against nobody.
pub(crate) fn restart_all(draft: &mut Draft) -> Reply {
    let has_timers = |session: &Session| Timer::ALL.iter().any(|&t| session.running(t).is_some());
    draft.each(draft.all(has_timers), |s| drop(restart_each(s)));
    Ok(Answer::Ok)
}

pub(crate) fn restart_each(s: &mut Scope) -> Reply {
    for timer in Timer::ALL {
        restart(s, timer);
    }
    Ok(Answer::Ok)
}

/// S9.
pub(crate) fn note_activity(s: &mut Scope) {
    if s.present_agent().is_some() {
        start(s, Timer::IdleSweep);
    }
}

pub(super) fn start(s: &mut Scope, timer: Timer) {
    start_from(s, timer, s.now());
}

pub(super) fn start_from(s: &mut Scope, timer: Timer, beginning: Timestamp) {
    let due = Some(beginning + timer.length(s));
    if s.timer(timer) != due {
        s.emit(Fact::TimerSet { timer, due });
    }
}

/// Gives a timer its full length again, if it runs.
pub(super) fn restart(s: &mut Scope, timer: Timer) {
    if s.running(timer).is_some() {
        start(s, timer);
    }
}

/// Runs the timer exactly while something holds, from the moment when that began.
pub(super) fn run_while(s: &mut Scope, timer: Timer, holds: bool) {
    match (holds, s.timer(timer)) {
        (true, None) => start(s, timer),
        (false, Some(_)) => clear(s, timer),
        _ => {}
    }
}

fn clear(s: &mut Scope, timer: Timer) {
    s.emit(Fact::TimerSet { timer, due: None });
}
