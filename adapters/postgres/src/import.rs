//! Creates a store from another's contents, in one transaction.

use lastword_store::{Error, Export, Piece};

use crate::batch::Batch;
use crate::connection::{Connection, column};
use crate::fault::Fault;
use crate::{Address, pooler, schema, snapshots};

const ROW_BYTES: usize = 256 << 10;

pub(crate) fn import(address: &Address, from: &mut Export) -> Result<(), Error> {
    let to_error = |fault: Fault| fault.to_error(address);
    let (mut connection, id) = begin(address, from).map_err(to_error)?;
    let id = id.ok_or_else(|| Error::not_empty(address.name()))?;
    let mut batch = Batch::starting_at(from.first);
    from.for_each_piece(|piece| store(&mut connection, id, &mut batch, piece).map_err(to_error))?;

    let mut finish = || {
        flush(&mut connection, id, &mut batch)?;
        let sql = "UPDATE lastword.stores SET last_position = $2 WHERE id = $1";
        connection.query(sql, (id, batch.last() as i64))?;
        connection.script("COMMIT")
    };
    finish().map_err(to_error)
}

fn begin(address: &Address, from: &Export) -> Result<(Connection, Option<i64>), Fault> {
    let mut connection = Connection::to_write(&address.database, Connection::LONG_TIMEOUT)?;
    pooler::require_own_session(&mut connection, &address.database)?;
    schema::prepare_to_write(&mut connection)?;
    connection.script("BEGIN")?;
    let sql = "INSERT INTO lastword.stores (name, first_position) VALUES ($1, $2)
        ON CONFLICT DO NOTHING RETURNING id";
    let row = connection.query(sql, (address.store.clone(), from.first as i64))?.pop();
    Ok((connection, row.map(|row| column(&row, 0)).transpose()?))
}

fn store(
    connection: &mut Connection,
    id: i64,
    batch: &mut Batch,
    piece: Piece,
) -> Result<(), Fault> {
    match piece {
        Piece::Record(record) => {
            if batch.bytes.len() + record.len() > ROW_BYTES {
                flush(connection, id, batch)?;
            }
            batch.push(record);
            Ok(())
        }
        Piece::Snapshot(position, state) => {
            snapshots::write(connection, (id, None), position, state).map(drop)
        }
    }
}

fn flush(connection: &mut Connection, id: i64, batch: &mut Batch) -> Result<(), Fault> {
    if batch.is_empty() {
        return Ok(());
    }
    let sql = "INSERT INTO lastword.batches (store, epoch, first_position, last_position, checksum, records)
        VALUES ($1, 0, $2, $3, $4, $5)";
    let row = batch.take();
    connection
        .query(sql, (id, row.first as i64, row.last() as i64, row.checksum(), row.bytes))
        .map(drop)
}
