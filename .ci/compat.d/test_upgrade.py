"""Today's command opens the release's stores whole, and carries on their conversations."""

import json
from pathlib import Path

import pytest

from commands import AGENT, Command, Json, Store, conversations, losses, run_arguments, tool_call
from stories import FORMS, begin, carry_on, in_form


def assert_opens_whole(released: Command, current: Command, store: Store) -> Json:
    # The release reads a backup, since opening the store itself would tidy it.
    backup = Store.new(released.home, "folder")
    released.call("backup", *store.flags, *backup.destination_flags)
    expected, found = released.contents(backup), current.contents(store)
    assert list(found) == list(expected)
    assert list(losses(expected, found)) == []
    return expected


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("form", FORMS)
def test_conversations_carry_on(released: Command, current: Command, place: str, form: str) -> None:
    store = Store.new(released.home, place)
    ids = begin(released, store)
    assert released.attempt(*run_arguments(store, "failed", "fail")).returncode == 3
    assert released.attempt(*run_arguments(store, "silent", "Hello", "--worker")).returncode == 9
    released.request(
        store,
        ("open", {"session": "own", "groups": ["g"]}),
        ("annotate", {"session": "own", "data": {"title": "Ünï", "conversation": 7}}),
        ("pause", {"group": "g"}),
        ("send", {"session": "own", "send": "m1", "by": "person", "text": "Later", "queue": True}),
    )
    store = in_form(released, store, form)

    before = assert_opens_whole(released, current, store)
    assert before["lead/a"]["data"]["team"] == {"agent": "second"}
    assert (before["chat"]["history"] == []) == (form == "snapshot_only")

    assert carry_on(current, store) == ids
    after = current.contents(store)
    assert list(after) == list(before)
    for session in ("chat", "task", "lead", "lead/a"):
        old, new = before[session]["turns"], after[session]["turns"]
        assert list(losses(old, new[: len(old)])) == []
        assert new[len(old)]["outcome"] == "completed"
    # What the first run migrated must serve the second, from a snapshot too.
    assert carry_on(current, in_form(current, store, "snapshot_only")) == ids


def test_a_worker_still_counts_as_a_member(released: Command, current: Command, place: str) -> None:
    store = Store.new(released.home, place)
    begin(released, store)
    start = tool_call("start_worker", name="b", task="Hello")
    output = current.run(store, "lead", f"{start}; call read_digest {{}}", "--team", "--max-workers=1")
    assert "- a: " in output
    assert "lead/b" not in current.contents(store)


def test_a_session_keeps_its_own_store(released: Command, current: Command) -> None:
    arguments = ["run", "--program", AGENT, "--session", "a b/c.d", "whoami"]
    ids = conversations(released.call(*arguments))
    assert ids and conversations(current.call(*arguments)) == ids


@pytest.mark.parametrize(("is_stopped", "outcome"), [(False, "failed"), (True, "interrupted")])
def test_a_killed_host_is_settled(
    released: Command, current: Command, place: str, is_stopped: bool, outcome: str
) -> None:
    store = Store.new(released.home, place)
    ids = conversations(released.run(store, "chat", "whoami"))
    with released.start(*run_arguments(store, "chat", "drone")) as host:
        try:
            released.wait_until_working(store, "chat")
            if is_stopped:
                released.call("stop", "chat", *store.flags)
        finally:
            host.kill()

    orphan = assert_opens_whole(released, current, store)["chat"]["agent"]["process"]["pid"]
    assert is_running(orphan)
    [view] = json.loads(current.call("status", *store.flags, "--json"))["sessions"]
    assert [turn["outcome"] for turn in view["turns"]] == ["completed", outcome]
    assert not is_running(orphan)
    assert ids and conversations(current.run(store, "chat", "whoami")) == ids
