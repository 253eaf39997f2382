"""Headings, and what a person meant by them, on two machines."""

import pytest

from tests.sync.helpers import edit, read, sync_both, write
from vault.entries.change import Author

FILED = (
    "## Rules\nNever push to main\n§\nUse pnpm\n§\n\n## Notes\nStaging is on 3080\n§\nMira reviews payments\n"
)


@pytest.fixture(autouse=True)
def filed(laptop, desktop):
    with laptop.change(Author("learn", "auto")) as draft:
        for text in ("Never push to main", "Use pnpm"):
            draft.add(text, rule=True)
        for text in ("Staging is on 3080", "Mira reviews payments"):
            draft.add(text)
    sync_both(laptop, desktop)


def kinds(vault):
    return {entry.text: (entry.heading, entry.kind, entry.kind_by_hand) for entry in vault.entries()}


def test_a_models_filing_arrives_as_it_is(laptop, desktop):
    assert (read(desktop), desktop.entries()) == (FILED, laptop.entries())


@pytest.mark.parametrize("mover_first", [True, False])
def test_a_persons_moves_count_on_the_other_machine_whatever_happened_there(mover_first, laptop, desktop):
    write(
        laptop,
        FILED.replace("Use pnpm", "@")
        .replace("Staging is on 3080", "Use pnpm")
        .replace("@", "Staging is on 3080"),
    )
    with desktop.change(Author("cues", "auto"), upkeep=True) as draft:
        for entry in desktop.entries():
            draft.update(entry.id, cues=("deploy",), rule=entry.rule)
        draft.add("Totals are cached", under="Lessons")

    sync_both(*((laptop, desktop) if mover_first else (desktop, laptop)))

    assert kinds(laptop) == kinds(desktop)
    assert kinds(desktop)["Staging is on 3080"] == ("Rules", "rule", True)
    assert kinds(desktop)["Use pnpm"] == ("Notes", "note", True)
    assert kinds(laptop)["Totals are cached"] == ("Lessons", "note", False)


@pytest.mark.parametrize("renamer_first", [True, False])
def test_a_renamed_heading_and_its_meaning_travel_beside_other_changes(renamer_first, laptop, desktop):
    edit(laptop, "## Rules", "## Zasady")
    desktop.add("Test first", rule=True)

    sync_both(*((laptop, desktop) if renamer_first else (desktop, laptop)))
    edit(desktop, "Test first", "Test first\n§\nNigdy nie kasuj")

    assert read(laptop) == FILED.replace("Rules", "Zasady").replace("pnpm", "pnpm\n§\nTest first")
    assert kinds(desktop)["Nigdy nie kasuj"] == ("Zasady", "rule", True)


def test_a_bullet_typed_without_a_separator_is_its_own_entry_there_too(laptop, desktop):
    write(laptop, FILED + "\n- Owns a canoe\n")
    desktop.add("Keeps bees")

    sync_both(laptop, desktop)

    assert kinds(laptop) == kinds(desktop)
    assert {"Mira reviews payments", "Owns a canoe", "Keeps bees"} <= kinds(desktop).keys()
