"""The vault as one read-only, searchable HTML file that needs no server and no network."""

import base64
import hashlib
import time
from collections.abc import Iterable
from html import escape
from itertools import groupby
from pathlib import Path

from vault.core import Vault
from vault.entries.entry import Entry
from vault.system.os_names import from_os
from vault.web.markdown import render

_HERE = Path(__file__).parent
_STYLES = ("static/css/theme.css", "static/css/prose.css", "offline/page.css")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name} · memvault</title>
<style>{style}</style>
<header><h1>{name}</h1><p>{lead}</p></header>
<search hidden>
<input type="search" placeholder="Search" aria-label="Search"><output class="count"></output>
</search>
<main>
{sections}
</main>
<script>{script}</script>
</html>
"""


def render_html(vault: Vault) -> str:
    """Every entry, archived ones included, and every skill. The text is the person's own, so it is not masked."""
    entries = vault.entries(archived=True)
    ids = {entry.id for entry in entries}
    sections = [
        _section(f"{file}.md", (_entry(entry, ids) for entry in same_file))
        for file, same_file in groupby(entries, key=lambda entry: entry.file)
    ]
    if skills := vault.skills.list():
        articles = (
            _article(s.name, s.name, s.content, map(_fact, (s.description, s.when_to_use))) for s in skills
        )
        sections.append(_section("skills.json", articles))
    style = "".join((_HERE / name).read_text("utf-8") for name in _STYLES)
    script = (_HERE / "offline/search.js").read_text("utf-8")
    today = time.strftime("%Y-%m-%d", time.localtime(vault.now()))
    return _PAGE.format(
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; base-uri 'none'",
        name=escape(from_os(vault.folder.name)),
        lead=_either(
            f"A read-only copy of this memvault, made on {today}.", f"memvault 只读副本，导出于 {today}。"
        ),
        style=style,
        sections="\n".join(sections),
        script=script,
    )


def _section(title: str, articles: Iterable[str]) -> str:
    return f'<section><h2>{escape(title)}</h2><div class="sheet">\n{"".join(articles)}</div></section>'


def _entry(entry: Entry, ids: set[str]) -> str:
    facts = [
        _either("Agent", "智能体") if entry.owner == "auto" else _either("You", "你"),
        _either(f"importance {entry.importance}", f"重要度 {entry.importance}"),
        _either("pinned", "已置顶") if entry.pinned else "",
        _either(f"recalled {entry.hits}×", f"召回 {entry.hits} 次") if entry.hits else "",
        _either(f"until {entry.until}", f"截至 {entry.until}") if entry.until else "",
        *(_fact(f"#{tag}") for tag in entry.tags),
        _fact(entry.id),
        *(f'<a href="#{escape(link)}">→ {escape(link)}</a>' for link in entry.links if link in ids),
    ]
    return _article(entry.id, " > ".join(filter(None, (entry.heading, entry.title))), entry.text, facts)


def _article(anchor: str, title: str, text: str, facts: Iterable[str]) -> str:
    heading = f'<p class="entry-title" data-searched>{escape(title)}</p>' if title else ""
    return (
        f'<article id="{escape(anchor)}">{heading}<div class="prose" dir="auto" data-searched>{render(text)}</div>'
        f'<p class="facts">{"".join(facts)}</p></article>\n'
    )


def _fact(text: str) -> str:
    return f"<span data-searched>{escape(text)}</span>" if text else ""


def _either(english: str, chinese: str) -> str:
    return f'<span lang="en">{english}</span><span lang="zh">{chinese}</span>'


def _source(inline: str) -> str:
    """How a content security policy names one inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
