"""Compiles once for each platform, and makes its npm package, its wheel and its archive of the command."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from platforms import DIST, OLDEST_GLIBC, OLDEST_MACOS, PLATFORMS, ROOT, Platform

NODE, PYTHON = ROOT / "adapters" / "node", ROOT / "adapters" / "python"
MANIFEST = json.loads((NODE / "package.json").read_bytes())
VERSION = MANIFEST["version"]


def run(program: str, *arguments: str | Path, folder: Path = ROOT, **variables: str) -> None:
    found = shutil.which(program) or program
    subprocess.run([found, *arguments], cwd=folder, env=os.environ | variables, check=True)


def compile_for(platform: Platform) -> Path:
    """Returns the folder that has the command and the two native modules."""
    target, built = platform.rust_target, ROOT / "target" / "dist-build"
    # A module cannot have its own copy of musl, and a Windows program must not need Visual C++'s library.
    runtime = {"musl": "-Ctarget-feature=-crt-static", "msvc": "-Ctarget-feature=+crt-static"}
    run(
        "cargo",
        "zigbuild" if platform.system == "linux" else "build",
        *["--locked", "--profile=dist", "-plastword-cli", "-plastword-node", "-plastword-python"],
        f"--target={target}.{OLDEST_GLIBC}" if platform.libc == "glibc" else f"--target={target}",
        f"--target-dir={built}",
        RUSTFLAGS=runtime.get(target.rpartition("-")[2], ""),
        MACOSX_DEPLOYMENT_TARGET=OLDEST_MACOS,
        PYO3_NO_PYTHON="1",
        PYO3_BUILD_EXTENSION_MODULE="1",
    )
    return built / target / "dist"


def with_licences(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, folder)
    return folder


def npm_pack(folder: Path, manifest: dict[str, Any]) -> None:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2))
    run("npm", "pack", "--loglevel=warn", "--pack-destination", DIST, folder=folder)


def pack_npm_main(scratch: Path) -> None:
    """It has no native file. npm installs the one optional dependency that fits the machine."""
    package = with_licences(scratch / "npm")
    run("node", NODE / "node_modules/typescript/bin/tsc", "-p", NODE, "--outDir", package / "dist")
    shutil.copy(NODE / "README.md", package)
    manifest = {key: value for key, value in MANIFEST.items() if key not in ("scripts", "devDependencies")}
    manifest["files"] = ["dist", "LICENSE-*"]
    npm_pack(
        package, manifest | {"optionalDependencies": {f"lastword-{it.name}": VERSION for it in PLATFORMS}}
    )


def pack_npm(platform: Platform, built: Path, scratch: Path) -> None:
    package, cpu = with_licences(scratch / "npm"), f"{platform.system}-{platform.cpu}"
    shutil.copy(built / platform.library("lastword_node"), package / f"lastword.{cpu}.node")
    suffix = platform.program_suffix
    shutil.copy(built / f"lastword{suffix}", package / f"lastword-{cpu}{suffix}")
    manifest = {
        "name": f"lastword-{platform.name}",
        "version": VERSION,
        "description": f"The native files of lastword for {platform.name}.",
        "license": MANIFEST["license"],
        "os": [platform.system],
        "cpu": [platform.cpu],
        # Yarn would leave it in a zip file, from which no program can be started.
        "preferUnplugged": True,
    }
    npm_pack(package, manifest | ({"libc": [platform.libc]} if platform.libc else {}))


def pack_wheel(platform: Platform, built: Path, scratch: Path) -> None:
    wheel, name = scratch / "wheel", f"lastword-{VERSION}"
    shutil.copytree(PYTHON / "python", wheel, ignore=shutil.ignore_patterns("__pycache__", "*.so", "*.pyd"))
    module = "_native.pyd" if platform.system == "win32" else "_native.abi3.so"
    shutil.copy(built / platform.library("_native"), wheel / "lastword" / module)
    scripts = wheel / f"{name}.data" / "scripts"
    scripts.mkdir(parents=True)
    shutil.copy(built / f"lastword{platform.program_suffix}", scripts)

    run("maturin", "pep517", "write-dist-info", "--metadata-directory", wheel, folder=PYTHON)
    about = with_licences(wheel / f"{name}.dist-info")
    tag = f"cp311-abi3-{platform.wheel_tag}"
    (about / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: lastword\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", DIST, wheel)


def pack_archive(platform: Platform, built: Path, scratch: Path) -> None:
    name = f"lastword-{VERSION}-{platform.name}"
    shutil.copy(built / f"lastword{platform.program_suffix}", with_licences(scratch / name))
    shutil.make_archive(str(DIST / name), "zip" if platform.system == "win32" else "gztar", scratch, name)


def main() -> None:
    linkable = {platform.name: platform for platform in PLATFORMS if platform.can_be_linked_here}
    parser = argparse.ArgumentParser(prog=".ci/dist")
    parser.add_argument("platform", nargs="*", help=", ".join(linkable))
    names = parser.parse_args().platform or list(linkable)
    if others := [name for name in names if name not in linkable]:
        parser.error(f"this machine cannot build for {others[0]}; choose among {', '.join(linkable)}")

    DIST.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pack_npm_main(Path(scratch))
        for name in names:
            built = compile_for(linkable[name])
            for pack in pack_npm, pack_wheel, pack_archive:
                pack(linkable[name], built, Path(scratch, name))


if __name__ == "__main__":
    main()
