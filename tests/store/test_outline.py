"""Files laid out as headings and bullets."""

import itertools
import shutil

import pytest

from tests.support.files import ids, retype, save, texts

FILLER = "".join(f"- Routine reminder number {n} about the weekly paperwork\n" for n in range(50))
OUTLINE = f"""\
# Notes
<!-- one fact a line -->

## Servers
* Staging is in Frankfurt
  * Its port is 3080
  * It restarts nightly,
    just after two
* Production is in Dublin

| Host | Owner |
|---|---|
| db-1 | Mira |

```sh
# not a heading
- not a bullet
```

## Chores
{FILLER}"""


@pytest.fixture
def notes(folder):
    path = folder / "MEMORY.md"
    path.write_bytes(OUTLINE.encode())
    return path


def test_each_block_is_an_entry_that_knows_its_heading(notes, vault):
    assert [(entry.heading, entry.text) for entry in vault.entries()[:6]] == [
        ("Notes > Servers", "Staging is in Frankfurt"),
        ("Notes > Servers > Staging is in Frankfurt", "Its port is 3080"),
        ("Notes > Servers > Staging is in Frankfurt", "It restarts nightly,\njust after two"),
        ("Notes > Servers", "Production is in Dublin"),
        ("Notes > Servers", "| Host | Owner |\n|---|---|\n| db-1 | Mira |"),
        ("Notes > Servers", "```sh\n# not a heading\n- not a bullet\n```"),
    ]
    assert vault.search("staging port")[0].entry.text == "Its port is 3080"
    assert len(OUTLINE) > 3000
    assert notes.read_bytes() == OUTLINE.encode()


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_any_space_may_follow_a_marker(space, folder, vault):
    (folder / "MEMORY.md").write_text(f"#{space}Notes\n-{space}one\n-{space}two{space}words\n", "utf-8")

    assert [(e.heading, e.text) for e in vault.entries()] == [("Notes", "one"), ("Notes", f"two{space}words")]


def test_new_entries_are_bullets_that_take_on_no_headings_meaning(notes, vault):
    vault.add("Water the plants\non Sundays")

    vault.add("Feed the cat")

    assert (
        notes.read_text()
        == OUTLINE + "\n## Other notes\n\n- Water the plants\n  on Sundays\n- Feed the cat\n"
    )


def test_text_that_would_be_several_blocks_goes_below_a_separator(notes, vault, open_vault):
    before = ids(vault)

    entry = vault.add("Steps:\n- build\n- ship")

    assert notes.read_text("utf-8") == OUTLINE + "§\n\n## Other notes\n§\nSteps:\n- build\n- ship\n"
    assert ids(open_vault()) == [*before, entry.id]


def test_an_update_changes_one_bullet_and_its_childrens_heading(notes, vault):
    vault.update(vault.entries()[0].id, "Staging is in Paris")

    assert notes.read_text() == OUTLINE.replace("Frankfurt", "Paris")
    assert vault.entries()[1].heading.endswith("Staging is in Paris")


@pytest.mark.parametrize("position", [0, 1, 2, 3, 4, 5, 6, -1])
def test_forgetting_any_block_spares_the_rest_and_undo_restores_the_bytes(position, notes, vault):
    before = texts(vault)

    gone = vault.forget(vault.entries()[position].id)
    assert texts(vault) == [text for text in before if text != gone.text]
    vault.undo()

    assert notes.read_text() == OUTLINE


def test_a_bullet_that_outgrows_its_list_comes_back_with_undo(notes, vault):
    entry = vault.update(vault.entries()[3].id, "Production:\n- Dublin\n- Cork")
    assert vault.entries()[-1] == entry

    vault.undo()

    assert notes.read_text() == OUTLINE


def test_forgetting_everything_keeps_the_headings_and_can_be_undone(notes, vault):
    vault.forget_all()
    assert "## Servers" in notes.read_text()
    assert vault.entries() == []

    vault.undo()

    assert notes.read_text() == OUTLINE


def test_a_bullet_deleted_by_hand_comes_back_under_its_heading(folder, vault):
    source = "# A\n- one\n\n# B\n- two\n- three\n"
    (folder / "MEMORY.md").write_text(source, newline="")
    vault.entries()

    retype(folder / "MEMORY.md", "- two\n", "")
    vault.undo()

    assert (folder / "MEMORY.md").read_text() == source


def test_bullets_keep_their_ids_when_a_separator_is_appended(folder, vault, open_vault):
    (folder / "MEMORY.md").write_text("# Notes\n- one thing\n- another\n")
    before = ids(vault)

    with (folder / "MEMORY.md").open("a", encoding="utf-8") as file:
        file.write("\n§\nA new fact")
    assert texts(vault) == ["one thing", "another", "A new fact"]
    vault.close()
    shutil.rmtree(folder / ".memvault")

    assert ids(open_vault())[:2] == before


@pytest.mark.parametrize(
    "entries",
    [["Just one fact.\n\nIn two paragraphs."], ["To do:\n- a\n- b"], ["# Deploy\n- a\n- b", "Other"]],
)
def test_a_plain_entry_with_several_lines_stays_whole(entries, folder, vault):
    save(folder / "MEMORY.md", *entries)

    assert texts(vault) == entries


def test_a_template_with_only_a_title_takes_bullets(folder, vault):
    (folder / "MEMORY.md").write_text("# Memory\n")

    vault.add("first")
    vault.add("second")

    assert (folder / "MEMORY.md").read_text() == "# Memory\n\n- first\n- second\n"


@pytest.mark.parametrize(
    ("source", "added"),
    [
        ("1. one\n2. two\n", "3. new\n"),
        ("# Lin\n## Never\n* shout\n## Notes\n* one\n  * detail\n", "* new\n"),
        ("# Lin\nNever do these:\n- shout\n", "\n## Other notes\n\n- new\n"),
        ("## 过敏\n- 花生\n", "\n## 其他\n\n- new\n"),
        ("# Always deploy with make ship\n", "\n# Other notes\n\n- new\n"),
    ],
)
def test_an_add_follows_the_files_style(source, added, folder, vault):
    (folder / "MEMORY.md").write_text(source, "utf-8")

    vault.add("new")

    assert (folder / "MEMORY.md").read_text("utf-8") == source + added


PERSON = (
    "# Lin\n<!-- mine -->\n\n## Likes\n- tea\n\n## Allergies\n- peanuts\n- fish\n\n## Work\n\nIs a nurse.\n"
)


def placed(vault):
    return sorted((entry.heading, entry.text) for entry in vault.entries())


@pytest.mark.parametrize(
    "saved", [PERSON.replace("\n## Allergies\n- peanuts\n- fish\n", ""), "", "Replaced by Hermes"]
)
def test_undoing_a_hand_edit_brings_back_the_headings_that_it_deleted(saved, folder, vault, open_vault):
    (folder / "MEMORY.md").write_text(PERSON)
    vault.entries()

    (folder / "MEMORY.md").write_text(saved)
    open_vault().undo()

    assert (folder / "MEMORY.md").read_text().strip() == PERSON.strip()


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_undos_in_any_order_put_each_bullet_under_its_heading(order, folder, vault):
    (folder / "MEMORY.md").write_text(PERSON)
    before = placed(vault)
    for entry in reversed(vault.entries()[1:]):
        vault.forget(entry.id)

    for number in order:
        vault.undo(2 + number)

    assert placed(vault) == before


def test_forgetting_a_parent_does_not_give_its_children_to_another(folder, vault):
    source = "- Loves\n  - tea\n- Allergic to\n  - peanuts\n"
    (folder / "MEMORY.md").write_text(source)

    vault.forget(vault.entries()[2].id)
    assert ("", "peanuts") in placed(vault)
    vault.undo()

    assert (folder / "MEMORY.md").read_text() == source


def test_a_bullet_keeps_its_heading_when_it_moves(folder, vault):
    (folder / "MEMORY.md").write_text("## Allergies\n- peanuts\n- fish\n")
    (folder / "projects").mkdir()
    (folder / "projects" / "me.md").write_text("## Likes\n- tea\n")
    peanuts, fish, _ = vault.entries()

    assert vault.update(fish.id, file="projects/me").heading == "Allergies"
    assert vault.update(peanuts.id, file="USER").title == "Allergies"
    assert f"Allergies\n[{peanuts.id}] peanuts" in vault.opener()


def test_identical_bullets_are_told_apart_by_their_headings(folder, vault):
    (folder / "MEMORY.md").write_text("## Alice\n- vegetarian\n## Bob\n- vegetarian\n", newline="")
    _, bobs = ids(vault)

    retype(folder / "MEMORY.md", "Alice\n- vegetarian", "Alice")

    assert ids(vault) == [bobs]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## Name: Alice Wong\n## Likes\n- tea\n## Empty", [("", "Name: Alice Wong"), ("Likes", "tea")]),
        ("- tea\n\nDeploys go out on Friday\n---", [("", "Deploys go out on Friday"), ("", "tea")]),
        ("**Likes**\n- tea\n\n**Allergies:**\n- fish", [("Allergies", "fish"), ("Likes", "tea")]),
        (
            "# A\nAvoid these:\n- fish\n\nPlain.",
            [("A", "Avoid these:"), ("A", "Plain."), ("A > Avoid these", "fish")],
        ),
    ],
)
def test_words_in_headings_and_labels_are_never_out_of_reach(source, expected, folder, vault):
    (folder / "MEMORY.md").write_text(source)

    assert placed(vault) == expected


def test_a_template_pasted_over_a_single_entry_is_read_block_by_block(folder, vault):
    vault.add("- buy milk")

    (folder / "MEMORY.md").write_text(OUTLINE)

    assert "Production is in Dublin" in texts(vault)


def test_a_new_bullet_follows_a_long_one_with_no_blank_line(folder, vault):
    before = f"## Rules\n\n- Never use tabs\n- {'Keep each change small. ' * 20}Always.\n"
    (folder / "MEMORY.md").write_bytes(before.encode())

    vault.add("Never force-push", rule=True)

    assert (folder / "MEMORY.md").read_bytes() == f"{before}- Never force-push\n".encode()
