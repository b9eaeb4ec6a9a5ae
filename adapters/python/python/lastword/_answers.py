"""The answers to the commands that an event loop gave straight to the writer. One wake-up serves a batch."""

import json
from asyncio import AbstractEventLoop, Future
from collections import deque
from contextlib import suppress
from typing import Any

from ._native import NativeHost


class Answers:
    def __init__(self, host: NativeHost, loop: AbstractEventLoop) -> None:
        self.loop = loop
        self.native = host.answers()
        self._waiting: deque[Future[dict[str, Any]]] = deque()
        self._is_watching = False

    def next(self) -> Future[dict[str, Any]]:
        """That of the command that was just submitted."""
        answered = self.loop.create_future()
        self._waiting.append(answered)
        if not self._is_watching:
            self._watch()
        return answered

    def settle(self) -> None:
        """Gives out those that are there."""
        if (outcomes := self.native.take()) is not None:
            for outcome in json.loads(outcomes):
                if not (answered := self._waiting.popleft()).cancelled():
                    answered.set_result(outcome)

    def _watch(self) -> None:
        self._is_watching = bool(self._waiting)
        if self.native.is_worth_polling():
            self.loop.call_soon(self._look)
        elif self._is_watching:
            self.native.when_ready(self._wake)

    def _wake(self, _: str) -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            self.loop.call_soon_threadsafe(self._look)

    def _look(self) -> None:
        self.settle()
        self._watch()
