"""The platforms that have a package, and what each ecosystem calls them."""

import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "target" / "dist"


@dataclass(frozen=True)
class Platform:
    system: str
    cpu: str
    rust_target: str
    wheel_tag: str
    libc: str | None = None

    @property
    def name(self) -> str:
        return f"{self.system}-{self.cpu}{'-musl' if self.libc == 'musl' else ''}"

    @property
    def program_suffix(self) -> str:
        return ".exe" if self.system == "win32" else ""

    def library(self, name: str) -> str:
        return {"win32": f"{name}.dll", "darwin": f"lib{name}.dylib"}.get(self.system, f"lib{name}.so")

    @property
    def can_be_linked_here(self) -> bool:
        """Only a Mac has Apple's libraries."""
        return self.system == sys.platform or (self.system, sys.platform) == ("win32", "linux")


WINDOWS_TOOLS = "msvc" if sys.platform == "win32" else "gnu"
OLDEST_GLIBC = "2.28"
OLDEST_MACOS = "11.0"
PLATFORMS = [
    Platform("linux", "x64", "x86_64-unknown-linux-gnu", "manylinux_2_28_x86_64", "glibc"),
    Platform("linux", "arm64", "aarch64-unknown-linux-gnu", "manylinux_2_28_aarch64", "glibc"),
    Platform("linux", "x64", "x86_64-unknown-linux-musl", "musllinux_1_2_x86_64", "musl"),
    Platform("win32", "x64", f"x86_64-pc-windows-{WINDOWS_TOOLS}", "win_amd64"),
    Platform("darwin", "arm64", "aarch64-apple-darwin", "macosx_11_0_arm64"),
    Platform("darwin", "x64", "x86_64-apple-darwin", "macosx_11_0_x86_64"),
]
