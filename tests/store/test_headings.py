"""A bullet keeps its heading, and a change of heading is in the history."""

import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import ids, retype, texts
from vault.store.format import rereading, structure
from vault.store.format.blocks import read_blocks

RULES = """\
# Rules

## Never
- Force-push
- Delete the prod database
  - or its backups

## Always
- Run the tests
"""


@pytest.fixture
def rules(folder, vault):
    (folder / "MEMORY.md").write_text(RULES)
    vault.entries()
    return folder / "MEMORY.md"


def placed(vault):
    return [(entry.heading, entry.text) for entry in vault.entries()]


@pytest.mark.parametrize("above", ["- Delete", "## Always", "- Run"])
@pytest.mark.posix("to delete an open file")
def test_a_separator_typed_among_bullets_changes_no_entry(above, rules, folder, vault, open_vault):
    before = vault.entries()

    retype(rules, above, f"§\n{above}")

    assert vault.entries() == before
    added = open_vault().add("Keeps bees")
    open_vault().forget(before[1].id)
    vault.undo()
    assert vault.entries() == [*before, added]
    wanted = placed(vault)
    shutil.rmtree(folder / ".memvault")
    assert placed(open_vault()) == wanted


def test_a_new_file_with_a_separator_between_bullets_keeps_them_under_their_heading(folder, vault):
    (folder / "MEMORY.md").write_text(
        "# Never\n- Force-push\n§\n- Delete the prod database\n§\nLikes tea\n", "utf-8"
    )

    assert placed(vault) == [
        ("Never", "Force-push"),
        ("Never", "Delete the prod database"),
        ("Never", "Likes tea"),
    ]


def test_a_heading_covers_what_is_added_below_a_separator(rules, vault):
    rules.write_text(f"{RULES}§\n- Use pnpm", "utf-8")

    assert placed(vault)[-1] == ("Rules > Always", "- Use pnpm")


@pytest.mark.parametrize(
    "saved",
    [
        RULES.replace("Never", "Sometimes"),
        RULES.replace("Rules", "Ideas").replace("Always", "Often"),
        RULES.replace("\n## Always\n", ""),
        RULES.replace("- Force-push\n", "") + "- Force-push\n",
        RULES.replace("- Delete", "\n## Rarely\n- Delete"),
        RULES.replace("Never", "Sometimes").replace("- Force-push\n", "- Shout\n"),
        RULES.replace("  - or", "- or"),
    ],
)
def test_a_change_of_heading_is_one_change_that_can_be_undone_and_redone(saved, rules, vault, open_vault):
    before = placed(vault)
    rules.write_text(saved)
    after = placed(vault)

    open_vault().undo()
    assert (placed(vault), rules.read_text().split()) == (before, RULES.split())
    vault.redo()

    assert placed(vault) == after


def test_undoing_a_heading_leaves_a_later_bullet_under_the_words_it_was_typed_under(rules, vault):
    retype(rules, "Never", "Sometimes")
    renaming = vault.log(1)[0]
    retype(rules, "- Force", "- Work late\n- Force")

    vault.undo(renaming.id)

    assert {("Rules > Sometimes", "Work late"), ("Rules > Never", "Force-push")} <= set(placed(vault))


def test_rewording_a_parent_is_no_edit_of_its_children(rules, vault):
    retype(rules, "prod database", "production database")

    assert [edit.entry.id for edit in vault.log(1)[0].edits] == [ids(vault)[1]]


@pytest.mark.parametrize(
    "source",
    [RULES, RULES.replace("\n", "\r\n"), RULES + "\n## Other notes\n", RULES.strip(), "## 过敏\n- 花生\n\n"],
)
def test_an_add_and_its_undo_leave_the_same_bytes(source, folder, vault):
    (folder / "MEMORY.md").write_bytes(source.encode())

    vault.add("Keeps bees")
    vault.add("Likes tea")
    vault.undo()
    vault.undo()
    assert (folder / "MEMORY.md").read_bytes() == source.encode()
    vault.redo()

    assert texts(vault)[-1] == "Keeps bees"


LINES = [
    "- a",
    "- b | c",
    "* **d** e",
    "  - f",
    "  g",
    "h",
    "",
    "# i",
    "```",
    "  ```",
    "<!--",
    "-->",
    "- -->",
]
LINES += [
    "---",
    "===",
    "| - |",
    ":--",
    "\t- t",
    "10) u",
    "--- | ---",
    "> j",
    "2. k",
    "1. l",
    "    m",
    "**n**",
]
LINES += ["[o]: p", "- [q]: r", "- # s", "- - -", "-", "<div>"]


@given(st.lists(st.sampled_from(LINES), max_size=14).map("\n".join))
def test_reading_piece_by_piece_finds_what_the_parser_finds_in_the_whole(text):
    def outline(pieces):
        return [
            (
                line + leaf.first,
                leaf.depth and line + leaf.item,
                leaf.depth,
                leaf.level,
                leaf.title,
                line + leaf.last,
            )
            for line, leaves in pieces
            for leaf in leaves
        ]

    assert outline(structure.leaves_of(text)) == outline([(0, structure._parse(text).leaves)])


def test_reading_again_around_a_change_finds_what_reading_the_whole_does(monkeypatch):
    monkeypatch.setattr(rereading, "_COMPARED_CHARS", 1)
    chance = random.Random(1)
    odd = [*LINES, "## v", "### w: x", "## i", "Never:", "§", "\xa0"]

    def lines(most):
        usual = ("- a", "- b", "- c", "  - d", "")
        return [
            chance.choice(odd if chance.random() < 0.3 else usual) for _ in range(chance.randint(0, most))
        ]

    for _ in range(20 * settings().max_examples):
        above, below, newline = lines(14), lines(14), chance.choice(["\n", "\r\n"])
        old, new = (newline.join([*above, *lines(2), *below, ""]) for _ in range(2))

        assert rereading.reread_blocks(new, old, *read_blocks(old)) == read_blocks(new), (old, new)
