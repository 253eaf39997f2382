"""Markdown, diffs and the page's two languages."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.web.app import STATIC
from vault.web.diff import word_diff
from vault.web.markdown import render

PIECES = [
    *"[]()<>!*_`#|-:\\\"' \n",
    *(
        "<script>",
        "<img src=x onerror=alert(1)>",
        "javascript:",
        "JaVa&#115;cript:",
        "data:",
        "https://a.invalid",
    ),
    *("```", "![a](", "[a](", "](", "|a|\n|-:|\n", "//", "text"),
]
HARMLESS = {"p", "br", "em", "strong", "s", "code", "pre", "a", "ul", "ol", "li", "blockquote", "hr"}
HARMLESS |= {"h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
STRING = r'"((?:[^"\\]|\\.)*)"'


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_rendered_text_holds_only_harmless_markup(text):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))

    parser.feed(render(text))

    for tag, attributes in tags:
        assert tag in HARMLESS
        assert attributes.keys() <= {"href", "title", "target", "rel", "class", "start"}
        assert attributes.get("href", "https://").lower().startswith(("https://", "http://", "mailto:"))


@pytest.mark.parametrize(
    "text",
    [
        r"Share is \\nas\photos\_raw",
        "[wiki]: https://wiki.invalid/ops",
        "[run](javascript:go())",
        "[up](../x)",
    ],
)
def test_rendering_hides_nothing_that_a_person_wrote(text):
    assert render(text) == f"<p>{text}</p>\n"


def test_a_very_long_text_is_shown_as_it_is():
    assert render("<b>**" * 10_000) == f"<pre>{'&lt;b&gt;**' * 10_000}</pre>"


@given(*[st.text("ab 1.绿茶\n", max_size=40)] * 2)
def test_a_diff_spells_both_texts(old, new):
    pieces = word_diff(old, new)

    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_a_diff_marks_whole_words_and_single_chinese_characters():
    assert word_diff("port 3080", "port 3081") == [("same", "port "), ("removed", "3080"), ("added", "3081")]
    assert word_diff("喜欢绿茶", "喜欢红茶") == [
        ("same", "喜欢"),
        ("removed", "绿"),
        ("added", "红"),
        ("same", "茶"),
    ]


def test_every_phrase_of_the_page_has_its_chinese():
    source = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
    phrases = set(re.findall(rf"\bt\({STRING}", source))
    phrases |= {many for _, many in re.findall(rf'\bcounted\([^"]*{STRING},\s*{STRING}', source)}
    chinese = dict(re.findall(rf"^  {STRING}:\s*{STRING},$", (STATIC / "js/zh.js").read_text("utf-8"), re.M))

    assert len(phrases) > 100
    assert phrases - chinese.keys() == set()
    for english, translated in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", translated))
