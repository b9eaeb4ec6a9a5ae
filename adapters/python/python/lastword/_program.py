import shutil
from functools import cache
from importlib.metadata import PackageNotFoundError, files


@cache
def program() -> str:
    """The path of the `lastword` command that was installed with this package, or else that on the PATH."""
    try:
        installed = [
            file.locate() for file in files("lastword") or [] if file.name in ("lastword", "lastword.exe")
        ]
    except PackageNotFoundError:
        installed = []
    found = (shutil.which(str(candidate)) for candidate in [*installed, "lastword"])
    return next(filter(None, found), "lastword")
