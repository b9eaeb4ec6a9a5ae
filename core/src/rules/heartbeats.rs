//! T5 and W9: which signs of life are worth a sync.

use std::time::Duration;

use crate::session::Timer;
use crate::{AgentNumber, Session, Timestamp};

const LONGEST_SPACING: Duration = Duration::from_secs(10);
/// A limit on silence runs from the last sign that was stored, so it can end early by this share.
const SHARE_OF_LIMIT: u32 = 30;

impl Session {
    /// Whether a heartbeat at this time would tell the rules enough to be stored.
    #[doc(hidden)]
    pub fn needs_heartbeat(&self, agent: AgentNumber, at: Timestamp) -> bool {
        let Some(heard) = self.live_agent().filter(|it| it.number == agent).map(|it| it.last_heard)
        else {
            return true;
        };
        let limits =
            [Timer::Stall, Timer::MissingEnd].into_iter().filter_map(|it| self.running(it));
        let spacing = limits
            .map(|due| due.since(heard) / SHARE_OF_LIMIT)
            .fold(LONGEST_SPACING, Duration::min);
        // W9 counts from a timer's date, unless the agent is heard from after it has set that.
        let is_before_stall = |date| heard < date && Some(date) <= self.running(Timer::Stall);
        let may_be_asleep = self.waits.iter().filter_map(|wait| wait.until).any(is_before_stall);
        self.is_stalled() || may_be_asleep || at < heard || at.since(heard) >= spacing
    }
}
