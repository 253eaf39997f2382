"""Learned procedures in `skills.json`, kept in a form that both DSH and Hermes accept."""

import builtins
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from vault.entries.change import Author
from vault.entries.entry import Entry, Owner
from vault.entries.location import SKILLS
from vault.errors import Conflict, InvalidInput, NotFound, UnreadableFile
from vault.learn.skills.folders import read_skill_folders, write_skill_folders
from vault.store.format.skills_json import MAX_NAME_CHARS, skill_fields, skill_text
from vault.store.store import Store
from vault.store.write.draft import Draft
from vault.text.digest import digest_of
from vault.text.secrets import refuse_secrets

PREFIX = "learned-"
MAX_DESCRIPTION_CHARS = 1_024
MAX_CONTENT_CHARS = 95_000  # Hermes takes a file of 100,000, front matter included
_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")

# What a caller last saw of a skill: its content, or any of its texts by the name of their field.
Expected = str | Mapping[str, str] | None


class Skill(msgspec.Struct, frozen=True, kw_only=True):
    """One skill. Times are seconds since the epoch; `id` is its id in the history."""

    name: str
    description: str
    when_to_use: str
    content: str
    created: float
    updated: float
    owner: Owner
    id: str


class Skills:
    """Each skill is an entry of the store, so hand edits, history and undo work as they do for memories."""

    def __init__(self, store: Store, author: Author) -> None:
        self._store = store
        self._author = author

    def list(self) -> builtins.list[Skill]:
        """The skills that a harness can load, in the file's order; `problems` names the others."""
        return self._read()[0]

    def problems(self) -> builtins.list[str]:
        """One line for each skill that a hand edit has left unusable."""
        return self._read()[1]

    def version(self) -> str:
        """A text that changes whenever `skills.json` does."""
        self._store.refresh()
        return self._store.folder.snapshot(SKILLS).digest

    def require_readable(self) -> None:
        """Raise `UnreadableFile`, with line and column, if a hand edit has broken `skills.json`."""
        self._store.refresh()
        if problem := self._store.problem_with(SKILLS):
            raise UnreadableFile(problem)

    def get(self, name: str) -> Skill:
        """The skill with this name, with or without `learned-`, or with this id."""
        for skill in sorted(self.list(), key=lambda skill: skill.name != name):
            if name in (skill.name, skill.name.removeprefix(PREFIX), skill.id):
                return skill
        raise NotFound(f"There is no skill {name[:MAX_NAME_CHARS]!r}: `memvault skills` lists them.")

    def add(self, name: str, *, description: str, content: str, when_to_use: str = "") -> Skill:
        """Store a new skill. Raises `Conflict` if there is one of that name."""
        for text in (description, when_to_use, content):
            refuse_secrets(text)
        given = {"name": name, "description": description, "whenToUse": when_to_use, "content": content}
        with self._store.change(self._author) as draft:
            if self._in_draft(draft, taken := skill_name(name)):
                raise Conflict(f"There is a skill {taken} already, which is left as it is.")
            entry = self.put(draft, given)
        return self.get(entry.id)

    def remove(self, name: str, *, expect: Expected = None) -> Skill:
        """Remove a skill, which `undo` brings back. Raises `Conflict` unless it is still as `expect` says."""
        with self._store.change(self._author) as draft:
            skill = self._unchanged(name, expect)
            draft.remove(skill.id)
        return skill

    def update(
        self,
        name: str,
        *,
        description: str | None = None,
        when_to_use: str | None = None,
        content: str | None = None,
        expect: Expected = None,
    ) -> Skill:
        """Change what is given. Raises `Conflict` unless the skill is still as `expect` says."""
        given = {"description": description, "whenToUse": when_to_use, "content": content}
        with self._store.change(self._author) as draft:
            skill = self._unchanged(name, expect)
            for text in filter(None, given.values()):
                refuse_secrets(text, already_in=f"{skill.description}\n{skill.when_to_use}\n{skill.content}")
            # A skill that was written by hand keeps its name, even one without our prefix.
            fields = fields_of(self._store.resolve(skill.id))
            changed = fields | {key: text for key, text in given.items() if text is not None}
            _require_usable(changed, skill.name)
            if changed != fields:
                draft.update(skill.id, text=_as_text(changed | {"updated": int(draft.now * 1000)}))
        return self.get(skill.id)

    def put(self, draft: Draft, skill: Mapping[str, Any]) -> Entry:
        """Add a skill, given in the shape of `skills.json`, or update the one of that name.

        The name is made valid, and keys that we don't know are kept. Raises `InvalidInput` if it can't be used.
        """
        given = {key: value for key, value in skill.items() if value is not None}
        if isinstance(given.get("name"), str) and given["name"].strip():
            given["name"] = skill_name(given["name"])
        _require_usable(given, str(skill.get("name", "")))
        now = int(draft.now * 1000)
        entry = self._in_draft(draft, given["name"])
        if entry is None:
            times = {"created": given.get("created", now), "updated": given.get("updated", now)}
            return draft.add(_as_text(given | times), SKILLS)
        old = fields_of(entry)
        news = {key: value for key, value in given.items() if key not in ("created", "updated")}
        if old | news == old:
            return entry
        return draft.update(entry.id, text=_as_text(old | news | {"updated": given.get("updated", now)}))

    def export_to(self, folder: str | os.PathLike[str]) -> builtins.list[Path]:
        """Write each skill as `NAME/SKILL.md` in a folder. Only a file that an earlier export wrote is replaced."""
        files = {}
        for skill in self.list():
            edits = [edit for change in self._store.log(entry=skill.id) for edit in change.edits]
            entries = [
                self._store.resolve(skill.id),
                *(e for edit in edits for e in (edit.before, edit.after) if e),
            ]
            files[skill.name] = [fields for fields in map(fields_of, entries) if not _fault(fields)]
        return write_skill_folders(Path(folder), files)

    def import_from(self, folder: str | os.PathLike[str]) -> builtins.list[Skill]:
        """Take in every `SKILL.md` in or below a folder, all or none, as one change."""
        found = read_skill_folders(Path(folder))
        sources: dict[str, Path] = {}
        with self._store.change(self._author, "imported skills") as draft:
            for path, skill in found.items():
                try:
                    entry = self.put(draft, skill)
                except InvalidInput as error:
                    raise InvalidInput(f"{path}: {error} Nothing was imported.") from None
                if sources.setdefault(entry.id, path) != path:
                    raise InvalidInput(f"{sources[entry.id]} and {path} have the same name: rename one.")
        return [skill for skill in self.list() if skill.id in sources]

    def _unchanged(self, name: str, expect: Expected) -> Skill:
        skill = self.get(name)
        seen = {"content": expect} if isinstance(expect, str) else expect or {}
        if any(getattr(skill, field, None) != text for field, text in seen.items()):
            raise Conflict(f"The skill {skill.name} was changed in the meantime, so it is left as it is now.")
        return skill

    def _read(self) -> tuple[builtins.list[Skill], builtins.list[str]]:
        self._store.refresh()
        skills: dict[str, Skill] = {}
        problems = []
        for number, entry in enumerate(self._store.entries(SKILLS), 1):
            fields = fields_of(entry)
            if fault := _fault(fields) or ("repeats an earlier name" if fields["name"] in skills else ""):
                problems.append(
                    f"Skill {number} in {self._store.folder.path(SKILLS)} {fault}, so it is not used."
                )
                continue
            skills[fields["name"]] = Skill(
                name=fields["name"],
                description=fields["description"],
                when_to_use=fields.get("whenToUse") or "",
                content=fields["content"],
                created=_seconds(fields.get("created"), entry.created),
                updated=_seconds(fields.get("updated"), entry.updated),
                owner=entry.owner,
                id=entry.id,
            )
        return [*skills.values()], problems

    def _in_draft(self, draft: Draft, name: str) -> Entry | None:
        drafted = (edit.after for edit in draft.edits.values() if edit.after and edit.after.file == SKILLS)
        for known in (*self._store.entries(SKILLS), *drafted):
            entry = draft.get(known.id) if name in known.text else None
            if entry and fields_of(entry).get("name") == name:
                return entry
        return None


def skill_name(wanted: str) -> str:
    """The nearest valid name, the same each time. A digest stands for what can't be spelt or doesn't fit."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", wanted) if not unicodedata.combining(c)).lower()
    slug = "-".join(re.findall("[a-z0-9]+", bare)).removeprefix(PREFIX)
    room = MAX_NAME_CHARS - len(PREFIX)
    if not slug or len(slug) > room or any(c.isalnum() and not c.isascii() for c in bare):
        slug = f"{slug[: room - 7].rstrip('-')}-{digest_of(bare.encode(errors='replace'))[:6]}".lstrip("-")
    return PREFIX + slug


def fields_of(entry: Entry) -> dict[str, Any]:
    """The JSON object that a skill's entry holds; empty if a hand edit made it something else."""
    return skill_fields(entry.text)


def readable(entry: Entry | None) -> str:
    """An entry's text, which for a skill is JSON, as a person would read it."""
    if entry and entry.file == SKILLS and (fields := fields_of(entry)):
        return "\n".join(value for value in fields.values() if isinstance(value, str))
    return entry.text if entry else ""


def _require_usable(fields: Mapping[str, Any], name: str) -> None:
    if fault := _fault(fields):
        raise InvalidInput(f"The skill {name[:MAX_NAME_CHARS]!r} {fault}.")


def _fault(fields: Mapping[str, Any]) -> str:
    limits = {"name": MAX_NAME_CHARS, "description": MAX_DESCRIPTION_CHARS, "content": MAX_CONTENT_CHARS}
    for key, limit in limits.items():
        if not isinstance(fields.get(key), str) or not fields[key].strip():
            return f"has no {key}"
        if len(fields[key]) > limit:
            return f"has a {key} longer than {limit:,} characters"
    if not isinstance(fields.get("whenToUse") or "", str):
        return "has a whenToUse that is not text"
    return "" if _NAME.fullmatch(fields["name"]) else "needs a name of a-z and 0-9 joined by single hyphens"


def _seconds(milliseconds: object, otherwise: float) -> float:
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 2**53:
        return milliseconds / 1000
    return otherwise


def _as_text(fields: Mapping[str, Any]) -> str:
    try:
        return skill_text(fields)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The skill {fields['name']!r} can't be written as JSON: {error}.") from None
