from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, Unpack, cast

from ._errors import result_of
from ._methods import Methods
from ._store import Path, Store, Stream, evidence, to_json
from .types import Effect, Found, HostOptions, Step, UnsettledAgent, Update

T = TypeVar("T")


class Feed(Generic[T]):
    """Changes, events or effects, as an iterator that blocks.

    It ends when the host closes. A feed of changes or effects raises if the store is lost.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        while (item := self._stream.poll(StopIteration)) is None:
            self._stream.ready().result()
        return cast(T, item)

    def close(self) -> None:
        """Ends it, from any thread. Dropping it does too."""
        self._stream.close()


class Host(Methods):
    """An open store. A command returns only once it is durable, and waits without the GIL.

    Any thread may call it. Commands that wait together share one sync.
    """

    def __init__(self, data: Path, **options: Unpack[HostOptions]) -> None:
        """Opens a store, or creates it. It settles nothing: call `relaunch`.

        `data` is a folder, or with `store` a PostgreSQL connection string.
        """
        self._store = Store(data, options).wait_until_open()

    @classmethod
    def _of(cls, store: Store) -> Self:
        host = cls.__new__(cls)
        host._store = store
        return host

    def call(self, method: str, /, **params: Any) -> Any:
        """Calls a method by its name in the protocol."""
        json = to_json(params)
        return result_of(
            self._store.native.try_call(method, json) or self._store.call_with_json(method, json).result()
        )

    def relaunch(self, probe: Callable[[UnsettledAgent], Found]) -> None:
        """Settles what the last run left, by what `probe` finds of each agent that is not proven gone."""
        self.call("relaunch", evidence=[evidence(it, probe(it)) for it in self.unsettled_agents()["agents"]])

    def record(self, steps: list[Step]) -> list[Step]:
        """Stores the commands among a translator's steps, and then gives the other steps.

        A refusal is passed over, since the rules know better than the agent, unless the session or the
        agent is unknown.
        """
        return [steps[place] for place in result_of(self._store.record(steps).result())]

    def changes(self) -> Feed[Update]:
        """The sessions that change from now on, by more than a heartbeat, each with its latest view."""
        return Feed(Stream(self._store, self._store.native.changes()))

    def watch(self) -> Feed[Update]:
        """Every session, and from then on each one whose view has changed."""
        return Feed(Stream(self._store, self._store.native.watch()))

    def effects(self) -> Feed[Effect]:
        """What the host must do: each listing once, beginning with those outstanding. One loop at a time."""
        return Feed(Stream(self._store, self._store.native.effects()))

    def close(self) -> None:
        """Finishes the calls so far, ends the feeds, and lets go of the store."""
        result_of(self._store.close().result())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
