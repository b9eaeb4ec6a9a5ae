"""What the blocking host and the asyncio one share: each call gives a future of its outcome."""

import asyncio
import atexit
import json
import os
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, Self

from ._errors import LastwordError, result_of
from ._native import NativeHost, NativeStream, end_callbacks
from .types import Evidence, Found, HostOptions, Step, UnsettledAgent

Path = str | os.PathLike[str]


def new_future() -> Future[str]:
    """It cannot be cancelled, since giving up the wait takes no command back."""
    future: Future[str] = Future()
    future.set_running_or_notify_cancel()
    return future


to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class Store:
    def __init__(self, data: Path, options: HostOptions, supervise: str | None = None) -> None:
        """`supervise` is the path of the command, if a supervisor is wanted."""
        require_running()
        self.opened = new_future()
        self._pid = os.getpid()
        self._closing = threading.Lock()
        self._closed = new_future()
        self._locked_paths = [os.path.abspath(data), os.path.join(os.path.abspath(data), "lock")]
        opening = {"data": os.fspath(data), "options": options, "supervise": supervise}
        self._native = NativeHost(to_json(opening), self.opened.set_result)
        _stores.add(self)

    def wait_until_open(self) -> Self:
        with self._closing_if_given_up():
            outcome = self.opened.result()
        result_of(outcome)
        return self

    async def until_open(self) -> Self:
        with self._closing_if_given_up():
            outcome = await asyncio.wrap_future(self.opened)
        result_of(outcome)
        return self

    @contextmanager
    def _closing_if_given_up(self) -> Iterator[None]:
        """Otherwise a standby would wait on, and take the store for nobody."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def require_usable(self) -> None:
        if self._pid != os.getpid():
            raise LastwordError("a host does not survive a fork; open one in this process", "store_closed")
        require_running()

    @property
    def native(self) -> NativeHost:
        self.require_usable()
        return self._native

    def call(self, method: str, params: object) -> Future[str]:
        return self.call_with_json(method, to_json(params))

    def call_with_json(self, method: str, params: str) -> Future[str]:
        answered = new_future()
        self.native.call(method, params, answered.set_result)
        return answered

    def record(self, steps: list[Step]) -> Future[str]:
        """The result lists the places of the steps that are not commands."""
        recorded = new_future()
        self.native.record(to_json(steps), recorded.set_result)
        return recorded

    def events(self, **filter: object) -> "Stream":
        return Stream(self, self.native.events(to_json(filter)))

    def close(self, *, on_purpose: bool = True) -> Future[str]:
        """Unless it is on purpose, agents that are kept alive work on."""
        if not self._closed.done():
            native = self.native
            if self._closing.acquire(blocking=False):
                (native.close if on_purpose else native.abandon)(self._closed.set_result)
        return self._closed


_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_exiting = threading.Event()


def require_running() -> None:
    if _exiting.is_set():
        way_out = "register an exit handler that needs a host after importing lastword"
        raise LastwordError(f"the interpreter is exiting; {way_out}", "store_closed")


@atexit.register
def _close_all() -> None:
    """So that what was submitted is stored, and no thread calls into a dying interpreter."""
    own = [store for store in list(_stores) if store._pid == os.getpid() and store.opened.done()]
    wait([store.close(on_purpose=False) for store in own])
    _exiting.set()
    end_callbacks()


def _let_go_of_locks() -> None:
    """A forked child shares its parent's lock, and would keep it after the parent's crash."""
    for path in [path for store in list(_stores) for path in store._locked_paths]:
        with suppress(OSError):
            lock = os.stat(path)
            for descriptor in map(int, os.listdir("/dev/fd")):
                with suppress(OSError):
                    if os.path.samestat(os.fstat(descriptor), lock):
                        # The number stays taken, since the parent's copy of the store still names it.
                        with open(os.devnull) as nothing:
                            os.dup2(nothing.fileno(), descriptor, inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_of_locks)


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
            ready = self._ready = new_future()
            self._native.when_ready(ready.set_result)
        return ready


def evidence(agent: UnsettledAgent, found: Found) -> Evidence:
    return {"session": agent["session"], "agent": agent["agent"], "found": found}
