"""The conversations in the tests' stores, which either command can begin or carry on."""

from commands import Command, Store, conversations, tool_call

# How a store can hold its state: as a log, with a snapshot beside it, or as a snapshot alone.
FORMS = ["log", "snapshot", "snapshot_only"]


def begin(command: Command, store: Store) -> dict[str, dict[str, str]]:
    """Returns the conversations of a chat, of a script's worker, and of a team."""
    start = tool_call("start_worker", name="a", task="report done whoami", agent="second")
    ids = talk(command, store, start)
    assert [sorted(agents) for agents in ids.values()] == [["leader"], ["leader"], ["leader", "second"]]
    return ids


def carry_on(command: Command, store: Store) -> dict[str, dict[str, str]]:
    return talk(command, store, tool_call("send_to_worker", worker="a", text="report done whoami"))


def talk(command: Command, store: Store, order: str) -> dict[str, dict[str, str]]:
    return {
        "chat": conversations(command.run(store, "chat", "whoami")),
        "task": conversations(command.run(store, "task", "report done whoami", "--worker")),
        "team": conversations(command.lead(store, f"whoami; {order}")),
    }


def in_form(command: Command, store: Store, form: str) -> Store:
    """Only a folder can be compacted, so a database's store goes there and back."""
    if form == "log":
        return store
    folder = Store.new(command.home, "folder") if store.name else store
    if store.name:
        command.call("copy", *store.flags, *folder.destination_flags)
    command.call("compact", *folder.flags, *(["--keep-bytes=0"] if form == "snapshot_only" else []))
    if store.name:
        store = Store.new(command.home, "postgres")
        command.call("copy", *folder.flags, *store.destination_flags)
    assert "snapshot" in command.call("verify", *store.flags)
    return store
