"""What the blocking host and the asyncio one share: each call gives a future of its outcome."""

import atexit
import json
import os
import threading
import weakref
from concurrent.futures import Future, wait
from typing import Any

from ._errors import LastwordError, result_of
from ._native import NativeHost, NativeStream, end_callbacks
from .types import Evidence, Found, HostOptions, Step, UnsettledAgent

Path = str | os.PathLike[str]


def _future() -> Future[str]:
    """It cannot be cancelled, since giving up the wait takes no command back."""
    future: Future[str] = Future()
    future.set_running_or_notify_cancel()
    return future


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


class Store:
    def __init__(self, data: Path, options: HostOptions) -> None:
        _require_running()
        self.opened = _future()
        self._pid = os.getpid()
        self._closing = threading.Lock()
        self._closed = _future()
        self._native = NativeHost(
            _json({"data": os.fspath(data), "options": options}), self.opened.set_result
        )
        _stores.add(self)

    def require_usable(self) -> None:
        if self._pid != os.getpid():
            raise LastwordError("a host does not survive a fork; open one in this process", "store_closed")
        _require_running()

    @property
    def native(self) -> NativeHost:
        self.require_usable()
        return self._native

    def call(self, method: str, params: object) -> Future[str]:
        answered = _future()
        self.native.call(method, _json(params), answered.set_result)
        return answered

    def record(self, steps: list[Step]) -> Future[str]:
        """The result lists the places of the steps that are not commands."""
        recorded = _future()
        self.native.record(_json(steps), recorded.set_result)
        return recorded

    def close(self) -> Future[str]:
        if not self._closed.done():
            native = self.native
            if self._closing.acquire(blocking=False):
                native.close(self._closed.set_result)
        return self._closed


_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_exiting = threading.Event()


def _require_running() -> None:
    if _exiting.is_set():
        way_out = "register an exit handler that needs a host after importing lastword"
        raise LastwordError(f"the interpreter is exiting; {way_out}", "store_closed")


@atexit.register
def _close_all() -> None:
    """So that what was submitted is stored, and no thread calls into a dying interpreter."""
    wait([it.close() for it in list(_stores) if it._pid == os.getpid() and it.opened.done()])
    _exiting.set()
    end_callbacks()


class Stream:
    """It keeps its store, since one that is collected closes."""

    def __init__(self, store: Store, native: NativeStream) -> None:
        self._store, self._native = store, native
        self._ready: Future[str] | None = None
        self.close = native.close

    def poll(self, end: type[Exception]) -> Any:
        """The next item, or None if there is none yet."""
        self._store.require_usable()
        if (outcome := self._native.poll()) is None:
            return None
        if (item := result_of(outcome)) is None:
            self.close()
            raise end
        return item

    def ready(self) -> Future[str]:
        """Done once another poll may give something."""
        ready = self._ready
        if ready is None or ready.done():
            ready = self._ready = _future()
            self._native.when_ready(ready.set_result)
        return ready


def evidence(agent: UnsettledAgent, found: Found) -> Evidence:
    return {"session": agent["session"], "agent": agent["agent"], "found": found}
