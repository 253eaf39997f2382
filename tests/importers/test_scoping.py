"""Which project an import is for, and what it never brings back."""

import pytest

from tests.projects.repositories import repository, worktree
from tests.support.files import all_bytes, texts
from tests.support.programs import memvault
from vault.cli.moving import import_claude_memory
from vault.errors import InvalidInput

FILES = {
    "CLAUDE.md": "# Rules\n- Use pnpm\n",
    ".claude/memory/MEMORY.md": "- [Role](role.md)\n",
    ".claude/memory/role.md": "---\nname: role\ntype: user\n---\nReviews every migration\n",
    "memory-bank/techContext.md": "## Stack\n- Postgres 16\n",
}


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@github.com:acme/shop.git", FILES)


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ("CLAUDE.md", ["Use pnpm"]),
        (".claude/memory", ["Reviews every migration"]),
        ("memory-bank", ["Postgres 16"]),
        (".", ["Use pnpm", "Postgres 16", "Reviews every migration"]),
    ],
)
def test_what_lies_in_a_repository_becomes_that_projects(vault, shop, home, part, expected):
    done = memvault("import", part, "--dir", vault.folder, cwd=shop)

    assert texts(vault) == texts(vault, "projects/shop") == expected
    assert "projects/shop.md" in done.stdout
    assert expected[0] in vault.opener(workspace=worktree(shop, home / "fix"))
    assert vault.opener(workspace=home) == ""


def test_the_user_may_name_another_project_or_none(vault, shop, write, bring, home):
    store = write("facts.json", {"facts": [{"value": "Ships on Fridays"}]})

    memvault("import", store, shop / "memory-bank", "--workspace", home / "blog", "--dir", vault.folder)
    bring(shop / "CLAUDE.md", everywhere=True)

    assert texts(vault, "projects/blog") == ["Ships on Fridays", "Postgres 16"]
    assert texts(vault, "MEMORY") == ["Use pnpm"]
    assert bring(store, workspace=str(shop)).entries == 1
    with pytest.raises(InvalidInput, match="is no project"):
        bring(store, workspace="~")


@pytest.mark.parametrize(
    ("top", "store"),
    [(".", "notes"), (".claude", ".claude"), (".hermes", ".hermes/memories"), ("clawd", "clawd")],
)
def test_a_repository_that_only_keeps_a_programs_files_is_no_project(vault, bring, home, top, store):
    repository(home / top, files={f"{store}/MEMORY.md".removeprefix(f"{top}/"): "Owns a canoe"})
    (home / "clawd" / "SOUL.md").touch() if top == "clawd" else None

    bring(home / store)

    assert texts(vault, "MEMORY") == ["Owns a canoe"]


def test_a_symlink_in_a_repository_does_not_import_a_file_from_outside(vault, shop, write, bring):
    (shop / "memory-bank" / "leak.md").symlink_to(write("diary.md", "Dear diary"))

    result = bring(shop / "memory-bank")

    assert (texts(vault), "leak.md leads out" in result.failures[0]) == (["Postgres 16"], True)


def test_claude_codes_memory_of_the_home_folder_is_for_everywhere(vault, write, home):
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(home))
    write(f"home/.claude/projects/{slug}/memory/MEMORY.md", "- Prefers tabs")

    assert "added 1 entry" in import_claude_memory(vault)[0]
    assert (texts(vault, "MEMORY"), import_claude_memory(vault)) == (["Prefers tabs"], [])


@pytest.mark.parametrize("again", [False, True])
def test_what_was_purged_never_comes_back(vault, write, bring, again):
    notes = write("notes.md", "# Work\n- Earns 91k at Numbatcorp\n  - Reviewed in May\n- Owns a canoe\n")
    bring(notes)
    salary, review, _ = vault.entries()
    vault.forget(review.id)
    vault.forget(salary.id, purge=True)

    result = bring(notes, again=again)

    assert (result.erased, len(vault.entries())) == (1, 1 + again)
    assert not any(b"Numbatcorp" in data for data in all_bytes(vault.folder).values())
