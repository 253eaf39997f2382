"""One linked file as entries, a block each."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from vault.entries.entry import Entry
from vault.entries.location import LINKED_FILE
from vault.entries.validation import tidy_tags
from vault.links.markup import as_read, split_front_matter, without_comments, without_superseded
from vault.store.format import markdown
from vault.store.format.dividing import divided
from vault.text.dates import split_date
from vault.text.digest import text_digest
from vault.text.saved import text_in, unix_lines
from vault.text.secrets import mask

_ID_MARK = "x"  # no id in the vault has it, since theirs are hexadecimal
_ID_DIGITS = 11
_LABEL_CHARS = 200
_MOST_TAGS = 20
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Names that say what a file is for, and nothing of what it is about.
_ROLE_NAMES = {"agents", "claude", "claude.local", "gemini", "memory", "user", "readme", "index", "notes"}
# Those of Claude Code, Cursor, Copilot and Kiro.
_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_MOST_GLOBS = 50
# Properties that an entry has in fields of its own, or that only an editor cares for.
_TAKEN_KEYS = {"title", "name", "description", "tags", "aliases", "alwaysapply", *_GLOB_KEYS}
_EDITORS_KEYS = {
    "created",
    "updated",
    "modified",
    "cssclass",
    "cssclasses",
    "publish",
    "permalink",
    "id",
    "uid",
}
_PROPERTIES_CHARS = 2_000


def read_note(file: str, data: bytes, modified: float, source: str = LINKED_FILE) -> list[Entry]:
    """The entries of the linked file `file`, with secrets masked. Raises `ValueError` if it is not text."""
    text = unix_lines(text_in(data))
    settings, body = split_front_matter(text)
    stem = PurePath(file).stem
    day = day_in_name(stem)
    name = "" if day or stem.casefold() in _ROLE_NAMES else stem
    title = _label(settings.get("title") or settings.get("name") or name)
    context, tags = _label(settings.get("description")), _words(settings.get("tags"))
    aliases = _words(settings.get("aliases"))
    entries: dict[str, Entry] = {}
    # Masked whole and first: a secret's label may be in another block, and nothing unmasked is then cached.
    blocks = list(_blocks(mask(without_comments(without_superseded(body)[0]))))
    if properties := _properties(settings):
        # A rule file's properties are for the agent that loads it, and would only take room in the opener.
        blocks[:0] = [("", properties)] if source != LINKED_FILE or not blocks else []
    elif settings and not blocks:
        blocks = [("", context or title or stem)]
    globs = _globs(settings)
    for heading, block in blocks:
        entry_id = _ID_MARK + text_digest(f"{file}\n{heading}\n{block}")[:_ID_DIGITS]
        entries[entry_id] = Entry(
            id=entry_id,
            text=f"({day}) {block}" if day and not split_date(block)[0] else block,
            file=file,
            heading=heading,
            title="" if heading.casefold().startswith(title.casefold()) else title,
            context=context,
            tags=tags,
            keywords=aliases,
            paths=globs,
            created=modified,
            updated=modified,
            source=source,
        )
    return list(entries.values())


def day_in_name(name: str) -> str:
    """The date that a daily note's name starts with, as it is written there; empty for any other note."""
    found = _DAY.match(name)
    return found.group() if found and split_date(f"({found.group()})")[0] else ""


def _blocks(body: str) -> Iterator[tuple[str, str]]:
    """Each block's heading and words. A file with `§` lines is read as the vault's own are."""
    # Behind empty front matter, a body that opens with a rule can't be taken for front matter again.
    source = f"---\n---\n{body}"
    has_separators = "§" in map(str.strip, body.split("\n"))
    document = divided(markdown.parse(source)) if has_separators else markdown.parse(source, layout="outline")
    held = ("", "")
    for heading, written in zip(document.headings(), document.texts, strict=True):
        heading, block = as_read(heading), as_read(written)
        # Code or a table means little without the line that introduces it.
        if (
            held[1]
            and heading == held[0]
            and block.startswith(("```", "~~~", "|"))
            and held[1][-1] not in "`~|"
        ):
            held = (heading, f"{held[1]}\n{block}")
            continue
        if held[1]:
            yield held
        held = (heading, block)
    if held[1]:
        yield held


def _properties(settings: Mapping[str, object]) -> str:
    """What the front matter says about the note's subject, a property a line."""
    said = {key: _as_text(value) for key, value in settings.items() if key not in _TAKEN_KEYS | _EDITORS_KEYS}
    lines = (f"{key}: {as_read(value)}" for key, value in said.items() if value)
    return mask("\n".join(lines))[:_PROPERTIES_CHARS]


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_as_text, value)))
    return " ".join(str(value).split())


def _globs(settings: Mapping[str, object]) -> tuple[str, ...]:
    """The files that a rule is for. Cursor writes them between commas and unquoted, which is not YAML."""
    if str(settings.get("alwaysapply")).strip().lower() == "true":
        return ()
    written = ",".join(_as_text(settings[key]) for key in _GLOB_KEYS if key in settings)
    if written.startswith(('["', "['", "[]", "[*")):
        written = written.strip()[1:].removesuffix("]")
    globs = [glob.strip(" \"'").removeprefix("./") for glob in _GLOB.findall(written)]
    is_for_all = any(glob in ("*", "**", "**/*") for glob in globs)
    return () if is_for_all else tuple(filter(None, map(_label, globs)))[:_MOST_GLOBS]


def _label(value: object) -> str:
    return " ".join(mask(value).split())[:_LABEL_CHARS] if isinstance(value, str) else ""


def _words(value: object) -> tuple[str, ...]:
    return tidy_tags(map(_label, value[:_MOST_TAGS] if isinstance(value, list) else [value])) if value else ()
