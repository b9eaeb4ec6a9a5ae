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

from lastword import AsyncHost, RefusedError, Translator, identify, probe_local
from lastword.types import DeliverEffect, Step, View

SESSION = "chat"


class Agent:
    def __init__(self, host: AsyncHost, number: int, translator: Translator, process: Process) -> None:
        self.host, self.number, self.translator, self.process = host, number, translator, process
        self.exited = asyncio.create_task(self.listen())

    async def take(self, steps: list[Step]) -> None:
        for step in await self.host.record(steps):
            if step["kind"] == "write" and self.process.stdin:
                self.process.stdin.write(step["line"].encode() + b"\n")
            elif step["kind"] == "text":
                print(step["text"], end="", flush=True)
            elif step["kind"] == "prompt":
                await self.take(self.translator.respond(step["prompt"], {"kind": "deny", "reason": "No."}))

    async def listen(self) -> None:
        await self.take(self.translator.begin())
        while self.process.stdout and (line := await self.process.stdout.readline()):
            await self.take(self.translator.heard(line))
        await self.process.wait()
        await self.host.evidence(SESSION, self.number, "exited")


async def deliver(host: AsyncHost, effect: DeliverEffect) -> Agent:
    last = (await host.view(SESSION))["agent"]
    number = last["number"] + 1 if last else 1
    translator = Translator(protocol="claude", session=SESSION, agent=number)
    process = await asyncio.create_subprocess_exec(
        *["claude", *translator.arguments],
        env=os.environ | translator.environment,
        stdin=PIPE,
        stdout=PIPE,
        limit=64 << 20,
        start_new_session=True,  # So that Ctrl-C reaches only this host.
    )
    await host.agent_started(SESSION, number, process=identify(process.pid))
    agent = Agent(host, number, translator, process)
    with suppress(RefusedError):  # If this is refused, a Stop came in between.
        await host.hand_over(SESSION, effect["send"])
        await agent.take(translator.deliver(effect["send"], effect["text"] or ""))
    return agent


async def carry_out_effects(host: AsyncHost) -> None:
    agent = None
    async for effect in host.effects():
        if effect["kind"] == "deliver" and (not agent or agent.exited.done()):
            agent = await deliver(host, effect)
        elif effect["kind"] == "interrupt" and agent:
            await agent.take(agent.translator.interrupt(effect["turn"]))
        elif effect["kind"] == "end_agent" and (stored := (await host.view(SESSION))["agent"]):
            while probe_local(stored) == "orphaned":
                with suppress(ProcessLookupError):
                    os.kill(stored["process"]["pid"], signal.SIGTERM)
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
        print((await until(host, lambda _, agent: agent not in ("live", "orphaned")))["label"])


if __name__ == "__main__":
    asyncio.run(main())
