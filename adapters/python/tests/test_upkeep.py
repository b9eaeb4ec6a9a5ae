import asyncio
import os
import subprocess
import sys

import pytest
from lastword import AsyncHost, Host, LastwordError, Reader, maintenance


def test_a_reader_and_a_backup_work_beside_a_live_host_and_the_rest_after_it(host, tmp_path):
    store = tmp_path / "store"
    maintenance.backup(store, tmp_path / "backup")
    # On Windows nobody can read who has a lock.
    with pytest.raises(LastwordError, match="locked" if os.name == "nt" else f"process {os.getpid()}"):
        maintenance.compact(store)
    reader = Reader(store)
    assert reader.view("chat") == host.view("chat")
    assert reader.history(session="chat")["entries"][0]["what"] == {"kind": "opened"}
    assert reader.turns("chat") == {"turns": [], "next": None}
    host.close()

    assert maintenance.verify(tmp_path / "backup")["sessions"] == 1
    assert maintenance.copy(store, tmp_path / "copy")["sessions"] == 1
    assert maintenance.salvage(store, tmp_path / "saved")["losses"] == []


FORKS_AND_DIES = """
import os, sys, lastword
host = lastword.Host(sys.argv[1])
if os.fork():
    os.kill(os.getpid(), 9)
print(flush=True), sys.stdin.read(), os._exit(0)
"""


@pytest.mark.unless_windows("needs fork")
def test_a_forked_child_does_not_keep_the_lock(tmp_path):
    command = [sys.executable, "-c", FORKS_AND_DIES, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"\n" and parent.wait() == -9
        Host(tmp_path).close()


def test_a_standby_that_is_cancelled_takes_nothing(new_store):
    store = new_store()

    async def main():
        owner = await AsyncHost.open(**store)
        # Its traceback keeps the standby from being collected.
        with pytest.raises(TimeoutError) as kept:
            await asyncio.wait_for(AsyncHost.open(**store, standby=True), 0.1)
        await asyncio.sleep(0.5)
        await owner.close()
        await asyncio.sleep(0.5)
        await (await AsyncHost.open(**store)).close()
        return kept

    asyncio.run(main())
