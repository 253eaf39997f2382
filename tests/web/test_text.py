"""Markdown, diffs and the page's two languages."""

import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.web.phrases import all_templates, catalogue, error_templates, page_phrases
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


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_rendered_text_holds_only_harmless_markup(text):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))

    parser.feed(render(text))

    for tag, attributes in tags:
        assert tag in HARMLESS
        assert attributes.keys() <= {"href", "title", "target", "rel", "class", "start", "value"}
        assert attributes.get("href", "https://").lower().startswith(("https://", "http://", "mailto:"))


@pytest.mark.parametrize(
    "text",
    [
        r"Share is \\nas\photos\_raw",
        "[wiki]: https://wiki.invalid/ops",
        "[run](javascript:go())",
        "[up](../x)",
        *("2*4*8", "2**4**8", "pkg/__main__.py", "__init__", "_private_", "src/*/test/*.py", "**/test/**"),
        *(
            "find . -name *draft*",
            "f(*args, **kwargs) or g(**kwargs)",
            "rm **.bak a**",
            "~~/a ~~/b",
            "a &amp; b",
        ),
        *(
            "# of retries is 3",
            "> 5 GB is too much",
            "- 5 degrees",
            "+ 44 is the code",
            "1986. A good year",
            "---",
        ),
    ],
)
def test_rendering_hides_nothing_that_a_person_wrote(text):
    assert render(text) == f"<p>{html.escape(text, quote=False)}</p>\n"


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("**Never** push", "<strong>Never</strong> push"),
        ("请**务必**备份", "请<strong>务必</strong>备份"),
        ("Post in **#releases**.", "<strong>#releases</strong>."),
        ("**Use `a_b`:** it is quick", "<strong>Use <code>a_b</code>:</strong>"),
        ("1. Build\n5. Ship", '<li value="5">Ship'),
        ("# Deploy\n\n1. Build\n   it\n   - twice", "<h3>Deploy</h3>"),
        ("Run:\n\n    make", "<pre><code>make"),
        ("Total\n===", "==="),
        ("| a |\n|---|\n| one | surplus |", "surplus"),
        ("```sh as root\nls\n```", "as root"),
        ("```sh\nls\n```", "<pre>"),
        ("[茶](https://a.invalid/茶%20x)", "<a href"),
    ],
)
def test_what_is_plainly_markdown_is_rendered_unless_that_drops_words(text, part):
    assert part in render(text)


@pytest.mark.parametrize(
    "code",
    [
        "# retry twice\nfor n in range(2):\n    run()",
        "# install\nnpm ci\n\n# check\nnpm test",
        "# install\n\nnpm ci",
        "steps:\n  - run: make\n  - run: make test",
        "- name: build\n  with:\n    cache: true",
        "    return 1\nprint(f())",
        "if (ok) {\n\tgo();\n}",
        "- old line\n+ new line",
    ],
)
def test_code_without_a_fence_is_shown_as_typed(code):
    assert render(code) == f"<pre>{html.escape(code)}</pre>"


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


def test_every_phrase_of_the_page_has_its_chinese_and_none_is_left_over():
    chinese = catalogue("page")

    assert page_phrases() ^ chinese.keys() == set()
    for english, translated in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", translated))


def test_every_error_that_can_reach_the_page_has_its_chinese():
    """Whoever adds or rewords an error adds its template to `static/js/zh/library.js`."""
    errors = error_templates()

    assert len(errors) > 50
    assert errors - catalogue("library").keys() == set()


def test_every_translated_sentence_is_still_one_that_the_library_says():
    said, chinese = all_templates(), catalogue("library")

    # Some are put together from a lead, such as a file's name, and the rest.
    rests = {english: {english.removeprefix(lead) for lead in ("", "{}", "{} ")} for english in chinese}
    assert [english for english in chinese if not rests[english] & said] == []
    for english, translated in chinese.items():
        assert all(int(place) < english.count("{}") for place in re.findall(r"{(\d)", translated)), english
