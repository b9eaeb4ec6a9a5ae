//! Snapshots as rows. One is cut into parts, and counts only once all of them are there.

use lastword_core::Snapshot;
use lastword_store::{Error, FORMAT_VERSION, Position, SnapshotInfo, snapshot};

use crate::Address;
use crate::batch::checksum;
use crate::connection::{Connection, column, number};
use crate::fault::Fault;

const PART_BYTES: usize = 4 << 20;

/// Writes nothing unless the store has this token. A copy under way has none.
pub(crate) fn write(
    connection: &mut Connection,
    (store, token): (i64, Option<i64>),
    position: Position,
    state: &Snapshot,
) -> Result<SnapshotInfo, Fault> {
    let mut body = Vec::new();
    snapshot::encode(state, &mut body).map_err(|cause| Fault::permanent(cause.to_string()))?;
    let parts = body.chunks(PART_BYTES).len() as i32;
    for (part, bytes) in (0_i32..).zip(body.chunks(PART_BYTES)) {
        let sql =
            "INSERT INTO lastword.snapshots (store, position, part, parts, format, checksum, body)
            SELECT id, $3, $4, $5, $6, $7, $8 FROM lastword.stores
            WHERE id = $1 AND token IS NOT DISTINCT FROM $2
            ON CONFLICT (store, position, part) DO UPDATE
            SET parts = $5, format = $6, checksum = $7, body = $8
            RETURNING store";
        let (format, sum) = (i32::from(FORMAT_VERSION), checksum(position, bytes));
        let values = (store, token, position as i64, part, parts, format, sum, bytes.to_vec());
        if connection.query(sql, values)?.is_empty() {
            return Err(Fault::permanent("another host has taken it over"));
        }
    }
    Ok(SnapshotInfo { position, bytes: body.len() as u64 })
}

/// The positions of the whole snapshots, oldest first.
pub(crate) fn positions(connection: &mut Connection, store: i64) -> Result<Vec<Position>, Fault> {
    let sql = "SELECT position FROM lastword.snapshots WHERE store = $1
        GROUP BY position HAVING count(*) = max(parts) ORDER BY position";
    connection.query(sql, (store,))?.iter().map(|row| number(row, 0)).collect()
}

/// The inner error is that of a snapshot that cannot be used.
pub(crate) fn load(
    connection: &mut Connection,
    address: &Address,
    store: i64,
    position: Position,
) -> Result<Result<(SnapshotInfo, Snapshot), Error>, Fault> {
    let damaged = |what| address.damaged(format_args!("the snapshot at record {position} {what}"));
    let sql = "SELECT format, checksum, body FROM lastword.snapshots
        WHERE store = $1 AND position = $2 AND part = $3";
    let (mut body, mut version) = (Vec::new(), FORMAT_VERSION);
    for part in 0_i32.. {
        let Some(row) = connection.query(sql, (store, position as i64, part))?.pop() else { break };
        let (format, bytes): (i32, &[u8]) = (column(&row, 0)?, column(&row, 2)?);
        version = format.try_into().unwrap_or(u16::MAX);
        if version > FORMAT_VERSION {
            return Ok(Err(Error::needs_newer(address.name(), version)));
        }
        if column::<i64>(&row, 1)? != checksum(position, bytes) {
            return Ok(Err(damaged("does not match its checksum")));
        }
        body.extend(bytes);
    }
    let taken = SnapshotInfo { position, bytes: body.len() as u64 };
    let state = snapshot::decode(version, &body).ok_or_else(|| damaged("does not decode"));
    Ok(state.map(|state| (taken, state)))
}
