import json
from typing import Any

from .types import ErrorReason

_REFUSED = -32000


class LastwordError(Exception):
    """A call failed. Unless the reason is `outcome_unknown`, it changed nothing."""

    def __init__(self, message: str, reason: ErrorReason) -> None:
        super().__init__(message, reason)
        self.reason = reason
        """The cause, for programs."""

    def __str__(self) -> str:
        return str(self.args[0])


class RefusedError(LastwordError):
    """The rules turned a command down."""


def result_of(outcome: str) -> Any:
    return result_in(json.loads(outcome))


def result_in(parsed: dict[str, Any]) -> Any:
    if error := parsed.get("error"):
        kind = RefusedError if error["code"] == _REFUSED else LastwordError
        raise kind(error["message"], error["data"]["reason"])
    return parsed["result"]
