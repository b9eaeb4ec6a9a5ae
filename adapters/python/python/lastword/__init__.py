"""Runs coding agents, and always says what became of each turn.

`Supervisor` blocks and `AsyncSupervisor` is for asyncio. `Host` and `AsyncHost` keep the books alone, for a
program that runs its agents itself. `lastword.types` has what they take and give.
"""

from . import maintenance, types
from ._async_host import AsyncFeed, AsyncHost
from ._async_supervisor import AsyncSent, AsyncSession, AsyncSupervisor
from ._errors import LastwordError, RefusedError
from ._host import Feed, Host
from ._processes import identify, probe_local
from ._program import program
from ._reader import Reader
from ._sdk import ClaudeSdk
from ._supervisor import Sent, Session, Supervisor
from ._translator import Translator

__all__ = [
    "AsyncFeed",
    "AsyncHost",
    "AsyncSent",
    "AsyncSession",
    "AsyncSupervisor",
    "ClaudeSdk",
    "Feed",
    "Host",
    "LastwordError",
    "Reader",
    "RefusedError",
    "Sent",
    "Session",
    "Supervisor",
    "Translator",
    "identify",
    "maintenance",
    "probe_local",
    "program",
    "types",
]
