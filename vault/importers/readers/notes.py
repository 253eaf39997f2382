"""Markdown: the folders of Hermes, imemory, OpenClaw and basic-memory, and any other notes."""

import re
from collections.abc import Iterable
from pathlib import Path

from vault.entries.location import ARCHIVE, MEMORY, OVERFLOW, SKILLS, USER
from vault.importers.batch import ImportBatch, Item
from vault.importers.files import markdown_files, read_text, unreadable
from vault.importers.readers import basic_memory, openclaw
from vault.importers.values import ImportanceScale, as_text, as_time, as_words
from vault.links.markup import split_front_matter, without_superseded
from vault.links.note import day_in_name
from vault.store.disk.folder import MAX_FILE_BYTES, Folder
from vault.store.format import markdown
from vault.store.format.dividing import divided
from vault.store.format.document import Document
from vault.store.format.sidecar import SIDECAR, imemory_records, read_sidecar
from vault.store.format.skills_json import parse_skills
from vault.system.os_names import from_os
from vault.text.dates import split_date
from vault.text.saved import unix_lines

# Past this length a note would take most of what one recall may inject, so it is read block by block.
_LONGEST_WHOLE_NOTE = 3_000
# A day's log must not crowd what was kept on purpose out of the opener.
_DAILY_IMPORTANCE = 3
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.*)", re.M)
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})")
_SETTINGS = {
    "name",
    "title",
    "description",
    "type",
    "tags",
    "importance",
    "workspace",
    "originsessionid",
    "permalink",
    "aliases",
}
_TIMES = ("created", "date", "modified", "updated")


def read_folder(folder: Path) -> ImportBatch:
    """Every Markdown file in and below a folder, with imemory's sidecar and skills if they are there."""
    batch = ImportBatch("Markdown", folder)
    add_files(batch, markdown_files(folder, batch.failures), are_placed=True)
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


def read_openclaw(workspace: Path) -> ImportBatch:
    """An OpenClaw workspace's memory."""
    batch = ImportBatch("OpenClaw", workspace)
    add_files(batch, openclaw.memory_files(workspace, batch))
    return batch


def add_files(batch: ImportBatch, paths: Iterable[Path], *, are_placed: bool = False) -> None:
    """Add each file's entries, and report the files that can't be read.

    With `are_placed`, a file that lies in a repository is that project's.
    """
    for path in paths:
        with batch.attempt():
            for item in _read_note(path, batch):
                item.found_in = path.parent if are_placed else None
                batch.items.append(item)


def _read_note(path: Path, batch: ImportBatch) -> list[Item]:
    """A file's entries. One that its front matter names or describes is a single entry, unless it is long."""
    settings, body = split_front_matter(unix_lines(read_text(path, MAX_FILE_BYTES)))
    body, superseded = without_superseded(body)
    for line in superseded:
        batch.remarks.quote("Lines marked as superseded were left out", line.lstrip("-*+ "))
    body = openclaw.prepared(body, path, batch)
    stem = from_os(path.stem)
    name, description = (as_text(settings.get(key)).strip() for key in ("name", "description"))
    title = as_text(settings.get("title")).strip() or name
    is_openclaws = batch.kind == "OpenClaw" or body.lstrip().startswith("# USER.md - ")
    has_template = is_openclaws and stem.upper() == USER
    document = _parse(body if body.strip() else description or title, is_one_fact=bool(name or description))
    _remark_on_losses(batch, path, settings, document)

    day = day_in_name(stem)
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
    permalink = as_text(settings.get("permalink"))
    is_basic_memory = bool(permalink and title and settings.get("type"))
    # A permalink opens with the name of its project, which a link may leave out.
    aliases = [title, permalink, permalink.partition("/")[2], *as_words(settings.get("aliases"))]
    items: list[Item] = []
    for text, heading in zip(document.texts, document.headings(), strict=True):
        label = _label(title, heading) if heading else topic
        item = Item(
            f"({day}) {text}" if day and not split_date(text)[0] else text,
            file=file if file in (USER, ARCHIVE) else USER if settings.get("type") == "user" else MEMORY,
            workspace=as_text(settings.get("workspace")).strip(),
            origin=stem,
            aliases=[] if items else list(filter(None, aliases)),
            links=tuple(link.strip().removesuffix(".md") for link in _WIKI_LINK.findall(text)),
            fields={key: value for key, value in (shared | {"title": label}).items() if value},
        )
        openclaw.take_annotations(item, batch)
        if is_basic_memory and not day:
            basic_memory.spell_out(item, title)
        if has_template and openclaw.is_template(item.text):
            batch.remarks.add("The text of OpenClaw's template was left out of", path.name)
        else:
            items.append(item)
    return items


def _label(title: str, heading: str) -> str:
    """A block's heading under its note's title, which the note's first heading often repeats."""
    repeats = f"{heading} > ".casefold().startswith(f"{title} > ".casefold())
    return heading if repeats or not title else f"{title} > {heading}"


def _parse(body: str, *, is_one_fact: bool) -> Document:
    # Behind empty front matter, a body that opens with a rule can't be taken for front matter again.
    source = f"---\n---\n{body}"
    document = markdown.parse(source, layout="whole" if is_one_fact else "")
    if len(document.texts) == 1 and len(body) > _LONGEST_WHOLE_NOTE:
        return markdown.parse(source, layout="outline")
    return divided(document) if len(document.sections) > 1 else document


def _remark_on_losses(
    batch: ImportBatch, path: Path, settings: dict[str, object], document: Document
) -> None:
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
