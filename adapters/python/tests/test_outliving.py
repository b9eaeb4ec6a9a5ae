import asyncio
import subprocess
import sys

import pytest
from lastword import AsyncSupervisor, Supervisor

HOST = """
import os, lastword
supervisor = lastword.Supervisor("state", keep_alive_ms=60_000)
sent = supervisor.session("chat", agent={"kind": "scripted"}).send("Before.; await go; After.", id="m")
next(event for event in sent if event["kind"] == "text")
"""


@pytest.mark.parametrize("leave", ["os.kill(os.getpid(), 9)", "supervisor.detach()", "raise KeyError"])
def test_a_turn_outlives_its_host(leave, tmp_path):
    subprocess.run([sys.executable, "-c", HOST + leave], cwd=tmp_path, check=False)

    async def look_and_detach():
        supervisor = await AsyncSupervisor.open(tmp_path / "state", keep_alive_ms=60_000)
        assert (await (await supervisor.session("chat")).view())["label"] == "Working"
        await supervisor.detach()

    asyncio.run(look_and_detach())
    (tmp_path / "go").touch()
    with Supervisor(tmp_path / "state") as supervisor:
        assert supervisor.session("chat").result("m")["answer"] == "Before.\nAfter."


def test_a_task_carries_on_as_it_was_set_to(tmp_path):
    with Supervisor(tmp_path, retry_pause_ms=1, carry_on_notice="report done Painted") as supervisor:
        task = supervisor.run_task("job", "exit", agent={"kind": "scripted"}, carry_on={"retries": 1})
        assert task["outcome"] == "done"
