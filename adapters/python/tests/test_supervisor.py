"""The cases that every language shares: blocking and with asyncio, directly and through the SDK."""

import asyncio
import inspect
import itertools
import json
from pathlib import Path

import pytest
from lastword import AsyncSupervisor, ClaudeSdk, LastwordError, Supervisor, program

CASES = json.loads((Path(__file__).parents[2] / "cli/tests/cli/supervisor/cases.json").read_bytes())
SDK = pytest.param(True, marks=pytest.mark.unless_windows("its stand-in for Claude Code is a shell script"))


async def settled(value):
    return await value if inspect.isawaitable(value) else value


def part(got, expected):
    """What `got` has in the places that `expected` names."""
    if isinstance(expected, str) and expected.endswith("…"):
        return f"{got}"[: len(expected) - 1] + "…"
    if isinstance(expected, list) and isinstance(got, list):
        return [part(*pair) for pair in itertools.zip_longest(got, expected)]
    if isinstance(expected, dict) and isinstance(got, dict):
        return {name: part(got.get(name), field) for name, field in expected.items()}
    return got


class Player:
    def __init__(self, open_supervisor, agent_for):
        self.open_supervisor, self.agent_for, self.events = open_supervisor, agent_for, {}

    async def play(self, do, id=None, name=None, text=None, **step):
        match do:
            case "session":
                self.session = await settled(
                    self.supervisor.session(name, agent=self.agent_for(step.get("agent")))
                )
            case "send":
                sent = await settled(self.session.send(text, id=id, **step.get("options", {})))
                self.events[id] = aiter(sent) if hasattr(sent, "__aiter__") else iter(sent)
            case "read":
                return await self.read(self.events[id], step.get("until"))
            case "respond":
                await settled(self.session.respond(self.prompt, step["response"]))
            case "task":
                options = step["options"] | {"agent": self.agent_for(step["options"].get("agent"))}
                return await settled(self.supervisor.run_task(name, text, **options))
            case "restart":
                await settled(self.supervisor.close())
                self.supervisor = await settled(self.open_supervisor())
            case _:
                return await settled(getattr(self.session, do)(*filter(None, [id]), **step))

    async def read(self, events, until):
        read, take = [], anext if hasattr(events, "__anext__") else next
        while (not read or read[-1]["kind"] != until) and (event := await settled(take(events, None))):
            read.append(event)
            if event["kind"] == "prompt":
                self.prompt = event["prompt"]["id"]
        kinds = " ".join(kind for kind, _ in itertools.groupby(event["kind"] for event in read))
        text = "".join(event["text"] for event in read if event["kind"] == "text")
        return {"kinds": kinds, "text": text, "last": read[-1] if read else None}

    async def play_all(self, steps):
        self.supervisor = await settled(self.open_supervisor())
        try:
            for step in steps:
                try:
                    got = await self.play(**{name: it for name, it in step.items() if name != "expect"})
                except LastwordError as error:
                    if "expect" not in step:
                        raise
                    got = {"error": error.reason}
                if "expect" in step:
                    assert part(got, step["expect"]) == step["expect"], (step, got)
        finally:
            await settled(self.supervisor.close())


@pytest.mark.parametrize("uses_sdk", [False, SDK], ids=["directly", "sdk"])
@pytest.mark.parametrize("open_supervisor", [Supervisor, AsyncSupervisor.open], ids=["blocking", "asyncio"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["title"])
def test_case(case, open_supervisor, uses_sdk, tmp_path):
    scripted = tmp_path / "scripted"
    scripted.write_text(f'#!/bin/sh\nexec "{program()}" scripted-agent "$@"\n')
    scripted.chmod(0o755)

    def agent_for(agent):
        if not (uses_sdk and agent and agent["kind"] == "scripted"):
            return agent
        from claude_agent_sdk import ClaudeAgentOptions

        return ClaudeSdk(
            ClaudeAgentOptions(cli_path=scripted), **{k: v for k, v in agent.items() if k != "kind"}
        )

    asyncio.run(Player(lambda: open_supervisor(tmp_path / "store"), agent_for).play_all(case["steps"]))


def test_leaving_the_loop_over_a_message_holds_nothing_up(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        sent = supervisor.session("chat", agent={"kind": "scripted"}).send("flood 3000")
        for _ in sent:
            break
        assert sent.result()["outcome"] == "completed"


def test_a_wrong_argument_is_an_error_that_names_it(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        chat = supervisor.session("chat", agent={"kind": "scripted"})
        for name, call in {
            "cwd": lambda: supervisor.session("chat", agent={"kind": "claude", "cwd": "."}),
            "timeout": lambda: supervisor.run_task("task", "Go.", timeout=5),
            "queued": lambda: chat.send("Hello.", queued=True),
        }.items():
            with pytest.raises(LastwordError, match=name):
                call()
        assert chat.view()["sends"] == []
