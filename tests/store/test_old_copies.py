"""Whatever happened since an editor read a file, its save loses nothing that the review can't bring back."""

import os
import random
from collections import Counter

import pytest

from bench.soak.ledger import wording
from tests.support.files import retype, save, texts
from vault import Settings
from vault.entries.change import Author

FILES = ("MEMORY", "USER")


def act(vault, chance, number):
    """One change, after which several entries may say the same."""
    entries = vault.entries()
    action = chance.choice(["add", "twin", "twin", "update", "move", "forget", "forget twins"])
    unique = [entry for entry in entries if "<" in entry.text]
    with vault.change() as draft:
        if action == "twin":
            draft.insert(draft.new_entry(chance.choice(["Likes tea", "Keeps bees"])))
        elif action == "forget twins":
            for entry in entries:
                if entry not in unique and chance.random() < 0.6:
                    draft.remove(entry.id)
        elif action == "add" or not unique:
            draft.add(wording(f"w-{number}", 0), chance.choice(FILES))
        elif action == "forget":
            draft.remove(chance.choice(unique).id)
        else:
            entry = chance.choice(unique)
            file = chance.choice(FILES) if action == "move" else entry.file
            draft.update(entry.id, text=f"{entry.text.rpartition(' ')[0]} v{number}", file=file)


@pytest.mark.parametrize("seed", range(int(os.environ.get("OLD_COPY_SEEDS", "20"))))
def test_accepting_the_review_gives_back_what_the_old_copy_took(seed, folder, open_vault):
    chance, vault = random.Random(seed), open_vault(settings=Settings(embeddings=False))
    vault.add("The first note")
    for number in range(chance.randint(2, 10)):
        act(vault, chance, number)
    buffer = texts(vault, "MEMORY")
    for number in range(10, 10 + chance.randint(1, 14)):
        act(vault, chance, number)
    typed = [wording("typed", 1)] * chance.randint(0, 1)
    wanted = Counter([*texts(vault), *typed])

    save(folder / "MEMORY.md", *buffer, *typed)
    for review in vault.reviews():
        vault.accept(review.id)

    found = Counter(texts(vault))
    assert {text: n for text, n in found.items() if "<" in text} == {
        text: n for text, n in wanted.items() if "<" in text
    }
    assert found.keys() >= wanted.keys()


def test_twins_that_came_and_went_do_not_hide_an_old_copy(folder, vault):
    def add_twin():
        with vault.change() as draft:
            return draft.insert(draft.new_entry("Likes tea")).id

    forgotten, first = vault.add("Earns 91k"), add_twin()
    buffer = texts(vault)
    vault.forget(forgotten.id)
    vault.forget_many([first, add_twin()])

    save(folder / "MEMORY.md", *buffer)
    vault.accept(vault.reviews()[0].id)

    assert texts(vault) == []


def test_an_entry_that_was_forgotten_between_old_copies_is_not_restored(folder, vault):
    first, entry = vault.add("The first note"), vault.add("Earns 91k")
    vault.update(entry.id, "Earns 93k", file="USER")
    save(folder / "USER.md")
    vault.refresh()
    save(folder / "MEMORY.md", first.text, entry.text)
    vault.forget(entry.id)
    save(folder / "MEMORY.md", first.text, entry.text)

    while waiting := vault.reviews():
        vault.accept(waiting[-1].id)

    assert texts(vault) == [first.text]


def test_nor_is_one_that_an_old_copy_brought_back_and_half_a_save_then_lacked(folder, vault):
    first, entry = vault.add("The first note"), vault.add("Earns 91k")
    vault.forget(entry.id)
    for held in ([first.text, entry.text], [], [first.text, entry.text]):
        save(folder / "MEMORY.md", *held)
        vault.refresh()

    while waiting := vault.reviews():
        vault.accept(waiting[-1].id)

    assert texts(vault) == [first.text]


@pytest.mark.parametrize("count", [1, 3])
def test_deleting_the_newest_junk_asks_nothing(count, folder, vault):
    save(folder / "MEMORY.md", "mine")
    for number in range(count):
        with vault.change(Author("learn", "auto")) as draft:
            draft.add(f"Junk number {number}")

    save(folder / "MEMORY.md", "mine")

    assert (vault.reviews(), len(vault.store.deletions())) == ([], count)


@pytest.mark.parametrize("lacked", [["Owns a canoe"], ["Owns a canoe", "Keeps bees"]])
def test_a_copy_that_lacks_a_persons_newest_entries_is_reviewed(lacked, folder, vault):
    for text in ("mine", *lacked):
        vault.add(text)

    save(folder / "MEMORY.md", "mine")

    assert [edit.entry.text for edit in vault.reviews()[0].edits] == lacked


@pytest.mark.parametrize(
    ("lacked", "typed"),
    [
        ("The build server is called anvil", "The mail server is called pigeon"),
        ("The staging database listens on port 5433", "The testing database listens on port 6001"),
        ("构建服务器的名字叫铁砧，放在机房", "邮件服务器的名字叫鸽子，放在机房"),
    ],
)
def test_a_line_of_the_same_pattern_does_not_pass_for_a_rewording(lacked, typed, folder, vault):
    save(folder / "MEMORY.md", "mine")
    entry = vault.add(lacked, pinned=True)

    save(folder / "MEMORY.md", "mine", typed)
    vault.accept(vault.reviews()[0].id)

    assert (sorted(texts(vault)), vault.get(entry.id)) == (sorted(["mine", lacked, typed]), entry)


@pytest.mark.parametrize(
    "typed",
    [
        "The build server is called hammer",
        "Our build server is now called anvil",
        "The buld servr is called anvil",
    ],
)
def test_a_rewording_of_the_newest_entry_asks_nothing(typed, folder, vault):
    save(folder / "MEMORY.md", "mine")
    entry = vault.add("The build server is called anvil")

    save(folder / "MEMORY.md", "mine", typed)

    assert (vault.reviews(), vault.get(entry.id).text) == ([], typed)


@pytest.mark.parametrize("order", ["at once", "cut first", "paste first"])
@pytest.mark.parametrize("moved_by", ["us", "hand"])
def test_moving_an_entry_back_to_the_file_that_it_left_is_a_move(order, moved_by, folder, vault):
    vault.add("Is a nurse", file="USER")
    vault.add("mine")
    entry = vault.add("Owns a canoe", importance=8)
    if moved_by == "us":
        vault.update(entry.id, file="USER")
    else:
        save(folder / "MEMORY.md", "mine")
        retype(folder / "USER.md", "nurse", "nurse\n§\nOwns a canoe")
        vault.refresh()

    saves = [("USER.md", "Is a nurse"), ("MEMORY.md", "mine", "Owns a canoe")]
    for name, *held in saves[:: -1 if order == "paste first" else 1]:
        save(folder / name, *held)
        if order != "at once":
            vault.refresh()

    assert (vault.reviews(), vault.get(entry.id).file, vault.get(entry.id).importance) == ([], "MEMORY", 8)


def test_an_old_copy_in_which_another_line_was_deleted_is_reviewed(folder, vault):
    save(folder / "MEMORY.md", "mine", "Is tall")
    vault.add("Owns a canoe")

    save(folder / "MEMORY.md", "mine")

    assert [edit.entry.text for edit in vault.reviews()[0].edits] == ["Owns a canoe"]


def test_changing_again_the_word_that_we_changed_asks_nothing(folder, vault):
    vault.update(vault.add("Deploys on Monday").id, "Deploys on Tuesday")

    retype(folder / "MEMORY.md", "Tuesday", "Friday")

    assert vault.reviews() == []


FILED = (
    "## Rules\nNever push to main\n§\nUse pnpm\n§\n\n## Notes\nStaging is on 3080\n§\nMira reviews payments\n"
)


@pytest.fixture
def filed(vault, folder):
    with vault.change(Author("learn", "auto")) as draft:
        for text in ("Never push to main", "Use pnpm"):
            draft.add(text, rule=True)
        for text in ("Staging is on 3080", "Mira reviews payments"):
            draft.add(text)
    return folder / "MEMORY.md"


@pytest.mark.parametrize("text", ["Use pnpm", "Staging is on 3080"])
@pytest.mark.parametrize("typed", ["", "§\nOwns a canoe\n"])
def test_an_old_copy_that_takes_back_a_change_of_kind_is_reviewed(text, typed, filed, vault):
    [entry] = (entry for entry in vault.entries() if entry.text == text)
    moved = vault.update(entry.id, rule=not entry.rule)

    filed.write_bytes((FILED + typed).encode())

    [review] = vault.reviews()
    assert (review.kind, vault.get(entry.id).kind) == ("restore", entry.kind)
    vault.accept(review.id)
    now = vault.get(entry.id)
    assert (now.heading, now.kind, vault.authority(now)) == (
        moved.heading,
        moved.kind,
        vault.authority(moved),
    )
    assert len(texts(vault)) == 4 + bool(typed)


@pytest.mark.parametrize("moved_by", ["hand", "us, before what the save has"])
def test_moving_a_line_back_in_a_fresh_copy_opens_no_review(moved_by, filed, vault):
    entry, later = vault.entries()[1], ""
    if moved_by == "hand":
        filed.write_bytes((FILED.replace("§\nUse pnpm\n", "") + "§\nUse pnpm\n").encode())
    else:
        vault.update(entry.id, rule=False)
        later = f"§\n{vault.add('Owns a canoe').text}\n"
    assert vault.get(entry.id).kind == "note"

    filed.write_bytes((FILED + later).encode())

    assert (vault.get(entry.id).kind, vault.reviews()) == ("rule", [])
