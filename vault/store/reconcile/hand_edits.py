"""Turning files that changed behind our back into edits."""

from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cache

from msgspec.structs import replace

from vault.entries.change import EDITOR, Edit
from vault.entries.entry import Entry, new_id
from vault.entries.location import ARCHIVE, SKILLS, locate
from vault.entries.merge import carry_over
from vault.entries.project import Project
from vault.store.db.state import Delta, FileState, State, with_use
from vault.store.db.state_db import StateDatabase
from vault.store.format.document import Document
from vault.store.format.formatters import is_reformatted
from vault.store.format.labels import Meanings
from vault.store.format.sidecar import Salvage, Sidecar, describes, imemory_records, sidecar_of
from vault.store.reconcile import matching
from vault.store.reconcile.moves import STANDING, as_described, as_placed, follow_renamings
from vault.store.reconcile.places import changes_heading, labels_of, with_places
from vault.text.digest import text_digest

# Cutting from one file and pasting into another takes two saves, in either order, this close together.
_CLIPBOARD_SECONDS = 3_600
_CLIPBOARD_ENTRIES = 50


class Reconciliation:
    """The `edits` that lead from the recorded state to the given documents, and the `delta` that records them.

    `sidecar` is one that came from outside, such as by `git pull`; its metadata then wins.
    The entries that are kept `apart` can't have been reworded. `keys` are each sidecar's own, which say what
    headings mean; `new_keys` are those that the edits add.
    """

    def __init__(
        self,
        state: State,
        state_db: StateDatabase,
        documents: Mapping[str, tuple[str, Document]],
        sidecar: Sidecar,
        keys: Mapping[str, Mapping[str, object]],
        source: str,
        now: float,
        timezone: str,
        apart: Container[str] = (),
    ) -> None:
        self._state, self._state_db, self._sidecar = state, state_db, sidecar
        self._source, self._now, self._timezone = source, now, timezone
        self._documents = {name: document for name, (_, document) in documents.items()}
        self.new_keys: dict[str, dict[str, object]] = {}
        self._previous = {name: state.entries_in(name) for name in documents}
        self._current = {name: document.texts for name, (_, document) in documents.items()}
        self._matches = matching.match_exact(self._previous, self._documents)
        self._revived: set[str] = set()
        self._edits: dict[str, Edit] = {}
        self._matched: dict[str, Entry] = {}  # each changed text's entry, as it was last known
        self._reheaded: list[Edit] = []
        self.delta = Delta()

        self._unmatch_namesakes()
        self._match_by_sidecar()
        self._match_deleted()
        seen = {name: [e for e in entries if e.id not in apart] for name, entries in self._previous.items()}
        matching.match_similar(seen, self._current, self._matches)
        self._match_just_cut()
        self._match_by_sidecar_position()
        self._name_the_new()
        for name, (digest, document) in documents.items():
            ids = self._take_in(name, document)
            file = FileState.of(digest, ids, document)
            # A deleted or emptied project file keeps its project, for an undo to write again.
            is_blank = not document.sections and document.project == Project()
            self.delta.files[name] = replace(file, project=state.file(name).project) if is_blank else file
        self._remove_the_gone()
        self._take_in_headings()
        self._take_metadata_from_sidecar()
        self._take_in_moves(keys)
        self.edits = with_places(list(self._edits.values()), self._state, self.delta.files)
        self.delta.include(self.edits)

    def _ids_in_use(self) -> set[str]:
        elsewhere = (f.ids for name, f in self._state.files.items() if name not in self._current)
        matched = {entry.id for entries in self._matches.values() for entry in entries if entry}
        return matched.union(*elsewhere)

    def _unmatch_namesakes(self) -> None:
        """Words that left one file and are in another were not moved, if the sidecar has another entry there."""
        created = {(record.text, record.file): record.created for record in self._sidecar.records}
        for name, entries in self._matches.items() if created else ():
            for position, entry in enumerate(entries):
                if entry and entry.file != name:
                    is_it = created.get((text_digest(entry.text), name), entry.created) == entry.created
                    entries[position] = entry if is_it else None

    def _match_by_sidecar(self) -> None:
        if not any(matching.open_slots(self._matches)):
            return
        salvaged = [record for _, salvage in self._state_db.pending(Salvage) for record in salvage.records]
        if not (known := [*salvaged, *self._sidecar.records]):
            return
        in_use = self._ids_in_use()
        matching.match_records((r for r in known if r.id not in in_use), self._current, self._matches)

    def _match_by_sidecar_position(self) -> None:
        """With no history to compare texts with, a text that took a record's place is its rewording."""
        recorded: defaultdict[str, list[Entry]] = defaultdict(list)
        for record in {r.id: r for r in self._sidecar.records if r.id not in self._state.entries}.values():
            recorded[record.file].append(record)
        for gone, slots in list(matching.gaps(recorded, self._matches)) if recorded else ():
            if len(gone) == len(slots):
                for record, (name, position) in zip(gone, slots, strict=True):
                    self._matches[name][position] = record

    def _match_deleted(self) -> None:
        """Text that was deleted and comes back is the same entry, with its importance and hits."""
        slots = list(matching.open_slots(self._matches))
        if not (slots and self._state_db.deletions(1)):
            return
        in_use = self._ids_in_use()
        by_text: dict[str, list[Entry]] = {}
        for name, position in slots:
            text = self._current[name][position]
            if text not in by_text:
                by_text[text] = [e for e in self._state_db.deleted_with_text(text) if e.id not in in_use]
            if by_text[text]:
                self._matches[name][position] = entry = by_text[text].pop()
                in_use.add(entry.id)
                self._revived.add(entry.id)

    def _match_just_cut(self) -> None:
        """So is text that comes back soon after, a little changed."""
        slots = list(matching.open_slots(self._matches))
        if not (recent := self._state_db.deletions(_CLIPBOARD_ENTRIES) if slots else []):
            return
        in_use = self._ids_in_use()
        cut = [
            d.entry for d in recent if self._now - d.time < _CLIPBOARD_SECONDS and d.entry.id not in in_use
        ]
        matching.pair_up(cut, slots, self._current, self._matches, 88)
        self._revived |= {back.id for name, position in slots if (back := self._matches[name][position])}

    def _name_the_new(self) -> None:
        slots = list(matching.open_slots(self._matches))
        if not slots:
            return
        taken = self._ids_in_use() | self._state.entries.keys()
        taken |= {mark.id for mark in self._sidecar.marks if mark.purged}
        attempts: dict[str, int] = {}
        inherited = {
            name: imemory_records(self._sidecar, name, texts) for name, texts in self._current.items()
        }

        def is_taken(candidate: str) -> bool:
            return candidate in taken or self._state_db.was_used(candidate)

        for name, position in slots:
            text = self._current[name][position]
            entry_id = new_id(text, is_taken, attempts)
            taken.add(entry_id)
            entry = Entry(
                id=entry_id, text=text, file=name, source=self._source, created=self._now, updated=self._now
            )
            if fields := inherited[name].get(position):
                entry = replace(entry, **fields | {"created": fields["created"] or self._now})
            self._matches[name][position] = entry

    def _take_in(self, name: str, document: Document) -> list[str]:
        ids = []
        for entry, text, heading in zip(
            self._matches[name], document.texts, document.headings(), strict=True
        ):
            assert entry is not None
            ids.append(entry.id)
            before = self._state.entries.get(entry.id)
            if entry is before and entry.text == text and entry.file == name and entry.heading == heading:
                continue
            self._matched[entry.id] = entry
            # A formatter's rewrapping must not make a model's words the user's own.
            if entry.file != name or entry.id in self._revived or not is_reformatted(entry.text, text):
                self._edits[entry.id] = Edit(before, self._by_hand(entry, text, name, heading))
            elif entry is not before or entry.text != text:
                self._edits[entry.id] = Edit(before, replace(entry, text=text, heading=heading))
            else:
                self._reheaded.append(Edit(entry, replace(entry, heading=heading)))
        return ids

    def _by_hand(self, entry: Entry, text: str, file: str, heading: str) -> Entry:
        if text.startswith(entry.text + "\n"):  # what was added below it has no end of its own
            entry = replace(entry, until=None)
        document = self._documents.get(file)
        if document and document.is_hermess and not document.tail and text != entry.text:
            entry = replace(entry, kind_by_hand=False, guards_by_hand=False)  # Hermes may have written it
        return replace(
            entry.reworded(text, self._now, self._timezone).moved_to(file),
            heading=heading,
            owner="human",
            source=self._source,
            updated=self._now,
        )

    def _remove_the_gone(self) -> None:
        gone = matching.unmatched(self._previous, self._matches)
        pasted = {
            entry.text: entry
            for entry in (self._state.entries.values() if gone else ())
            if entry.source == EDITOR
            and self._now - entry.created < _CLIPBOARD_SECONDS
            and entry.file not in (*self._current, SKILLS)
        }
        for entry in gone:
            copy = pasted.pop(entry.text, None)
            if copy is None or copy.created <= entry.created:
                self._edits[entry.id] = Edit(entry, None)
                continue
            self._edits[copy.id] = Edit(copy, None)
            self._edits[entry.id] = Edit(entry, self._by_hand(entry, entry.text, copy.file, copy.heading))
            file = self.delta.files.get(copy.file) or self._state.file(copy.file)
            self.delta.files[copy.file] = replace(
                file, ids=[entry.id if i == copy.id else i for i in file.ids]
            )

    def _take_in_headings(self) -> None:
        """A block under other words has another meaning, so that is an edit, unless it follows from one."""
        labels = labels_of(self._edits.values()) if self._reheaded else set()
        for edit in self._reheaded:
            if changes_heading(edit, labels) and not self._is_only_upgraded(edit.entry):
                self._edits[edit.entry.id] = edit
            else:
                self.delta.entries.append(edit.entry)

    def _is_only_upgraded(self, entry: Entry) -> bool:
        """Whether an entry lay below an outline before version 3, when no heading reached that far."""
        old = self._state.file(entry.file)
        is_old = old.layout == "outline" and old.parts_below is None
        return is_old and not self._state.entries[entry.id].heading and entry.id in old.ids[len(old.frames) :]

    def _take_in_moves(self, keys: Mapping[str, Mapping[str, object]]) -> None:
        """Give each entry that a person put under a heading, or took from under one, the kind that this means."""

        @cache
        def meanings(file: str) -> Meanings:
            return Meanings(file, {**keys.get(sidecar_of(file), {}), **self._sidecar.other_keys})

        moves = [
            (edit.before or self._matched[entry_id], edit.after)
            for entry_id, edit in self._edits.items()
            if edit.after and self._is_read_by_heading(edit.after.file)
        ]
        if not (moves := [(old, new) for old, new in moves if old.heading or new.heading]):
            return
        for name in self._documents:
            within = {(old.heading, new.heading) for old, new in moves if old.file == new.file == name}
            headings = (self._state.file(name).headings or (), self.delta.files[name].headings or ())
            follow_renamings(meanings(name), within, *headings)
            if meanings(name).recorded:
                self.new_keys.setdefault(sidecar_of(name), {}).update(meanings(name).recorded)
        records = {record.id: record for record in self._sidecar.records}
        meaning = cache(lambda file, heading: meanings(file).of(heading))
        for old, new in moves:
            was, now = meaning(old.file, old.heading), meaning(new.file, new.heading)
            if was not in STANDING and now not in STANDING:
                continue
            before = self._edits[new.id].before
            if new.id in records and describes(records[new.id], new):
                placed = as_described(before, new, was, now)
            elif (before or new.owner == "human") and not self._lost_its_headings(new.file):
                # New words under Rules are a rule, whatever stood there.
                is_new = now in STANDING and not (new.kind_by_hand or is_reformatted(old.text, new.text))
                placed = as_placed(new, "" if is_new else was, now)
            else:
                continue
            self._edits[new.id] = Edit(before, placed)

    def _is_read_by_heading(self, file: str) -> bool:
        location, document = locate(file), self._documents.get(file)
        is_hermess = document.is_hermess if document else False
        return not (is_hermess or location.archived or location.kind in ("work", "skills"))

    def _lost_its_headings(self, file: str) -> bool:
        """Whether a save took away several headings and left none, as a copy from before they were added does."""
        now = self.delta.files.get(file)
        return bool(now and not now.headings and len(self._state.file(file).headings or ()) > 1)

    def _take_metadata_from_sidecar(self) -> None:
        reheaded = {entry.id: entry for entry in self.delta.entries}
        for record in self._sidecar.records:
            edit = self._edits.get(record.id)
            entry = edit.after if edit else reheaded.get(record.id) or self._state.entries.get(record.id)
            if (
                edit
                and edit.before
                and entry
                and not describes(record, entry)
                and describes(record, edit.before)
            ):
                # The sidecar came first, and then the entry was reworded or moved by hand.
                known = replace(record, text=edit.before.text, heading=edit.before.heading)
                self._edits[entry.id] = Edit(edit.before, carry_over(edit.before, known, entry))
            if not entry or not describes(record, entry):
                continue
            after = with_use(
                replace(record, text=entry.text, heading=entry.heading), entry.hits, entry.last_used
            )
            if after.file == ARCHIVE and not after.archived_from:  # which version 1 did not record
                after = replace(after, archived_from=entry.archived_from, faded=entry.faded)
            # Of the two records that a conflict holds, the one that is ours already must not undo the other.
            if edit and edit.before == after:
                continue
            if edit or after != with_use(entry, after.hits, after.last_used):
                self._edits[entry.id] = Edit(edit.before if edit else entry, after)
            elif after != entry:
                self.delta.entries.append(after)
