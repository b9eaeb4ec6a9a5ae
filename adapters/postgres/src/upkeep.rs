//! A database's job for `Upkeep`: writing a snapshot and dropping history, on a connection of its own.

use lastword_core::Snapshot;
use lastword_store::{Position, Retention, SnapshotInfo, UpkeepFailure};

use crate::claim::Fence;
use crate::connection::{Connection, column};
use crate::fault::Fault;
use crate::{Address, schema, snapshots};

#[derive(Clone)]
pub(crate) struct Job {
    pub address: Address,
    pub fence: Fence,
    pub retention: Retention,
}

impl Job {
    pub fn run(
        &self,
        position: Position,
        state: &Snapshot,
        fallback: Option<Position>,
        failure: &UpkeepFailure,
    ) -> Option<SnapshotInfo> {
        let _span = tracing::debug_span!("snapshot", position).entered();
        let Fence { id, token, .. } = self.fence;
        let write = || {
            let mut connection =
                Connection::to_write(&self.address.database, Connection::LONG_TIMEOUT)?;
            schema::make_commits_durable(&mut connection)?;
            Ok((snapshots::write(&mut connection, (id, Some(token)), position, state)?, connection))
        };
        let to_error = |fault: Fault| fault.to_error(&self.address);
        let (taken, mut connection) = failure.note(write().map_err(to_error))?;
        if let Some(fallback) = fallback {
            failure.note(self.keep_only(&mut connection, fallback, position).map_err(to_error));
        }
        Some(taken)
    }

    /// Keeps these two snapshots, with every record that the older one needs.
    fn keep_only(
        &self,
        connection: &mut Connection,
        fallback: Position,
        latest: Position,
    ) -> Result<(), Fault> {
        let Fence { id, token, .. } = self.fence;
        // They may become the only copies, so both are read back.
        for position in [fallback, latest] {
            let loaded = snapshots::load(connection, &self.address, id, position)?;
            loaded.map_err(|error| Fault::permanent(error.to_string()))?;
        }
        let sql = "DELETE FROM lastword.snapshots
            WHERE store = (SELECT id FROM lastword.stores WHERE id = $1 AND token = $2)
                AND position <> $3 AND position < $4";
        connection.query(sql, (id, token, fallback as i64, latest as i64))?;
        if self.retention == Retention::default() {
            return Ok(());
        }

        let sql = "SELECT max(last_position) FROM (
                SELECT last_position, written_at,
                    sum(octet_length(records)) OVER (ORDER BY last_position DESC) AS with_later
                FROM lastword.batches WHERE store = $1) AS sized
            WHERE last_position <= $2 AND (with_later > $3::bigint
                OR extract(epoch FROM clock_timestamp() - written_at) > $4::float8)";
        let bytes = self.retention.max_bytes.map(|bytes| bytes.try_into().unwrap_or(i64::MAX));
        let age = self.retention.max_age.map(|age| age.as_secs_f64());
        let row = connection.one(sql, (id, fallback as i64, bytes, age))?;
        let Some(through) = column::<Option<i64>>(&row, 0)? else { return Ok(()) };

        // Apart, so that no commit waits for the store's row while the history is deleted.
        let sql =
            "UPDATE lastword.stores SET first_position = greatest(first_position, $3::bigint + 1)
            WHERE id = $1 AND token = $2";
        connection.query(sql, (id, token, through))?;
        let sql = "DELETE FROM lastword.batches WHERE store = $1 AND last_position <
            (SELECT first_position FROM lastword.stores WHERE id = $1 AND token = $2)";
        connection.query(sql, (id, token)).map(drop)
    }
}
