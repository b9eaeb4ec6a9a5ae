"""A host that keeps the Claude Agent SDK, with a hook and a tool of its own: `python sdk.py "Paint."`"""

import signal
import sys
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookJSONOutput, HookMatcher, create_sdk_mcp_server, tool
from lastword import ClaudeSdk, Supervisor


@tool("colour", "Says which colour to paint things.", {})
async def colour(_arguments: Any) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": "Blue."}]}


async def hook(*_details: Any) -> HookJSONOutput:
    print("The hook saw a tool call.", flush=True)
    return {}


options = ClaudeAgentOptions(
    mcp_servers={"house": create_sdk_mcp_server("house", tools=[colour])},
    allowed_tools=["mcp__house"],
    hooks={"PreToolUse": [HookMatcher(hooks=[hook])]},
)

with Supervisor("state") as supervisor:
    chat = supervisor.session("chat", agent=ClaudeSdk(options))
    signal.signal(signal.SIGINT, lambda *_: print(f"Stop: {chat.stop()}", flush=True))
    for event in chat.send(sys.argv[1]) if sys.argv[1:] else []:
        if event["kind"] == "text":
            print(event["text"], end="", flush=True)
        if event["kind"] == "prompt":
            chat.respond(event["prompt"]["id"], {"kind": "deny"})
    print(chat.view()["label"])
