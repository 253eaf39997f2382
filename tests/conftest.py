"""Fixtures for every test. No test reads or writes the real user's settings or memory."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.scripted_model import ScriptedModel
from vault import Vault

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_SETTINGS_OF_PROGRAMS = ("MEMVAULT_", "XDG_", "GIT_", "HERMES_", "DSH_", "DEEPSEEK_", "CLAUDE", "ANTHROPIC_")
_SETTINGS_OF_PROGRAMS += ("CODEX_", "OPENAI_", "OPENCODE_", "OPENCLAW_")
_CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")


def pytest_runtest_setup(item):
    """Skip on Windows what only POSIX can show."""
    if os.name == "nt" and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"needs {mark.args[0]}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home folder of the test's own. Only the download cache, which holds the embedding model, is shared."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(_SETTINGS_OF_PROGRAMS):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", _CACHE)
    monkeypatch.setenv("MEMVAULT_CONFIG", str(folder / "settings.toml"))
    return folder


@pytest.fixture
def folder(tmp_path):
    """An empty vault folder."""
    path = tmp_path / "memory"
    path.mkdir()
    return path


@pytest.fixture
def open_vault(folder):
    """Opens vaults, on `folder` unless told otherwise, and closes them afterwards."""
    opened = []

    def open_one(path=folder, **options):
        opened.append(Vault(path, **options))
        return opened[-1]

    yield open_one
    for vault in opened:
        vault.close()


@pytest.fixture
def vault(open_vault):
    """An open vault on `folder`, with default settings and no LLM."""
    return open_vault()


@pytest.fixture
def llm(monkeypatch):
    """A scripted OpenAI-compatible server on loopback, which vaults opened from now on will use."""
    with ScriptedModel() as server:
        monkeypatch.setenv("MEMVAULT_LLM_URL", server.url)
        monkeypatch.setenv("MEMVAULT_LLM_MODEL", "scripted")
        yield server
