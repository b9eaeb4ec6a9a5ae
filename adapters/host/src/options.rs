use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::{Clock, Retention, Settings};

/// How to open a store. Start from [`Options::default`] and assign.
///
/// ```
/// use std::time::Duration;
/// use lastword::{Host, Options};
///
/// let mut options = Options::default();
/// options.settings.interrupt_grace = Duration::from_secs(5);
/// options.retention.max_bytes = Some(500 << 20);
/// # let folder = tempfile::tempdir()?;
/// let host = Host::open_with(&folder, options)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Durations, notice texts and labels.
    pub settings: Settings,
    /// Who makes deadlines fire.
    pub clock: Clock,
    /// How much history to keep.
    pub retention: Retention,
    /// Whether threads may poll for a moment before they sleep, while there are over 500 syncs a
    /// second. That answers sooner, and takes more processor time. They may.
    pub polling: bool,
    /// How long to wait for a store that another host has. `Duration::MAX` is for ever. None of it.
    pub standby: Duration,
    /// In a database, how long this host may be silent before another takes its store. 8 s.
    pub lease: Duration,
    /// In a database, how long a command waits for a server that is out of reach. 30 s.
    pub patience: Duration,
    /// Where the supervisor keeps its agents' sockets. The store's folder, or for a database a new
    /// temporary one.
    pub socket_folder: Option<PathBuf>,
    /// Setting this from another thread ends a standby's wait, as if its time were over.
    pub give_up: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            clock: Clock::default(),
            retention: Retention::default(),
            polling: true,
            standby: Duration::ZERO,
            lease: Duration::from_secs(8),
            patience: Duration::from_secs(30),
            socket_folder: None,
            give_up: Arc::default(),
        }
    }
}
