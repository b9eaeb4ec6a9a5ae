//! How to open a store, as JSON.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lastword::{Cause, Clock, Error, Host, Location, News, Options, Reason, Refusal, Tone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::params::typed;
use crate::served::Served;

/// `lastword status` has the store while it catches up with agents that are kept alive. A host that
/// comes back for those waits this long for it.
pub const WAIT_FOR_VISITOR: Duration = Duration::from_secs(5);

/// Where a store is, and how to open it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opening {
    data: String,
    options: HostOptions,
    /// The path of the `lastword` command, if a supervisor is wanted.
    supervise: Option<PathBuf>,
}

/// How to open a store. Times are in milliseconds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HostOptions {
    /// The store's name, if it is in a PostgreSQL database.
    store: Option<String>,
    /// With true, deadlines fire only on `tick`.
    manual_clock: Option<bool>,
    /// With false, no thread polls: a busy store answers later, and takes less processor time.
    polling: Option<bool>,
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
    /// The first pause before a session carries on after a crash, a quit or an API failure. 2 s.
    retry_pause_ms: Option<u64>,
    /// The first pause after a usage limit whose reset is not known. 1 min.
    limit_pause_ms: Option<u64>,
    /// For a supervisor: how long its agents work on after it has died or detached.
    keep_alive_ms: Option<u64>,
    /// For a supervisor: lets `lastword attach`, `send`, `answer` and `stop` reach it.
    listen: Option<bool>,
    /// The message that tells an agent to carry on.
    carry_on_notice: Option<String>,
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
    /// What follows the hours, minutes and seconds of a duration.
    units: Option<[String; 3]>,
    /// How each kind of digest entry reads after its worker's name.
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    news: Option<HashMap<News, String>>,
    /// Other labels for the failed or interrupted turns that have these causes, such as `quit`.
    #[schemars(with = "Option<BTreeMap<String, CauseLabel>>")]
    by_cause: Option<HashMap<Cause, CauseLabel>>,
}

/// How the turns that have one cause are drawn.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CauseLabel {
    /// `{duration}` stands for how long the turn took.
    label: String,
    /// The mark beside it. Only a red one comes with an error row.
    mark: Option<Tone>,
}

/// The options in this JSON. It may not name a store.
pub fn parse_options(json: &str) -> Result<Options, String> {
    match typed(json)? {
        HostOptions { store: Some(_), .. } => Err("give `store` as --store".into()),
        HostOptions { keep_alive_ms: Some(_), .. } => {
            Err("give `keep_alive_ms` as --keep-alive".into())
        }
        HostOptions { listen: Some(_), .. } => {
            Err("leave out `listen`: --supervise does so".into())
        }
        options => Ok(options.into()),
    }
}

/// `data` is a folder, or with `store` a connection string.
pub fn location(data: String, store: Option<&str>) -> Result<Location, Error> {
    store.map_or_else(|| Ok(Location::from(&data)), |store| Location::postgres(&data, store))
}

impl Opening {
    pub fn open(self, give_up: Arc<AtomicBool>) -> Result<Served, Error> {
        let location = location(self.data, self.options.store.as_deref())?;
        let keep_alive = self.options.keep_alive_ms.map(Duration::from_millis);
        let listens = self.options.listen == Some(true);
        if (keep_alive.is_some() || listens) && self.supervise.is_none() {
            let option = if listens { "listen" } else { "keep_alive_ms" };
            let problem =
                format!("`{option}` is for the agents of a supervisor; open one, or leave it out");
            return Err(Refusal::new(Reason::Invalid, problem).into());
        }
        let mut options = Options::from(self.options);
        options.give_up = give_up.clone();
        if keep_alive.is_some() {
            options.standby = options.standby.max(WAIT_FOR_VISITOR);
        }
        let host = Host::open_with(location, options)?;
        let Some(lastword) = self.supervise.filter(|_| !give_up.load(Ordering::Acquire)) else {
            return Ok(host.into());
        };
        let served = Served::supervised(host, &lastword, keep_alive)?;
        if listens && let Err(cause) = served.listen() {
            served.lose_host()?;
            return Err(Error::io("listen in", served.host.socket_folder(), cause));
        }
        Ok(served)
    }
}

impl From<HostOptions> for Options {
    fn from(given: HostOptions) -> Self {
        let mut options = Self::default();
        if given.manual_clock == Some(true) {
            options.clock = Clock::Manual;
        }
        options.polling = given.polling != Some(false);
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
            (&mut settings.retry_pause, given.retry_pause_ms),
            (&mut settings.limit_pause, given.limit_pause_ms),
        ] {
            *setting = millis.map_or(*setting, Duration::from_millis);
        }
        let labels = given.labels.unwrap_or_default();
        settings.labels.units = labels.units.unwrap_or(settings.labels.units.clone());
        // The first wording of a kind is the one that counts.
        settings.labels.news.splice(..0, labels.news.into_iter().flatten());
        let by_cause = labels.by_cause.into_iter().flatten();
        settings.labels.by_cause = by_cause.map(|(cause, it)| (cause, it.label, it.mark)).collect();
        for (setting, text) in [
            (&mut settings.silent_notice, given.silent_notice),
            (&mut settings.stopped_notice, given.stopped_notice),
            (&mut settings.carry_on_notice, given.carry_on_notice),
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
