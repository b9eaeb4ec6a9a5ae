import asyncio
from asyncio import wrap_future
from collections.abc import AsyncIterator
from typing import Self, Unpack, cast

from ._async_host import AsyncFeed, AsyncHost
from ._errors import result_of
from ._program import program
from ._store import Path, Store
from ._supervised import Agent, SendOptions, Supervised, TaskOptions
from .types import (
    Answer,
    CarryOnPolicy,
    Event,
    HostOptions,
    PromptResponse,
    PromptView,
    SendResult,
    SessionPage,
    TaskResult,
    TurnPage,
    Update,
    View,
)


class AsyncSent:
    """As `Sent`."""

    def __init__(self, session: "AsyncSession", id: str, events: AsyncFeed[Event]) -> None:
        self.id, self._session, self._events = id, session, events

    async def __aiter__(self) -> AsyncIterator[Event]:
        try:
            async for event in self._events:
                yield event
        finally:
            self._events.close()

    async def result(self) -> SendResult:
        return await self._session.result(self.id)


class AsyncSession:
    """As `Session`."""

    def __init__(self, host: AsyncHost, supervised: Supervised, name: str) -> None:
        self.name, self._host, self._supervised = name, host, supervised

    async def send(self, text: str, **options: Unpack[SendOptions]) -> AsyncSent:
        id, events, stored = self._supervised.send(self.name, text, options)
        result_of(await wrap_future(stored))
        return AsyncSent(self, id, AsyncFeed(events))

    async def result(self, send: str) -> SendResult:
        """As `Session.result`."""
        return cast(SendResult, await self._host.call("result", session=self.name, send=send))

    async def withdraw(self, send: str) -> None:
        """As `Session.withdraw`."""
        await self._host.withdraw(self.name, send)

    async def stop(self) -> Answer:
        """As `Session.stop`."""
        return (await self._host.stop(self.name, "person", all=True))["answer"]

    async def close(self) -> Answer:
        """As `Session.close`."""
        return (await self._host.close_session(self.name))["answer"]

    async def resume(self) -> None:
        """As `Session.resume`."""
        result_of(await wrap_future(self._supervised.resume(self.name)))

    async def respond(self, prompt: str, response: PromptResponse) -> None:
        """As `Session.respond`."""
        await self._host.call("answer", session=self.name, prompt=prompt, response=response)

    async def view(self) -> View:
        return await self._host.view(self.name)

    async def prompts(self) -> list[PromptView]:
        """As `Session.prompts`."""
        return (await self.view())["prompts"]

    async def turns(self, *, before: str | None = None, limit: int | None = None) -> TurnPage:
        """As `Session.turns`."""
        return await self._host.turns(self.name, before=before, limit=limit)

    def events(self, *, frames: bool = False) -> AsyncFeed[Event]:
        """As `Session.events`."""
        return AsyncFeed(self._supervised.store.events(session=self.name, frames=frames))


class AsyncSupervisor:
    """As `Supervisor`, for asyncio. Cancelling a call takes no command back, and stops no task."""

    def __init__(self, store: Store) -> None:
        if not isinstance(store, Store):
            raise TypeError("use `await AsyncSupervisor.open(...)` to get a supervisor")
        self.host = AsyncHost(store)
        self._sdk_tasks: list[asyncio.Task[None]] = []
        self._supervised = Supervised(store, lambda work: self._sdk_tasks.append(asyncio.create_task(work)))

    @classmethod
    async def open(cls, data: Path, **options: Unpack[HostOptions]) -> Self:
        """As `Supervisor(...)`. If this is cancelled, the store is not taken."""
        return cls(await Store(data, options, program()).until_open())

    async def session(
        self, name: str, *, agent: Agent | None = None, carry_on: CarryOnPolicy | None = None
    ) -> AsyncSession:
        """As `Supervisor.session`."""
        params = {"agent": agent, "carry_on": carry_on}
        result_of(await wrap_future(self._supervised.call_with_agent("session", name, params)))
        return AsyncSession(self.host, self._supervised, name)

    async def run_task(self, name: str, text: str, **options: Unpack[TaskOptions]) -> TaskResult:
        """As `Supervisor.run_task`."""
        ended = self._supervised.call_with_agent("run_task", name, {**options, "text": text})
        return cast(TaskResult, result_of(await wrap_future(ended)))

    async def sessions(self, *, after: str | None = None, limit: int | None = None) -> SessionPage:
        """As `Supervisor.sessions`."""
        return await self.host.sessions(after=after, limit=limit)

    def watch(self) -> AsyncFeed[Update]:
        """As `Supervisor.watch`."""
        return self.host.watch()

    def events(self, *, frames: bool = False) -> AsyncFeed[Event]:
        """As `Supervisor.events`."""
        return AsyncFeed(self._supervised.store.events(frames=frames))

    async def close(self) -> None:
        """As `Supervisor.close`."""
        result_of(await wrap_future(self._supervised.close()))
        await asyncio.gather(*self._sdk_tasks)

    async def detach(self) -> None:
        """As `Supervisor.detach`."""
        await self.host.call("detach")
        await self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
