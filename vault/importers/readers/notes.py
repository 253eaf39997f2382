"""Markdown: Hermes's and imemory's folders, an OpenClaw workspace, and any other folder of notes."""

import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from vault.entries.location import ARCHIVE, MEMORY, OVERFLOW, SKILLS, USER
from vault.importers.batch import Batch, Item
from vault.importers.files import markdown_files, read_text, unreadable
from vault.importers.values import ImportanceScale, as_text, as_time, as_words
from vault.store.disk.folder import MAX_FILE_BYTES, SIDECAR, Folder
from vault.store.format import markdown
from vault.store.format.document import Document
from vault.store.format.sidecar import imemory_records, read_sidecar
from vault.store.format.skills_json import parse_skills
from vault.system.os_names import from_os
from vault.text.dates import split_date
from vault.text.lines import unix_lines

# Past this length a note would take most of what one recall may inject, so it is read block by block.
_LONGEST_WHOLE_NOTE = 3_000
# A day's log must not crowd what was kept on purpose out of the opener.
_DAILY_IMPORTANCE = 3
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FRONT_MATTER = re.compile(r"\s*+---+[ \t]*\n(?P<yaml>(?:[\w-]+:.*\n)(?:.*\n)*?)---+[ \t]*(?:\n|\Z)")
_SETTING = re.compile(r"^[ \t]*([\w-]+):[ \t]+(.+)", re.M)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.*)", re.M)
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})")
_SETTINGS = {"name", "title", "description", "type", "tags", "importance", "workspace", "originsessionid"}
_TIMES = ("created", "date", "modified", "updated")


def read_folder(folder: Path) -> Batch:
    """Every Markdown file in and below a folder, with imemory's sidecar and skills if they are there."""
    batch = Batch("Markdown", folder)
    add_files(batch, markdown_files(folder, batch.failures))
    files = Folder(folder)
    sidecar = read_sidecar(files.snapshot(SIDECAR).data)
    if sidecar.kind == "imemory":
        batch.kind = "imemory"
        for name in (MEMORY, USER):
            items = [item for item in batch.items if item.origin == name]
            for position, fields in imemory_records(sidecar, name, [item.text for item in items]).items():
                kept = ("importance", "hits", "created", "last_used")
                items[position].fields |= {field: fields[field] for field in kept if fields[field]}
    if files.path(SKILLS).exists():
        with batch.attempt():
            batch.items += _skills(files.path(SKILLS))
    return batch


def read_openclaw(workspace: Path) -> Batch:
    """An OpenClaw workspace's memory. Its other files instruct the agent, or are the user's own work."""
    batch = Batch("OpenClaw", workspace)
    beside = sorted(workspace.glob("*.md"))
    memory = [path for path in beside if path.stem.upper() in (MEMORY, USER)]
    for path in beside:
        if path not in memory:
            batch.remarks.add("Files that are not memory were left out (name one to import it)", path.name)
    daily = workspace / "memory"
    add_files(batch, [*memory, *(markdown_files(daily, batch.failures) if daily.is_dir() else ())])
    return batch


def add_files(batch: Batch, paths: Iterable[Path]) -> None:
    """Add each file's entries; those that can't be read are reported."""
    for path in paths:
        with batch.attempt():
            batch.items += read_note(path, batch)


def read_note(path: Path, batch: Batch) -> list[Item]:
    """A file's entries. One that its front matter names or describes is a single entry, unless it is long."""
    settings, body = _split(unix_lines(read_text(path, MAX_FILE_BYTES)))
    stem = from_os(path.stem)
    name, description = (as_text(settings.get(key)).strip() for key in ("name", "description"))
    title = as_text(settings.get("title")).strip() or name
    document = _parse(body if body.strip() else description or title, is_one_fact=bool(name or description))
    _remark_on_losses(batch, path, settings, document)

    day = found.group() if (found := _DAY.match(stem)) and split_date(f"({found.group()})")[0] else ""
    file = stem.upper().removesuffix(OVERFLOW.upper())
    times = [time for key in _TIMES if (time := as_time(settings.get(key), batch.remarks))]
    times = times or [as_time(day, batch.remarks) or max(path.stat().st_mtime, 0)]
    importance = ImportanceScale([given := settings.get("importance")], batch.remarks).level(given)
    shared = {
        "context": description,
        "tags": tuple(dict.fromkeys(as_words(settings.get("type")) + as_words(settings.get("tags")))),
        "importance": importance or (day and _DAILY_IMPORTANCE),
        "created": min(times),
        "updated": max(times),
        "learned_in": as_text(settings.get("originsessionid")),
    }
    topic = title or ("" if day or file in (MEMORY, USER, ARCHIVE) else stem)
    items = []
    for text, heading in zip(document.texts, document.headings(), strict=True):
        label = " > ".join(filter(None, (title, heading))) if heading else topic
        items.append(
            Item(
                f"({day}) {text}" if day and not split_date(text)[0] else text,
                file=file if file in (USER, ARCHIVE) else USER if settings.get("type") == "user" else MEMORY,
                workspace=as_text(settings.get("workspace")).strip(),
                origin=stem,
                links=tuple(link.strip().removesuffix(".md") for link in _WIKI_LINK.findall(text)),
                fields={key: value for key, value in (shared | {"title": label}).items() if value},
            )
        )
    return items


def _split(text: str) -> tuple[dict[str, object], str]:
    """The front matter, with what is under `metadata:` brought to the top, and the rest."""
    found = _FRONT_MATTER.match(text)
    if not found or "\n§\n" in found.group():
        return {}, text
    try:
        # Aliases can make a few lines stand for gigabytes, and no note needs them.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(found["yaml"], yaml.BaseLoader)):
            raise ValueError
        loaded = dict(yaml.load(found["yaml"], yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        # Models write this by hand, and often leave a colon in a description unquoted.
        loaded = dict(_SETTING.findall(found["yaml"]))
    if isinstance(loaded.get("metadata"), dict):
        loaded = loaded.pop("metadata") | loaded
    return {str(key).lower(): value for key, value in loaded.items()}, text[found.end() :]


def _parse(body: str, *, is_one_fact: bool) -> Document:
    # Behind empty front matter, a body that opens with a rule can't be taken for front matter again.
    source = f"---\n---\n{body}"
    document = markdown.parse(source, layout="whole" if is_one_fact else "")
    if len(document.texts) == 1 and len(body) > _LONGEST_WHOLE_NOTE:
        return markdown.parse(source, layout="outline")
    return document


def _remark_on_losses(batch: Batch, path: Path, settings: dict[str, object], document: Document) -> None:
    for key in settings:
        if key not in _SETTINGS and key not in _TIMES:
            batch.remarks.add("Front matter that an entry has no place for was left out", key)
    if document.outline:
        kept = {part for heading in document.headings() for part in heading.split(" > ")}
        kept.update(title.strip("# \t") for text in document.texts for title in _HEADING.findall(text))
        for title in _HEADING.findall(document.outline.source):
            if not kept.issuperset(title.strip("# \t").split(" > ")) and title.strip() not in kept:
                batch.remarks.add("Headings with nothing under them were left out", f"{title} ({path.name})")


def _skills(path: Path) -> list[Item]:
    try:
        return [Item(text, SKILLS) for text in parse_skills(read_text(path)).texts]
    except ValueError as error:
        raise unreadable(path, error) from None
