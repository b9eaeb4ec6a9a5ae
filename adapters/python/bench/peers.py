"""Runs lastword's Python package beside sqlite3. docs/performance.md gives the method."""

import argparse
import asyncio
import json
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from lastword import AsyncHost, Host

AT_ONCE = 100
# A chat can wait through the other contestants' rounds between its Stop and its turn's end.
GRACE_MS = 600_000


class Command(NamedTuple):
    line: str
    method: str
    params: dict[str, Any]


# It stores lists of commands, one list after the other, for as long as it gets them.
Store = Callable[[Iterator[list[Command]]], None]


@dataclass
class Contestant:
    name: str
    store: Store
    commands: Iterator[Command]
    at_once: int
    supply: int = 100
    ready: list[list[Command]] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)

    def run_round(self, seconds: float) -> None:
        self.ready += [
            list(islice(self.commands, self.at_once)) for _ in range(self.supply - len(self.ready))
        ]
        time.sleep(seconds / 3)
        done, began, processor = 0, time.perf_counter(), time.process_time()

        def lists() -> Iterator[list[Command]]:
            nonlocal done
            while done < len(self.ready) and time.perf_counter() - began < seconds:
                yield self.ready[done]
                done += 1

        self.store(lists())
        took = time.perf_counter() - began
        self.costs.append(1e6 * (time.process_time() - processor) / (done * self.at_once))
        self.rates.append(done * self.at_once / took)
        self.supply = max(self.supply, int(1.5 * done * seconds / took))
        del self.ready[:done]


class Field:
    def __init__(self, workload: Path, once: bool, endings: ExitStack) -> None:
        self.workload, self.once, self.endings = workload, once, endings
        self.runner = endings.enter_context(asyncio.Runner())

    def folder(self) -> Path:
        """Beside the build, since the system's temporary folder is often in memory."""
        return Path(self.endings.enter_context(TemporaryDirectory(dir=self.workload.parent)))

    def commands(self) -> tuple[Iterator[Command], Iterator[Command]]:
        """Those that open the chats, and the rest."""
        printer = subprocess.Popen(
            [str(self.workload), *["--once"] * self.once], stdout=subprocess.PIPE, text=True
        )
        lines = self.endings.enter_context(printer).stdout
        assert lines is not None

        def parse(line: str) -> Command:
            return Command(line, **json.loads(line))

        return map(parse, takewhile(str.strip, lines)), map(parse, lines)

    def sqlite(self, name: str, at_once: int) -> Contestant:
        """A transaction for each list. The rows are ready made, and the table has no index."""
        database = sqlite3.connect(self.folder() / "events.db", isolation_level=None)
        self.endings.enter_context(closing(database)).executescript(
            """PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE events (session, record)"""
        )
        insert = "INSERT INTO events VALUES (?, ?)"

        def store_each(lists: Iterator[list[Command]]) -> None:
            for [it] in lists:
                database.execute(insert, (it.params["session"], it.line))

        def store_together(lists: Iterator[list[Command]]) -> None:
            for commands in lists:
                database.execute("BEGIN")
                database.executemany(insert, [(it.params["session"], it.line) for it in commands])
                database.execute("COMMIT")

        opening, commands = self.commands()
        list(opening)
        return Contestant(name, store_each if at_once == 1 else store_together, commands, at_once)

    def opened_chats(self) -> tuple[Path, Iterator[Command]]:
        folder, (opening, commands) = self.folder(), self.commands()
        host = self.runner.run(AsyncHost.open(folder, interrupt_grace_ms=GRACE_MS))
        self.runner.run(gather_each(host, iter(lambda: list(islice(opening, 1000)), [])))
        self.runner.run(host.close())
        return folder, commands

    def blocking(self, name: str, polling: bool) -> Contestant:
        folder, commands = self.opened_chats()
        host = self.endings.enter_context(Host(folder, polling=polling, interrupt_grace_ms=GRACE_MS))

        def store(lists: Iterator[list[Command]]) -> None:
            for [it] in lists:
                host.call(it.method, **it.params)

        return Contestant(name, store, commands, 1)

    def with_asyncio(self, name: str, at_once: int, polling: bool) -> Contestant:
        folder, commands = self.opened_chats()
        host = self.runner.run(AsyncHost.open(folder, polling=polling, interrupt_grace_ms=GRACE_MS))
        self.endings.callback(lambda: self.runner.run(host.close()))
        store = await_each if at_once == 1 else gather_each
        return Contestant(name, lambda lists: self.runner.run(store(host, lists)), commands, at_once)


async def await_each(host: AsyncHost, lists: Iterator[list[Command]]) -> None:
    for [it] in lists:
        await host.call(it.method, **it.params)


async def gather_each(host: AsyncHost, lists: Iterator[list[Command]]) -> None:
    for commands in lists:
        await asyncio.gather(*[host.call(it.method, **it.params) for it in commands])


def race(entries: Field, rounds: int, seconds: float) -> list[Contestant]:
    contestants = [
        entries.sqlite("sqlite3, a row a transaction", 1),
        entries.sqlite("sqlite3, 100 rows a transaction", AT_ONCE),
        entries.blocking("lastword, one call at a time", polling=True),
        entries.blocking("lastword, the same without polling", polling=False),
        entries.with_asyncio("asyncio, one call at a time", 1, polling=True),
        entries.with_asyncio("asyncio, 100 calls at once", AT_ONCE, polling=True),
        entries.with_asyncio("asyncio, 100 without polling", AT_ONCE, polling=False),
    ]
    for number in range(1 + rounds):
        for contestant in contestants if number % 2 else reversed(contestants):
            contestant.run_round(seconds)
    for contestant in contestants:
        # The first round warms it up.
        del contestant.rates[0], contestant.costs[0]
    return contestants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path, help="the program that prints the commands")
    parser.add_argument("--once", action="store_true", help="one short round, to see that it works")
    given = parser.parse_args()
    with ExitStack() as endings:
        contestants = race(
            Field(given.workload, given.once, endings), *((1, 0.01) if given.once else (21, 0.2))
        )
    print(f"{'':36}{'a second':>10}{'slowest':>10}{'fastest':>10}{'processor µs':>14}{'× the first':>13}")
    for it in contestants:
        rates = "".join(f"{rate:10.0f}" for rate in (median(it.rates), min(it.rates), max(it.rates)))
        ratio = median(it.rates) / median(contestants[0].rates)
        print(f"{it.name:36}{rates}{median(it.costs):14.0f}{ratio:13.2f}")


if __name__ == "__main__":
    main()
