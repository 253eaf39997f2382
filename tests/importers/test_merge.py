"""The promises that hold for every import."""

import json

import pytest

from tests.support.files import Hermes, all_bytes, save, texts
from tests.support.programs import memvault

FACTS = ["Owns a canoe", "Lives in Bergen", "Drinks green tea"]


@pytest.fixture
def store(write):
    return write("memories.json", [{"content": text} for text in FACTS])


def test_an_import_is_one_undo_and_may_then_be_run_again(vault, store, bring):
    vault.add("Mine")
    before = vault.path("MEMORY").read_bytes()
    bring(store)

    vault.undo()

    assert vault.path("MEMORY").read_bytes() == before
    assert bring(store).entries == 3


def test_a_second_run_adds_nothing_whatever_became_of_the_entries(vault, store, bring):
    mine = vault.add("Drinks green tea")
    bring(store)
    _, canoe, bergen = vault.entries()
    vault.update(canoe.id, "Owns two kayaks")
    vault.forget(bergen.id)
    vault.update(mine.id, "Drinks coffee")
    changes = vault.log()

    result = bring(store)

    assert (result.entries, result.edited_or_forgotten, vault.log()) == (0, 3, changes)
    assert bring(store, again=True).entries == 3
    assert texts(vault) == ["Drinks coffee", "Owns two kayaks", *FACTS]


def test_an_entry_that_was_moved_is_still_known(vault, store, bring):
    bring(store)
    for entry, file in zip(vault.entries(), ("USER", "ARCHIVE", "projects/x"), strict=True):
        vault.update(entry.id, file=file)

    result = bring(store)

    assert (result.entries, result.already_there) == (0, 3)


def test_what_the_user_has_is_completed_but_never_overwritten(vault, write, bring):
    mine = vault.add("Owns a canoe", importance=9, title="Boat")
    port = vault.add("Staging listens on port 3081", key="port")
    records = [
        {"content": "Owns a canoe", "importance": 2, "title": "Theirs", "tags": ["fun"]},
        {"content": "Staging listens on port 3080", "key": "port"},
    ]
    store = write("m.json", records)

    result = bring(store)

    canoe, _, theirs = vault.entries()
    assert (canoe.id, canoe.importance, canoe.title, canoe.tags) == (mine.id, 9, "Boat", ("fun",))
    assert (vault.get("port"), theirs.key, theirs.title) == (port, "", "port")
    assert "keeps it" in result.remarks[0]
    vault.update(mine.id, tags=[])
    bring(store)
    assert vault.get(mine.id).tags == ()


def test_repeats_fold_unless_their_details_differ(vault, write, bring):
    records = [
        {"id": "a", "content": "ok"},
        {"id": "b", "content": "ok", "importance": 9},
        {"id": "c", "content": "ok", "title": "Deploy status", "links": ["b"]},
    ]
    store = write("m.json", records)

    bring(store)

    plain, titled = vault.entries()
    assert (plain.importance, titled.links) == (9, (plain.id,))
    assert bring(store).entries == 0


@pytest.mark.parametrize(
    ("record", "stored", "remark"),
    [
        ({"content": "one\r\n § \r\ntwo\n§"}, "one\n \\§ \ntwo\n\\§", "only §"),
        ({"content": "x" * 50_000}, "x" * 50_000, "kept whole"),
        ({"content": "db password: hunter2!"}, "db password: hunter2!", "secret"),
        ({"content": "cut \ud83d and \0"}, "cut \ufffd and \ufffd", "halves of emoji"),
        ({"content": "a", "context": "c" * 20_000}, "a\ncontext: " + "c" * 20_000, "into the text"),
    ],
    ids=["separator", "long", "secret", "surrogate", "context"],
)
def test_awkward_text_is_kept_and_reported(vault, write, bring, record, stored, remark):
    store = write("m.json", [record, {"content": "Plain"}])

    result = bring(store)

    assert texts(vault) == [stored, "Plain"]
    assert remark in result.remarks[0]
    assert "hunter2" not in vault.opener() + str(result.remarks)
    assert bring(store).entries == 0


def test_a_folder_shared_with_hermes_overflows_and_hermes_carries_on(open_vault, write, bring, tmp_path):
    hermes = Hermes(tmp_path / "hermes")
    vault = open_vault(hermes.folder)
    store = write("m.json", [{"content": f"Fact {n} " + "z" * 90} for n in range(50)])

    result = bring(store, vault)

    assert (len(vault.entries()), "MEMORY.overflow.md" in result.remarks[0]) == (50, True)
    assert (
        hermes.run(
            "result = [store.add('memory', 'x y')['success'], store.remove('memory', 'x y')['success']]"
        )
        == [True] * 2
    )
    assert bring(store, vault).entries == 0


def test_a_dry_run_counts_but_creates_no_vault(store, tmp_path):
    done = memvault("import", store, "--dry-run", "--dir", tmp_path / "new")

    assert "would add 3 entries" in done.stdout
    assert "Owns a canoe" in done.stdout
    assert not (tmp_path / "new").exists()


def test_a_dry_run_changes_nothing(vault, store, bring):
    vault.add("Owns a canoe")

    result = bring(store, dry_run=True)

    assert (result.entries, result.already_there) == (2, 1)
    assert (texts(vault), len(vault.log())) == (["Owns a canoe"], 1)


def test_with_no_path_the_usual_places_come_in_as_one_change(vault, write, home):
    write("home/.dsh/memory.json", {"facts": [{"key": "boat", "value": "canoe"}]})
    write("home/.dsh-memory/memories.json", [{"content": "\x1b[2JLives in Bergen", "importance": "\x1b[31m"}])
    save(home / ".hermes" / "memories" / "USER.md", "Is called Kim")
    before = all_bytes(home)

    unconfirmed = memvault("import", "--dir", vault.folder, check=False)
    assert (unconfirmed.returncode, "--yes" in unconfirmed.stderr, texts(vault)) == (1, True, [])
    done = memvault("import", "--yes", "--dir", vault.folder)

    assert texts(vault) == ["Is called Kim", "boat: canoe", "\x1b[2JLives in Bergen"]
    assert ([change.size for change in vault.log()], all_bytes(home)) == ([3], before)
    assert f"memvault undo {vault.log()[0].id}" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_store_that_cannot_be_read_fails_the_command_after_the_others_came(vault, store, write):
    done = memvault("import", write("bad.json", "{"), store, "--json", "--dir", vault.folder, check=False)

    assert (done.returncode, "bad.json" in done.stderr, texts(vault)) == (1, True, FACTS)
    assert [entry["text"] for entry in json.loads(done.stdout)["added"]] == FACTS
