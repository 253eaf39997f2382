"""The JSON export: writing a whole vault, and reading it back. docs/moving.md describes the format."""

import os
import re
import sqlite3
import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict, astuple

from vault.core import Vault
from vault.entries.entry import Entry
from vault.entries.file_names import file_name, project_name
from vault.entries.location import SKILLS, locate
from vault.entries.project import Project
from vault.errors import InvalidInput, NotFound, UnreadableFile, WriteFailed
from vault.importers.batch import ImportBatch, Item
from vault.importers.files import unreadable
from vault.importers.values import as_number, as_time
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import KEPT, Turn
from vault.store.format.blocks import JOINT, label_of
from vault.store.format.sidecar import SIDECAR
from vault.system.atomic import write_atomically
from vault.system.database import is_corrupt, open_to_read
from vault.text.saved import storable

FORMAT = "memvault"
VERSION = 1
_USABLE_ID = re.compile(r"[\w-]{3,64}", re.A)
# How each kind of export opens; the JSON one also after a tool such as jq has laid it out anew.
_EARLIER_EXPORT = re.compile(
    rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"|<!doctype html>.*· memvault</title>\s*<style>'.encode(), re.S
)
_OPENING_BYTES = 4096
# JSON allows these as they are, but a terminal obeys some, and others reorder or break the line that shows them.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


class Export(msgspec.Struct, frozen=True, kw_only=True):
    """A vault's present state. A skill is an entry whose text is its JSON object."""

    format: str = FORMAT
    version: Annotated[int, msgspec.Meta(ge=1)]
    exported: float = 0
    workspaces: dict[str, str] = {}  # each project file's folder, which is all that older exports have
    projects: dict[str, Project] = {}
    entries: list[Entry]
    skills: list[Entry] = []
    sessions: list[Turn] = []

    def as_json(self) -> bytes:
        """The file, with every field written out, and one entry or turn a line."""
        parts = []
        for name, value in asdict(self).items():
            if value and isinstance(value, list):
                data = b"[\n%s\n]" % b",\n".join(msgspec.json.encode(_fields(row)) for row in value)
            else:
                data = msgspec.json.encode(value)
            parts.append(b'"%s": %s' % (name.encode(), data))
        text = (b"{%s}\n" % b",\n".join(parts)).decode()
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()

    def batch(self, kind: str, path: Path) -> ImportBatch:
        """The export, ready to be imported."""
        batch = ImportBatch(kind, path, turns=self.sessions, is_ours=True)
        bullets = {label_of(entry.text) for entry in self.entries}
        for entry in (*self.entries, *self.skills):
            fields = asdict(entry)
            text, file, origin, links = (fields.pop(name) for name in ("text", "file", "id", "links"))
            # Nesting belongs to a file's layout, which does not travel, so the bullets above become a title.
            above = [label_of(" ".join(part.split())) for part in entry.heading.split(JOINT)]
            fields["heading"] = JOINT.join(part for part in above if part and part not in bullets)
            fields["title"] = JOINT.join(
                filter(None, (*(part for part in above if part in bullets), entry.title))
            )
            fields |= {
                name: as_time(fields[name], batch.remarks) for name in ("created", "updated", "last_used")
            }
            fields["id"] = origin if _USABLE_ID.fullmatch(origin) else ""
            batch.items.append(Item(text, file, origin=origin, links=links, fields=fields))
        safe_file = cache(lambda name: _safe_file(name, path))
        for item in batch.items:
            named, item.file = item.location.project_file, safe_file(item.file)
            if origin := item.fields["archived_from"]:
                item.fields["archived_from"] = safe_file(origin)
            if named:
                project = self.projects.get(named) or Project(self.workspaces.get(named, ""))
                batch.projects.setdefault(
                    item.location.project_file, Project(*map(storable, astuple(project)))
                )
        return batch


def _fields(row: Entry | Turn) -> dict[str, Any]:
    return {name: getattr(row, name) for name in KEPT} if isinstance(row, Turn) else asdict(row)


def require_whole(vault: Vault) -> None:
    """Raise unless the vault is there and all of it can be read, so that no copy is silently incomplete."""
    if not vault.folder.is_dir():
        raise NotFound(f"There is no vault at {vault.folder}.")
    vault.refresh()
    if faults := vault.unreadable() or _session_faults(LearningDatabase(vault.store.folder).path):
        raise UnreadableFile(f"{faults[0]} A copy would lack what it holds, so mend or move it first.")


def export(vault: Vault) -> Export:
    """Every entry, project, skill and past session, but not the history."""
    require_whole(vault)
    # As last seen here, so that a file which has only a path takes its repository along.
    projects = {
        file: vault.project_finder.whereabouts(file, named)[0] for file, named in vault.projects().items()
    }
    return Export(
        version=VERSION,
        exported=vault.now(),
        workspaces={name: project.workspace for name, project in projects.items()},
        projects=projects,
        entries=vault.store.entries(),
        skills=vault.store.entries(SKILLS),
        sessions=list(vault.sessions.all()),
    )


def save(vault: Vault, path: Path, data: bytes, *, force: bool = False) -> None:
    """Write an export for the user's eyes alone, or into a pipe or device.

    It takes `force` to replace anything but an earlier export, and a file of the vault is never replaced.
    """
    files, target = vault.store.folder, path.resolve()
    own = {files.path(name).resolve() for name in (*files.names(), SIDECAR)}
    if target in own or target.is_relative_to(files.private.resolve()):
        raise InvalidInput(f"{path} is part of the vault itself: export to another file.")
    try:
        if path.is_fifo() or path.is_char_device():
            path.write_bytes(data)
            return
        if target.exists():
            _require_replaceable(path, force=force)
            if sys.platform != "win32":
                target.chmod(target.stat().st_mode & 0o700)
        write_atomically(target, data)
    except OSError as error:
        raise WriteFailed(f"Can't write {path}: {error.strerror}.") from None


def _require_replaceable(path: Path, *, force: bool) -> None:
    if not path.is_file():
        raise InvalidInput(f"{path} is not a regular file: name one, or leave it out to print the export.")
    if force:
        return
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if opening and not _EARLIER_EXPORT.match(opening):
        raise InvalidInput(f"{path} exists and is not a memvault export: name another file, or add --force.")


def is_export(content: object) -> bool:
    """Whether a JSON file's content is one of ours. Read as a plugin's store, it would lose fields."""
    if not isinstance(content, dict):
        return False
    return content.get("format") == FORMAT or {"workspaces", "entries"} <= content.keys()


def read_export(path: Path, content: dict[str, Any]) -> ImportBatch:
    """An export file's content, checked."""
    if (as_number(content.get("version")) or 0) > VERSION:
        raise unreadable(path, "a newer memvault wrote it; upgrade to import it")
    try:
        # Going through bytes turns NaN into null and refuses half an emoji, neither of which we write.
        whole = msgspec.json.decode(msgspec.json.encode(content), type=Export, strict=False)
        for skill in whole.skills:
            msgspec.json.decode(skill.text, type=msgspec.Raw)
    except (msgspec.MsgspecError, UnicodeError, OverflowError, RecursionError) as error:
        raise unreadable(path, f"the export is damaged ({error})") from None
    if any(entry.file == SKILLS for entry in whole.entries) or any(s.file != SKILLS for s in whole.skills):
        raise unreadable(
            path, f"only what is under `skills` may have the file {SKILLS!r}, and all of that must"
        )
    return whole.batch("memvault export", path)


def _session_faults(path: Path) -> list[str]:
    """Why the past sessions can't be read, if so. Search takes such a file for an empty one; a copy must not."""
    if not path.exists():
        return []
    try:
        with closing(open_to_read(path)) as database:
            is_sound = database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
    except sqlite3.Error as error:
        is_sound = not is_corrupt(error) and os.access(path, os.R_OK)
    return [] if is_sound else [str(unreadable(path, "it is damaged or not readable"))]


def _safe_file(name: str, path: Path) -> str:
    """A file's name as every system accepts it, since an export may come from anyone."""
    if project := locate(name).project_file and locate(name).name:
        return name.removesuffix(project) + project_name(project)
    try:
        return name if name == SKILLS else file_name(name)
    except InvalidInput as error:
        raise unreadable(path, str(error).rstrip(".")) from None
