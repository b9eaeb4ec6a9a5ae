//! Snapshots: the state at one position, so that opening need not replay what came before.

use std::io::{self, BufWriter, Write};

use lastword_core::Snapshot;

use super::header::{Manifest, SnapshotHeader, snapshot_name, snapshot_position};
use super::store_folder::StoreFolder;
use crate::{DiskFile, Error, FORMAT_VERSION, Position};

const WRITE_BYTES: usize = 256 << 10;

/// The last record that a snapshot includes, and the segment in which the log goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub segment: u64,
    pub position: Position,
}

/// A snapshot that is on the disk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Taken {
    pub place: Place,
    pub bytes: u64,
}

/// The snapshots among these names, oldest first.
pub(super) fn positions(names: &[String]) -> Vec<Position> {
    let mut positions: Vec<_> = names.iter().filter_map(|it| snapshot_position(it)).collect();
    positions.sort_unstable();
    positions
}

pub(super) fn write(
    folder: &StoreFolder,
    salt: u64,
    place: Place,
    snapshot: &Snapshot,
) -> Result<Taken, Error> {
    let Place { segment, position } = place;
    let (name, mut length) = (snapshot_name(position), 0);
    folder.stage_with(&name, |file| {
        let body = Body { file, length: 0, checksum: crc32fast::Hasher::new() };
        let mut out = BufWriter::with_capacity(WRITE_BYTES, body);
        crate::snapshot::encode(snapshot, &mut out)?;
        let body = out.into_inner()?;
        length = body.length;
        let checksum = body.checksum.finalize().into();
        let header =
            SnapshotHeader { version: FORMAT_VERSION, salt, segment, position, length, checksum };
        body.file.write_at(0, &header.encode())
    })?;
    folder.publish(&name)?;
    Ok(Taken { place, bytes: length })
}

/// The part of the file after its header.
struct Body<'f> {
    file: &'f mut dyn DiskFile,
    length: u64,
    checksum: crc32fast::Hasher,
}

impl Write for Body<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_at(SnapshotHeader::BYTES + self.length, bytes)?;
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a snapshot from which this manifest's log can be continued.
pub(super) fn load(
    folder: &StoreFolder,
    manifest: &Manifest,
    position: Position,
) -> Result<(Taken, Snapshot), Error> {
    let (header, snapshot) = decode(folder, position, &read(folder, position)?)?;
    Ok((taken(folder, manifest, &header)?, snapshot))
}

/// As [`load`], without decoding it.
pub(super) fn check(
    folder: &StoreFolder,
    manifest: &Manifest,
    position: Position,
) -> Result<Taken, Error> {
    taken(folder, manifest, &split(folder, position, &read(folder, position)?)?.0)
}

fn taken(
    folder: &StoreFolder,
    manifest: &Manifest,
    header: &SnapshotHeader,
) -> Result<Taken, Error> {
    let SnapshotHeader { segment, position, length, .. } = *header;
    if !header.belongs_to(manifest) {
        return Err(folder.damaged(&snapshot_name(position), 0, "it does not belong to this log"));
    }
    Ok(Taken { place: Place { segment, position }, bytes: length })
}

pub(super) fn read(folder: &StoreFolder, position: Position) -> Result<Vec<u8>, Error> {
    let name = snapshot_name(position);
    folder.read(&name, u64::MAX)?.ok_or_else(|| folder.missing(&name))
}

pub(super) fn decode(
    folder: &StoreFolder,
    position: Position,
    bytes: &[u8],
) -> Result<(SnapshotHeader, Snapshot), Error> {
    let (header, body) = split(folder, position, bytes)?;
    let damaged =
        || folder.damaged(&snapshot_name(position), SnapshotHeader::BYTES, "it does not decode");
    Ok((header, crate::snapshot::decode(header.version, body).ok_or_else(damaged)?))
}

/// The header, and the body that it vouches for.
fn split<'b>(
    folder: &StoreFolder,
    position: Position,
    bytes: &'b [u8],
) -> Result<(SnapshotHeader, &'b [u8]), Error> {
    let name = snapshot_name(position);
    let header = SnapshotHeader::decode(bytes).map_err(|why| folder.unreadable(&name, 0, why))?;
    let body = bytes.get(SnapshotHeader::BYTES as usize..).unwrap_or_default();
    let found = (position, body.len() as u64, crc32fast::hash(body).into());
    if (header.position, header.length, header.checksum) != found {
        let problem = "its contents do not match its header";
        return Err(folder.damaged(&name, SnapshotHeader::BYTES, problem));
    }
    Ok((header, body))
}
