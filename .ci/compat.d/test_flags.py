"""The command's subcommands and flags only grow."""

import os

import pytest

from flags import breaks, help_pages


@pytest.fixture(scope="module")
def released() -> dict[str, str]:
    return help_pages(os.environ["LASTWORD_TEST_RELEASED"])


def breaks_of_edit(pages: dict[str, str], subcommand: str, old: str, new: str) -> list[str]:
    name = f"lastword {subcommand}"
    assert old in pages[name]
    return list(breaks(pages, pages | {name: pages[name].replace(old, new)}))


def test_the_command_has_only_grown(released: dict[str, str]) -> None:
    found = list(breaks(released, help_pages(os.environ["LASTWORD_TEST_COMMAND"])))
    assert not found, "\n".join(found)


def test_a_lost_subcommand_is_found(released: dict[str, str]) -> None:
    rest = {name: page for name, page in released.items() if name != "lastword tour"}
    assert list(breaks(released, rest)) == ["lastword tour is gone"]


@pytest.mark.parametrize(
    ("subcommand", "old", "new", "expected"),
    [
        ("run", "--grace", "--mercy", "--grace is gone"),
        ("timeline", "-o, --", "    --", "-o is gone"),
        ("status", "--json ", "--json <FILE> ", "--json takes another kind of value"),
        ("run", "--data <DIR|URL>", "--data <DIR>", "--data takes another kind of value"),
        ("serve", "system, manual]", "system]", "--clock takes fewer words"),
        ("completions", "elvish, ", "", "argument 1 takes fewer words"),
        ("run", "[default: claude]", "[default: codex]", "--agent has another default"),
        ("status", "[OPTIONS]", "[OPTIONS] --data <DIR|URL>", "--data is now required"),
        ("status", "[OPTIONS]", "[OPTIONS] <SESSION>", "argument 1 is now required"),
    ],
)
def test_a_loss_is_found(
    released: dict[str, str], subcommand: str, old: str, new: str, expected: str
) -> None:
    assert breaks_of_edit(released, subcommand, old, new) == [f"lastword {subcommand}: {expected}"]


@pytest.mark.parametrize(
    ("subcommand", "old", "new"),
    [
        ("run", "Options:\n", "Options:\n      --new <N>  More\n"),
        ("serve", "system, manual]", "system, manual, frozen]"),
        ("compact", "--data <DIR>", "--data <DIR|URL>"),
        ("verify", "[OPTIONS] --data <DIR|URL>", "[OPTIONS]"),
    ],
)
def test_growth_is_allowed(released: dict[str, str], subcommand: str, old: str, new: str) -> None:
    assert breaks_of_edit(released, subcommand, old, new) == []
