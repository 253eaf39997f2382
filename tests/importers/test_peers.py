"""The stores of OpenClaw, the MCP memory server and basic-memory, laid out as those programs write them."""

import datetime
import json

import pytest

from tests.projects.repositories import repository
from tests.support.files import texts
from tests.support.programs import memvault

GRAPH = [
    {
        "type": "entity",
        "name": "Kiln",
        "entityType": "project",
        "observations": ["Is written in Go", "Kiln is fast"],
    },
    {"type": "entity", "name": "Ana", "entityType": "person", "observations": []},
    {"type": "entity", "name": "Loom", "entityType": "project", "observations": ["Is written in Go"]},
    {"type": "relation", "from": "Ana", "to": "Kiln", "relationType": "works_on"},
]


@pytest.mark.parametrize(
    ("name", "encoding", "newline"), [("memory.jsonl", "utf-8", "\n"), ("memory.json", "utf-16", "\r\n\r\n")]
)
def test_a_knowledge_graph_gives_each_observation_with_its_entitys_name(
    vault, write, bring, name, encoding, newline
):
    path = write(name, "")
    path.write_bytes(newline.join([*map(json.dumps, GRAPH), '{"type": "ent']).encode(encoding))

    result = bring(path)

    kiln, _, ana, _, relation = vault.entries()
    assert texts(vault) == [
        "Kiln: Is written in Go",
        "Kiln is fast",
        "Ana: person",
        "Loom: Is written in Go",
        "Ana works on Kiln",
    ]
    assert (kiln.tags, relation.links) == (("project",), (ana.id, kiln.id))
    assert (len(result.remarks), bring(path).entries) == (1, 0)


def note(title, permalink, body):
    return f"---\ntitle: '{title}'\ntype: note\npermalink: main/{permalink}\n---\n\n# {title}\n\n{body}"


def test_basic_memorys_notes_keep_their_links_and_one_title(vault, write, home):
    rye = (
        "## Observations\n- [method] Bake at 230 degrees #oven\n\n## Relations\n- requires [[starter: care]]"
    )
    starter = '- [tip] Feed it daily\n- relates_to [[Rye Loaf]]\n- "pairs with" [[baking/rye-loaf]] (Sundays)'
    write("kb/baking/rye-loaf.md", note("Rye Loaf", "baking/rye-loaf", rye))
    write("kb/baking/Starter- Care.md", note("Starter: Care", "baking/starter-care", starter))
    write("home/.basic-memory/config.json", {"projects": {"main": {"path": str(home.with_name("kb"))}}})

    done = memvault("import", "--yes", "--dir", vault.folder)

    feed, relates, pairs, bake, requires = vault.entries()
    assert (bake.text, bake.title) == ("Rye Loaf: Bake at 230 degrees #oven", "Rye Loaf > Observations")
    assert (bake.tags, relates.text) == (("method", "oven"), "Starter: Care relates to Rye Loaf")
    assert (relates.links, pairs.links, requires.links) == ((bake.id,), (bake.id,), (feed.id,))
    assert "left out" not in done.stdout


USER = """# USER.md - User Model

Store stable user preferences here.

```md
<!-- observed: YYYY-MM-DD | status: active -->

- Prefer an example.
```

- Begin each directive with a verb.
- **Name:**
- **Pronouns:** _(optional)_
- **Timezone:** Europe/Oslo

## Directives

<!-- observed: YYYY-MM-DD | status: active -->

- Prefer ...

<!-- observed: 2026-05-10 | status: superseded -->

- Prefer long reports,
  with every step.
  - Even on Fridays.

<!-- observed: 2026-07-27 | status: active -->
- Prefer short reports.
- Always answer in French. <!-- observed: 2026-01-02 | status: superseded -->
- Never use emoji.
"""
MEMORY = """# Memory
- Keep the gateway on loopback. <!-- trigger: gateway setup; firewall --> <!-- importance: 9 -->
- Release with the helper. <!-- project: github.com/acme/shop -->
"""
DAY = """- Went sailing

## Light Sleep
<!-- openclaw:dreaming:light:start -->
- Candidate: sailing
<!-- openclaw:dreaming:light:end -->
"""


def test_openclaw_gives_what_holds_and_says_what_it_left_out(vault, write, bring, home):
    files = {"USER.md": USER, "MEMORY.md": MEMORY, "memory/2026-05-11.md": DAY, "SOUL.md": "Be bold"}
    files["memory/dreaming/rem/2026-05-11.md"] = "- A theme"

    result = bring(repository(home / "clawd", files=files))

    assert texts(vault, "USER") == ["**Timezone:** Europe/Oslo", "Prefer short reports.", "Never use emoji."]
    assert texts(vault, "MEMORY") == ["Keep the gateway on loopback.", "(2026-05-11) Went sailing"]
    gateway, short = vault.entries(file="MEMORY")[0], vault.entries(file="USER")[1]
    assert (gateway.cues, gateway.importance) == (("gateway setup", "firewall"), 9)
    assert datetime.date.fromtimestamp(short.created) == datetime.date(2026, 7, 27)
    assert "helper" in vault.opener(workspace=repository(home / "code", "git@github.com:acme/shop.git"))
    assert "helper" not in vault.opener(workspace=home)
    assert all(word in " ".join(result.remarks) for word in ("superseded", "template", "memory/dreaming/"))


@pytest.mark.parametrize(
    ("variable", "value", "workspace"),
    [
        ("OPENCLAW_WORKSPACE_DIR", "clawd", "clawd"),
        ("OPENCLAW_STATE_DIR", "state", "state/workspace"),
        ("OPENCLAW_HOME", "svc", "svc/.openclaw/workspace"),
        ("OPENCLAW_PROFILE", "work", ".openclaw-work/workspace"),
        ("", "", "named/in/config"),
    ],
)
def test_openclaws_folders_are_found(vault, write, home, monkeypatch, variable, value, workspace):
    write(f"home/{workspace}/MEMORY.md", "Owns a canoe")
    write(f"home/{workspace}/AGENTS.md", "Be bold")
    write("home/.openclaw/openclaw.json", "// JSON5\n{agents: {defaults: {workspace: '~/named/in/config'}}}")
    if variable:
        monkeypatch.setenv(variable, str(home / value))

    memvault("import", "--yes", "--dir", vault.folder)

    assert texts(vault) == ["Owns a canoe"]
