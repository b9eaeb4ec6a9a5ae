use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use lastword::{Error, Host, Location, Request, Settings};
use lastword_store::{Engine, FileLog, FileOptions, Folder, Replay};
use tempfile::TempDir;

const BATCH: usize = 1024;

/// A folder beside this program. The system's temporary one is often in memory, where a sync costs
/// nothing.
pub fn scratch_folder() -> io::Result<TempDir> {
    tempfile::tempdir_in(std::env::current_exe()?.with_file_name(""))
}

/// A store that this database does not hold yet.
pub fn scratch_store(url: &str) -> Result<Location, Error> {
    Location::postgres(url, &format!("benchmark-{:?}", SystemTime::now()))
}

/// Carries out the commands as fast as the host takes them.
pub fn pipeline(host: &Host, requests: impl IntoIterator<Item = Request>) -> Result<(), Error> {
    let mut tickets = VecDeque::new();
    for request in requests {
        tickets.push_back(host.submit(request));
        if tickets.len() > 4 * BATCH {
            tickets.pop_front().map(|oldest| oldest.wait()).transpose()?;
        }
    }
    tickets.into_iter().try_for_each(|ticket| ticket.wait().map(drop))
}

/// Writes a store that can only be opened by replaying all of it.
pub fn without_snapshots(
    folder: &Path,
    requests: impl IntoIterator<Item = Request>,
) -> Result<(), Error> {
    let mut replay = Replay::default();
    let log = FileLog::open(Arc::new(Folder::new(folder)), FileOptions::default(), &mut replay)?;
    let mut engine = Engine::new(log, replay, Settings::default());
    for (place, request) in requests.into_iter().enumerate() {
        engine.submit(SystemTime::now().into(), &[request])?;
        if place % BATCH == 0 {
            engine.commit()?;
        }
    }
    engine.commit()?;
    engine.close();
    Ok(())
}
