"""What a purge takes along, and that it stays erased."""

import shutil

import pytest

from tests.support.files import files_holding, save, texts
from vault.entries.change import Author
from vault.store.write.eraser import Eraser

JOINS = {
    "the separator deleted": [["Lives in Oslo near the harbour\nSees Dr Zwolinski"]],
    "in other words": [["Lives in Oslo near the harbour, and Zwolinski is the Dr"]],
    "pasted, then deleted": [
        ["Lives in Oslo near the harbour. Sees Dr Zwolinski.", "Sees Dr Zwolinski"],
        ["Lives in Oslo near the harbour. Sees Dr Zwolinski."],
    ],
}


@pytest.mark.parametrize("saves", JOINS.values(), ids=JOINS)
def test_purging_a_join_made_by_hand_erases_both_parts(saves, folder, vault):
    save(
        folder / "MEMORY.md",
        "Lives in Oslo near the harbour",
        "Sees Dr Zwolinski",
        "Owns a canoe",
        "Keeps bees",
    )
    for entries in saves:
        vault.entries()
        save(folder / "MEMORY.md", *entries, "Keeps bees")

    vault.forget(vault.entries()[0].id, purge=True)

    assert files_holding(folder, "Zwolinski") == files_holding(folder, "harbour") == []
    assert [gone.entry.text for gone in vault.store.deletions(in_doubt=True)] == ["Owns a canoe"]


def test_a_purge_follows_merges_and_names_their_turns(folder, vault):
    absorbed = ()
    for turn, text in enumerate(["Earns 91k at Numbatcorp", "Salary: ninety-one", "Is paid well"]):
        with vault.store.change(Author("learn", "auto")) as draft:
            last = draft.add(text, turn=f"turn {turn}", absorbed=absorbed)
        with vault.store.change(Author("consolidate", "auto")) as draft:
            for entry_id in absorbed:
                draft.remove(entry_id)
        absorbed = (last.id,)

    purged = vault.store.purge(vault.author, [last.id])

    assert (len(purged.ids), sorted(purged.turns)) == (3, ["turn 0", "turn 1", "turn 2"])
    assert files_holding(folder, "Numbatcorp") == []


def test_every_wording_stays_erased_though_a_person_may_write_it_again(folder, vault, open_vault):
    entry = vault.add("Sees Dr Zwolinski")
    vault.update(entry.id, "Sees Dr Zwolinski on Mondays")
    vault.forget(entry.id, purge=True)
    vault.close()
    shutil.rmtree(folder / ".memvault")
    vault = open_vault()

    assert all(map(vault.store.was_erased, ["Sees Dr Zwolinski", "Sees Dr Zwolinski on Mondays"]))
    assert vault.add("Sees Dr Zwolinski").id != entry.id
    assert (texts(vault), vault.store.purges_owed()) == (["Sees Dr Zwolinski"], [])


def test_an_eraser_blanks_overlapping_texts_and_no_part_of_a_word():
    eraser = Eraser(["tea", "green tea daily", "daily at nine", "绿茶", "a[b]^"])

    assert (
        eraser.scrub("The team has green tea daily at nine, 喝绿茶, tea, a[b]^")
        == "The team has [purged], 喝[purged], [purged], [purged]"
    )
    assert not Eraser([]).finds("anything")


def test_purged_words_that_an_old_copy_brings_back_are_erased_again_in_one_step(folder, vault):
    vault.add("Likes tea")
    entry, buffer = vault.add("Earns 91k at Numbatcorp"), (folder / "MEMORY.md").read_bytes()
    vault.forget(entry.id, purge=True)

    (folder / "MEMORY.md").write_bytes(buffer)
    [review] = vault.reviews()
    assert (texts(vault), "purged" in review.reason) == (["Likes tea", entry.text], True)
    vault.accept(review.id)

    assert (texts(vault), files_holding(folder, "Numbatcorp")) == (["Likes tea"], [])
