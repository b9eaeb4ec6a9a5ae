"""Runs a `lastword` command, the release's or today's, on a store."""

import json
import os
import re
import shlex
import subprocess
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Result = subprocess.CompletedProcess[str]

AGENT = str(Path(__file__).with_name("agent"))
# Only a failing test waits this long.
PATIENCE_S = 60


@dataclass
class Store:
    data: str
    name: str | None = None

    @staticmethod
    def new(home: Path, place: str) -> "Store":
        name = uuid.uuid4().hex
        return (
            Store(str(home / name))
            if place == "folder"
            else Store(os.environ["LASTWORD_TEST_POSTGRES"], name)
        )

    @property
    def flags(self) -> list[str]:
        return ["--data", self.data, *(["--store", self.name] if self.name else [])]

    @property
    def destination_flags(self) -> list[str]:
        return ["--to", self.data, *(["--to-store", self.name] if self.name else [])]


@dataclass
class Command:
    program: str
    home: Path

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        environment = {name: os.environ[name] for name in ("PATH", "LASTWORD_TEST_RELEASED")}
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.home,
            env=environment | {"HOME": str(self.home)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def attempt(self, *arguments: str, stdin: str = "") -> Result:
        with self.start(*arguments) as process:
            try:
                stdout, stderr = process.communicate(stdin, PATIENCE_S)
            finally:
                process.kill()
        return Result(arguments, process.returncode, stdout, stderr)

    def call(self, *arguments: str, stdin: str = "") -> str:
        result = self.attempt(*arguments, stdin=stdin)
        assert result.returncode == 0, result
        return result.stdout

    def request(self, store: Store, *calls: tuple[str, Json]) -> list[Json]:
        output = self.call("serve", *store.flags, "--clock=manual", stdin=request_lines(*calls))
        replies = [json.loads(line) for line in output.splitlines()]
        assert len(replies) == len(calls) and all("result" in reply for reply in replies), replies
        return [reply["result"] for reply in replies]

    def contents(self, store: Store) -> Json:
        """Each session's view and history. It verifies the store first, and settles nothing."""
        self.call("verify", *store.flags)
        [listing] = self.request(store, ("sessions", {}))
        names = [summary["session"] for summary in listing["sessions"]]
        views = [("view", {"session": name}) for name in names]
        histories = [("history", {"session": name, "limit": 1000}) for name in names]
        results = self.request(store, *views, *histories)
        contents = {}
        for name, view, history in zip(names, results[: len(names)], results[len(names) :], strict=True):
            assert history["next"] is None
            # Sentences for people may be reworded.
            entries = [{key: entry[key] for key in entry if key != "text"} for entry in history["entries"]]
            contents[name] = view | {"history": entries}
        return contents

    def run(self, store: Store, session: str, prompt: str, *options: str) -> str:
        return self.call(*run_arguments(store, session, prompt, *options))

    def lead(self, store: Store, prompt: str) -> str:
        # With two kinds of worker, one that lost its membership would get the wrong agent.
        kinds = [
            f"--worker-agent={name}=claude {shlex.quote(AGENT)} --name={name}" for name in ("first", "second")
        ]
        return self.run(store, "lead", prompt, "--team", *kinds)

    def wait_until_working(self, store: Store, session: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while "Working" not in self.attempt("explain", session, *store.flags).stdout:
            assert time.monotonic() < deadline, f"{session} never began its turn"
            time.sleep(0.05)


def run_arguments(store: Store, session: str, prompt: str, *options: str) -> list[str]:
    return ["run", *store.flags, "--program", AGENT, "--session", session, *options, prompt]


def request_lines(*calls: tuple[str, Json]) -> str:
    requests = ({"jsonrpc": "2.0", "id": 1, "method": method, "params": params} for method, params in calls)
    return "".join(json.dumps(request) + "\n" for request in requests)


def tool_call(tool: str, **arguments: str) -> str:
    return f"call {tool} {json.dumps(arguments)}"


def conversations(output: str) -> dict[str, str]:
    """The conversation of each agent that answered "whoami"."""
    return dict(re.findall(r"(\w+) in (conversation-\w+)", output))


def losses(old: Any, new: Any, path: str = "", growing: tuple[str, ...] = ("history",)) -> Iterator[str]:
    """What `new` lacks of `old`. Objects may gain fields, and the `growing` lists may get longer."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, part in old.items():
            if key in new:
                yield from losses(part, new[key], f"{path}.{key}", growing)
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(new) < len(old) or (len(new) > len(old) and not path.endswith(growing)):
            yield f"{path} had {len(old)} items, and has {len(new)}"
        for index, (was, now) in enumerate(zip(old, new, strict=False)):
            yield from losses(was, now, f"{path}[{index}]", growing)
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}"
