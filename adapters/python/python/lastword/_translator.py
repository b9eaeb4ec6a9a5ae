import json
from collections.abc import Mapping
from typing import Any, Unpack, cast

from ._errors import result_of
from ._native import NativeTranslator
from .types import Launch, PromptResponse, Step

Frame = str | bytes | Mapping[str, Any]


class Translator:
    """Speaks one agent process's protocol. It does no I/O and decides no outcome.

    Give the steps of each call to `Host.record`, and carry out those that it returns.
    """

    def __init__(self, **launch: Unpack[Launch]) -> None:
        self._native = NativeTranslator()
        self._call("launch", launch)

    @property
    def arguments(self) -> list[str]:
        """The arguments that make the agent's program speak this protocol."""
        return cast(list[str], self._call("arguments"))

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that it needs for that."""
        return cast(dict[str, str], self._call("environment"))

    @property
    def takes_message(self) -> bool:
        """Whether the agent can take a message now. If not, wait with `hand_over` until it can."""
        return cast(bool, self._call("takes_message"))

    def begin(self) -> list[Step]:
        """Opens the protocol. Leave it out if an SDK does that."""
        return self._steps("begin")

    def heard(self, frame: Frame) -> list[Step]:
        """Takes a line of the agent's output, parsed or not. An unknown one is no error."""
        return cast(list[Step], result_of(self._native.frame(_line(frame), True)))

    def overheard(self, frame: Frame) -> list[Step]:
        """Takes a frame that the host writes by itself. Record the steps before it is written.

        Its messages count as a person's, and its interrupts as a person's Stops.
        """
        return cast(list[Step], result_of(self._native.frame(_line(frame), False)))

    def deliver(self, send: str, text: str, verbatim: bool = False) -> list[Step]:
        """Carries out the effect `deliver`, whose `verbatim` it needs too.

        Call it only once `hand_over` has been taken.
        """
        return self._steps("deliver", {"send": send, "text": text, "verbatim": verbatim})

    def interrupt(self, turn: str | None) -> list[Step]:
        """Carries out the effect `interrupt`."""
        return self._steps("interrupt", {"turn": turn})

    def respond(self, prompt: str, response: PromptResponse) -> list[Step]:
        """Passes on what a person says to a `prompt` step."""
        return self._steps("respond", {"prompt": prompt, "response": response})

    def end_background_work(self) -> list[Step]:
        """Ends the agent's background work, and any that starts before `allow_background_work`."""
        return self._steps("end_background_work")

    def allow_background_work(self) -> None:
        self._call("allow_background_work")

    def _steps(self, method: str, params: object = None) -> list[Step]:
        return cast(list[Step], self._call(method, params))

    def _call(self, method: str, params: object = None) -> Any:
        return result_of(self._native.call(json.dumps({"method": method, "params": params})))


def _line(frame: Frame) -> bytes:
    if isinstance(frame, bytes):
        return frame
    return (frame if isinstance(frame, str) else json.dumps(dict(frame))).encode(errors="replace")
