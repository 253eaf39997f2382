"""How a linked file is read into blocks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.links.note import read_note


def read(text, name="Rye Loaf", encoding="utf-8"):
    return read_note(f"linked:~/notes/{name}.md", text.encode(encoding), 5)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Feed the [[baking/Starter]] first ^step-1", ["Feed the Starter first"]),
        ("Ask [[Ana Ruiz|her]] or [[Tom|Tom B.]]", ["Ask her (Ana Ruiz) or Tom B."]),
        ("See [[Oven#Heat]] and [[Oven#^abc]]", ["See Oven > Heat and Oven"]),
        (
            "![[crumb.png|300]]\n\n![[Starter]]\n\n[![CI](a.svg)](b)\n\nAs in ![[Starter]]",
            ["As in (see Starter)"],
        ),
        (
            "- [ ] Buy rye\n- [x] Buy salt\n- [-] Buy yeast\n- [ ]\n",
            ["To do: Buy rye", "Done: Buy salt", "Cancelled: Buy yeast"],
        ),
        ("Shown %%hidden%% <!-- and\n\nhidden -->\n\n%%\nDraft\n\nDraft\n%%\n", ["Shown"]),
        ("> [!warning] Hot\n> Use gloves", ["> Hot\n> Use gloves"]),
        (
            "Run:\n```sh\n[[ -f x ]] # <!-- %%\n```\nor `[[y]]`",
            ["Run:\n```sh\n[[ -f x ]] # <!-- %%\n```", "or `[[y]]`"],
        ),
        ("```dataview\nLIST\n```", []),
        ("Two lines\n\nof one entry\n§\nAnother", ["Two lines\n\nof one entry", "Another"]),
        ("<!-- observed: 2026-01-01 | status: superseded -->\n- Old\n- New", ["New"]),
    ],
)
def test_markup_is_read_as_a_person_sees_it(written, expected):
    assert [entry.text for entry in read(written)] == expected


def test_a_block_has_its_notes_name_its_heading_and_its_front_matter():
    [entry] = read("---\ntags: [bread, '#oven']\naliases:\n  - Roggenbrot\n---\n## Baking\n- 40 minutes\n")

    assert (entry.title, entry.heading, entry.text) == ("Rye Loaf", "Baking", "40 minutes")
    assert (entry.tags, entry.keywords) == (("bread", "oven"), ("Roggenbrot",))
    assert read("- Went sailing", "2026-05-11")[0].text == "(2026-05-11) Went sailing"


def test_an_id_outlasts_edits_around_its_block_but_not_another_heading():
    [before] = read("# Never\n- Force-push")

    assert read("Intro\n# Never\n- Lie\n* Force-push\n")[-1].id == before.id
    assert read("# Sometimes\n- Force-push")[0].id != before.id


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", " \r")]
)
def test_a_file_saved_in_another_way_gives_the_same_entries(encoding, newline):
    text = "---\ntitle: Brot\n---\n# Bäcker\n- [ ] 买面粉\n\nA paragraph\n"

    assert read(text.replace("\n", newline), encoding=encoding) == read(text)


PIECES = [
    "[[",
    "]]",
    "![[",
    "|",
    "#",
    "^",
    "%%",
    "<!--",
    "-->",
    "```",
    "`",
    "- [ ] ",
    "\n",
    "\n\n",
    "---\n",
    "§",
    "a ",
    "> ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markup_gives_blocks_with_words_and_ids_of_their_own(text):
    entries = read(text)

    assert all(entry.text.strip() for entry in entries)
    assert len({entry.id for entry in entries}) == len(entries)
