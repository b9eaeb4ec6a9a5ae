import os
from pathlib import Path

import pytest

from commands import Command


@pytest.fixture
def released(tmp_path: Path) -> Command:
    return Command(os.environ["LASTWORD_TEST_RELEASED"], tmp_path)


@pytest.fixture
def current(tmp_path: Path) -> Command:
    return Command(os.environ["LASTWORD_TEST_COMMAND"], tmp_path)


@pytest.fixture(params=["folder", "postgres"])
def place(request: pytest.FixtureRequest) -> str:
    return str(request.param)
