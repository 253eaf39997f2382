"""Whatever happened since an editor read a file, its save loses nothing that the review can't bring back."""

import os
import random
from collections import Counter

import pytest

from bench.soak.ledger import wording
from tests.support.files import save, texts
from vault import Settings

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
