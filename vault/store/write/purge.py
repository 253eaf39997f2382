"""Erasing entries from the history and from every copy in the vault's folder."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain

from msgspec.structs import replace

from vault.entries.change import PURGE, PURGED, Edit, Mark, Review
from vault.entries.entry import Entry
from vault.store.db.state import State
from vault.store.disk.folder import Folder
from vault.store.format.blocks import JOINT, label_of
from vault.store.format.sidecar import Salvage, imemory_key
from vault.store.reconcile.recorder import Recorder
from vault.store.write.absorbed import place_of, with_absorbed
from vault.store.write.eraser import TELLING_BYTES, Eraser
from vault.system.atomic import write_atomically
from vault.system.database import to_json
from vault.text.digest import words_digest

_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')


class Purged(Eraser):
    """What a purge erased, for other stores to erase too: texts, entry ids and the digests of past turns."""

    def __init__(self, versions: Mapping[str, list[Entry]]) -> None:
        entries = [entry for listed in versions.values() for entry in listed]
        super().__init__(
            text
            for entry in entries
            for text in (entry.text, entry.quote, *(o.quote for o in entry.occasions))
        )
        self.ids = frozenset(versions)
        # The hand-offs of these sessions may tell the same in other words.
        self.sessions = frozenset(
            session
            for entry in entries
            if entry.kind != "hand-off"
            for session in (entry.learned_in, *(occasion.session for occasion in entry.occasions))
            if session
        )
        self.turns = frozenset(turn for entry in entries for turn in entry.turns)
        self._versions = versions

    def within(self, project_file: str) -> "Purged":
        """The part that concerns one project: the entries that were ever its own, or of no project."""
        return Purged(
            {
                entry_id: listed
                for entry_id, listed in self._versions.items()
                if any(entry.location.project_file in ("", project_file) for entry in listed)
            }
        )


def purge(recorder: Recorder, ids: Collection[str]) -> Purged:
    """Erase entries that are no longer in the Markdown, and those that they absorbed, leaving only marks."""
    state_db = recorder.state_db
    versions, guessed = with_absorbed(recorder, set(ids))
    purged = Purged(versions)
    telling = purged.telling()
    labels = set(map(label_of, purged.texts))
    scrubber = _Scrubber(recorder.state, telling, labels, purged.ids)
    marks = [_mark(listed, recorder.now()) for i, listed in versions.items() if listed and i not in guessed]
    # A guess is good enough for a deleted entry's history here, but not to erase it where it may still be live.
    others = {words_digest(entry.text) for entry_id in guessed for entry in versions[entry_id]}
    marks += [replace(mark, words=tuple(sorted(others))) for mark in marks[:1] if others]
    salvaged = [record for _, salvage in state_db.pending(Salvage) for record in salvage.records]
    _scrub_copies(recorder.folder, purged, telling, purged.ids)
    with recorder.erasing(marks):
        recorder.history.erase(purged.ids, scrubber.edit, telling.scrub)
        for review in recorder.reviews.listed("open"):
            # These ask about each entry by itself, and the others are still in doubt.
            if review.kind == "restore" or review.source == PURGE:
                recorder.reviews.revise(replace(review, edits=tuple(filter(scrubber.spares, review.edits))))
        recorder.reviews.erase(scrubber.affects)
        state_db.erase(purged.ids, telling.texts, scrubber.entry)
        if kept := [scrubber.entry(record) for record in salvaged if record.id not in purged.ids]:
            state_db.begin(Salvage(kept))
    recorder.folder.sweep()
    return purged


def _mark(versions: list[Entry], now: float) -> Mark:
    # Another entry may have had the id for a while, as when a backup was restored over it.
    last = versions[0]
    own = [entry for entry in versions if entry.created == last.created or place_of(entry) == place_of(last)]
    words = tuple(sorted({words_digest(entry.text) for entry in own}))
    born = tuple(sorted({float(entry.created) for entry in own}))
    return Mark(last.id, last.file, words, now, purged=True, born=born)


@dataclass(frozen=True)
class _Scrubber:
    """Takes the purged entries out of what is recorded about the others."""

    state: State
    eraser: Eraser
    labels: set[str]
    ids: frozenset[str]

    def entry(self, entry: Entry) -> Entry:
        parents = f"{entry.heading}{JOINT}{entry.title}".split(JOINT)
        if (
            self.ids.isdisjoint(entry.links)
            and self.labels.isdisjoint(parents)
            and not self.eraser.finds("\0".join(text for _, text in entry.private_texts()))
        ):
            return entry
        # Words that are still in the Markdown, as part of another entry, are that entry's to keep.
        live, eraser = self.state.entries.get(entry.id), self.eraser
        text = entry.text if live and eraser.finds(live.text) else eraser.scrub(entry.text)
        # A parent bullet lives on in its children's headings, and in their titles if they have moved since.
        kept = live.heading.split(JOINT) if live else ()
        heading, title = (
            JOINT.join(p for p in path.split(JOINT) if p in kept or p not in self.labels)
            for path in (entry.heading, entry.title)
        )
        links = tuple(link for link in entry.links if link not in self.ids)
        return replace(
            replace(entry, title=title).scrubbed(eraser.scrub), text=text, links=links, heading=heading
        )

    def edit(self, edit: Edit) -> Edit:
        place = edit.place
        if place and place.frame and self.eraser.finds(place.frame[0]):
            place = replace(place, frame=("", *place.frame[1:]))
        return Edit(edit.before and self.entry(edit.before), edit.after and self.entry(edit.after), place)

    def spares(self, edit: Edit) -> bool:
        return edit.entry.id not in self.ids and self.edit(edit) == edit

    def affects(self, review: Review) -> bool:
        return self.eraser.finds(review.reason) or not (review.edits and all(map(self.spares, review.edits)))


def _scrub_copies(folder: Folder, eraser: Eraser, telling: Eraser, ids: Collection[str]) -> None:
    """Erase from copies kept aside, backups and conflict copies, as plain text: any may be broken."""
    keys = [imemory_key(text).decode("utf-16-le", "ignore") for text in eraser.texts]
    as_keys = {spelling[:-1] for key in keys for spelling in (json.dumps(key), to_json(key))}
    long_keys = (spelling[1:] for spelling in as_keys if len(spelling) > TELLING_BYTES)
    forms = ((text, text.replace("\n", "\r\n"), json.dumps(text)[1:-1]) for text in telling.texts)
    spellings = Eraser(chain(long_keys, *forms))
    marks = Eraser(f'"{entry_id}"' for entry_id in ids)
    ours = [*folder.aside.glob("*"), *folder.sidecar_copies()]
    for path in [*ours, *folder.backups(), *folder.conflict_copies()]:
        data = path.read_bytes() if path.is_file() else b""
        text = data.decode(errors="surrogateescape")
        # Text can be split across a database's pages, and an old sidecar describes the entry in other words.
        if path in ours and (path.suffix == ".db" or "\0" in text or marks.finds(text)):
            path.unlink()
            continue
        text = _JSON_STRING.sub(lambda found: f'"{PURGED}"' if found[0][:-1] in as_keys else found[0], text)
        if (cleaned := spellings.scrub(text).encode(errors="surrogateescape")) != data:
            write_atomically(path, cleaned)
