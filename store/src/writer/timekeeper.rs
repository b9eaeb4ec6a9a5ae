//! Submits `tick` when a deadline passes, and `woke` after time in which the host did not run.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use lastword_core::Timestamp;
use lastword_core::command::{Tick, Woke};

use crate::Engine;

/// The longest park while a deadline runs. A timeout does not count the machine's sleep.
const SLEEP_CHECK: Duration = Duration::from_secs(30);
/// A gap of more than this is a sleep, a frozen process or a step of the clock.
const SLEEP_THRESHOLD: Duration = Duration::from_secs(2);
/// How long to wait after a tick that could not be stored.
const RETRY: Duration = Duration::from_secs(1);

/// Who makes deadlines fire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// lastword does, by the system's clock. It also notices sleep.
    #[default]
    System,
    /// The host does, with `tick` and `woke`.
    Manual,
}

pub(super) fn now() -> Timestamp {
    SystemTime::now().into()
}

pub(super) struct Timekeeper {
    clock: Clock,
    last_check: (SystemTime, Instant),
    owes_woke: bool,
    failed: bool,
}

impl Timekeeper {
    pub fn new(clock: Clock) -> Self {
        // The time before the store was opened counts against nobody either (G7).
        Self {
            clock,
            last_check: (SystemTime::now(), Instant::now()),
            owes_woke: true,
            failed: false,
        }
    }

    pub fn fire_deadlines(&mut self, engine: &mut Engine) {
        if self.clock == Clock::Manual {
            return;
        }
        let check = (SystemTime::now(), Instant::now());
        self.owes_woke |= clocks_diverged(std::mem::replace(&mut self.last_check, check), check);
        let now = check.0.into();
        if self.owes_woke {
            self.owes_woke = engine.submit(now, &[Woke::new().into()]).is_err();
        }
        let is_due = engine.state().next_deadline().is_some_and(|due| due <= now);
        self.failed =
            self.owes_woke || is_due && engine.submit(now, &[Tick::new().into()]).is_err();
    }

    /// Sleeps until a job is submitted or a deadline is near.
    pub fn park(&mut self, engine: &Engine) {
        let watching = self.clock == Clock::System && !engine.is_poisoned();
        let Some(due) = engine.state().next_deadline().filter(|_| watching) else {
            return thread::park();
        };
        let timeout = if self.failed { RETRY } else { due.since(now()).min(SLEEP_CHECK) };
        let parked_at = Instant::now();
        thread::park_timeout(timeout);
        self.owes_woke |= parked_at.elapsed() > timeout + SLEEP_THRESHOLD;
    }
}

/// The monotonic clock stands still while the machine sleeps, and never steps.
fn clocks_diverged(before: (SystemTime, Instant), after: (SystemTime, Instant)) -> bool {
    let expected = before.0 + (after.1 - before.1);
    after.0.duration_since(expected).unwrap_or_else(|behind| behind.duration()) > SLEEP_THRESHOLD
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sleep_and_steps_either_way_are_noticed_but_not_ordinary_time() {
        let (wall, steady, hour) = (SystemTime::now(), Instant::now(), Duration::from_secs(3600));
        assert!(!clocks_diverged((wall, steady), (wall + hour, steady + hour)));
        assert!(clocks_diverged((wall, steady), (wall + hour, steady)));
        assert!(clocks_diverged((wall, steady), (wall - hour, steady)));
    }
}
