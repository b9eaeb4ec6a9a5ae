//! Waking a thread costs a good part of a fast disk's sync. So while batches follow each other
//! closely, and no other work wants the cores, threads look for a moment before they sleep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Batches that begin within this of each other are close. With a slower disk or database none are.
const CLOSE: Duration = Duration::from_millis(2);
/// One gap shorter than this does not end a long run of close batches.
const HICCUP: Duration = Duration::from_millis(10);
/// Close batches in a row that make the pace brisk. One turn's commands are fewer.
const STREAK: u32 = 8;
/// How long the writer looks for the next job.
const LINGER: Duration = Duration::from_micros(50);
/// A yield that takes this long gave the core to a busy thread, for a whole time slice.
const LOST_SLICE: Duration = Duration::from_micros(1500);
/// Busy cores take a slice within this many brisk batches. A later loss is a stray one.
const RELAPSE: u32 = 16;
const SHORTEST_CALM: Duration = Duration::from_millis(10);
const LONGEST_CALM: Duration = Duration::from_secs(5);

pub(super) struct Pace {
    is_brisk: AtomicBool,
    history: Mutex<History>,
}

struct History {
    last_batch: Instant,
    streak: u32,
    /// Nobody polls before this.
    calm_until: Instant,
    last_calm: Duration,
    /// Brisk batches since that calm.
    polled: u32,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        let history = History {
            last_batch: now,
            streak: 0,
            calm_until: now,
            last_calm: Duration::ZERO,
            polled: 0,
        };
        Self { is_brisk: AtomicBool::new(false), history: Mutex::new(history) }
    }

    pub fn is_brisk(&self) -> bool {
        self.is_brisk.load(Ordering::Relaxed)
    }

    pub fn note_batch(&self, now: Instant) {
        let it = &mut *self.history.lock();
        it.streak = match now - std::mem::replace(&mut it.last_batch, now) {
            gap if gap < CLOSE => (it.streak + 1).min(2 * STREAK),
            gap if gap < HICCUP => it.streak / 2,
            _ => 0,
        };
        let is_brisk = it.streak >= STREAK && now >= it.calm_until;
        it.polled = it.polled.saturating_add(is_brisk.into());
        self.is_brisk.store(is_brisk, Ordering::Relaxed);
    }

    /// The writer's look for its next job.
    pub fn linger(&self, has_job: impl Fn() -> bool) {
        self.poll(LINGER, has_job);
    }

    /// A caller's look for its result.
    pub fn expect(&self, is_ready: impl Fn() -> bool) {
        self.poll(CLOSE, is_ready);
    }

    fn poll(&self, limit: Duration, is_done: impl Fn() -> bool) {
        let began = Instant::now();
        let mut before = began;
        while self.is_brisk() && before - began < limit && !is_done() {
            thread::yield_now();
            let now = Instant::now();
            if now - std::mem::replace(&mut before, now) > LOST_SLICE {
                self.note_lost_slice(now);
            }
        }
    }

    /// Stops the polling, and for longer if the last calm was not enough.
    fn note_lost_slice(&self, now: Instant) {
        let it = &mut *self.history.lock();
        if now >= it.calm_until {
            let is_relapse = std::mem::take(&mut it.polled) < RELAPSE;
            let longer = if is_relapse { 4 * it.last_calm } else { Duration::ZERO };
            it.last_calm = longer.clamp(SHORTEST_CALM, LONGEST_CALM);
            it.calm_until = now + it.last_calm;
        }
        self.is_brisk.store(false, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes batches at this interval until the pace is brisk, and says how long that took.
    fn until_brisk(pace: &Pace, now: &mut Instant, interval: Duration) -> Option<Duration> {
        (1..100_000).find_map(|count| {
            *now += interval;
            pace.note_batch(*now);
            pace.is_brisk().then_some(count * interval)
        })
    }

    #[test]
    fn only_a_run_of_close_batches_is_brisk() {
        let (mut now, close) = (Instant::now(), CLOSE / 2);
        let pace = Pace::new(now);
        assert_eq!(until_brisk(&pace, &mut now, CLOSE), None);
        assert_eq!(until_brisk(&pace, &mut now, close), Some(STREAK * close));
        (0..STREAK).for_each(|_| _ = until_brisk(&pace, &mut now, close));
        pace.note_batch(now + Duration::from_secs(1));
        assert!(!pace.is_brisk(), "a rest ends it");
    }

    #[test]
    fn busy_cores_end_the_polling_for_longer_each_time() {
        let (mut now, close) = (Instant::now(), CLOSE / 2);
        let pace = Pace::new(now);
        let mut calm_after = |batches| {
            (0..batches).for_each(|_| _ = until_brisk(&pace, &mut now, close));
            pace.note_lost_slice(now);
            until_brisk(&pace, &mut now, close).unwrap().as_millis()
        };
        let calms = [0; 7].map(&mut calm_after);
        assert_eq!(calms, [10, 40, 160, 640, 2560, 5000, 5000]);
        assert_eq!(calm_after(RELAPSE), 10, "a stray loss begins anew");
    }
}
