"""Bringing what was read into a vault: as one change, overwriting nothing, and nothing twice."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from vault.core import Vault
from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.entries.location import OVERFLOW, SKILLS
from vault.errors import InvalidInput
from vault.importers.batch import ImportBatch, Item
from vault.importers.cleaning import LABELS, MAX_LINKS, storable_items
from vault.importers.files import json_object
from vault.importers.known import IMPORT, KnownEntries, import_note, same_words
from vault.importers.placing import Placing
from vault.importers.sessions import add_turns
from vault.store.write.draft import Draft
from vault.text.secrets import find_secrets

_SKILL_NAME_CHARS = 56


class Imported(msgspec.Struct, kw_only=True):
    """What became of one store."""

    kind: str
    path: Path
    entries: int = 0
    skills: int = 0
    turns: int = 0
    already_there: int = 0
    edited_or_forgotten: int = 0  # here, so not brought back
    erased: int = 0  # by a purge, so never brought back
    projects: list[str] = []  # the project files that got entries
    remarks: list[str] = []
    failures: list[str] = []  # what could not be read


class ImportReport(msgspec.Struct, frozen=True, kw_only=True):
    """What an import did or, in a dry run, would do."""

    sources: list[Imported]
    added: list[Entry]
    change: int  # for `undo`; 0 if no entry or skill was written
    dry_run: bool


class _DryRun(Exception):
    """Raised inside a draft's block, to leave it unwritten."""


def merge(
    vault: Vault,
    batches: Sequence[ImportBatch],
    *,
    workspace: str = "",
    everywhere: bool = False,
    dry_run: bool = False,
    again: bool = False,
) -> ImportReport:
    """Add what is new. `again` also brings back what was edited or forgotten here, but never what was purged.

    Notes that were found in a repository are that project's, unless they are for another `workspace` or for
    `everywhere`.
    """
    if dry_run and not vault.folder.exists():
        with TemporaryDirectory() as empty, Vault(empty, settings=vault.settings) as stand_in:
            return merge(stand_in, batches, workspace=workspace, everywhere=everywhere, dry_run=True)
    placing = Placing(vault.project_finder, workspace, everywhere=everywhere)
    for batch in batches:
        placing.choose_folders(batch)
    items = [storable_items(batch) for batch in batches]
    note = import_note((batch.path for batch in batches), placing.target)
    with suppress(_DryRun), vault.change(Author(IMPORT), note) as draft:
        merger = _Merger(vault, draft, KnownEntries(vault, note, again=again))
        added = []
        for batch, listed in zip(batches, items, strict=True):
            placing.choose_files(draft, batch, listed)
            added.append(merger.take(batch, listed))
        if dry_run:
            raise _DryRun
    for batch, (result, entries) in zip(batches, added, strict=True):
        _remark_on_entries(vault, batch, entries)
        result.turns = add_turns(vault, batch, dry_run=dry_run, again=again)
        result.remarks, result.failures = batch.remarks.lines(), batch.failures
    return ImportReport(
        sources=[result for result, _ in added],
        added=[entry for _, entries in added for entry in entries],
        change=(draft.change.id or vault.newest_change()) if draft.change else 0,
        dry_run=dry_run,
    )


class _Merger:
    def __init__(self, vault: Vault, draft: Draft, known: KnownEntries) -> None:
        self._importance = vault.settings.importance
        self._was_erased = cache(vault.was_erased)
        self._draft = draft
        self._known = known
        self._skill_names = {
            str(json_object(entry.text).get("name")) for entry in vault.store.entries(SKILLS)
        }

    def take(self, batch: ImportBatch, items: Sequence[Item]) -> tuple[Imported, list[Entry]]:
        """Put a store's new items in the draft; gives back the counts and the new entries."""
        result = Imported(kind=batch.kind, path=batch.path)
        ids = self._known.pair(items, is_ours=batch.is_ours)
        new = self._without_erased([item for item in items if item not in ids])
        result.erased = len(items) - len(ids) - len(new)
        completed = []
        for item, entry_id in ids.items():
            entry = self._draft.get(entry_id)
            if not (entry and same_words(item, entry)):
                result.edited_or_forgotten += 1
                continue
            result.already_there += 1
            if entry.id != item.origin and entry.id not in self._known.imported_ids:
                self._complete(entry, item)
                completed += [] if entry.links else [item]
        theirs: set[str] = set()
        for item in new:
            ids[item] = self._insert(batch, item, theirs).id
        self._link(batch, [*new, *completed], {item: ids.get(item, "") for item in items})
        entries = [entry for item in new if (entry := self._draft.get(ids[item]))]
        result.skills = sum(entry.file == SKILLS for entry in entries)
        result.entries = len(entries) - result.skills
        result.projects = list(dict.fromkeys(e.location.home for e in entries if e.location.project))
        return result, entries

    def _without_erased(self, items: Sequence[Item]) -> list[Item]:
        """The items that no purge has erased, less any erased words in their titles, which a heading may hold."""
        kept = [item for item in items if not any(map(self._was_erased, item.wordings))]
        for item in kept:
            if title := item.fields.get("title"):
                item.fields["title"] = " > ".join(p for p in title.split(" > ") if not self._was_erased(p))
        return kept

    def _complete(self, entry: Entry, item: Item) -> None:
        """Give an entry that already says what an item does the details that it lacks."""
        details = {
            name: item.fields[name] for name in LABELS if item.fields.get(name) and not getattr(entry, name)
        }
        if self._draft.find_key(details.get("key", ""), entry.file, entry.session):
            del details["key"]
        with suppress(InvalidInput):  # together they may be too long
            self._draft.update(entry.id, **details)

    def _insert(self, batch: ImportBatch, item: Item, theirs: set[str]) -> Entry:
        """Add an item as a new entry. `theirs` collects the ids of an export's entries, which keep their keys."""
        fields: dict[str, Any] = {"importance": self._importance} | item.fields
        key = fields.get("key")
        holder = self._draft.find_key(key, item.file, fields.get("session", "")) if key else None
        if holder and holder.id not in theirs:
            batch.remarks.add("Both were kept, and the entry that had the key keeps it, for", key)
            fields |= {"key": "", "title": fields.get("title") or key}
        text = self._skill_text(batch, item.text) if item.file == SKILLS else item.text
        entry = self._draft.insert(self._draft.new_entry(text, item.file, **fields))
        self._known.add(entry)
        if batch.is_ours:
            theirs.add(entry.id)
        if entry.file != item.file and entry.file.endswith(OVERFLOW):
            batch.remarks.add("What Hermes's files have no room for went to", f"{entry.file}.md")
        return entry

    def _skill_text(self, batch: ImportBatch, text: str) -> str:
        skill = json_object(text)
        name = skill.get("name")
        if isinstance(name, str) and name in self._skill_names:
            candidates = (f"{name[:_SKILL_NAME_CHARS].rstrip('-')}-{number}" for number in count(2))
            name = next(candidate for candidate in candidates if candidate not in self._skill_names)
            batch.remarks.add("Skills whose name was taken came in as", name)
            text = json.dumps(skill | {"name": name}, ensure_ascii=False)
        self._skill_names.add(str(name))
        return text

    def _link(self, batch: ImportBatch, items: Sequence[Item], ids: dict[Item, str]) -> None:
        targets = {name: ids[item] for item in reversed(ids) for name in (item.origin, *item.aliases)}
        # A wiki link may differ from its note's name in case and punctuation, and may have a folder in front.
        loosely = {} if batch.is_ours else {_loose(name): name for name in targets}
        for item in (item for item in items if item.links):
            links: dict[str, None] = {}
            for written in item.links:
                spellings = (loosely.get(_loose(name)) for name in (written, written.rpartition("/")[2]))
                link = written if written in targets else next(filter(None, spellings), written)
                if link in targets and self._draft.get(targets[link]):
                    links[targets[link]] = None
                elif batch.is_ours:
                    links[link] = None
                elif link not in targets:
                    batch.remarks.add("Links to what is not in the store were left out", link)
            if not batch.is_ours:
                links.pop(ids[item], None)
            if len(links) > MAX_LINKS:
                batch.remarks.add(f"Only the first {MAX_LINKS} links were kept of", ids[item])
            self._draft.update(ids[item], links=tuple(links)[:MAX_LINKS])


def _loose(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _remark_on_entries(vault: Vault, batch: ImportBatch, entries: Sequence[Entry]) -> None:
    longest = vault.settings.max_entry_chars
    for entry in entries:
        if find_secrets(f"{entry.text}\n{entry.title}\n{entry.context}"):
            batch.remarks.add(
                "These seem to hold a secret, which stays in the file but is hidden from models", entry.id
            )
        if len(entry.text) > longest and entry.file != SKILLS:
            batch.remarks.add(f"These are longer than {longest:,} characters, and were kept whole", entry.id)
