"""A bare remote, and machines that sync with it."""

import pytest

from tests.sync.helpers import git
from tests.sync.last_release import unpack


class Clock:
    """Moves on at each look, so that what is done later is later."""

    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        self.now += 0.001
        return self.now


@pytest.fixture(autouse=True)
def no_embeddings(home, monkeypatch):
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(tmp_path, open_vault, clock):
    """Opens the vault of a machine that does not sync yet."""

    def open_one(name, **options):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
        return open_vault(tmp_path / name, clock=clock, **options)

    return open_one


@pytest.fixture
def joined(machine, remote):
    """Opens the vault of a machine that syncs with the remote."""

    def open_one(name, **options):
        vault = machine(name, **options)
        vault.sync.start(str(remote))
        git(vault.folder, "config", "memvault.machine", vault.folder.name)
        return vault

    return open_one


@pytest.fixture
def laptop(joined):
    return joined("laptop")


@pytest.fixture
def desktop(joined):
    return joined("desktop")


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    """A folder with the last release's package."""
    return unpack(tmp_path_factory.mktemp("last-release"))
