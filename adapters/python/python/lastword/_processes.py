import json
from typing import Any, cast

from . import _native
from .types import AgentView, Found, UnsettledAgent


def identify(pid: int) -> dict[str, Any]:
    """What to store as the `process` of an agent that this host has just spawned. It has `pid`."""
    return cast(dict[str, Any], json.loads(_native.identify(pid)))


def probe_local(agent: UnsettledAgent | AgentView) -> Found:
    """A probe for agents that were stored with `identify`. One that still runs is `orphaned`.

    On Windows, and for another machine's agent, the answer is `unknown`. It signals nothing.
    """
    return cast(Found, _native.probe_local(json.dumps(agent["process"])))
