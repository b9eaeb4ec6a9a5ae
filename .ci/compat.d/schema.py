"""Finds the changes to the protocol's JSON Schema that could break a client.

What a client sends may accept more than it did. What it reads may gain fields and words, but no type.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def breaks(old: Schema, new: Schema) -> list[str]:
    sent, read = Comparison(old, new, is_sent=True), Comparison(old, new, is_sent=False)
    found = [f"the type {name} is gone" for name in old["$defs"] if name not in new["$defs"]]
    for name, method in old["x-methods"].items():
        if current := new["x-methods"].get(name):
            found += sent.compare(f"{name}.params", method["params"], current["params"])
            found += read.compare(f"{name}.result", method["result"], current["result"])
        else:
            found.append(f"the method {name} is gone")
    for name, comparison in [("Request", sent), ("Notification", read), ("Failure", read)]:
        if name in new["$defs"]:
            found += comparison.compare(name, old["$defs"][name], new["$defs"][name])
    return found


def alternatives(schema: Schema | bool, root: Schema) -> list[Schema]:
    """Spells out references, unions and enums, so that each result has at most one type or word."""
    if isinstance(schema, bool):
        return [{}] if schema else []
    for keyword, value in schema.items():
        match keyword, value:
            case "$ref", _:
                options = [root["$defs"][value.removeprefix("#/$defs/")]]
            case "anyOf" | "oneOf", _:
                options = value
            case "enum", _:
                options = [{"const": word} for word in value]
            case "type", list():
                options = [{"type": name} for name in value]
            case "allOf" | "not" | "if" | "prefixItems", _:
                raise NotImplementedError(f"schemas with {keyword} cannot be compared yet")
            case _:
                continue
        rest = alternatives({key: part for key, part in schema.items() if key != keyword}, root)
        return [merge(a, b) for option in options for a in rest for b in alternatives(option, root)]
    return [schema | {"type": JSON_TYPES[type(schema["const"])]} if "const" in schema else schema]


def merge(outer: Schema, inner: Schema) -> Schema:
    properties = outer.get("properties", {}) | inner.get("properties", {})
    required = outer.get("required", []) + inner.get("required", [])
    return outer | inner | {"properties": properties, "required": required}


def type_of(schema: Schema) -> str:
    return str(schema.get("type", "object" if schema.get("properties") else "any"))


def name_of(schema: Schema) -> str:
    """What tells an alternative from its siblings: its word, its tag or its type."""
    if "const" in schema:
        return repr(schema["const"])
    fields = schema.get("properties", {}).items()
    tags = [f"{name}={part['const']}" for name, part in fields if isinstance(part, dict) and "const" in part]
    return ",".join(sorted(tags)) or type_of(schema)


@dataclass
class Comparison:
    old_root: Schema
    new_root: Schema
    is_sent: bool

    def compare(self, path: str, old: Schema | bool, new: Schema | bool) -> Iterator[str]:
        before, after = alternatives(old, self.old_root), alternatives(new, self.new_root)
        for was in before:
            name = name_of(was)
            place = f"{path}({name})" if "=" in name else path
            matches = [list(self.compare_one(place, was, now)) for now in after if name_of(now) == name]
            yield from min(matches, key=len, default=[f"{path}: {name} is gone"])
        if not self.is_sent:
            for name in sorted(set(map(type_of, after)) - set(map(type_of, before))):
                yield f"{path}: may now be {name}"

    def compare_one(self, path: str, old: Schema, new: Schema) -> Iterator[str]:
        fields = new.get("properties", {})
        for name, field in old.get("properties", {}).items():
            if name in fields:
                yield from self.compare(f"{path}.{name}", field, fields[name])
            else:
                yield f"{path}.{name} is gone"
        if type_of(old) == "array":
            yield from self.compare(f"{path}[]", old.get("items", True), new.get("items", True))
        if isinstance(values := old.get("additionalProperties"), dict):
            yield from self.compare(f"{path}.*", values, new.get("additionalProperties", True))

        was_required, is_required = set(old.get("required", [])), set(new.get("required", []))
        if self.is_sent:
            yield from (f"{path}.{name} is now required" for name in sorted(is_required - was_required))
            yield from (f"{path}: its {keyword} has changed" for keyword in changed_limits(old, new))
        else:
            optional = (was_required - is_required) & fields.keys()
            yield from (f"{path}.{name} may now be missing" for name in sorted(optional))


def changed_limits(old: Schema, new: Schema) -> Iterator[str]:
    """The keywords by which a value that was valid is now refused, or means something else."""
    yield from (key for key in LOWER_BOUNDS if key in new and (key not in old or new[key] > old[key]))
    yield from (key for key in UPPER_BOUNDS if key in new and (key not in old or new[key] < old[key]))
    if "pattern" in new and new["pattern"] != old.get("pattern"):
        yield "pattern"
    if "default" in old and new.get("default") != old["default"]:
        yield "default"
