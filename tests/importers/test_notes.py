"""Markdown folders: Claude Code's, OpenClaw's, imemory's and anyone's."""

import datetime
import json
import re

import pytest

from tests.support.files import all_bytes, save, texts, workspaces
from vault.errors import UnreadableFile

FACT = """---
name: no-mocks
description: Testing rule: use the real database
metadata:
  type: feedback
---

Integration tests hit Postgres.

**Why:** a mock hid a bad migration. See [[role]].
"""
INDEX = """# Memory
- [Real database](feedback_db.md) — learned in March
- [Role](role.md)
- The build needs Node 22
"""


@pytest.fixture
def claude(write, tmp_path):
    """Writes a project's memory as Claude Code does, and gives back the folder."""

    def write_project(workspace):
        memory = f"claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(workspace))}/memory"
        write(f"{memory}/feedback_db.md", FACT)
        write(f"{memory}/role.md", "---\nname: role\ntype: user\n---\nWorks as a data engineer\n")
        write(f"{memory}/debugging.md", "## Flaky tests\n- Rerun with -p no:randomly\n")
        return write(f"{memory}/MEMORY.md", INDEX).parent

    return write_project


def test_claude_code_facts_keep_their_details_and_their_project(vault, claude, bring, tmp_path):
    workspace = tmp_path / "my-code" / "web.shop_2"
    workspace.mkdir(parents=True)
    claude(workspace)

    result = bring(tmp_path / "claude")

    role, build, flaky, fact = vault.entries()
    assert (result.kind, result.remarks) == ("Claude Code", [])
    assert workspaces(vault) == {"projects/web.shop_2": str(workspace)}
    assert (role.file, role.text) == ("USER", "Works as a data engineer")
    assert (build.text, flaky.title) == ("The build needs Node 22", "Flaky tests")
    assert fact.text == FACT.split("---\n")[2].strip()
    assert (fact.title, fact.tags, fact.links) == ("no-mocks", ("feedback",), (role.id,))
    assert fact.context == "Testing rule: use the real database; learned in March"


def test_a_project_that_is_gone_is_named_by_its_transcript(vault, claude, bring, tmp_path):
    workspace = tmp_path / "gone" / "a-b"
    memory = claude(workspace)
    (memory.parent / "1.jsonl").write_text(f"[]\n{json.dumps({'cwd': str(workspace / 'src')})}\n")

    bring(memory)

    assert workspaces(vault) == {"projects/a-b": str(workspace)}


def test_a_project_that_cannot_be_found_is_reported_and_not_made_global(vault, claude, bring):
    result = bring(claude("/nowhere/shop"))

    assert (texts(vault, "MEMORY"), len(texts(vault, "projects/nowhere-shop"))) == ([], 3)
    assert "`workspace: FOLDER`" in result.remarks[0]


def test_openclaw_gives_memory_profile_and_dated_notes_but_not_its_instructions(
    vault, write, bring, tmp_path
):
    write(".openclaw/workspace/SOUL.md", "Be bold")
    write(".openclaw/workspace/code/README.md", "Not memory")
    write(".openclaw/workspace/USER.md", "# About\n- **Name:** Kim\n")
    write(".openclaw/workspace/MEMORY.md", "# Servers\n## Staging\n- Port 3080\n  - behind nginx\n## Later\n")
    write(".openclaw/workspace/memory/2026-05-11-trip.md", "# Monday\n- 今天去了海边\n")

    result = bring(tmp_path / ".openclaw")

    assert [(e.file, e.title, e.text, e.importance) for e in vault.entries()] == [
        ("USER", "About", "**Name:** Kim", 5),
        ("MEMORY", "Servers > Staging", "Port 3080", 5),
        ("MEMORY", "Servers > Staging > Port 3080", "behind nginx", 5),
        ("MEMORY", "Monday", "(2026-05-11) 今天去了海边", 3),
    ]
    assert datetime.date.fromtimestamp(vault.entries()[-1].created) == datetime.date(2026, 5, 11)
    assert [remark.rpartition(": ")[2] for remark in result.remarks] == ["SOUL.md.", "Later (MEMORY.md)."]


def test_imemory_is_copied_with_its_counts_and_skills_and_is_left_untouched(vault, write, bring, tmp_path):
    save(tmp_path / "imemory" / "MEMORY.md", "Owns a canoe", "Typed by hand")
    record = {"key": "Owns a canoe", "importance": 8, "created": 1_700_000_000_000, "lastHit": 0, "hits": 4}
    write("imemory/memories.index.json", {"MEMORY": [record], "USER": []})
    skill = {
        "name": "learned-deploy",
        "description": "Deploy",
        "content": "Run make",
        "created": 1,
        "updated": 1,
    }
    write("imemory/skills.json", {"skills": [skill | {"extra": 1}]})
    write("memory/skills.json", {"skills": [skill | {"content": "Mine"}]})
    before = all_bytes(tmp_path / "imemory")

    result = bring(tmp_path / "imemory")

    canoe = vault.entries()[0]
    assert (canoe.importance, canoe.hits, canoe.created, canoe.owner) == (8, 4, 1_700_000_000, "human")
    assert json.loads((vault.folder / "skills.json").read_bytes())["skills"] == [
        skill | {"content": "Mine"},
        skill | {"name": "learned-deploy-2", "extra": 1},
    ]
    assert (result.skills, bring(tmp_path / "imemory").already_there) == (1, 3)
    assert all_bytes(tmp_path / "imemory") == before


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", " \r")]
)
def test_a_note_saved_in_another_way_is_the_same_note(vault, write, bring, encoding, newline):
    note = write("note.md", FACT)
    bring(note)
    note.write_bytes(FACT.replace("\n", newline).encode(encoding))

    assert (bring(note).already_there, len(vault.entries())) == (1, 1)


def test_a_long_note_is_read_paragraph_by_paragraph(vault, write, bring):
    paragraphs = [f"Paragraph {number} " + "word " * 300 + "end" for number in range(3)]

    bring(write("history.md", "\n\n".join(paragraphs)))

    assert [(entry.title, entry.text) for entry in vault.entries()] == [
        ("history", text) for text in paragraphs
    ]


def test_a_file_in_another_encoding_is_named_and_the_rest_come(vault, write, bring):
    folder = write("stuff/a.md", "Owns a canoe").parent
    write("stuff/.git/b.md", "hidden")
    (folder / "gbk.md").write_bytes("喜欢绿茶".encode("gbk"))

    result = bring(folder)

    assert texts(vault) == ["Owns a canoe"]
    assert ["gbk.md" in failure for failure in result.failures] == [True]


def test_front_matter_cannot_blow_up_through_aliases(vault, write, bring):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]

    bring(write("a.md", "\n".join(["---", "k0: &k0 x", *levels, "tags: *k11", "---", "Plain"])))

    assert texts(vault) == ["Plain"]


def test_a_folder_with_nothing_to_read_is_refused(write, bring):
    with pytest.raises(UnreadableFile, match="no Markdown"):
        bring(write("photos/a.txt", "x").parent)
