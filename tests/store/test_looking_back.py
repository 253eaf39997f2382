"""Searching the history, earlier states, redo, and taking back a decision on a review."""

import itertools

import pytest

from tests.support.files import retype, save, texts
from vault import Conflict, NotFound
from vault.entries.change import Author, Edit

MODEL = Author("consolidate", "auto")
DAY = 86_400


def test_the_vault_as_of_each_moment_is_what_it_then_held(folder, open_vault):
    now = [DAY]
    save(folder / "MEMORY.md", "Lives in Oslo")
    vault = open_vault(clock=lambda: now[0])
    oslo = vault.entries()[0].id
    steps = [
        lambda: vault.add("Owns a canoe", key="canoe"),
        lambda: retype(folder / "MEMORY.md", "Oslo", "Oslo West"),
        lambda: vault.update(oslo, file="USER", importance=9),
        lambda: vault.forget("canoe"),
        vault.undo,
    ]
    states = [vault.entries()]
    for step in steps:
        now[0] += DAY
        step()
        states.append(vault.entries())

    assert [vault.store.entries_as_of(day * DAY + 1) for day in range(len(states) + 1)] == [[], *states]


def test_the_history_is_searched_by_words_and_by_date_and_paged(folder, open_vault):
    days = itertools.count(1)
    now = [0]
    vault = open_vault(clock=lambda: now[0])
    for text in ("Café opens at 9", "Likes tea"):
        now[0] = next(days) * DAY
        vault.add(text)
    save(folder / "USER.md", *(f"Fact {n}" for n in range(30)), "The CAFÉ is closed")

    found = vault.log(text="café")

    assert [[edit.entry.text for edit in change.edits] for change in found] == [
        ["The CAFÉ is closed"],
        ["Café opens at 9"],
    ]
    assert [change.id for change in vault.store.log(until=DAY + 1)] == [1]
    assert [edit.entry.text for edit in vault.edits(found[0].id, 24, 2)] == ["Fact 24", "Fact 25"]


def test_a_change_knows_which_of_its_edits_are_undone(folder, vault):
    save(folder / "MEMORY.md", "alpha one", "beta two")
    alpha, _ = vault.entries()

    def undone():
        change = vault.log(-1)[-1]
        return change.undone, [edit.undone for edit in change.edits]

    vault.undo(1, entry_id=alpha.id)
    assert undone() == (False, [True, False])
    with pytest.raises(Conflict, match="already"):
        vault.undo(1, entry_id=alpha.id)
    assert [edit.entry.text for edit in vault.undo().edits] == ["beta two"]
    assert undone() == (True, [True, True])
    vault.redo(1, entry_id=alpha.id)

    assert (undone(), texts(vault)) == ((False, [False, True]), ["alpha one"])


def test_redos_walk_forward_as_undos_walk_back(vault):
    entry = vault.add("port 80")
    vault.update(entry.id, "port 81")
    vault.undo()
    vault.undo()

    assert [(vault.redo().id, texts(vault)) for _ in range(2)] == [(1, ["port 80"]), (2, ["port 81"])]
    with pytest.raises(NotFound, match="nothing to redo"):
        vault.redo()


def test_an_undo_that_would_do_nothing_says_so_and_the_next_goes_on(vault):
    entry = vault.add("port 80")
    vault.update(entry.id, importance=7)
    with vault.store.change(vault.author, upkeep=True) as draft:
        draft.update(entry.id, importance=9)

    with pytest.raises(Conflict, match="nothing of change 2"):
        vault.undo()

    assert [change.undone for change in vault.log()] == [False] * 3
    assert (vault.undo().id, texts(vault)) == (1, [])


@pytest.fixture
def twins(vault):
    """Two entries, and a review that would forget the second because of the first."""
    keeper, other = vault.add("Likes tea", file="USER"), vault.add("Likes tea")
    with vault.store.change(MODEL) as draft:
        draft.suggest([Edit(other, None)], "The other says exactly this.", "conflict", relies_on=[keeper])
    return keeper, other


@pytest.mark.parametrize("change", [{}, {"text": "Likes coffee"}, {"file": "ARCHIVE"}])
def test_a_review_closes_when_the_entry_that_it_rests_on_goes(change, vault, twins):
    [review] = vault.reviews()

    vault.update(twins[0].id, **change) if change else vault.forget(twins[0].id)

    assert vault.reviews() == []
    with pytest.raises(NotFound):
        vault.accept(review.id)
    vault.undo()
    assert vault.reviews() == [review]


def test_a_review_closes_when_a_person_has_done_what_it_proposes(folder, vault):
    entry = vault.add("Likes tea")
    with vault.store.change(MODEL) as draft:
        draft.update(entry.id, importance=9)
    assert len(vault.reviews()) == 1

    vault.update(entry.id, importance=9)

    assert vault.reviews() == []


@pytest.mark.parametrize("decide", ["accept", "reject"])
@pytest.mark.parametrize("kind", ["suggestion", "restore"])
def test_a_decision_on_a_review_can_be_taken_back(kind, decide, folder, vault, twins):
    if kind == "restore":
        vault.add("Owns a canoe")
        save(folder / "MEMORY.md", "Likes tea")
    before, review = texts(vault), vault.reviews()[-1]

    getattr(vault, decide)(review.id)
    vault.reopen(review.id)

    assert (texts(vault), vault.reviews()[-1].edits) == (before, review.edits)
    vault.accept(review.id)
    assert texts(vault) != before
