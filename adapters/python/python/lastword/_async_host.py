import inspect
from asyncio import Future, get_running_loop, sleep, wait, wrap_future
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Self, TypeVar, Unpack, cast

from ._answers import Answers
from ._errors import result_in, result_of
from ._methods import AsyncMethods
from ._store import Path, Store, Stream, evidence, to_json
from .types import Effect, Found, HostOptions, Step, UnsettledAgent, Update

T = TypeVar("T")


class AsyncFeed(Generic[T]):
    """As `Feed`, for `async for`. A wait that is cancelled loses no item."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._ready: Future[str] | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (item := self._stream.poll(StopAsyncIteration)) is None:
            # One for all waits, so that those that are cancelled leave nothing behind.
            if self._ready is None or self._ready.done():
                self._ready = wrap_future(self._stream.ready())
            await wait([self._ready])
        return cast(T, item)

    def close(self) -> None:
        """Ends it. Dropping it does too."""
        self._stream.close()


class AsyncHost(AsyncMethods):
    """As `Host`, for asyncio. No call blocks the loop, and cancelling one takes no command back."""

    def __init__(self, store: Store) -> None:
        if not isinstance(store, Store):
            raise TypeError("use `await AsyncHost.open(...)` to get a host")
        self._store = store
        self._answers: Answers | None = None

    @classmethod
    async def open(cls, data: Path, **options: Unpack[HostOptions]) -> Self:
        """Opens a store, or creates it. It settles nothing: call `relaunch`.

        `data` is a folder, or with `store` a PostgreSQL connection string.
        """
        return cls(await Store(data, options).until_open())

    async def call(self, method: str, /, **params: Any) -> Any:
        """Calls a method by its name in the protocol."""
        native, loop, json = self._store.native, get_running_loop(), to_json(params)
        if (answers := self._answers) is None or answers.loop is not loop:
            answers = self._answers = Answers(native, loop)
        if (answered := answers.submit(native, method, json)) is not None:
            return result_in(await answered)
        return result_of(await wrap_future(self._store.call_with_json(method, json)))

    async def relaunch(self, probe: Callable[[UnsettledAgent], Found | Awaitable[Found]]) -> None:
        """Settles what the last run left, by what `probe` finds of each agent that is not proven gone."""
        proofs = []
        for agent in (await self.unsettled_agents())["agents"]:
            found = probe(agent)
            proofs.append(evidence(agent, await found if inspect.isawaitable(found) else found))
        await self.call("relaunch", evidence=proofs)

    async def record(self, steps: list[Step]) -> list[Step]:
        """As `Host.record`."""
        return [steps[place] for place in result_of(await wrap_future(self._store.record(steps)))]

    def changes(self) -> AsyncFeed[Update]:
        """As `Host.changes`."""
        return AsyncFeed(Stream(self._store, self._store.native.changes()))

    def watch(self) -> AsyncFeed[Update]:
        """As `Host.watch`."""
        return AsyncFeed(Stream(self._store, self._store.native.watch()))

    def effects(self) -> AsyncFeed[Effect]:
        """As `Host.effects`."""
        return AsyncFeed(Stream(self._store, self._store.native.effects()))

    async def close(self) -> None:
        """As `Host.close`."""
        result_of(await wrap_future(self._store.close()))
        if self._answers is not None and self._answers.loop is get_running_loop():
            self._answers.settle()
            # So that their callers go on before this one does.
            await sleep(0)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
