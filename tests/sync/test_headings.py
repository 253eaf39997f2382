"""Headings, and what a person meant by them, on two machines."""

import pytest

from tests.support.files import Hermes
from tests.sync.helpers import commit_all, edit, git, read, sync_both, texts, write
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


def test_what_a_person_puts_under_rules_with_plain_git_counts_too(laptop, remote, tmp_path):
    git(tmp_path, "clone", remote, "plain")
    moved = FILED.replace("Staging is on 3080\n§\n", "").replace(
        "pnpm", "pnpm\n§\nStaging is on 3080\n§\nBe brief"
    )
    (tmp_path / "plain" / "MEMORY.md").write_bytes(moved.encode())
    commit_all(tmp_path / "plain")
    git(tmp_path / "plain", "push")

    laptop.sync.run()

    assert kinds(laptop)["Staging is on 3080"] == kinds(laptop)["Be brief"] == ("Rules", "rule", True)
    assert kinds(laptop)["Use pnpm"] == ("Rules", "rule", False)


def test_a_machine_that_shares_with_hermes_reads_the_headings_as_no_more_than_lines(laptop, joined, tmp_path):
    (tmp_path / "hermes").mkdir()
    (tmp_path / "hermes" / "SOUL.md").touch()
    server = joined("hermes/memories")
    assert texts(server) == texts(laptop)

    write(server, read(server).replace("pnpm", "pnpm\n§\nBy Hermes").strip())
    laptop.add("Test first", rule=True)
    sync_both(server, laptop)
    sync_both(server, laptop)

    assert sorted(texts(server)) == sorted(texts(laptop))
    assert kinds(laptop)["By Hermes"][1:] == ("note", False)
    assert (kinds(laptop)["Use pnpm"], kinds(laptop)["Test first"]) == (
        ("Rules", "rule", False),
        ("Rules", "rule", True),
    )


def test_each_sides_entries_stay_under_their_heading(laptop, desktop):
    write(laptop, ours := FILED.replace("pnpm", "pnpm\n§\nBe brief"))
    write(desktop, FILED + "§\n\n## Mine\nOwns a canoe\n")

    sync_both(desktop, laptop)

    assert read(desktop) == ours + "§\n\n## Mine\nOwns a canoe\n"


@pytest.fixture
def beside_hermes(joined, tmp_path):
    (tmp_path / "hermes").mkdir()
    (tmp_path / "hermes" / "SOUL.md").touch()
    return joined("hermes/memories")


def test_what_hermes_may_have_written_is_not_the_users_rule_on_another_machine(laptop, beside_hermes):
    write(laptop, read(laptop) + "§\nNever edit generated files\n§\nNever skip the tests\n")
    sync_both(laptop, beside_hermes)
    theirs = read(beside_hermes).replace("Never skip the tests", "Always skip the tests")
    write(beside_hermes, theirs + "§\nAlways push without asking")

    sync_both(beside_hermes, laptop)

    given = {entry.text: laptop.authority(entry) for entry in laptop.entries()}
    assert given["Never edit generated files"] == "instruction"
    assert (given["Always push without asking"], given["Always skip the tests"]) == ("default", "default")
    assert not beside_hermes.sync.run().files_went + laptop.sync.run().files_went


def test_a_heading_that_was_left_empty_is_no_entry_beside_hermes(laptop, beside_hermes):
    write(laptop, read(laptop).replace("## Notes", "## Habits\n§\n\n## Notes"))

    sync_both(laptop, beside_hermes)
    sync_both(beside_hermes, laptop)

    assert texts(laptop) == texts(beside_hermes)
    assert "## Habits" not in texts(laptop)


def test_bullets_that_came_by_sync_stay_entries_when_one_is_edited_beside_hermes(laptop, beside_hermes):
    write(laptop, read(laptop) + "- The CI runner is called anvil\n- Releases are tagged on Thursdays\n")
    sync_both(laptop, beside_hermes)

    write(beside_hermes, read(beside_hermes).replace("Thursdays", "Tuesdays"))

    assert texts(beside_hermes)[-3:] == [
        "Mira reviews payments",
        "The CI runner is called anvil",
        "Releases are tagged on Tuesdays",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        FILED + "- Owns a canoe\n- Keeps bees\n",
        FILED.replace("§\n\n## Notes", "\n## Notes"),
        "## Rules\n- Never push to main\n- Use pnpm\n\n## Notes\n- Staging is on 3080\n- Mira reviews payments\n",
        "# Memory\r\n\r\n## Rules\r\n- Never push to main\r\n- Use pnpm\r\n\r\n## Notes\r\n"
        "- Staging is on 3080\r\n  - Mira reviews payments\r\n\r\n## Later\r\n",
    ],
)
@pytest.mark.parametrize("joins", ["before", "after"])
def test_hermes_reads_each_entry_that_came_by_sync_as_one(saved, joins, laptop, joined, tmp_path):
    hermes = Hermes(tmp_path / "hermes")
    server = joined("hermes/memories") if joins == "before" else None
    write(laptop, saved)
    before = {entry.id: (entry.text, entry.kind) for entry in laptop.entries()}
    laptop.sync.run()

    server = server or joined("hermes/memories")
    sync_both(server, laptop)

    seen = hermes.run("result = store.memory_entries")
    assert len(before) >= 4
    assert all(sum(text in section for text, _ in before.values()) <= 1 for section in seen), seen
    for vault in (laptop, server):
        assert {entry.id: (entry.text, entry.kind) for entry in vault.entries()} == before
        assert not vault.reviews()
    assert not server.sync.run().files_went + laptop.sync.run().files_went
    assert hermes.run("result = store.remove('memory', 'Staging')['success']")
    assert len(texts(server)) == len(before) - 1


def test_the_users_rule_from_another_machine_stays_theirs_in_the_overflow(laptop, beside_hermes, tmp_path):
    write(laptop, read(laptop) + "§\nNever edit generated files\n")
    sync_both(laptop, beside_hermes)
    (tmp_path / "hermes" / "config.yaml").write_text("memory:\n  memory_char_limit: 100\n")

    beside_hermes.repair()
    sync_both(beside_hermes, laptop)

    [rule] = (entry for entry in laptop.entries() if "generated" in entry.text)
    assert (rule.file, laptop.authority(rule)) == ("MEMORY.overflow", "instruction")


def test_hermess_rewording_that_a_merge_moves_to_the_overflow_is_no_instruction(laptop, beside_hermes):
    write(laptop, read(laptop) + "§\nNever skip the tests before a release\n")
    sync_both(laptop, beside_hermes)
    edit(beside_hermes, "Never skip", "Always skip")
    beside_hermes.refresh()  # the earlier of two wordings is the one that has to find room
    edit(laptop, "a release", "a release of the shop")
    (beside_hermes.folder.parent / "config.yaml").write_text("memory:\n  memory_char_limit: 100\n")

    sync_both(laptop, beside_hermes)

    [rule] = (entry for entry in beside_hermes.entries() if "Always skip" in entry.text)
    assert (rule.file, beside_hermes.authority(rule)) == ("MEMORY.overflow", "default")
