//! Creates a store from another's contents, in one transaction.

use lastword_store::{Error, Export, Piece};

use crate::batch::Batch;
use crate::link::{Fault, Link, column};
use crate::{Address, schema, snapshots};

const ROW_BYTES: usize = 256 << 10;

pub(crate) fn import(address: &Address, from: &mut Export) -> Result<(), Error> {
    let about = |fault: Fault| fault.about(address);
    let (mut link, id) = begin(address, from).map_err(about)?;
    let id = id.ok_or_else(|| Error::not_empty(address.name()))?;
    let mut batch = Batch::starting_at(from.first);
    from.pour(|piece| store(&mut link, id, &mut batch, piece).map_err(about))?;

    let mut finish = || {
        flush(&mut link, id, &mut batch)?;
        let sql = "UPDATE lastword.stores SET last_position = $2 WHERE id = $1";
        link.query(sql, (id, batch.last() as i64))?;
        link.script("COMMIT")
    };
    finish().map_err(about)
}

fn begin(address: &Address, from: &Export) -> Result<(Link, Option<i64>), Fault> {
    let mut link = Link::open(&address.database, Link::PATIENT)?;
    schema::prepare_to_write(&mut link)?;
    link.script("BEGIN")?;
    let sql = "INSERT INTO lastword.stores (name, first_position) VALUES ($1, $2)
        ON CONFLICT DO NOTHING RETURNING id";
    let row = link.query(sql, (address.store.clone(), from.first as i64))?.pop();
    Ok((link, row.map(|row| column(&row, 0)).transpose()?))
}

fn store(link: &mut Link, id: i64, batch: &mut Batch, piece: Piece) -> Result<(), Fault> {
    match piece {
        Piece::Record(record) => {
            if batch.bytes.len() + record.len() > ROW_BYTES {
                flush(link, id, batch)?;
            }
            batch.push(record);
            Ok(())
        }
        Piece::Snapshot(position, state) => {
            snapshots::write(link, (id, None), position, state).map(drop)
        }
    }
}

fn flush(link: &mut Link, id: i64, batch: &mut Batch) -> Result<(), Fault> {
    if batch.is_empty() {
        return Ok(());
    }
    let sql = "INSERT INTO lastword.batches (store, epoch, first_position, last_position, checksum, records)
        VALUES ($1, 0, $2, $3, $4, $5)";
    let it = batch.take();
    link.query(sql, (id, it.first as i64, it.last() as i64, it.checksum(), it.bytes)).map(drop)
}
