"""Claude Code's auto memory: `projects/SLUG/memory/`, with `MEMORY.md` as an index and a file for each fact."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath

from vault.entries.file_names import project_name
from vault.entries.location import MEMORY, PROJECTS
from vault.entries.project import Project
from vault.hosts.claude_code.files import claude_home
from vault.importers.batch import ImportBatch, Item
from vault.importers.files import markdown_files
from vault.importers.readers.notes import add_files
from vault.system.os_names import from_os

_POINTER = re.compile(r"\[(?P<title>[^\]\n]*)\]\((?:\./)?(?P<stem>[^)\n]+)\.md\)[\s—–:-]*(?P<hook>.*)")
_SLUG = re.compile(r"(?P<drive>[A-Za-z]-)?-[A-Za-z0-9-]*")
_TRANSCRIPT_LINES = 20


def is_memory_folder(folder: Path) -> bool:
    """Whether a folder is one project's memory, by its name and that of the folder above it."""
    is_placed = folder.parent.name == ".claude" or _SLUG.fullmatch(folder.parent.name) is not None
    return folder.name == "memory" and is_placed and folder.is_dir()


def memory_folders() -> list[Path]:
    """The auto memory of every project on this machine."""
    return sorted(folder for folder in claude_home().glob("projects/*/memory/") if not is_unused(folder))


def is_unused(folder: Path) -> bool:
    """Whether it is one of the empty folders that Claude Code makes for every project."""
    try:
        return not any(folder.iterdir())
    except OSError:  # reading it will name the cause
        return False


def read_memory(folder: Path) -> ImportBatch:
    """One project's memory, scoped to the project; what is about the user goes to the profile."""
    batch = ImportBatch("Claude Code", folder)
    is_in_project = folder.parent.name == ".claude"
    add_files(batch, markdown_files(folder, batch.failures), are_placed=is_in_project)
    _fold_index(batch)
    if is_in_project:
        return batch
    workspace = _workspace(folder.parent)
    unplaced = PROJECTS + project_name(folder.parent.name[-60:].strip("-"))
    for item in batch.items:
        if item.file != MEMORY or item.workspace:
            continue
        if workspace:
            item.workspace = workspace
        else:
            item.file, batch.projects[unplaced] = unplaced, Project()
    return batch


def _fold_index(batch: ImportBatch) -> None:
    """Drop the index's lines, and add their words to the context of the facts that they point to."""
    facts: dict[str, Item] = {}
    for item in batch.items:
        facts.setdefault(item.origin, item)
    kept = []
    for item in batch.items:
        pointer = _POINTER.fullmatch(item.text) if item.origin == MEMORY else None
        fact = facts.get(pointer["stem"]) if pointer and pointer["stem"] != MEMORY else None
        if not (pointer and fact):
            kept.append(item)
            continue
        for words in pointer.group("title", "hook"):
            context = fact.fields.get("context", "")
            known = "\n".join([fact.text, fact.fields.get("title", ""), context, f"{fact.origin}.md"])
            if words.casefold() not in known.casefold():
                fact.fields["context"] = "; ".join(filter(None, (context, words)))
    batch.items = kept


def _workspace(project: Path) -> str:
    """The folder that a slug stands for. Every character but letters and digits became `-`, so it is looked for."""
    for folder in _working_folders(project):
        # Memory belongs to the repository's root, which a session may have started below.
        for place in (folder, *folder.parents):
            if _slug(str(place)) == project.name:
                return str(place)
    drive, _, rest = project.name.partition("-")
    root, rest = (Path(f"{drive}:/"), rest[1:]) if drive else (Path("/"), rest)
    found = list(islice(_folders_called(root, rest), 2))
    return from_os(str(found[0])) if len(found) == 1 else ""


def _working_folders(project: Path) -> Iterator[PurePath]:
    for transcript in project.glob("*.jsonl"):
        with suppress(OSError), transcript.open("rb") as lines:
            for line in islice(lines, _TRANSCRIPT_LINES):
                with suppress(ValueError, TypeError, KeyError, RecursionError):
                    yield PurePath(json.loads(line)["cwd"])


def _folders_called(parent: Path, slug: str) -> Iterator[Path]:
    with suppress(OSError):
        for child in parent.iterdir():
            name = _slug(from_os(child.name))
            if name == slug and child.is_dir():
                yield child
            elif slug.startswith(f"{name}-"):
                yield from _folders_called(child, slug[len(name) + 1 :])


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)
