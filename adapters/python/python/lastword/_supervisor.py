import asyncio
from collections.abc import Iterator
from threading import Thread
from typing import Self, Unpack, cast

from ._errors import result_of
from ._host import Feed, Host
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


class Sent:
    """A message that is stored. Loop over it for the events of its turn, or only wait for its result."""

    def __init__(self, session: "Session", id: str, events: Feed[Event]) -> None:
        self.id, self._session, self._events = id, session, events

    def __iter__(self) -> Iterator[Event]:
        try:
            yield from self._events
        finally:
            self._events.close()

    def result(self) -> SendResult:
        return self._session.result(self.id)


class Session:
    """A session whose agent a supervisor runs. Its commands are a person's, and durable when they return."""

    def __init__(self, host: Host, supervised: Supervised, name: str) -> None:
        self.name, self._host, self._supervised = name, host, supervised

    def send(self, text: str, **options: Unpack[SendOptions]) -> Sent:
        id, events, stored = self._supervised.send(self.name, text, options)
        result_of(stored.result())
        return Sent(self, id, Feed(events))

    def result(self, send: str) -> SendResult:
        """What became of a message, once that is known. It may have been sent before a restart."""
        return cast(SendResult, self._host.call("result", session=self.name, send=send))

    def withdraw(self, send: str) -> None:
        """Takes back a message that the agent does not have yet."""
        self._host.withdraw(self.name, send)

    def stop(self) -> Answer:
        """A person's Stop. It also stops the session's workers, and holds its queue."""
        return (self._host.stop(self.name, "person", all=True))["answer"]

    def close(self) -> Answer:
        """A person closes it: its work is stopped and its agent ended."""
        return (self._host.close_session(self.name))["answer"]

    def resume(self) -> None:
        """Lets it work again after a Stop, a failure, a limit or a close. Its queue then moves on."""
        result_of(self._supervised.resume(self.name).result())

    def respond(self, prompt: str, response: PromptResponse) -> None:
        """Answers a prompt. This is refused if it has gone, or if the agent could not take the response."""
        self._host.call("answer", session=self.name, prompt=prompt, response=response)

    def view(self) -> View:
        return self._host.view(self.name)

    def prompts(self) -> list[PromptView]:
        """The prompts that are open."""
        return (self.view())["prompts"]

    def turns(self, *, before: str | None = None, limit: int | None = None) -> TurnPage:
        """A page of its turns with their messages. It begins with the latest."""
        return self._host.turns(self.name, before=before, limit=limit)

    def events(self, *, frames: bool = False) -> Feed[Event]:
        """All of its events from now on. Once you have begun to read them, go on or close the feed."""
        return Feed(self._supervised.store.events(session=self.name, frames=frames))


class Supervisor:
    """Runs agents. It starts, feeds, stops and ends them, and settles what a crash has left."""

    def __init__(self, data: Path, **options: Unpack[HostOptions]) -> None:
        """Opens a store or creates it, settles what the last run left, and sends the messages that wait.

        `data` is a folder, or with `store` a PostgreSQL connection string.
        """
        store = Store(data, options, program()).wait_until_open()
        self.host = Host._of(store)
        """The store, for its history and its other commands."""
        self._supervised = Supervised(
            store, lambda work: Thread(target=asyncio.run, args=[work], daemon=True).start()
        )

    def session(
        self, name: str, *, agent: Agent | None = None, carry_on: CarryOnPolicy | None = None
    ) -> Session:
        """A session, which is created if it is new. A changed `agent` takes over from the next turn.

        `carry_on` says when it goes on by itself after a crash, a failure or a limit.
        """
        params = {"agent": agent, "carry_on": carry_on}
        result_of(self._supervised.call_with_agent("session", name, params).result())
        return Session(self.host, self._supervised, name)

    def run_task(self, name: str, text: str, **options: Unpack[TaskOptions]) -> TaskResult:
        """Gives a worker of this name a task, and returns its report or the reason why there is none.

        With the same name and text, as after a crash, it takes up the same task.
        """
        ended = self._supervised.call_with_agent("run_task", name, {**options, "text": text})
        return cast(TaskResult, result_of(ended.result()))

    def sessions(self, *, after: str | None = None, limit: int | None = None) -> SessionPage:
        """A page of the sessions."""
        return self.host.sessions(after=after, limit=limit)

    def watch(self) -> Feed[Update]:
        """Every session, and from then on each one whose view has changed."""
        return self.host.watch()

    def events(self, *, frames: bool = False) -> Feed[Event]:
        """Every session's events from now on. Once you have begun to read them, go on or close the feed."""
        return Feed(self._supervised.store.events(frames=frames))

    def close(self) -> None:
        """Ends every agent, which is nobody's Stop, and lets go of the store."""
        result_of(self._supervised.close().result())

    def detach(self) -> None:
        """Leaves the agents running for the next host, and lets go of the store. It needs `keep_alive_ms`."""
        self.host.call("detach")
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
