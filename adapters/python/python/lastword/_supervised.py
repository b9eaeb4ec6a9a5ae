"""What the blocking supervisor and the asyncio one share: each call gives a future of its outcome."""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypedDict

from ._async_host import AsyncFeed
from ._sdk import ClaudeSdk
from ._store import Store, Stream
from .types import AgentSpec, Attachment, By, CarryOnPolicy

Agent = AgentSpec | ClaudeSdk


class SendOptions(TypedDict, total=False):
    queue: bool
    """Waits until the session is at rest. Otherwise an agent at work takes it into its turn if it can."""
    attachments: list[Attachment]
    """Images, in Base64."""
    data: Any
    """Your own data, which the view keeps with the message."""
    id: str
    """Its id, if not a new one. A message whose id is known is not sent again."""
    by: By
    """Who sends it, if not a person. An orchestrator's words run no `/command` and name no `@file`."""


class TaskOptions(TypedDict, total=False):
    agent: Agent
    """Only a task that is taken up again can do without."""
    timeout_ms: int
    """How long it may take before it is stopped and asked how far it got."""
    grace_ms: int
    """How long after that its agent is ended. The default is a minute."""
    stall_ms: int
    """How long it may show no progress before it is stopped."""
    typed: bool
    """A person wrote the text, so a `/command` or an `@file` in it works."""
    carry_on: CarryOnPolicy
    """When it carries on by itself. It waits for that, within its timeout."""


class Supervised:
    def __init__(self, store: Store, start_task: Callable[[Any], object]) -> None:
        """`start_task` runs a coroutine in the background."""
        self.store, self._start_task = store, start_task
        self._sdk_agents: dict[str, ClaudeSdk] = {}
        _open.add(self)

    def call_with_agent(self, method: str, session: str, params: dict[str, Any]) -> Future[str]:
        if isinstance(agent := params.get("agent"), ClaudeSdk):
            if not self._sdk_agents:
                self._start_task(self._serve_sdk(self.store.events(needs_only=True)))
            self._sdk_agents[session] = agent
            params = params | {"agent": agent._spec}
        return self.store.call(method, params | {"session": session})

    def send(self, session: str, text: str, options: SendOptions) -> tuple[str, Stream, Future[str]]:
        if not isinstance(text, str):
            raise TypeError("give the message as a string")
        params: dict[str, Any] = {"by": "person", **options, "text": text}
        message = {"session": session, "send": params.pop("id", None) or uuid.uuid4().hex}
        # First, so that it has the turn's first event.
        events = self.store.events(**message)
        return message["send"], events, self.store.call("send", params | message)

    def resume(self, session: str) -> Future[str]:
        commands = [{"method": method, "params": {"session": session}} for method in ("open", "resume")]
        return self.store.call("atomic", {"commands": commands})

    def close(self) -> Future[str]:
        _open.discard(self)
        return self.store.close()

    async def _serve_sdk(self, needs: Stream) -> None:
        async with asyncio.TaskGroup() as clients:
            need: Any
            async for need in AsyncFeed[Any](needs):
                if need["kind"] == "client_needed" and (agent := self._sdk_agents.get(need["session"])):
                    clients.create_task(agent._run_client(need["socket"]))


_open: set[Supervised] = set()
"""One that is collected would end its agents, so each is kept until it is closed."""
