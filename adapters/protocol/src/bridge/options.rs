//! How a binding's user opens a store.

use std::time::Duration;

use lastword::{Clock, Error, Host, Location, Options};
use schemars::JsonSchema;
use serde::Deserialize;

/// Where a store is, and how to open it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opening {
    data: String,
    options: HostOptions,
}

/// How to open a store. Times are in milliseconds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HostOptions {
    /// The store's name, if it is in a PostgreSQL database.
    store: Option<String>,
    /// With true, deadlines fire only on `tick`.
    manual_clock: Option<bool>,
    /// With true, waits for as long as another host has the store.
    standby: Option<bool>,
    /// In a database, how long this host may be silent before another takes its store. 8 s.
    lease_ms: Option<u64>,
    /// In a database, how long a command waits for a server that is out of reach. 30 s.
    patience_ms: Option<u64>,
    /// Drops the oldest history past this size.
    keep_bytes: Option<u64>,
    /// Drops history that is older than this.
    keep_ms: Option<u64>,
    /// How long claimed work may outlast an interrupt before the agent is ended. 10 s.
    interrupt_grace_ms: Option<u64>,
    /// How long an agent may rest before it is ended. 30 min.
    idle_sweep_ms: Option<u64>,
    /// How long a wrap-up may take to reach a turn. 2 min.
    wrap_up_start_ms: Option<u64>,
    /// How long after its last wait a worker may still open a turn itself. 5 s.
    after_last_wait_ms: Option<u64>,
    /// How long a worker waits before its orchestrator is told. 30 min.
    long_wait_ms: Option<u64>,
    /// How long a worker's turn may be silent before its orchestrator is told. 30 min.
    stall_ms: Option<u64>,
    /// The wrap-up for a worker that ended its turn with no report.
    silent_notice: Option<String>,
    /// The wrap-up for a worker that its own orchestrator stopped.
    stopped_notice: Option<String>,
    /// The wording of turns' labels.
    labels: Option<TurnLabels>,
}

/// A label for each outcome. `{duration}` stands for how long the turn took.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TurnLabels {
    running: Option<String>,
    completed: Option<String>,
    /// `Cut short after {duration}`
    cut_short: Option<String>,
    interrupted: Option<String>,
    failed: Option<String>,
    limited: Option<String>,
    unconfirmed: Option<String>,
}

impl Opening {
    pub fn open(self) -> Result<Host, Error> {
        let location = match &self.options.store {
            Some(store) => Location::postgres(&self.data, store)?,
            None => self.data.into(),
        };
        Host::open_with(location, self.options.into())
    }
}

impl From<HostOptions> for Options {
    fn from(given: HostOptions) -> Self {
        let mut options = Self::default();
        if given.manual_clock == Some(true) {
            options.clock = Clock::Manual;
        }
        if given.standby == Some(true) {
            options.standby = Duration::MAX;
        }
        options.retention.max_bytes = given.keep_bytes;
        options.retention.max_age = given.keep_ms.map(Duration::from_millis);

        let settings = &mut options.settings;
        for (setting, millis) in [
            (&mut options.lease, given.lease_ms),
            (&mut options.patience, given.patience_ms),
            (&mut settings.interrupt_grace, given.interrupt_grace_ms),
            (&mut settings.idle_sweep, given.idle_sweep_ms),
            (&mut settings.wrap_up_start, given.wrap_up_start_ms),
            (&mut settings.after_last_wait, given.after_last_wait_ms),
            (&mut settings.long_wait, given.long_wait_ms),
            (&mut settings.stall, given.stall_ms),
        ] {
            *setting = millis.map_or(*setting, Duration::from_millis);
        }
        let labels = given.labels.unwrap_or_default();
        for (setting, text) in [
            (&mut settings.silent_notice, given.silent_notice),
            (&mut settings.stopped_notice, given.stopped_notice),
            (&mut settings.labels.running, labels.running),
            (&mut settings.labels.completed, labels.completed),
            (&mut settings.labels.cut_short, labels.cut_short),
            (&mut settings.labels.interrupted, labels.interrupted),
            (&mut settings.labels.failed, labels.failed),
            (&mut settings.labels.limited, labels.limited),
            (&mut settings.labels.unconfirmed, labels.unconfirmed),
        ] {
            if let Some(text) = text {
                *setting = text;
            }
        }
        options
    }
}
