"""Finds the changes to the command's help that could break a script."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

# An option or a positional argument, with its description, which may go on in deeper lines.
ENTRY = re.compile(r"^ {2,6}([-<\[]\S*(?: \S+)*)(.*(?:\n {7,}[^- ].*)*)", re.MULTILINE)


@dataclass
class Argument:
    takes_value: bool
    # The forms that its value can take, as in DIR|URL.
    forms: set[str]
    # Empty if any word will do.
    words: set[str]
    default: str | None


def help_pages(program: str, *subcommand: str) -> dict[str, str]:
    page = subprocess.run([program, *subcommand, "-h"], capture_output=True, text=True, check=True).stdout
    pages = {" ".join(["lastword", *subcommand]): page}
    listing = page.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        if name != "help":
            pages |= help_pages(program, *subcommand, name)
    return pages


def arguments(page: str) -> dict[str, Argument]:
    """Each option under each of its names, and the positional arguments by their number."""
    found: dict[str, Argument] = {}
    positionals = 0
    for spelling, description in ENTRY.findall(page):
        names = re.findall(r"(?:^|, )(--?\w[\w-]*)", spelling)
        value = re.sub(r"^(?:--?\w[\w-]*(?:, )?)*", "", spelling).strip()
        words = re.search(r"\[possible values: (.*?)\]", description)
        default = re.search(r"\[default: (.*?)\]", description)
        argument = Argument(
            takes_value=value.startswith("<") if names else True,
            forms=set(re.findall(r"[A-Z_]+", value)) if names else set(),
            words=set(words[1].split(", ")) if words else set(),
            default=default[1] if default else None,
        )
        positionals += not names
        found |= dict.fromkeys(names or [f"argument {positionals}"], argument)
    return found


def required(page: str) -> set[str]:
    usage = page.partition("Usage: ")[2].partition("\n")[0]
    usage = re.sub(r"(--[\w-]+) <.*?>", r"\1", usage)
    usage = re.sub(r"\[.*?\]", "", usage)
    positionals = {f"argument {number + 1}" for number in range(usage.count("<"))}
    return positionals | set(re.findall(r"--[\w-]+", usage))


def breaks(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for command, page in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        for name in sorted(required(new[command]) - required(page)):
            yield f"{command}: {name} is now required"
        current = arguments(new[command])
        for name, was in arguments(page).items():
            now = current.get(name)
            if now is None:
                yield f"{command}: {name} is gone"
            elif was.takes_value != now.takes_value or not was.forms <= now.forms:
                yield f"{command}: {name} takes another kind of value"
            elif now.words and not (was.words and was.words <= now.words):
                yield f"{command}: {name} takes fewer words"
            elif was.default not in (None, now.default):
                yield f"{command}: {name} has another default"
