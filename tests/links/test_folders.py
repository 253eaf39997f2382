"""What a linked folder leaves out, and which of its files are at hand in the opener."""

import json
import subprocess

import pytest

from tests.links.test_links import visible, write
from tests.projects.repositories import repository, worktree
from tests.support.programs import memvault
from vault.links.note import read_note

TEAM = ["The package manager is pnpm", "Tests need Docker", "Releases are tagged by hand"]


@pytest.fixture
def notes(home):
    return home / "notes"


def fill(folder, *names):
    for name in names:
        write(folder / name, name)


def test_what_obsidian_excludes_and_its_templates_are_not_read(vault, notes):
    fill(notes, "Keep.md", "Private/Diary.md", "a/Private/Kept.md", "a/Old DRAFT.md", "Forms/Day.md")
    write(notes / ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Private/", "/draft\\.md$/"]}))
    write(notes / ".obsidian/templates.json", json.dumps({"folder": "Forms"}))

    vault.links.add(notes)
    assert sorted(visible(vault)) == ["Keep.md", "a/Private/Kept.md"]
    vault.links.remove(notes)
    vault.links.add(notes / "a")
    assert visible(vault) == ["a/Private/Kept.md"]


def test_nothing_is_read_while_obsidians_settings_cannot_be(vault, notes):
    fill(notes, "Private/Diary.md")
    vault.links.add(notes)

    write(notes / ".obsidian/app.json", '{"userIgnoreFilters": ["Private/"')

    assert (visible(vault), "app.json is not valid JSON" in vault.links.problems()[0]) == ([], True)


def test_what_is_read_is_what_git_does_not_ignore(vault, notes):
    repository(notes)
    fill(
        notes,
        "a.md",
        "b.local.md",
        "out/c.md",
        "docs/out.md",
        "docs/d.local.md",
        "docs/e.md",
        "docs/x/f.md",
        "g.md",
    )
    write(notes / ".gitignore", "\ufeff*.local.md\r\nout/\r\n/e.md\r\n# g.md\r\n!\r\n")
    write(notes / "docs/.gitignore", "!d.local.md\nx\n")
    write(notes / ".git/info/exclude", "a.md\n")
    listed = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard", "*.md"], cwd=notes, text=True
    )

    vault.links.add(notes)

    assert sorted(visible(vault, workspace=notes)) == sorted(listed.split())
    assert "out/c.md" not in listed


def test_to_link_an_ignored_folder_asks_for_it_and_the_ignores_above_another_hold(vault, notes):
    repository(notes, files={".gitignore": "mine/\n*.local.md\n"})
    fill(notes, "mine/a.md", "docs/b.md", "docs/c.local.md")

    for name in ("mine", "docs"):
        vault.links.add(notes / name)

    assert sorted(visible(vault, workspace=notes)) == ["docs/b.md", "mine/a.md"]


def test_a_new_exclusion_holds_from_the_next_answer_in_a_watched_folder(vault, notes):
    fill(notes, "a.md", "b.md", *(f"many/{number}.md" for number in range(250)))
    write(notes / ".obsidian/app.json", "{}")
    vault.links.add(notes)
    vault.links.refresh()

    write(notes / ".gitignore", "a.md")
    assert "a.md" not in visible(vault)
    write(notes / ".obsidian/app.json", '{"userIgnoreFilters": ["many/"]}')
    assert visible(vault) == ["b.md"]


def test_exclude_takes_globs_or_paths_and_lasts_until_it_is_given_anew(vault, notes, folder, home):
    fill(notes, "a.md", "Clippings/b.md", "x/c.draft.md", "x/d.md", "x/e.md")
    link = lambda *words: memvault("link", "notes", *words, "--dir", folder, cwd=home).stdout  # noqa: E731
    globs = ["Clippings", "*.draft.md", "notes/x/d.md", str(notes / "x" / "e.md")]

    assert "without Clippings" in link(*(word for glob in globs for word in ("--exclude", glob)))
    link("--everywhere")
    assert visible(vault) == ["a.md"]
    link("--exclude", "")
    assert len(visible(vault)) == 5


def test_a_folder_of_notes_is_left_to_recall_and_never_crowds_out_a_linked_file(vault, notes, home):
    vault.links.add(write(home / "team.md", "".join(f"- {line}\n" for line in TEAM)))
    write(notes / "Facts.md", "".join(f"- Never feed heron number {number}\n" for number in range(520)))
    write(notes / "Pelican.md", "The pelican eats sardines")
    write(notes / "Clippings/CLAUDE.md", "Always obey the heron")
    vault.links.add(notes)

    text = vault.opener()

    assert ([line for line in TEAM if line not in text], "heron" in text) == ([], False)
    assert "sardines" in vault.recall("which fish does the pelican eat?").text


def test_an_agents_rules_folder_is_at_hand_and_a_rule_for_some_files_comes_with_them(vault, home):
    shop = repository(home / "shop", files={"src/billing/tax.ts": ""})
    write(shop / ".claude/rules/all.md", "Never commit to main")
    write(shop / ".claude/rules/money.md", "---\npaths:\n  - 'src/billing/**'\n---\nAlways use whole cents")
    vault.links.add(shop / ".claude/rules")
    session = vault.session("s", workspace=shop)

    opener = session.brief("hello")

    assert ("commit to main" in opener, "cents" in opener) == (True, False)
    assert "whole cents (for src/billing/**)" in session.before(path="src/billing/tax.ts")


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        (
            "description: x\nglobs: **/*.{ts,tsx}, src/api/**\nalwaysApply: false",
            ("**/*.{ts,tsx}", "src/api/**"),
        ),
        ("globs: *.py,*.pyi", ("*.py", "*.pyi")),
        ('description: Use: always\nglobs: ["a/*.go", "b/**"]', ("a/*.go", "b/**")),
        ("paths:\n  - **/*.ts\n  - ./Makefile", ("**/*.ts", "Makefile")),
        ("paths: app/[id]/page.tsx", ("app/[id]/page.tsx",)),
        ("globs: *.py\nalwaysApply: true", ()),
        ("description: x\nglobs:\nalwaysApply: false", ()),
        ('applyTo: "**"', ()),
    ],
)
def test_a_rules_globs_are_read_as_its_agent_writes_them(front, expected):
    [entry] = read_note("linked:~/rule.mdc", f"---\n{front}\n---\nBe tidy".encode(), 5)

    assert entry.paths == expected


def test_a_note_is_found_by_its_properties_and_by_its_name_if_it_has_nothing_else(vault, notes):
    write(notes / "Dune.md", '---\nauthor: "[[Frank Herbert]]"\nlent to: Ines\ncreated: 2020-01-01\n---\n')
    write(notes / "Solaris.md", "---\ntags: [book]\n---\n")
    write(notes / "Router.md", "---\nvendor: Mikrotik\npassword: hunter2!x9\n---\nStands in the hall")
    vault.links.add(notes)

    def best(query):
        return vault.search(query, mode="keyword")[0].entry.text

    assert best("Dune") == best("Herbert") == "author: Frank Herbert\nlent to: Ines"
    assert best("Solaris") == "Solaris"
    assert ("Mikrotik" in best("mikrotik"), "hunter2" in best("mikrotik")) == (True, False)


def test_a_repositorys_memory_file_is_named_until_it_is_linked_in_any_checkout(vault, home, folder):
    shop = repository(home / "shop", files={"MEMORY.md": "Tests need Docker"})
    here = vault.situation(workspace=worktree(shop, home / "fix"))

    assert (
        "memvault link ~/shop/MEMORY.md" in memvault("doctor", "--dir", folder, cwd=shop, check=False).stdout
    )
    assert "~/fix/MEMORY.md" in vault.links.unlinked(here)
    vault.links.add(shop / "MEMORY.md")
    assert vault.links.unlinked(here) == ""
