//! From a location to an open host.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use lastword_store::{
    Archive, Disk, Engine, FileArchive, FileLog, FileOptions, Replay, UpkeepFailure, Writer,
};

use crate::host::{Host, Inner};
use crate::location::{Place, disk};
use crate::{Error, Location, Options, Recovery};

const LOCK_POLL: Duration = Duration::from_millis(20);

impl Host {
    /// Opens the store in this folder or database, or creates it. It settles nothing: call
    /// [`Host::relaunch`].
    pub fn open(store: impl Into<Location>) -> Result<Self, Error> {
        Self::open_with(store, Options::default())
    }

    /// As [`Host::open`], with other settings or another clock, or as a standby.
    pub fn open_with(store: impl Into<Location>, options: Options) -> Result<Self, Error> {
        let location = store.into();
        let archive = location.archive()?;
        // The archive's name is absolute, and a host may change its directory.
        let location = location.folder().map(|_| archive.name().into()).unwrap_or(location);
        Self::start((location, archive), options, start_writer)
    }

    /// A store on a disk of the caller's, for fuzzing.
    #[doc(hidden)]
    pub fn open_on(
        disk: Arc<dyn Disk>,
        files: FileOptions,
        options: Options,
    ) -> Result<Self, Error> {
        let store = (disk.path().into(), Arc::new(FileArchive::new(disk.clone())) as _);
        Self::start(store, options, |_, options| on_disk(disk, files, options))
    }

    fn start(
        (location, archive): (Location, Arc<dyn Archive>),
        options: Options,
        start_writer: impl FnOnce(&Location, Options) -> Result<Opened, Error>,
    ) -> Result<Self, Error> {
        let temporary = || {
            let random = RandomState::new().hash_one(std::process::id());
            std::env::temp_dir().join(format!("lastword-{random:016x}"))
        };
        let given = options.socket_folder.as_deref().or(location.folder());
        let socket_folder = given.map_or_else(temporary, Path::to_owned);
        let labels = Arc::new(options.settings.labels.clone());
        let polling = options.polling;
        let Opened { writer, recovery, upkeep_failure } = start_writer(&location, options)?;
        writer.allow_polling(polling);
        let host = Self(Arc::new(Inner {
            writer,
            location,
            archive,
            socket_folder,
            labels,
            recovery,
            upkeep_failure,
            effects_taken: Arc::default(),
        }));
        #[cfg(feature = "supervisor")]
        crate::supervisor::holder::tell_of_stops(&host);
        // Done now, before the host can replace an annotation. A full disk must not keep the store
        // shut, and `supervisor::relaunch` tries again.
        #[cfg(feature = "supervisor")]
        if let Err(error) = crate::supervisor::migration::migrate(&host) {
            tracing::warn!(%error, "could not migrate the supervisor's notes");
        }
        #[cfg(feature = "supervisor")]
        if let Err(error) = crate::supervisor::unstored::store_left_stops(&host) {
            tracing::warn!(%error, "could not store a Stop that was left for this host");
        }
        Ok(host)
    }
}

struct Opened {
    writer: Writer,
    recovery: Recovery,
    upkeep_failure: UpkeepFailure,
}

fn start_writer(location: &Location, options: Options) -> Result<Opened, Error> {
    let _span = tracing::info_span!("open", store = %location).entered();
    let opened = match &location.0 {
        Place::Folder(path) => {
            on_disk(disk(path)?, FileOptions::keeping(options.retention), options)
        }
        #[cfg(feature = "postgres")]
        Place::Postgres(address) => in_postgres(address, options),
    }?;
    for error in &opened.recovery.unusable_snapshots {
        tracing::warn!(%error, "passed over a snapshot");
    }
    if let Some(torn) = &opened.recovery.torn_tail {
        tracing::warn!(bytes = torn.length, saved_to = ?torn.saved_to, "cut an unfinished write");
    }
    tracing::info!(position = opened.writer.published().position(), "opened the store");
    Ok(opened)
}

fn on_disk(disk: Arc<dyn Disk>, files: FileOptions, options: Options) -> Result<Opened, Error> {
    let (began, mut replay) = (Instant::now(), Replay::default());
    let log = loop {
        match FileLog::open(disk.clone(), files.clone(), &mut replay) {
            Err(locked @ Error::Locked { .. }) if began.elapsed() < options.standby => {
                thread::sleep(LOCK_POLL);
                if options.give_up.load(Ordering::Acquire) {
                    return Err(locked);
                }
            }
            log => break log?,
        }
    };
    let (recovery, upkeep_failure) = (log.recovery().clone(), log.upkeep_failure());
    let writer = Writer::spawn(Engine::new(log, replay, options.settings), options.clock)?;
    Ok(Opened { writer, recovery, upkeep_failure })
}

#[cfg(feature = "postgres")]
fn in_postgres(address: &lastword_postgres::Address, options: Options) -> Result<Opened, Error> {
    let Options { lease, patience, standby, .. } = options;
    let terms = lastword_postgres::Terms { lease, patience, standby };
    let (log, replay) =
        lastword_postgres::PostgresLog::open(address, terms, options.retention, &options.give_up)?;
    let (mut recovery, upkeep_failure) = (Recovery::default(), log.upkeep_failure());
    recovery.unusable_snapshots = log.unusable_snapshots().into();

    let when_lost = log.when_lost();
    let writer = Writer::spawn(Engine::new(log, replay, options.settings), options.clock)?;
    let published = writer.published().clone();
    when_lost(Box::new(move |why| published.disown(why)));
    Ok(Opened { writer, recovery, upkeep_failure })
}
