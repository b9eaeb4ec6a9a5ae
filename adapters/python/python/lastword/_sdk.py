"""Lets a supervisor drive the host's own client of the Claude Agent SDK."""

import asyncio
import dataclasses
import json
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import TYPE_CHECKING, Any, cast

from ._program import program
from .types import AgentSpec

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, Message


class ClaudeSdk:
    """An agent that keeps your own options for the Claude Agent SDK, with their hooks and tools.

    The supervisor makes a client whenever it needs an agent. Send and stop through the session, not the SDK.
    """

    def __init__(
        self,
        options: "ClaudeAgentOptions",
        *,
        on_message: "Callable[[Message, ClaudeSDKClient], object] | None" = None,
        **agent: Any,
    ) -> None:
        """`on_message` gets the SDK's messages. `agent` adds fields of an `AgentSpec`, such as `team`."""
        if options.resume or options.continue_conversation:
            raise TypeError("the supervisor resumes the conversation; leave that out of the options")
        if options.permission_prompt_tool_name:
            raise TypeError("prompts come as events or to `can_use_tool`; name no tool for them")
        if taken := sorted(agent.keys() & {"kind", "folder", "sdk"}):
            raise TypeError(f"`{taken[0]}` follows from the SDK's options; leave it out")
        self._options, self._on_message = options, on_message
        folder = options.cwd and str(options.cwd)
        self._spec = cast(AgentSpec, {**agent, "kind": "claude", "folder": folder, "sdk": True})

    async def _run_client(self, bridge: str) -> None:
        """Runs a client for as long as the agent lives that waits on this socket."""
        from claude_agent_sdk import ClaudeSDKClient

        own = {"LASTWORD_SDK_SOCKET": bridge, "LASTWORD_SDK_PROGRAM": self._claude()}
        options = dataclasses.replace(self._options, cli_path=program(), env=self._options.env | own)
        try:
            async with ClaudeSDKClient(options) as client:
                async for message in client.receive_messages():
                    if self._on_message:
                        # Outside this loop, so that an error of the host's own is not taken for the SDK's.
                        asyncio.get_running_loop().call_soon(self._on_message, message, client)
        except Exception as error:
            # If the client had connected, the socket is gone, and the agent's own end tells what went wrong.
            relay, failure = [program(), "tool-relay", bridge], json.dumps({"failure": str(error)}).encode()
            with suppress(OSError):
                await asyncio.to_thread(subprocess.run, relay, input=failure, capture_output=True)

    def _claude(self) -> str:
        bundled = shutil.which(str(files("claude_agent_sdk") / "_bundled" / "claude"))
        return str(self._options.cli_path or bundled or "claude")
