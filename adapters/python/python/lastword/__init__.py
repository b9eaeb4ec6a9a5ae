"""Keeps the books of a program that runs coding agents.

`Host` blocks and `AsyncHost` is for asyncio. `lastword.types` has what they take and give.
"""

from . import types
from ._async_host import AsyncFeed, AsyncHost
from ._errors import LastwordError, RefusedError
from ._host import Feed, Host
from ._processes import identify, probe_local
from ._translator import Translator

__all__ = [
    "AsyncFeed",
    "AsyncHost",
    "Feed",
    "Host",
    "LastwordError",
    "RefusedError",
    "Translator",
    "identify",
    "probe_local",
    "types",
]
