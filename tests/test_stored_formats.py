"""A vault written in any released format opens whole. The fixtures are never regenerated."""

import json
import shutil

import pytest

from tests.projects.repositories import repository
from tests.support.files import retype, texts
from tests.support.programs import ROOT
from vault import Entry
from vault.json_data import to_data
from vault.learn.capture.database import LearningDatabase

FIXTURES = ROOT / "tests" / "fixtures"
WRITTEN_AT = 1_798_800_000  # past turns expire, so the clock stays near the fixtures'


@pytest.fixture
def stored(tmp_path, open_vault):
    """Opens a copy of the vault of one version."""

    def open_copy(version, *, with_history=True):
        fixture = FIXTURES / f"version-{version}"
        shutil.copytree(fixture / "vault", tmp_path / "vault")
        for packed in fixture.glob("git.zip"):  # its `.git` and its remote, which git itself can't track
            shutil.unpack_archive(packed, tmp_path)
        if not with_history:
            shutil.rmtree(tmp_path / "vault" / ".memvault")
        return open_vault(tmp_path / "vault", clock=lambda: WRITTEN_AT)

    return open_copy


def everything_in(vault):
    return {
        "entries": vault.entries(archived=True, hand_offs=True),
        "log": vault.log(-1, edits_each=-1),
        "reviews": vault.reviews(),
        "skills": vault.skills.list(),
        "turns": vault.sessions.all(),
        "queued": vault.learning.queued(),
        "model": vault.stats().model,
        "projects": vault.projects(),
        "people": vault.people.list(),
        "marks": sorted(vault.store.marks(), key=lambda mark: mark.id),
        "receipts": [vault.receipts.of(session) for session in vault.receipts.sessions()],
        "failures": vault.failures.all(),
        "sync": vault.sync.status(),
    }


def expected_of(version):
    return json.loads((FIXTURES / f"version-{version}" / "expected.json").read_bytes())


def holds(found, expected):
    """Later versions may add fields, but must keep every one that was stored."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("version", [1, 2, 3])
def test_it_opens_with_everything_that_it_held(stored, version):
    vault = stored(version)

    found = to_data(everything_in(vault))

    for part, expected in expected_of(version).items():
        assert expected, part
        assert holds(found[part], expected), part
    assert vault.problems() == []


def test_version_1s_history_and_reviews_still_work(stored):
    vault = stored(1)

    vault.undo(3)
    vault.undo(4)
    vault.accept(vault.reviews()[0].id)

    assert texts(vault, "MEMORY")[:2] == ["Staging listens on 3080", "Lives in Bergen"]
    assert (vault.folder / "projects" / "shop.md").read_text().endswith("\n# Traps\n- Totals are cached\n")


def test_version_1s_sidecar_is_enough_for_its_metadata(stored):
    entry = stored(1, with_history=False).get("deploy-day")

    assert (entry.importance, entry.tags, entry.title, entry.pinned) == (8, ("ops",), "Deploys", True)


def test_the_newest_fixture_uses_every_field():
    blank, entries = to_data(Entry(id="", text="", file="")), expected_of(3)["entries"]

    assert [name for name in blank if all(entry.get(name) in (None, blank[name]) for entry in entries)] == []


@pytest.mark.parametrize("version", [2, 3])
def test_the_sidecars_are_enough_for_all_that_travels(stored, version):
    vault = stored(version, with_history=False)

    unused = [entry | {"hits": 0, "last_used": 0} for entry in expected_of(version)["entries"]]
    assert holds(to_data(vault.entries(archived=True, hand_offs=True)), unused)
    assert vault.was_erased("I earn 91k at Numbatcorp")


def test_version_2s_history_reviews_projects_and_sync_still_work(stored, home):
    vault, shop = stored(2), repository(home / "store", "https://example.org/acme/shop")
    renaming = next(change for change in vault.log(-1) if change.source == "editor")

    vault.undo(renaming.id)
    vault.redo(next(change.undoes for change in vault.log(-1)[::-1] if change.undoes))
    vault.accept(vault.reviews()[0].id)
    report = vault.sync.run()

    assert "\n## Likes\n- Green tea\n" in (vault.folder / "USER.md").read_text()
    assert vault.get("deploy-day").text == "Deploys go out on Mondays"
    assert "Uses yarn" in vault.opener(workspace=shop)
    assert (report.files_came, report.went.added, report.went.changed) == ([], 1, 3)


def test_version_3s_guards_hand_offs_and_wishes_still_work(stored, home):
    vault, shop = stored(3), repository(home / "store", "https://example.org/acme/shop")
    session = vault.session("s7", workspace=shop)

    opener = session.brief("where were we?")

    assert "Still to do: the e-mail" in opener
    assert "Explain the plan before editing" in opener
    assert "Never run migrations against prod" in session.before(command="migrate prod")
    [(wish,)] = LearningDatabase(vault.store.folder).rows("SELECT habit FROM wishes")
    assert json.loads(wish)["text"] == "Show the diff before committing"


def test_version_3s_headings_history_reviews_and_sync_still_work(stored):
    vault = stored(3)

    retype(vault.path("MEMORY"), "a branch\n", "a branch\n- Test first\n")
    vault.undo(next(change.id for change in vault.log(-1) if change.note == "organised"))
    for review in vault.reviews():
        vault.accept(review.id)
    vault.sync.run()

    rules = [entry.text for entry in vault.entries(file="MEMORY") if vault.authority(entry) == "instruction"]
    assert rules == ["Never rewrite shared history", "Ask before deleting a branch", "Test first"]
    assert (vault.get("deploy-day").text, vault.get("deploy-day").heading) == (
        "Deploys go out on Mondays",
        "",
    )
    assert (vault.reviews(), vault.sync.status().unsent) == ([], 0)
