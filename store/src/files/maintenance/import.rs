use std::time::SystemTime;

use super::copy::build;
use crate::files::store_folder::StoreFolder;
use crate::files::{create, snapshot};
use crate::{Error, Export, FileLog, FileOptions, Log, Piece};

/// Writes another store's contents into an empty folder. To retention, they date from now.
pub(in crate::files) fn import(to: &StoreFolder, from: &mut Export) -> Result<(), Error> {
    build(to, |lock| {
        let options = FileOptions { background: false, ..FileOptions::default() };
        let segment = create(to, &options, from.first)?;
        let mut log = FileLog::beginning_with(segment, to.clone(), lock, options);
        let now = SystemTime::now().into();
        from.for_each_piece(|piece| match piece {
            Piece::Record(record) => log.append(record, now),
            Piece::Snapshot(_, state) => {
                log.sync()?;
                snapshot::write(to, log.segment.header.salt, log.place(), state).map(drop)
            }
        })?;
        log.mark_close()
    })
}
