"""Whatever a store holds, an import either refuses it with a reason or keeps its promises."""

import json
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from vault import Vault
from vault.errors import UnreadableFile
from vault.importers import backup
from vault.importers.merge import merge
from vault.importers.sources import read_sources

PIECES = [
    *(
        "a",
        "b c",
        "茶",
        "§",
        " ",
        "\n",
        "\n",
        "\r",
        "\t",
        "\u2028",
        "\x85",
        "\ufeff",
        "\u200b",
        "/",
        "..",
        "~",
    ),
    *(
        "---\n",
        "# ",
        "- ",
        "```",
        "<!--",
        "-->",
        ": ",
        "name",
        "tags: [",
        "workspace: ",
        "[[a]]",
        "[t](a.md)",
    ),
]
PROSE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
STRINGS = PROSE | st.text(st.sampled_from("a\0\ud83d"), max_size=2)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | STRINGS
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(STRINGS, v, max_size=2), max_leaves=3
)
NAMES = (
    "id key title context tags category keywords links importance workspace seq createdAt updatedAt sessionId"
)
RECORDS = st.lists(
    st.builds(
        lambda text, more: {"content": text} | more,
        STRINGS,
        st.dictionaries(st.sampled_from(NAMES.split()) | STRINGS, VALUES, max_size=4),
    ),
    max_size=4,
)
STORES = st.one_of(
    RECORDS,
    RECORDS.map(lambda records: {"facts": records}),
    RECORDS.map(lambda records: {"tables": {"t": dict(enumerate(records))}}),
    VALUES,
)
ENTRY_FIELDS = st.dictionaries(
    st.sampled_from(["id", "file", "hits", "created", "last_used", "links", "key", "session", "heading"]),
    VALUES | PROSE.map("projects/".__add__),
    max_size=2,
)
EVENTS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["user/message", "assistant/message"]),
        "time": SCALARS,
        "data": VALUES
        | st.fixed_dictionaries(
            {"source": st.just({"kind": "user"}), "id": VALUES, "content": VALUES, "message": VALUES}
        ),
    }
)


@pytest.fixture
def check(tmp_path):
    """Imports a file into a vault that starts as given, and checks what always holds."""
    numbers = count()

    def check_one(name, text, start="Mine\n"):
        root = tmp_path / str(next(numbers))
        (root / "vault").mkdir(parents=True)
        (root / "vault" / "MEMORY.md").write_text(start)
        (root / name).write_bytes(text.encode())
        with Vault(root / "vault") as vault, suppress(UnreadableFile):
            before = vault.store.entries()
            report = merge(vault, read_sources(vault, [root / name]))
            json.dumps([source.remarks for source in report.sources], ensure_ascii=False).encode()
            again = merge(vault, read_sources(vault, [root / name]))
            assert (again.change, again.sources[0].turns) == (0, 0)
            assert vault.problems() == []
            written = sorted(entry["text"] for entry in json.loads(backup.export(vault).as_json())["entries"])
            assert written == sorted(entry.text for entry in (*before, *report.added))
            with Vault(root / "vault") as afresh:
                assert afresh.store.entries() == vault.store.entries()

    return check_one


@given(STORES, st.sampled_from(["", "Mine\n", "# Notes\n- Mine\n"]))
@example([{"content": "a", "\ud83d": None}], "")
def test_any_json(check, content, start):
    check("m.json", json.dumps(content), start)


@given(st.lists(PROSE, max_size=4))
def test_any_markdown(check, parts):
    check("a.md", "\n".join(parts))


@given(st.lists(st.tuples(PROSE, ENTRY_FIELDS), max_size=3))
def test_any_export(check, rows):
    entries = [{"id": "abc", "text": text, "file": "MEMORY"} | fields for text, fields in rows]
    check("all.json", json.dumps({"format": "memvault", "version": 1, "entries": entries}))


@given(VALUES, st.lists(EVENTS | VALUES, max_size=4))
def test_any_session_log(check, cwd, events):
    check("session.jsonl", "\n".join(map(json.dumps, [{"type": "session", "id": "s", "cwd": cwd}, *events])))
