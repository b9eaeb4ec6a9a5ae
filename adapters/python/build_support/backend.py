"""maturin's build backend, which also puts the `lastword` command into the wheel.

`LASTWORD_PROFILE=dev` makes a debug build of the command.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import maturin


def __getattr__(hook: str) -> Any:
    return getattr(maturin, hook)


def build_wheel(wheel_directory: str, *arguments: Any, **options: Any) -> str:
    return _add_command(wheel_directory, maturin.build_wheel(wheel_directory, *arguments, **options))


def build_editable(wheel_directory: str, *arguments: Any, **options: Any) -> str:
    return _add_command(wheel_directory, maturin.build_editable(wheel_directory, *arguments, **options))


def _add_command(folder: str, name: str) -> str:
    wheel = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*wheel, "unpack", "--dest", scratch, Path(folder, name)], check=True)
        [unpacked] = Path(scratch).iterdir()
        scripts = unpacked / f"{unpacked.name}.data" / "scripts"
        scripts.mkdir(parents=True, exist_ok=True)
        shutil.copy(_build_command(), scripts)
        subprocess.run([*wheel, "pack", "--dest-dir", folder, unpacked], check=True)
    return name


def _build_command() -> str:
    profile = os.environ.get("LASTWORD_PROFILE", "release")
    cargo = ["cargo", "build", "-p", "lastword-cli", "--profile", profile]
    messages = subprocess.check_output([*cargo, "--message-format", "json-render-diagnostics"])
    [command] = filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))
    return str(command)
