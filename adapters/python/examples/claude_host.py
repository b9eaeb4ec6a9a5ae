"""A whole host that runs Claude Code itself. Ctrl-C is a Stop, and it counts whatever happens next.

python claude_host.py "Count to a thousand."    Press Ctrl-C, or kill -9 it, or both.
python claude_host.py                           Settles what that run left, and says how it reads.
"""

import asyncio
import os
import signal
import sys
import uuid
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, repeat

from lastword import AsyncHost, RefusedError, Translator, identify, probe_local
from lastword.types import Step, View

SESSION = "chat"


class Agent:
    def __init__(self, host: AsyncHost, number: int, translator: Translator, process: Process) -> None:
        self.host, self.number, self.translator, self.process = host, number, translator, process
        self.signalled = False
        self.exited = asyncio.create_task(self.listen())

    async def take(self, steps: list[Step]) -> None:
        for step in steps:
            if step["kind"] == "submit" and step["command"]["method"] == "turn_end":
                # A `cancelled` that only answers our signal is no verdict.
                step["command"]["params"]["signalled"] = self.signalled
        for step in await self.host.record(steps):
            if step["kind"] == "write" and self.process.stdin:
                self.process.stdin.write(step["line"].encode() + b"\n")
            elif step["kind"] == "text":
                print(step["text"], end="", flush=True)
            elif step["kind"] == "prompt":
                await self.take(self.translator.respond(step["prompt"], {"kind": "deny", "reason": "No."}))
            elif step["kind"] == "conversation":
                await self.host.set_conversation(SESSION, step["conversation"], "claude")
            elif step["kind"] == "conversation_lost":
                await self.host.conversation_lost(SESSION)

    async def listen(self) -> None:
        await self.take(self.translator.begin())
        while self.process.stdout and (line := await self.process.stdout.readline()):
            await self.take(self.translator.heard(line))
        status = await self.process.wait()
        detail = None if self.signalled else f"it exited with {status}"
        await self.host.evidence(SESSION, self.number, "exited", detail=detail)


async def start_agent(host: AsyncHost, view: View) -> Agent | None:
    number = view["agent"]["number"] + 1 if view["agent"] else 1
    conversation = view["conversation"]["id"] if view["conversation"] else None
    translator = Translator(protocol="claude", session=SESSION, agent=number, conversation=conversation)
    try:
        process = await asyncio.create_subprocess_exec(
            *["claude", *translator.arguments],
            env=os.environ | translator.environment,
            stdin=PIPE,
            stdout=PIPE,
            limit=64 << 20,
            start_new_session=True,  # So that Ctrl-C reaches only this host.
        )
    except OSError as error:
        print(error, file=sys.stderr)
        await host.start_failed(SESSION, detail=str(error))
        return None
    await host.agent_started(SESSION, number, process=identify(process.pid))
    return Agent(host, number, translator, process)


async def carry_out_effects(host: AsyncHost) -> None:
    agent = None
    async for effect in host.effects():
        view = await host.view(SESSION)
        stored = view["agent"]
        if effect["kind"] == "deliver":
            if not stored or stored["state"] == "gone":
                agent = await start_agent(host, view)
            with suppress(RefusedError):  # If this is refused, a Stop came in between.
                if agent and await host.hand_over(SESSION, effect["send"]):
                    if not effect["notice"]:
                        agent.translator.allow_background_work()
                    text, verbatim = effect["text"] or "", effect["verbatim"]
                    await agent.take(agent.translator.deliver(effect["send"], text, verbatim))
        elif effect["kind"] == "interrupt" and agent:
            await agent.take(agent.translator.interrupt(effect["turn"]))
        elif effect["kind"] == "end_background_work" and agent:
            await agent.take(agent.translator.end_background_work())
        elif effect["kind"] == "wake":
            with suppress(RefusedError):
                await host.brief(SESSION)  # If the session has workers, their news then comes as a `deliver`.
        elif effect["kind"] == "end_agent" and stored:
            if agent:
                agent.signalled = True
            signals = chain(repeat(signal.SIGTERM, 20), repeat(signal.SIGKILL))
            while probe_local(stored) == "orphaned":
                with suppress(ProcessLookupError):
                    os.kill(stored["process"]["pid"], next(signals))
                await asyncio.sleep(0.1)
            await (agent.exited if agent else host.evidence(SESSION, effect["agent"], "absent"))


async def until(host: AsyncHost, is_reached: Callable[[View, str], bool]) -> View:
    changes = host.changes()
    while not is_reached(view := await host.view(SESSION), view["agent"]["state"] if view["agent"] else ""):
        await anext(changes)
    return view


async def stop(host: AsyncHost) -> None:
    stopped = await host.stop(SESSION, by="person")  # On disk when it returns.
    print(f"\nStop: {stopped['answer']}", flush=True)


async def main() -> None:
    async with asyncio.TaskGroup() as tasks, await AsyncHost.open("state") as host:
        await host.open_session(SESSION)
        await host.relaunch(probe_local)
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: tasks.create_task(stop(host)))
        tasks.create_task(carry_out_effects(host))
        for prompt in sys.argv[1:2]:
            await host.send(SESSION, str(uuid.uuid4()), by="person", text=prompt)
        await until(host, lambda view, agent: not view["working"] or agent == "lost")
        await host.quit()
        view = await until(host, lambda _, agent: agent not in ("live", "orphaned"))
        last = view["sends"][-1]["state"] if view["sends"] else "none"
        print(f"{view['label'] or 'No turn yet'} (last message: {last})")


if __name__ == "__main__":
    asyncio.run(main())
