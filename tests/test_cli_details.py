"""Cues, end dates, looking back and forgetting by filter, from the command line."""

import json
from datetime import UTC, date, datetime

import pytest

from tests.support.files import texts
from tests.support.programs import memvault
from vault import InvalidInput


@pytest.fixture
def run(folder):
    return lambda *arguments, **options: memvault("--dir", folder, *arguments, **options)


def test_cues_and_an_end_date_are_set_shown_and_cleared(run, vault, folder):
    added = run(
        "add",
        "Uses pnpm",
        "--cue",
        "add a dependency",
        "--cue",
        "装个依赖",
        "--until",
        "2027-03-12",
        "--json",
    )
    entry = json.loads(added.stdout)

    assert (entry["cues"], entry["until"]) == (["add a dependency", "装个依赖"], "2027-03-12")
    assert "装个依赖" in run("show", entry["id"]).stdout
    assert "dependency" not in (folder / "MEMORY.md").read_text() + vault.opener()
    run("update", entry["id"], "--cue", "", "--until", "")
    assert (vault.get(entry["id"]).cues, vault.get(entry["id"]).until) == ((), None)


def test_a_date_that_cannot_be_read_is_named(run):
    assert "YYYY-MM-DD" in run("add", "On leave", "--until", "03/04/27", check=False).stderr


def test_adding_a_text_again_merges_its_tags_and_says_so(run, vault):
    vault.add("Staging listens on 3080", tags=["ops"])

    told = run("add", "Staging listens on 3080", "--tag", "ports").stderr

    assert vault.entries()[0].tags == ("ops", "ports")
    assert "stored already" in told


def test_only_a_person_can_vouch_for_what_looks_like_a_secret(run, vault):
    sample = "The docs' sample key is sk-proj-" + "a1B2c3D4e5" * 4
    assert run("add", sample, check=False).returncode == 1

    run("add", sample, "--not-secret")

    assert texts(vault) == [sample]


def test_forgetting_by_filter_is_one_change_and_a_purge_by_filter_needs_a_yes(run, vault):
    for n in range(3):
        vault.add(f"Junk {n}", tags=["junk"])
    vault.add("Owns a canoe")

    assert run("forget", "--tag", "junk", "--purge", check=False).returncode == 1
    assert run("forget", "--tag", "absent", check=False).returncode == 1
    run("forget", "--tag", "junk")
    assert texts(vault) == ["Owns a canoe"]
    run("undo")
    assert len(texts(vault)) == 4


def test_the_vault_is_listed_as_it_was_on_a_day(run, open_vault):
    now = [datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()]
    vault = open_vault(clock=lambda: now[0])
    entry = vault.add("Lives in Berlin")
    now[0] += 5 * 86_400
    vault.update(entry.id, "Lives in Lisbon")
    vault.add("Owns a canoe")

    assert [e.text for e in vault.entries(as_of=date(2026, 3, 1))] == ["Lives in Berlin"]
    assert vault.entries(as_of=date(2026, 2, 27)) == []
    assert "Berlin" in run("list", "--as-of", "2026-03-03").stdout
    with pytest.raises(InvalidInput, match="YYYY-MM-DD"):
        vault.entries(as_of="last week")


def test_many_entries_are_tagged_and_archived_as_one_change(vault, tmp_path):
    ids = [vault.add("Uses vim", tags=["old"]).id, vault.add("Uses pnpm", workspace=tmp_path / "shop").id]

    vault.update_many(ids, file="ARCHIVE", add_tags=["stale"], remove_tags=["OLD"])

    assert [(e.file, e.tags) for e in vault.entries(file="ARCHIVE")] == [
        ("ARCHIVE", ("stale",)),
        ("archive/projects/shop", ("stale",)),
    ]
    vault.undo()
    assert [entry.id for entry in vault.entries()] == ids


def test_the_log_shows_where_a_long_entry_was_changed(run, vault):
    entry = vault.add(f"{'The refunds are nearly done. ' * 8}Open: the tests")
    vault.update(entry.id, entry.text.replace("tests", "manual"))

    _, old, new = run("log", "-n", "1").stdout.splitlines()

    assert ("Open: the tests" in old, "Open: the manual" in new) == (True, True)


def test_why_says_that_an_entry_which_is_not_recalled_is_in_the_opener(run, vault):
    pinned, for_files = vault.add("Owns a canoe", pinned=True), vault.add("Owns a tent", paths=["*.camp"])

    said = [
        run("why", "fix the linter", entry.id).stdout.rpartition("Re-rank")[2]
        for entry in (pinned, for_files)
    ]

    assert ["in its opener" in text for text in said] == [True, False]
