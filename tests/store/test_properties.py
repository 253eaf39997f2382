"""What holds for any file and any edit."""

import itertools
import json
import random
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

from hypothesis import assume, example, given
from hypothesis import strategies as st

from tests.support.files import ids, save, texts
from vault import InvalidInput, Settings, Vault
from vault.store.format import markdown
from vault.store.format.outline import Insertion
from vault.store.format.sidecar import read_sidecar
from vault.store.format.skills_json import parse_skills
from vault.store.reconcile import reader

PIECES = [
    "a",
    "bb",
    "茶",
    "é",
    " ",
    "  ",
    "    ",
    "\t",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "§",
    "\n§\n",
    "\u00a0",
    "\ufeff",
]
PIECES += [
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\n# ",
    "```",
    "\n> ",
    "---",
    "===",
    "<!-- x -->",
    "|",
    "[a]: b",
    "k: v",
    "\x0c",
]
soup = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
outlines = soup.map(lambda rest: "# Title\n- first\n" + rest)


@st.composite
def entry_texts(draw):
    try:
        return markdown.clean_text(
            draw(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join))
        )
    except InvalidInput:
        return "plain"


def reread(document):
    return markdown.read_as(document.source(), document)


@contextmanager
def fresh_vault():
    with TemporaryDirectory() as folder, Vault(folder, settings=Settings(embeddings=False)) as vault:
        yield vault


@given(st.one_of(soup, outlines, st.text()))
def test_any_text_parses_to_clean_entries_and_back_to_itself(source):
    document = markdown.parse(source)

    assert document.source() == source
    assert all(text and text == text.strip() and "\r" not in text for text in document.texts)


@given(
    st.lists(
        st.sampled_from(["\n- ", "\n  - ", "\n1. ", "\n", "\n\n", "\n> ", "\n    ", "\n```\n", "\n§\n"]),
        max_size=12,
    )
)
def test_every_word_of_a_file_is_in_exactly_one_entry(joints):
    source = "# Title\n" + "".join(f"{joint}w{n}w" for n, joint in enumerate(joints))

    found = "\n".join(markdown.parse(source).texts)

    assert [found.count(f"w{n}w") for n in range(len(joints))] == [1] * len(joints)


@given(st.one_of(soup, outlines), entry_texts(), st.sampled_from(["add", "update", "forget"]), st.randoms())
def test_a_write_changes_one_entry_and_leaves_the_others_bytes(source, text, action, chance):
    document = markdown.parse(source)
    expected = list(document.texts)
    assume(expected or action == "add")
    at = chance.randrange(len(expected) + (action == "add"))
    expected[at : at + (action != "add")] = [] if action == "forget" else [text]

    try:
        if action == "add":
            edited = markdown.edit(document, {}, {at: [Insertion(text)]})
        else:
            edited = markdown.edit(document, {at: text if action == "update" else None}, {})
    except InvalidInput:
        assert document.outline
        assert action != "add"
        return

    assert reread(edited).texts == edited.texts
    assert sorted(edited.texts) == sorted(expected)
    if not document.outline:
        assert edited.texts == expected
        untouched = [s for n, s in enumerate(document.sections) if n != at or action == "add"]
        assert [s for n, s in enumerate(edited.sections) if n != at or action == "forget"] == untouched


WORDS = ["".join(letters) for letters in itertools.product("bdfgklmnprst", "aeiou", "cmnrsvxz", "aeiou")]


@given(st.integers(), st.lists(st.sampled_from(["reword", "shuffle", "move", "add", "delete"]), max_size=8))
def test_ids_follow_random_edits_moves_and_reorders(monkeypatch, seed, steps):
    monkeypatch.setattr(reader, "_QUIET_SECONDS", 0)
    chance = random.Random(seed)
    files = {
        name: [[None, " ".join(chance.sample(WORDS, 7))] for _ in range(5)] for name in ("USER", "MEMORY")
    }

    with fresh_vault() as vault:
        for step in ["add", *steps]:
            here, there = chance.sample(list(files.values()), 2)
            if step == "add" or not here:
                here.insert(chance.randint(0, len(here)), [None, " ".join(chance.sample(WORDS, 7))])
            elif step in ("reword", "move"):
                item = chance.choice(here)
                item[1] = item[1].replace(chance.choice(item[1].split()), chance.choice(WORDS), 1)
                if step == "move":
                    here.remove(item)
                    there.insert(chance.randint(0, len(there)), item)
            elif step == "delete":
                here.remove(chance.choice(here))
            else:
                chance.shuffle(here)
            for name, items in files.items():
                save(vault.path(name), *(text for _, text in items))

            for item, entry_id in zip([*files["USER"], *files["MEMORY"]], ids(vault), strict=True):
                assert item[0] in (None, entry_id)
                item[0] = entry_id


@given(
    st.sampled_from(
        ["one\n§\ntwo\n", "one\r\n\r\n§\r\n\r\ntwo", "# A\n- one\n  - two\n\n# B\n\nthree\n\n1. four\n"]
    ),
    st.lists(
        st.tuples(st.sampled_from(["add", "update", "forget", "move", "pin", "all"]), entry_texts()),
        max_size=6,
    ),
    st.randoms(),
)
def test_undo_restores_each_previous_state(source, steps, chance):
    with fresh_vault() as vault:
        vault.path("MEMORY").write_bytes(source.encode())
        states = [(vault.log(1)[0].id, vault.entries())]
        for action, text in steps:
            target = chance.choice(ids(vault) or [None])
            if action == "update" and text in texts(vault):
                continue  # twins may trade places, which no reader could tell
            with suppress(InvalidInput):
                if action == "add" or not target:
                    vault.add(text)
                elif action == "forget":
                    vault.forget(target)
                elif action == "all":
                    vault.forget_all()
                else:
                    changes = {"update": {"text": text}, "move": {"file": "USER"}, "pin": {"pinned": True}}
                    vault.update(target, **changes[action])
            if vault.log(1)[0].id != states[-1][0]:
                states.append((vault.log(1)[0].id, vault.entries()))

        for _, entries in reversed(states[:-1]):
            vault.undo()
            assert vault.entries() == entries
            with Vault(vault.folder) as reopened:
                assert texts(reopened) == [entry.text for entry in entries]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["version", "entries", "layouts", "id", "digest", "file", "MEMORY", "skills"]),
            inner,
        )
    ),
)


@given(st.one_of(st.binary(), json_values.map(lambda value: json.dumps(value).encode())))
def test_any_bytes_as_a_sidecar_are_classified(data):
    assert read_sidecar(data).kind in ("ours", "broken", "newer", "imemory")


@given(st.lists(json_values, max_size=3), json_values, st.sampled_from([None, 2]))
@example([], {"skills": []}, None)
def test_a_skill_can_be_added_to_any_skills_file_and_the_rest_stays(skills, other, indent):
    content = {"other": other, "skills": skills, "after": []}
    assume("NaN" not in (source := json.dumps(content, indent=indent)) and "Infinity" not in source)

    edited = parse_skills(source).edited({}, {len(skills): [Insertion('{"name": "new"}')]})

    assert json.loads(edited.source()) == content | {"skills": [*skills, {"name": "new"}]}
