"""The four DSH plugins' stores. They are written here from each plugin's description, not by the plugin."""

import json

import pytest

from tests.support.files import texts, workspaces
from tests.support.programs import memvault
from vault.errors import UnreadableFile
from vault.importers.sources import read_sources

MAY = 1_778_457_600  # 2026-05-11, midnight UTC


def test_tool_memory_keeps_keys_categories_and_times(vault, write, bring):
    facts = [
        {"id": "1", "key": "deploy-day", "value": "We deploy on Friday afternoons", "category": "ops"},
        {"id": "2", "key": "editor-theme", "value": "dark", "timestampMs": MAY * 1000 + 250},
        {"id": "3", "key": "shell-theme", "value": "dark", "timestamp": "2026-05-11T02:00:00+02:00"},
    ]

    result = bring(write("memory.json", {"facts": facts}))

    assert (result.kind, result.entries, result.remarks) == ("dsh-tool-memory", 3, [])
    assert texts(vault) == [
        "deploy-day: We deploy on Friday afternoons",
        "editor-theme: dark",
        "shell-theme: dark",
    ]
    assert (vault.get("deploy-day").tags, vault.get("deploy-day").title) == (("ops",), "deploy-day")
    assert (vault.get("editor-theme").created, vault.get("shell-theme").created) == (MAY + 0.25, MAY)
    assert {(entry.owner, entry.source) for entry in vault.entries()} == {("human", "import")}


def test_amem_links_point_at_the_new_ids(vault, write, bring):
    first = {
        "id": "b",
        "content": "Owns a canoe",
        "context": "Hobbies",
        "keywords": ["paddle"],
        "tags": ["fun"],
    }
    times = {"createdAt": MAY * 1000, "updatedAt": (MAY + 5) * 1000}
    write("amem/notes/b.json", first | times | {"links": ["a", "gone"], "embedding": [0.1]})
    write("amem/notes/a.json", {"content": "周末去划船", "links": ["b"], "createdAt": (MAY + 9) * 1000})
    index = write("amem/index.json", {"notes": ["a", "b"]})

    result = bring(index.parent)

    canoe, weekend = vault.entries()
    assert (canoe.links, weekend.links) == ((weekend.id,), (canoe.id,))
    assert (canoe.context, canoe.keywords, canoe.tags) == ("Hobbies", ("paddle",), ("fun",))
    assert (canoe.created, canoe.updated, canoe.session) == (MAY, MAY + 5, "")
    assert [remark.rpartition(": ")[2] for remark in result.remarks] == ["embedding.", "gone."]
    assert bring(index).already_there == 2


def test_amems_captured_prompts_become_past_turns_and_what_its_tool_stored_stays(vault, write, bring, home):
    def note(name, content, session):
        write(f"amem/notes/{name}.json", {"content": content, "sessionId": session, "createdAt": MAY * 1000})

    note("a", "fix the login bug", "logged")
    note("b", "Prefers small commits", "logged")
    note("c", "why is CI red?", "log is gone")
    said = {"content": "fix the login bug", "source": {"kind": "user"}}
    lines = [{"type": "session", "id": "logged"}, {"type": "user/message", "time": MAY * 1000, "data": said}]
    write("home/.dsh/sessions/w/logged/session.jsonl", "\n".join(map(json.dumps, lines)))

    result = bring(home.with_name("amem"))

    assert [(entry.text, entry.learned_in) for entry in vault.entries()] == [
        ("Prefers small commits", "logged")
    ]
    assert [turn.user for turn in vault.sessions.all()] == ["fix the login bug", "why is CI red?"]
    assert "past turns" in result.remarks[0]
    assert bring(home / ".dsh" / "sessions").turns == 0


def test_the_plugins_settings_for_where_they_keep_their_stores_are_followed(vault, write, home):
    facts = write(
        "elsewhere/facts.json", {"facts": [{"key": "disliked-foods", "value": "mushrooms, olives " * 3}]}
    )
    write("home/amem/notes/a.json", {"content": "Owns a canoe"})
    rows = [
        {"id": "tool-memory", "name": "@deepseek-ai/dsh-tool-memory", "config": {"memoryPath": str(facts)}},
        {"id": "amem", "name": "dsh-tool-memory-amem", "config": {"storageDir": "~/amem"}},
    ]
    write("home/.dsh/cordis.patch.yml", [{"insert": rows}])

    memvault("import", "--yes", "--dir", vault.folder)

    assert texts(vault) == ["disliked-foods: " + ("mushrooms, olives " * 3).strip(), "Owns a canoe"]
    assert memvault("import", home / ".dsh", "--dir", vault.folder).stdout.count("1 already here") == 2


def test_a_fact_that_an_earlier_import_left_without_its_key_does_not_come_twice(vault, write, bring):
    bring(write("memory.json", {"facts": [{"value": "We deploy on Friday afternoons"}]}))

    result = bring(
        write("memory.json", {"facts": [{"key": "day", "value": "We deploy on Friday afternoons"}]})
    )

    assert (result.entries, result.already_there) == (0, 1)


def test_one_broken_note_is_named_and_the_others_come(vault, write, bring):
    write("amem/notes/a.json", {"content": "Owns a canoe"})
    broken = write("amem/notes/b.json", '{"content": "cut sh')

    result = bring(broken.parent)

    assert texts(vault) == ["Owns a canoe"]
    assert [str(broken) in failure and "line 1" in failure for failure in result.failures] == [True]


RECORD = {"id": "m1", "title": "Tea", "content": "喜欢绿茶", "tags": ["drink"], "importance": "high"}


@pytest.mark.parametrize(
    "envelope",
    [[RECORD], {"version": 1, "memories": [RECORD]}, {"m1": RECORD}, {"data": {"entries": {"m1": RECORD}}}],
)
def test_the_panel_is_read_in_any_envelope(vault, write, bring, envelope):
    bring(write(".dsh-memory/memories.json", envelope).parent)

    assert [(e.text, e.title, e.tags, e.importance) for e in vault.entries()] == [
        ("喜欢绿茶", "Tea", ("drink",), 8)
    ]


def storage(*rows):
    table = {f"k{number}": row for number, row in enumerate(rows)}
    return {
        "unit": {"name": "memory", "version": 1},
        "global": None,
        "tables": {"any": table, "meta": {"n": 1}},
    }


def test_dsh_memory_keeps_workspaces_and_order(vault, write, bring, tmp_path):
    shop, other = (str(tmp_path / parent / "shop") for parent in "ab")
    rows = [
        {"text": "Tests need Docker", "workspace": shop, "seq": 10},
        {"text": "Use pnpm", "workspace": shop, "seq": 9},
        {"text": "Use pnpm", "workspace": other, "seq": 11},
    ]

    bring(write("memory.json", storage(*rows)))

    assert workspaces(vault) == {"projects/shop": shop, "projects/shop-2": other}
    assert texts(vault, "projects/shop") == ["Use pnpm", "Tests need Docker"]
    assert [hit.entry.file for hit in vault.search("pnpm", mode="keyword", workspace=other)] == [
        "projects/shop-2"
    ]


def test_a_project_that_moved_is_not_imported_twice(vault, write, bring):
    store = write("memory.json", storage({"text": "Use pnpm", "workspace": "/old/shop"}))
    bring(store)
    page = vault.path("projects/shop")
    page.write_text(page.read_text().replace("/old/", "/new/"))

    assert bring(store).entries == 0


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["critical", "HIGH ", "normal", "低", None], [10, 8, 5, 3, 5]),
        ([0.9, 0.25, 1, 0], [9, 2, 10, 1]),
        ([90, "40", 5], [9, 4, 1]),
        ([7, 3, 99, -1, 6.6], [7, 3, 10, 1, 7]),
        ([1, 1], [1, 1]),
        ([float("nan"), 10**400, True, [1]], [5, 5, 5, 5]),
    ],
)
def test_importance_is_put_on_our_scale(vault, write, bring, given, expected):
    bring(write("m.json", [{"content": f"fact {n}", "importance": value} for n, value in enumerate(given)]))

    assert [entry.importance for entry in vault.entries()] == expected


def test_an_unknown_word_or_time_is_reported(vault, write, bring):
    result = bring(
        write("m.json", [{"content": "a", "importance": "spicy", "createdAt": "01/02/2024"}, {"id": 2}])
    )

    assert vault.entries()[0].tags == ("importance:spicy",)
    assert [remark.rpartition(": ")[2] for remark in result.remarks] == ["spicy.", "01/02/2024.", "number 2."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_store_saved_again_on_windows_reads_the_same(vault, write, bring, encoding):
    path = write("m.json", "")
    path.write_bytes(
        json.dumps([RECORD], ensure_ascii=False, indent=1).replace("\n", "\r\n").encode(encoding)
    )

    bring(path)

    assert texts(vault) == ["喜欢绿茶"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('[{"content": "喜欢"}]'.encode("gbk"), "not valid UTF-8"),
        (b'{"facts": [\n{"value": "a"},]}', "line 2"),
        (b'{"name": "a-package", "files": []}', "neither"),
        (b'{"facts": [{"nothing": "known"}]}', "No record"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=["gbk", "comma", "other", "textless", "deep"],
)
def test_what_is_not_a_store_is_refused_with_the_cause(vault, write, bring, data, cause):
    path = write("m.json", "")
    path.write_bytes(data)

    with pytest.raises(UnreadableFile, match=cause):
        bring(path)
    assert vault.log() == []


CHAT = [{"role": "user", "content": "I use pnpm"}, {"role": "assistant", "content": "Noted"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat.json", json.dumps(CHAT)),
        ("chat.json", json.dumps(CHAT[0])),
        ("chat.json", json.dumps({"model": "x", "messages": CHAT})),
        ("chat.json", json.dumps([{"role": "user", "content": [{"type": "text", "text": "Hi"}]}])),
        ("chat.jsonl", "\n".join(map(json.dumps, CHAT))),
    ],
)
def test_a_chat_transcript_is_sent_to_learn(vault, tmp_path, name, text):
    (tmp_path / name).write_text(text)

    with pytest.raises(UnreadableFile, match="memvault learn"):
        read_sources(vault, [tmp_path / name])


def test_memories_beside_a_chat_come_without_it(vault, tmp_path):
    store = {"messages": CHAT, "memories": [{"role": "user", "content": "Is tall", "tags": ["body"]}]}
    (tmp_path / "store.json").write_text(json.dumps(store))

    [batch] = read_sources(vault, [tmp_path / "store.json"])

    assert [item.text for item in batch.items] == ["Is tall"]
