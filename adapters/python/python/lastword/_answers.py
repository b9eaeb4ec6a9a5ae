"""The answers to the commands that an event loop gave straight to the writer. One wake-up serves a batch."""

import json
from asyncio import AbstractEventLoop, Future
from contextlib import suppress
from typing import Any

from ._native import NativeHost


class Answers:
    """A signal's handler can raise anywhere in here, and later calls must still get their answers."""

    def __init__(self, host: NativeHost, loop: AbstractEventLoop) -> None:
        self.loop = loop
        self._queue = host.answers()
        # Each watch has a number, and only the latest goes on.
        self._watch_number = 0

    def submit(self, host: NativeHost, method: str, params: str) -> Future[dict[str, Any]] | None:
        """With None nothing was done, and the call has to go the long way."""
        self.settle()
        answered = self.loop.create_future()
        if not host.try_submit(method, params, self._queue, answered):
            return None
        if len(self._queue) == 1:
            self._watch()
        return answered

    def settle(self) -> None:
        """Gives out those that are there."""
        if (taken := self._queue.take()) is not None:
            for outcome, answered in zip(json.loads(taken[0]), taken[1], strict=True):
                if not answered.cancelled():
                    answered.set_result(outcome)

    def _watch(self) -> None:
        number = self._watch_number = self._watch_number + 1
        if self._queue.is_worth_polling():
            self.loop.call_soon(self._look, number)
        elif self._queue:
            self._queue.when_ready(lambda _: self._wake(number))

    def _wake(self, number: int) -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            self.loop.call_soon_threadsafe(self._look, number)

    def _look(self, number: int) -> None:
        if number == self._watch_number:
            try:
                self.settle()
            finally:
                self._watch()
