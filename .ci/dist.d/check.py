"""Installs this machine's packages from target/dist, and runs them with no compiler on the PATH.

It takes the platform's name, such as `linux-x64`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platforms import DIST, PLATFORMS, ROOT, Platform


def example(page: str, language: str) -> str:
    """The first block of this language in the manual's page, with the scripted agent."""
    block = (ROOT / "docs" / page).read_text("utf-8").split(f"```{language}\n")[1].split("```")[0]
    return re.sub('"(claude|codex)"', '"scripted"', block)


def expect(words: str, *command: str | Path, code: int = 0) -> None:
    """Runs it where no program can be found by name."""
    print(*command, flush=True)
    ended = subprocess.run(
        command, env=os.environ | {"PATH": os.getcwd()}, capture_output=True, encoding="utf-8"
    )
    if ended.returncode != code or words not in ended.stdout + ended.stderr:
        sys.exit(f"expected {words!r} and exit code {code}, but got {ended}")


def one(pattern: str) -> Path:
    [path] = DIST.glob(pattern)
    return path


def check_archive(platform: Platform) -> None:
    archive = one(f"lastword-[0-9]*-{platform.name}.[tz]*")
    shutil.unpack_archive(archive, "archive")
    [folder] = Path("archive").absolute().iterdir()
    expect("re-attaches", folder / f"lastword{platform.program_suffix}", "tour")


def check_npm(platform: Platform) -> None:
    node, npm = shutil.which("node") or "node", shutil.which("npm") or "npm"
    Path("package.json").write_text("{}")
    Path("host.mjs").write_text(example("supervisor.md", "js"), "utf-8")
    # Offline, so that no package of the same name can come from a registry.
    install = [
        npm,
        "install",
        "--offline",
        "--cache=npm-cache",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
    ]
    subprocess.run([*install, str(one("lastword-[0-9]*.tgz"))], check=True)
    expect(f"needs the package lastword-{platform.name};", node, "host.mjs", code=1)
    unknown = "Object.defineProperty(process, 'arch', { value: 'mips' }); require('lastword')"
    expect(f"has no build for {platform.system}-mips", node, "-e", unknown, code=1)

    subprocess.run([*install, str(one(f"lastword-{platform.name}-[0-9]*.tgz"))], check=True)
    expect("re-attaches", node, "node_modules/lastword/dist/bin.js", "tour")
    expect("Worked for", node, "host.mjs")

    # As an Electron app has it. There the archive is one file, which Node's functions read like a folder.
    shutil.copytree("node_modules", "app.asar/node_modules")
    unpacked = Path("app.asar.unpacked/node_modules", f"lastword-{platform.name}")
    shutil.copytree(Path("node_modules", unpacked.name), unpacked)
    expect(str(unpacked), node, "-p", "require('./app.asar/node_modules/lastword').program")


def check_wheel(platform: Platform) -> None:
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    programs = Path("venv", "Scripts" if os.name == "nt" else "bin").absolute()
    python, command = (programs / f"{name}{platform.program_suffix}" for name in ("python", "lastword"))
    expect(
        "Successfully installed",
        python,
        "-m",
        "pip",
        "install",
        "--no-index",
        one(f"*-{platform.wheel_tag}.whl"),
    )
    expect("re-attaches", command, "tour")
    expect("no_report", python, "-c", example("supervisor.md", "python"))


if __name__ == "__main__":
    [chosen] = (platform for platform in PLATFORMS if [platform.name] == sys.argv[1:])
    for check in check_archive, check_npm, check_wheel:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.chdir(scratch)
            try:
                check(chosen)
            finally:
                os.chdir(ROOT)
