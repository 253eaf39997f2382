"""A vault written by an earlier format opens whole. The fixtures are never regenerated."""

import json
import shutil

import pytest

from tests.support.files import texts
from tests.support.programs import ROOT
from vault.json_data import to_data

VERSION_1 = ROOT / "tests" / "fixtures" / "version-1"
WRITTEN_AT = 1_798_800_000  # past turns expire, so the clock stays near the fixture's


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(VERSION_1 / "vault", tmp_path / "stored")


def holds(found, expected):
    """Later versions may add fields, but must keep every one that was stored."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def test_version_1_opens_with_everything_that_it_held(stored, open_vault):
    vault = open_vault(stored, clock=lambda: WRITTEN_AT)

    found = {
        "entries": vault.entries(archived=True),
        "log": vault.log(-1, edits_each=-1),
        "reviews": vault.reviews(),
        "skills": vault.skills.list(),
        "turns": vault.sessions.all(),
        "queued": vault.learning.queued(),
        "model": vault.stats().model,
    }

    for part, expected in json.loads((VERSION_1 / "expected.json").read_bytes()).items():
        assert expected, part
        assert holds(to_data(found[part]), expected), part
    assert vault.problems() == []


def test_version_1s_history_and_reviews_still_work(stored, open_vault):
    vault = open_vault(stored, clock=lambda: WRITTEN_AT)

    vault.undo(3)
    vault.undo(4)
    vault.accept(vault.reviews()[0].id)

    assert texts(vault, "MEMORY")[:2] == ["Staging listens on 3080", "Lives in Bergen"]
    assert (stored / "projects" / "shop.md").read_text().endswith("\n# Traps\n- Totals are cached\n")


def test_version_1s_sidecar_is_enough_for_its_metadata(stored, open_vault):
    shutil.rmtree(stored / ".memvault")

    entry = open_vault(stored).get("deploy-day")

    assert (entry.importance, entry.tags, entry.title, entry.pinned) == (8, ("ops",), "Deploys", True)
