//! From a location to a running writer.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use lastword_store::{Engine, FileLog, FileOptions, Replay, UpkeepFailure, Writer};

use crate::location::{Place, disk};
use crate::{Error, Location, Options, Recovery};

const LOCK_POLL: Duration = Duration::from_millis(20);

pub(crate) struct Opened {
    pub writer: Writer,
    pub recovery: Recovery,
    pub upkeep_failure: UpkeepFailure,
}

pub(crate) fn open(location: &Location, options: Options) -> Result<Opened, Error> {
    let _span = tracing::info_span!("open", store = %location).entered();
    let opened = match &location.0 {
        Place::Folder(path) => in_folder(path, options),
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

fn in_folder(path: &Path, options: Options) -> Result<Opened, Error> {
    let (disk, began, mut replay) = (disk(path)?, Instant::now(), Replay::default());
    let log = loop {
        match FileLog::open(disk.clone(), FileOptions::keeping(options.retention), &mut replay) {
            Err(Error::Locked { .. }) if began.elapsed() < options.standby => {
                thread::sleep(LOCK_POLL);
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
    let (log, replay) = lastword_postgres::PostgresLog::open(address, terms, options.retention)?;
    let (mut recovery, upkeep_failure) = (Recovery::default(), log.upkeep_failure());
    recovery.unusable_snapshots = log.unusable_snapshots().into();

    let when_lost = log.when_lost();
    let writer = Writer::spawn(Engine::new(log, replay, options.settings), options.clock)?;
    let published = writer.published().clone();
    when_lost(Box::new(move |why| published.disown(why)));
    Ok(Opened { writer, recovery, upkeep_failure })
}
