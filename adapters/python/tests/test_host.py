import asyncio
import json
import pickle
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from lastword import AsyncHost, Host, LastwordError, RefusedError, Translator, identify, probe_local


@contextmanager
def commits_held(url, store):
    with subprocess.Popen(["psql", "-XAtq", url], stdin=-1, stdout=-1, text=True, bufsize=1) as psql:
        psql.stdin.write(f"BEGIN; SELECT 1 FROM lastword.stores WHERE name = '{store}' FOR UPDATE;\n")
        assert psql.stdout.readline() == "1\n"
        yield


def run_python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("polling", [True, False])
def test_each_loop_gets_its_own_answers_and_a_cancelled_call_takes_none_of_them(tmp_path, polling):
    host = asyncio.run(AsyncHost.open(tmp_path, polling=polling))

    async def play(session):
        await host.open_session(session)
        for number in range(100):
            given_up = asyncio.ensure_future(host.annotate(session, number))
            await asyncio.sleep(0)
            given_up.cancel()
            assert await host.stop(session, "person") == {"answer": "idle"}
            assert (await host.view(session))["data"] == number

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda session: asyncio.run(play(session)), "ab"))
    asyncio.run(host.close())


def test_calls_are_answered_after_a_signals_handler_has_raised_in_the_loop(tmp_path, monkeypatch):
    def interrupted(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    with closing(asyncio.new_event_loop()) as loop:
        host = loop.run_until_complete(AsyncHost.open(tmp_path))
        monkeypatch.setattr("lastword._answers.Answers._look", interrupted)
        opening = loop.create_task(host.open_session("chat"))
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(opening)
        assert loop.run_until_complete(asyncio.wait_for(host.stop("chat", "person"), 60)) == {
            "answer": "idle"
        }
        assert opening.result() == {"answer": "ok"}
        loop.run_until_complete(host.close())


@pytest.mark.unless_windows("needs psql")
def test_a_blocked_call_does_not_hold_the_gil(postgres):
    store = uuid.uuid4().hex
    waiting = ["psql", "-XAtc", "SELECT count(*) FROM pg_locks WHERE NOT granted", postgres]
    with Host(postgres, store=store, lease_ms=600_000) as host, ThreadPoolExecutor() as pool:
        with commits_held(postgres, store):
            call = pool.submit(host.open_session, "chat")
            while subprocess.check_output(waiting) == b"0\n":
                pass
            assert not call.done()
        assert call.result() == {"answer": "ok"}


@pytest.mark.unless_windows("needs psql")
def test_the_loop_runs_while_a_commit_waits_and_cancelling_takes_nothing_back(postgres):
    async def main(store):
        async with await AsyncHost.open(postgres, store=store) as host:
            with commits_held(postgres, store):
                calls = [asyncio.create_task(host.open_session(f"{n:04}")) for n in range(3000)]
                await asyncio.sleep(0.05)
                assert not any(call.done() for call in calls)
                calls[0].cancel()
            await asyncio.gather(*calls[1:])
            assert (await host.sessions(limit=1))["sessions"][0]["session"] == "0000"

    asyncio.run(main(uuid.uuid4().hex))


def test_a_failure_is_an_exception_with_its_reason(host, tmp_path):
    for call, kind, reason, words in [
        (lambda: host.stop("caht", "person"), RefusedError, "unknown_session", "open it first"),
        (lambda: host.stop("chat", "nobody"), LastwordError, "invalid_params", "`by`"),
        (lambda: Host(tmp_path / "store"), LastwordError, "locked", "another lastword host"),
        (lambda: Host(tmp_path, stall=1), LastwordError, "invalid_params", "`stall`"),
        (lambda: host.close() or host.view("chat"), LastwordError, "store_closed", "open it again"),
    ]:
        with pytest.raises(kind, match=words) as caught:
            call()
        assert (caught.type, pickle.loads(pickle.dumps(caught.value)).reason) == (kind, reason)


def test_history_is_paged_and_a_turn_is_explained(host):
    host.agent_started("chat", 1)
    host.turn_start("chat", 1, "t1")
    host.turn_end("chat", 1, "t1", "failed", detail="Overloaded \ud83d")
    first = host.history(topics=["turn"], limit=1)
    second = host.history(topics=["turn"], after=first["next"])
    assert [len(first["entries"]), len(second["entries"]), second["next"]] == [1, 1, None]
    assert "Overloaded" in host.explain("chat")["end"]["statements"][0]["text"]


def test_a_blocking_feed_waits_for_another_thread_and_ends_with_the_host(host):
    changes, effects = host.changes(), host.effects()
    with ThreadPoolExecutor() as pool:
        seen, effect = pool.submit(list, changes), pool.submit(next, effects)
        host.send("chat", "m1", "person", text="é😀")
        assert effect.result()["text"] == "é😀"
        host.close()
        assert [update["view"]["working"] for update in seen.result()] == [True]


def test_a_cancelled_wait_loses_no_effect(tmp_path):
    async def main():
        async with await AsyncHost.open(tmp_path) as host:
            await host.open_session("chat")
            effects = host.effects()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(effects), 0.01)
            with pytest.raises(RefusedError):
                await anext(host.effects())
            await host.send("chat", "m1", "person")
            assert (await anext(effects))["send"] == "m1"
            effects.close()
            assert (await anext(host.effects()))["send"] == "m1"

    asyncio.run(main())


def test_a_relaunch_finds_a_local_agent_running_and_then_gone(host):
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]) as agent:
        host.agent_started("chat", 1, process=identify(agent.pid))
        host.turn_start("chat", 1, "t1")
        host.relaunch(probe_local)
        agent.kill()
    assert host.view("chat")["agent"]["state"] == "orphaned"
    host.relaunch(probe_local)
    assert host.view("chat")["label"].startswith("Failed after")


def test_frames_that_a_host_feeds_in_become_its_books(host):
    host.agent_started("chat", 1)
    claude = Translator(protocol="claude", session="chat", agent=1)
    recording = Path(__file__).parents[2] / "cli/tests/cli/stopped.jsonl"
    for entry in map(json.loads, recording.read_text().splitlines()):
        if frame := entry.get("frame"):
            host.record(claude.overheard(frame) if entry["dir"] == "in" else claude.heard(json.dumps(frame)))
    host.evidence("chat", 1, "exited")
    assert host.view("chat")["turns"][0]["by"] == "person"
    # The agent is gone, so this is refused, and passed over.
    assert host.record(claude.heard(b'{"type":"system","subtype":"init"}')) == []
    with pytest.raises(RefusedError, match="no agent 2"):
        host.record(Translator(protocol="claude", session="chat", agent=2).heard("{}"))


def test_a_feed_keeps_its_host_open(tmp_path):
    with Host(tmp_path) as host:
        host.open_session("chat")
        host.send("chat", "m1", "person")
    effects = Host(tmp_path).effects()
    with pytest.raises(LastwordError, match="locked"):
        Host(tmp_path)
    assert next(effects)["send"] == "m1"


def test_an_interpreter_ends_cleanly_with_a_host_open_and_threads_waiting(tmp_path):
    script = """if 1:
        import sys, threading, lastword
        host = lastword.Host(sys.argv[1])
        host.open_session("chat")
        threading.Thread(target=list, args=[host.changes()], daemon=True).start()
        host._store.call("annotate", {"session": "chat", "data": "last"})
    """
    run_python(script, tmp_path)
    with Host(tmp_path) as host:
        assert host.view("chat")["data"] == "last"


@pytest.mark.unless_windows("needs fork")
def test_a_forked_child_is_told_and_does_not_hang(tmp_path):
    script = """if 1:
        import os, sys, warnings, lastword
        warnings.simplefilter("ignore")
        host = lastword.Host(sys.argv[1])
        if os.fork() == 0:
            try:
                host.hello()
            except lastword.LastwordError as error:
                sys.exit("fork" not in str(error))
        assert os.wait()[1] == 0
        host.hello()
    """
    run_python(script, tmp_path)


def test_an_interpreter_waits_for_a_callback_before_it_ends(tmp_path):
    script = """if 1:
        import sys, threading, time, lastword
        host, entered = lastword.Host(sys.argv[1]), threading.Event()
        def dawdle(_):
            entered.set()
            time.sleep(0.2)
            open(sys.argv[1] + "/finished", "w").close()
        host._store._closed.add_done_callback(dawdle)
        host.close()
        entered.wait()
    """
    run_python(script, tmp_path)
    assert (tmp_path / "finished").exists()
