"""Puts what a later format might write into a store of the release's, following docs/format.md."""

import struct
import subprocess
from pathlib import Path
from zlib import crc32

from commands import Store

SEGMENT_HEADER_BYTES = 56
FRAME_HEADER_BYTES = 24
TABLES = ("batches", "snapshots")


def append_event(store: Store, version: int, is_skippable: bool) -> None:
    session, body = b"chat", b"\xfa of a kind that nobody knows"
    record = struct.pack("<HBHIQ", version, is_skippable, len(session), len(body), 0) + session + body
    if store.name:
        append_batch(store, record)
    else:
        append_frame(max(Path(store.data).glob("*.log")), record)


def append_frame(segment: Path, record: bytes) -> None:
    data = bytearray(segment.read_bytes())
    salt, number, position = struct.unpack_from("<QQQ", data, 12)
    offset = SEGMENT_HEADER_BYTES
    while any(data[offset : offset + FRAME_HEADER_BYTES]):
        offset += FRAME_HEADER_BYTES + struct.unpack_from("<I", data, offset)[0]
        position += 1
    header = struct.pack("<IQII", len(record), position, 0, crc32(record))
    frame = header + struct.pack("<I", crc32(struct.pack("<QQQ", salt, number, offset) + header)) + record
    data[offset : offset + len(frame)] = frame
    segment.write_bytes(data)


def append_batch(store: Store, record: bytes) -> None:
    advance = f"UPDATE lastword.stores SET last_position = last_position + 1 WHERE name = '{store.name}'"
    row, position, epoch = map(int, sql(store, f"{advance} RETURNING id, last_position, epoch").split("|"))
    records = struct.pack("<I", len(record)) + record
    checksum = crc32(struct.pack("<Q", position) + records)
    values = f"{row}, {position}, {position}, {epoch}, now(), {checksum}, '\\x{records.hex()}'"
    sql(store, f"INSERT INTO lastword.batches VALUES ({values})")


def relabel_snapshots(store: Store, version: int) -> None:
    if store.name:
        row = f"(SELECT id FROM lastword.stores WHERE name = '{store.name}')"
        sql(store, f"UPDATE lastword.snapshots SET format = {version} WHERE store = {row}")
        return
    for file in Path(store.data).glob("*.snapshot"):
        data = bytearray(file.read_bytes())
        struct.pack_into("<H", data, 8, version)
        struct.pack_into("<I", data, 52, crc32(data[:52]))
        file.write_bytes(data)


def stored_bytes(store: Store) -> object:
    """All that holds the store's state, and not who owns it."""
    if not store.name:
        return {file.name: file.read_bytes() for file in Path(store.data).iterdir() if file.is_file()}
    mine = f"JOIN lastword.stores s ON s.id = t.store WHERE s.name = '{store.name}'"
    columns = "t::text, s.first_position, s.last_position"
    return [sql(store, f"SELECT {columns} FROM lastword.{table} t {mine} ORDER BY 1") for table in TABLES]


def sql(store: Store, statement: str) -> str:
    return subprocess.check_output(["psql", "-XAtqc", statement, store.data], text=True)
