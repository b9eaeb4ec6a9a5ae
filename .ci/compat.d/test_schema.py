"""The protocol's schema only grows."""

import json
import os
from pathlib import Path
from typing import Any

import pytest

from schema import Schema, breaks

GONE = object()


def released() -> Schema:
    return dict(json.loads(Path(os.environ["LASTWORD_TEST_RELEASED_SCHEMA"]).read_text()))


def edited(path: str, value: object) -> Schema:
    schema = released()
    *parents, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    place: Any = schema
    for step in parents:
        place = place[step]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return schema


def test_the_schema_has_only_grown() -> None:
    current = json.loads((Path(__file__).parents[2] / "docs/protocol.schema.json").read_text())
    found = breaks(released(), current)
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("x-methods/woke", GONE, "the method woke is gone"),
        ("$defs/Response", GONE, "the type Response is gone"),
        ("$defs/StopParams/properties/turn", GONE, "stop.params.turn is gone"),
        ("$defs/StopParams/properties/turn/type", "string", "stop.params.turn: null is gone"),
        ("$defs/StopParams/properties/all/type", "string", "stop.params.all: boolean is gone"),
        ("$defs/StopParams/properties/all/default", True, "stop.params.all: its default has changed"),
        ("$defs/StopParams/required", ["session", "by", "why"], "stop.params.why is now required"),
        ("$defs/WaitParams/properties/until/minimum", 1, "wait.params.until: its minimum has changed"),
        ("$defs/By/oneOf/0", GONE, "stop.params.by: 'person' is gone"),
        ("$defs/Command/oneOf/0", GONE, "atomic.params.commands[]: method=stop is gone"),
        ("$defs/TurnView/properties/mark", GONE, "view.result.turns[].mark is gone"),
        ("$defs/View/properties/busy/type", ["boolean", "null"], "view.result.busy: may now be null"),
        ("$defs/Answered/required", [], "stop.result.answer may now be missing"),
        ("$defs/Effect/oneOf/0/properties/text", GONE, "view.result.effects[](kind=deliver).text is gone"),
        ("$defs/ErrorReason/anyOf/1/enum/0", GONE, "Failure.data.reason: 'parse_error' is gone"),
        ("$defs/Notification/oneOf/2", GONE, "Notification: method=lost is gone"),
    ],
)
def test_a_loss_is_found(path: str, value: object, expected: str) -> None:
    assert expected in breaks(released(), edited(path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("x-methods/new", {"params": {}, "result": {}}),
        ("$defs/StopParams/properties/why", {"type": "string"}),
        ("$defs/StopParams/properties/all/type", ["boolean", "null"]),
        ("$defs/StopParams/required", ["session"]),
        ("$defs/View/properties/new", {"type": "string"}),
        ("$defs/Tone", {"enum": ["muted", "red", "green"]}),
    ],
)
def test_growth_is_allowed(path: str, value: object) -> None:
    assert breaks(released(), edited(path, value)) == []
