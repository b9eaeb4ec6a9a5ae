import os
from typing import Any, Unpack, cast

from ._errors import result_of
from ._native import NativeReader
from ._store import Path, new_future, require_running, to_json
from .types import Explanation, HistoryPage, HistoryParams, SessionPage, TurnPage, View


class Reader:
    """A store as it was when this was opened. It takes no lock, so it works beside a live host.

    Its calls block. In asyncio, give them to `asyncio.to_thread`.
    """

    def __init__(self, data: Path, *, store: str | None = None) -> None:
        """`data` is a folder, or with `store` a PostgreSQL connection string."""
        self._native = NativeReader()
        self._call("open", data=os.fspath(data), store=store)

    def view(self, session: str) -> View:
        return cast(View, self._call("view", session=session))

    def sessions(self, *, after: str | None = None, limit: int | None = None) -> SessionPage:
        return cast(SessionPage, self._call("sessions", after=after, limit=limit))

    def turns(self, session: str, *, before: str | None = None, limit: int | None = None) -> TurnPage:
        return cast(TurnPage, self._call("turns", session=session, before=before, limit=limit))

    def history(self, **query: Unpack[HistoryParams]) -> HistoryPage:
        """Unlike the rest, this includes what was stored after the opening."""
        return cast(HistoryPage, self._call("history", **query))

    def explain(self, session: str, *, turn: str | None = None) -> Explanation:
        return cast(Explanation, self._call("explain", session=session, turn=turn))

    def _call(self, method: str, /, **params: object) -> Any:
        require_running()
        answered = new_future()
        self._native.call(to_json({"method": method, "params": params}), answered.set_result)
        return result_of(answered.result())
