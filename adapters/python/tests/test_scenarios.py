"""The rule scenarios, through the typed methods: every answer and every view must be the rules' own."""

import asyncio
import json
import os
from functools import partial
from pathlib import Path

import pytest
from lastword import AsyncHost, Host, RefusedError

FILES = sorted(Path(os.environ["LASTWORD_TEST_TRANSCRIPTS"]).iterdir())
assert FILES
each_file = pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)


def method(host, name):
    if name == "relaunch":
        return partial(host.call, name)
    return getattr(host, f"{name}_session" if name in ("open", "close") else name)


def play(file, new_store, open_host, wait):
    for scenario in json.loads(file.read_bytes()):
        reopen = partial(open_host, **new_store(), manual_clock=True)
        host = wait(reopen())
        for step in scenario["steps"]:
            if step == "crash":
                wait(host.close())
                host = wait(reopen())
                continue
            try:
                answer = wait(method(host, step["method"])(**step["params"]))["answer"]
            except RefusedError as refusal:
                answer = f"!{refusal.reason}"
            views = [wait(host.view(view["session"])) for view in step["views"]]
            assert (answer, views) == (step["answer"], step["views"]), scenario["title"]
        wait(host.close())


# The package's code is the same for either store, and a database is slow to open that often.
IN_POSTGRES = [it for it in FILES if it.stem == "t-evidence" or "LASTWORD_TEST_EVERY_SCENARIO" in os.environ]
assert IN_POSTGRES


@pytest.mark.parametrize(
    ("file", "new_store"),
    [(file, "folder") for file in FILES] + [(file, "postgres") for file in IN_POSTGRES],
    ids=lambda value: getattr(value, "stem", value),
    indirect=["new_store"],
)
def test_blocking(file, new_store):
    play(file, new_store, Host, lambda result: result)


@each_file
def test_asyncio(file, tmp_path_factory):
    with asyncio.Runner() as runner:
        play(file, lambda: {"data": tmp_path_factory.mktemp("store")}, AsyncHost.open, runner.run)
