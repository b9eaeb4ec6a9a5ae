//! Waking a thread costs a good part of a fast disk's sync. So while batches follow each other
//! closely, and no other work wants the cores, threads poll for a moment before they sleep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Batches that begin within this of each other are close. With a slower disk or database none are.
const CLOSE: Duration = Duration::from_millis(2);
/// One gap shorter than this does not end a long run of close batches.
const SHORT_GAP: Duration = Duration::from_millis(10);
/// Close batches in a row that turn polling on. One turn's commands are fewer.
const STREAK: u32 = 8;
/// How long the writer polls for the next job.
const JOB_WAIT: Duration = Duration::from_micros(50);
/// A yield that takes this long gave the core to a busy thread, for a whole time slice.
const LOST_SLICE: Duration = Duration::from_micros(1500);
/// Busy cores take a slice within this many polled batches. A later loss is taken for chance.
const REPEAT_WINDOW: u32 = 16;
const MIN_BACKOFF: Duration = Duration::from_millis(10);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

pub(super) struct Polling {
    is_on: AtomicBool,
    history: Mutex<History>,
}

struct History {
    is_allowed: bool,
    last_batch: Instant,
    streak: u32,
    /// Nobody polls before this.
    backoff_until: Instant,
    last_backoff: Duration,
    /// Batches with polling since that backoff.
    polled: u32,
}

impl Polling {
    pub fn new(now: Instant) -> Self {
        let history = History {
            is_allowed: true,
            last_batch: now,
            streak: 0,
            backoff_until: now,
            last_backoff: Duration::ZERO,
            polled: 0,
        };
        Self { is_on: AtomicBool::new(false), history: Mutex::new(history) }
    }

    pub fn allow(&self, is_allowed: bool) {
        self.history.lock().is_allowed = is_allowed;
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub fn note_batch(&self, now: Instant) {
        let history = &mut *self.history.lock();
        history.streak = match now - std::mem::replace(&mut history.last_batch, now) {
            gap if gap < CLOSE => (history.streak + 1).min(2 * STREAK),
            gap if gap < SHORT_GAP => history.streak / 2,
            _ => 0,
        };
        let is_on = history.is_allowed && history.streak >= STREAK && now >= history.backoff_until;
        history.polled = history.polled.saturating_add(is_on.into());
        self.is_on.store(is_on, Ordering::Relaxed);
    }

    /// Polls for the writer's next job.
    pub fn wait_for_job(&self, has_job: impl Fn() -> bool) {
        self.poll(JOB_WAIT, has_job);
    }

    /// Polls for a caller's result.
    pub fn wait_for_result(&self, is_ready: impl Fn() -> bool) {
        self.poll(CLOSE, is_ready);
    }

    /// One step of that, for a caller that has waited since then. Says whether to go on.
    pub fn yield_for_result(&self, since: Instant) -> bool {
        let now = Instant::now();
        self.is_on() && now - since < CLOSE && self.yield_core(now) - since < CLOSE
    }

    fn poll(&self, limit: Duration, is_done: impl Fn() -> bool) {
        let began = Instant::now();
        let mut now = began;
        while self.is_on() && now - began < limit && !is_done() {
            now = self.yield_core(now);
        }
    }

    /// Takes the time before, and gives the time after.
    fn yield_core(&self, before: Instant) -> Instant {
        thread::yield_now();
        let now = Instant::now();
        if now - before > LOST_SLICE {
            self.note_lost_slice(now);
        }
        now
    }

    /// Stops the polling, and for longer if the last backoff was not enough.
    fn note_lost_slice(&self, now: Instant) {
        let history = &mut *self.history.lock();
        if now >= history.backoff_until {
            let is_repeat = std::mem::take(&mut history.polled) < REPEAT_WINDOW;
            let longer = if is_repeat { 4 * history.last_backoff } else { Duration::ZERO };
            history.last_backoff = longer.clamp(MIN_BACKOFF, MAX_BACKOFF);
            history.backoff_until = now + history.last_backoff;
        }
        self.is_on.store(false, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes batches at this interval until polling is on, and says how long that took.
    fn until_on(polling: &Polling, now: &mut Instant, interval: Duration) -> Option<Duration> {
        (1..100_000).find_map(|count| {
            *now += interval;
            polling.note_batch(*now);
            polling.is_on().then_some(count * interval)
        })
    }

    #[test]
    fn only_a_run_of_close_batches_turns_polling_on() {
        let (mut now, close) = (Instant::now(), CLOSE / 2);
        let polling = Polling::new(now);
        assert_eq!(until_on(&polling, &mut now, CLOSE), None);
        assert_eq!(until_on(&polling, &mut now, close), Some(STREAK * close));
        (0..STREAK).for_each(|_| _ = until_on(&polling, &mut now, close));
        polling.note_batch(now + Duration::from_secs(1));
        assert!(!polling.is_on(), "a rest ends it");
    }

    #[test]
    fn nothing_turns_it_on_if_the_host_does_not_allow_it() {
        let mut now = Instant::now();
        let polling = Polling::new(now);
        polling.allow(false);
        assert_eq!(until_on(&polling, &mut now, CLOSE / 2), None);
    }

    #[test]
    fn busy_cores_end_the_polling_for_longer_each_time() {
        let (mut now, close) = (Instant::now(), CLOSE / 2);
        let polling = Polling::new(now);
        let mut backoff_after = |batches| {
            (0..batches).for_each(|_| _ = until_on(&polling, &mut now, close));
            polling.note_lost_slice(now);
            until_on(&polling, &mut now, close).unwrap().as_millis()
        };
        let backoffs = [0; 7].map(&mut backoff_after);
        assert_eq!(backoffs, [10, 40, 160, 640, 2560, 5000, 5000]);
        assert_eq!(backoff_after(REPEAT_WINDOW), 10, "a stray loss begins anew");
    }
}
