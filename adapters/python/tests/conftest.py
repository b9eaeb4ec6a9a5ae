import os
import uuid

import pytest
from lastword import Host


@pytest.fixture
def postgres():
    return os.environ["LASTWORD_TEST_POSTGRES"]


@pytest.fixture(params=["folder", "postgres"])
def new_store(request, tmp_path):
    """Gives the arguments of `Host` for a new store."""

    def make():
        name = uuid.uuid4().hex
        if request.param == "folder":
            return {"data": tmp_path / name}
        return {"data": request.getfixturevalue("postgres"), "store": name}

    return make


@pytest.fixture
def host(tmp_path):
    with Host(tmp_path / "store") as host:
        host.open_session("chat")
        yield host


def pytest_runtest_setup(item):
    for mark in item.iter_markers("unless_windows"):
        if os.name == "nt":
            pytest.skip(*mark.args)
