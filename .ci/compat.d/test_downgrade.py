"""The release does no harm to a store that a later version has written."""

from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from commands import Command, Json, Result, Store, losses, request_lines, run_arguments
from newer import append_event, relabel_snapshots, stored_bytes
from stories import FORMS, begin, carry_on, in_form

# The release may close and forget this session, and carry on "chat".
SPARE = "spare"


@dataclass
class Attempt:
    result: Result
    # The new store, of a subcommand that makes one.
    copy: Store | None = None

    @property
    def is_refused(self) -> bool:
        return (
            self.result.returncode != 0 and "needs a lastword that reads format version" in self.result.stderr
        )

    @property
    def admits_loss(self) -> bool:
        return self.result.args[0] == "salvage" and "Lost: " in self.result.stdout


def every_subcommand(released: Command, store: Store) -> Iterator[Attempt]:
    """Runs each of the release's subcommands that takes a store."""
    for arguments in [["verify"], ["explain", "chat"], ["log"], ["timeline", "-o", "page.html"], ["status"]]:
        yield Attempt(released.attempt(*arguments, *store.flags))
    copies = [("backup", "folder"), ("copy", "folder"), ("copy", "postgres")]
    for subcommand, place in copies if store.name else [*copies, ("salvage", "folder")]:
        copy = Store.new(released.home, place)
        yield Attempt(released.attempt(subcommand, *store.flags, *copy.destination_flags), copy)
    for session in ("chat", SPARE):
        yield Attempt(released.attempt(*run_arguments(store, session, "Hello")))
    yield Attempt(released.attempt("stop", SPARE, *store.flags))
    forget = request_lines(("close", {"session": SPARE}), ("forget", {"session": SPARE}))
    yield Attempt(released.attempt("serve", *store.flags, stdin=forget))
    if not store.name:
        yield Attempt(released.attempt("compact", *store.flags))


def assert_keeps(before: Json, after: Json, attempt: Attempt) -> None:
    kept = {name: view for name, view in before.items() if name != SPARE}
    kept["chat"] = {field: kept["chat"][field] for field in ("turns", "sends", "history", "data")}
    assert list(losses(kept, after, growing=("history", "chat.turns", "chat.sends"))) == [], attempt


def assert_does_no_harm(released: Command, current: Command, store: Store) -> None:
    before = current.contents(store)
    untouched = stored_bytes(store)
    for attempt in every_subcommand(released, store):
        if attempt.is_refused:
            assert stored_bytes(store) == untouched, attempt
            continue
        assert attempt.result.returncode == 0, attempt
        assert_keeps(before, current.contents(store), attempt)
        if attempt.copy and not attempt.admits_loss:
            assert_keeps(before, current.contents(attempt.copy), attempt)
        untouched = stored_bytes(store)


def next_format(current: Command) -> int:
    [hello] = current.request(Store.new(current.home, "folder"), ("hello", {}))
    return int(hello["format"]) + 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("beginner", ["released", "current"])
def test_what_today_wrote_survives(
    released: Command, current: Command, place: str, form: str, beginner: str
) -> None:
    store = Store.new(released.home, place)
    ids = begin(released if beginner == "released" else current, store)
    carry_on(current, store)
    store = in_form(current, store, form)
    assert_does_no_harm(released, current, store)
    assert carry_on(current, store) == ids


def chat_in_form(released: Command, place: str, form: str) -> Store:
    store = Store.new(released.home, place)
    released.run(store, "chat", "Hello")
    return in_form(released, store, form)


def not_refused(released: Command, store: Store) -> list[Attempt]:
    """Also checks that nothing changes the store, and that no partial copy passes for a whole one."""
    untouched, attempts = stored_bytes(store), []
    for attempt in every_subcommand(released, store):
        assert stored_bytes(store) == untouched, attempt
        if attempt.copy and not attempt.admits_loss:
            assert released.attempt("verify", *attempt.copy.flags).returncode != 0, attempt
        attempts += [] if attempt.is_refused else [attempt]
    return attempts


@pytest.mark.parametrize("form", FORMS)
def test_a_newer_event_is_refused(released: Command, place: str, form: str) -> None:
    store = chat_in_form(released, place, form)
    append_event(store, version=2, is_skippable=False)
    # A folder's backup copies files, and decodes no event.
    expected = ["backup"] if place == "folder" else []
    assert [attempt.result.args[0] for attempt in not_refused(released, store)] == expected


def test_a_newer_snapshot_without_history_is_refused(released: Command, place: str) -> None:
    store = chat_in_form(released, place, "snapshot_only")
    relabel_snapshots(store, version=2)
    attempts = not_refused(released, store)
    expected = ["backup", "salvage"] if place == "folder" else []
    assert [attempt.result.args[0] for attempt in attempts] == expected
    assert all(attempt.admits_loss for attempt in attempts[1:])


def test_a_newer_snapshot_beside_its_history_is_passed_over(
    released: Command, current: Command, place: str
) -> None:
    store = chat_in_form(released, place, "snapshot")
    relabel_snapshots(store, next_format(current))
    assert_does_no_harm(released, current, store)


def test_a_skippable_event_is_kept(released: Command, current: Command, place: str) -> None:
    store = chat_in_form(released, place, "log")
    append_event(store, next_format(current), is_skippable=True)
    assert "Not checked: 1 item of a newer release" in released.call("verify", *store.flags)
    assert_does_no_harm(released, current, store)
