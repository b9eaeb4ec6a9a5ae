"""Joins the rustdoc JSON of the workspace's crates into that of one crate.

cargo-semver-checks sees nothing of an item that is re-exported from another crate. In the joined
crate every item is local, so it is checked under each path by which a user can name it, and may
move between crates. An internal crate's item that no stable crate re-exports has no such path.

Usage: link_rustdoc.py FOLDER OUTPUT STABLE_CRATE...
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# In rustdoc's JSON, a number under one of these keys is an item's id.
ID_KEYS = {"id", "items", "impls", "implementations", "fields", "variants", "tuple"}


def renumber(value: Any, new_id: Callable[[int], int], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: {} if name == "links" else renumber(part, new_id, name) for name, part in value.items()}
    if isinstance(value, list):
        return [renumber(part, new_id, key) for part in value]
    return new_id(value) if key in ID_KEYS and isinstance(value, int) else value


class Linker:
    def __init__(self) -> None:
        self.ids: dict[object, int] = {}
        self.index: dict[int, Json] = {}
        self.paths: dict[int, Json] = {}
        self.external_crates: dict[str, int] = {}

    def id_for(self, identity: object) -> int:
        return self.ids.setdefault(identity, len(self.ids))

    def add(self, name: str, crate: Json, local_crates: set[str]) -> int:
        """Returns the new id of the crate's root module."""

        def new_id(old: int) -> int:
            # All crates know an item by the path at which it is defined.
            summary = crate["paths"].get(str(old))
            return self.id_for((summary["kind"], *summary["path"]) if summary else (name, old))

        def new_crate_id(old: int) -> int:
            owner = crate["external_crates"][str(old)]["name"] if old else name
            if owner in local_crates:
                return 0
            return self.external_crates.setdefault(owner, len(self.external_crates) + 1)

        for item in crate["index"].values():
            crate_id = new_crate_id(item["crate_id"])
            # A copy of another of our crates' items must not replace the original.
            if item["crate_id"] == 0 or crate_id != 0:
                self.index[new_id(item["id"])] = renumber(item, new_id) | {"crate_id": crate_id}
        for old, summary in crate["paths"].items():
            self.paths[new_id(int(old))] = summary | {"crate_id": new_crate_id(summary["crate_id"])}
        root = new_id(crate["root"])
        self.index[root]["inner"]["module"]["is_crate"] = False
        return root

    def check_reexports(self) -> None:
        """A re-export that leads nowhere would pass unchecked."""
        for item in self.index.values():
            use = item["inner"].get("use")
            if use and item["visibility"] == "public" and use["id"] not in self.index:
                path = self.paths.get(use["id"], {}).get("path", [use["source"]])
                if path[0].startswith("lastword"):
                    sys.exit(f"{'::'.join(path)} is re-exported, and rustdoc did not describe it")


def link(crates: dict[str, Json], stable: list[str]) -> Json:
    """The result has a module for each stable crate."""
    linker = Linker()
    roots = {name: linker.add(name, crate, set(crates)) for name, crate in crates.items()}
    linker.check_reexports()
    root = linker.id_for("root")
    module = {"is_crate": True, "is_stripped": False, "items": [roots[name] for name in stable]}
    top = {"id": root, "name": "stable", "attrs": [], "inner": {"module": module}}
    linker.index[root] = linker.index[roots[stable[0]]] | top
    linker.paths[root] = {"crate_id": 0, "path": ["stable"], "kind": "module"}
    external = {
        number: {"name": name, "html_root_url": None, "path": ""}
        for name, number in linker.external_crates.items()
    }
    parts = {"root": root, "index": linker.index, "paths": linker.paths, "external_crates": external}
    return crates[stable[0]] | parts


if __name__ == "__main__":
    folder, output, *stable = sys.argv[1:]
    crates = {file.stem: json.loads(file.read_text()) for file in sorted(Path(folder).glob("lastword*.json"))}
    Path(output).write_text(json.dumps(link(crates, stable)))
