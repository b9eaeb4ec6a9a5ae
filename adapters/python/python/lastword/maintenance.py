"""Looks after a store. Each call blocks, and only `verify` and `backup` work beside a live host.

With `store`, `data` is a PostgreSQL connection string and not a folder.
"""

import os
from typing import Any, cast

from ._errors import result_of
from ._native import maintain
from ._store import Path, new_future, require_running, to_json
from .types import Compacted, Salvaged, Verified

__all__ = ["backup", "compact", "copy", "salvage", "verify"]


def verify(data: Path, *, store: str | None = None) -> Verified:
    """Checks every record, and compares the snapshots with replay."""
    return cast(Verified, _call("verify", data, store=store))


def backup(data: Path, to: Path, *, store: str | None = None) -> None:
    """Makes a consistent copy in a new folder."""
    _call("backup", data, to=os.fspath(to), store=store)


def copy(data: Path, to: Path, *, store: str | None = None, to_store: str | None = None) -> Verified:
    """Copies a store between folders and databases, and verifies the copy."""
    return cast(Verified, _call("copy", data, to=os.fspath(to), store=store, to_store=to_store))


def compact(
    data: Path, *, store: str | None = None, keep_bytes: int | None = None, keep_ms: int | None = None
) -> Compacted:
    """Erases forgotten sessions, and drops the history that is past these bounds."""
    return cast(Compacted, _call("compact", data, store=store, keep_bytes=keep_bytes, keep_ms=keep_ms))


def salvage(data: Path, to: Path) -> Salvaged:
    """Writes what can be read of a damaged folder to a new one."""
    return cast(Salvaged, _call("salvage", data, to=os.fspath(to)))


def _call(method: str, data: Path, **params: object) -> Any:
    require_running()
    answered = new_future()
    maintain(to_json({"method": method, "params": {"data": os.fspath(data), **params}}), answered.set_result)
    return result_of(answered.result())
