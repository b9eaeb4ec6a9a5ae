//! What a host may change. Events carry what a setting decided, so replay never reads one.

use std::time::Duration;

use crate::{Labels, Notice};

const MINUTE: Duration = Duration::from_secs(60);
const REQUEST: &str = "Begin nothing new. Use the report tool exactly once to say what is \
    finished, what you tried and ruled out, and what is left. Then end your turn.";
const CARRY_ON: &str = "Your last turn was cut short, and nobody asked you to stop. Check how far \
    you got, and carry on with that work. Do not repeat what is done already.";

/// Durations, notice texts and labels. Start from [`Settings::default`] and assign.
///
/// ```
/// let mut settings = lastword_core::Settings::default();
/// settings.stall = std::time::Duration::from_secs(600);
/// settings.labels.interrupted = "Stopped after {duration}".into();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How long claimed work may outlast an interrupt before the agent is ended (S6). 10 s.
    pub interrupt_grace: Duration,
    /// How long an agent may rest before it is ended (S9). 30 min.
    pub idle_sweep: Duration,
    /// How long a wrap-up may take to reach a turn (W5). 2 min.
    pub wrap_up_start: Duration,
    /// How long after its last wait a worker may still open a turn itself (W6). 5 s.
    pub after_last_wait: Duration,
    /// How long a worker waits before its orchestrator is told (W6). 30 min.
    pub long_wait: Duration,
    /// How long a worker's turn may be silent before its orchestrator is told (W9). 30 min.
    pub stall: Duration,
    /// The wrap-up for a worker that ended its turn with no report (W4).
    pub silent_notice: String,
    /// The wrap-up for a worker that its own orchestrator stopped (W4).
    pub stopped_notice: String,
    /// The first pause before a session carries on after a crash, a quit or an API failure (C3). 2 s.
    pub retry_pause: Duration,
    /// The first pause after a usage limit whose reset is not known (C3). 1 min.
    pub limit_pause: Duration,
    /// The message that tells an agent to carry on (C3).
    pub carry_on_notice: String,
    /// The wording of views.
    pub labels: Labels,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            interrupt_grace: Duration::from_secs(10),
            idle_sweep: 30 * MINUTE,
            wrap_up_start: 2 * MINUTE,
            after_last_wait: Duration::from_secs(5),
            long_wait: 30 * MINUTE,
            stall: 30 * MINUTE,
            silent_notice: format!("You ended your turn and sent no report. {REQUEST}"),
            stopped_notice: format!("You were stopped by your orchestrator. {REQUEST}"),
            retry_pause: Duration::from_secs(2),
            limit_pause: MINUTE,
            carry_on_notice: CARRY_ON.into(),
            labels: Labels::default(),
        }
    }
}

impl Settings {
    pub(crate) fn notice_text(&self, notice: Notice) -> &str {
        match notice {
            Notice::Silent => &self.silent_notice,
            Notice::Stopped => &self.stopped_notice,
        }
    }
}
