"""A vault at one moment, as values: here, on the remote, or as both last had it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from msgspec.structs import replace

from vault.entries.change import SYNC, Mark
from vault.entries.entry import Entry, new_id
from vault.entries.location import locate
from vault.errors import InvalidInput, UnreadableFile
from vault.store.db.state import Delta, FileState, State
from vault.store.disk.folder import Snapshot, path_of
from vault.store.format.document import Document
from vault.store.format.formatters import is_reformatted
from vault.store.format.labels import Meanings
from vault.store.format.sidecar import Sidecar
from vault.store.reconcile import matching
from vault.store.reconcile.moves import STANDING, as_described, as_placed
from vault.store.reconcile.parsing import parse_file
from vault.store.write.draft import WholeFile
from vault.text.digest import digest_of, text_digest


@dataclass
class Version:
    """Everything that travels."""

    files: dict[str, WholeFile] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    other_keys: dict[str, dict[str, Any]] = field(default_factory=dict)  # by sidecar

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The entries of all files, by id."""
        return {entry.id: entry for file in self.files.values() for entry in file.entries}

    def file(self, name: str) -> WholeFile:
        """A file, empty if there is none."""
        return self.files.get(name) or WholeFile(b"", parse_file(name, Snapshot(), State(), None), [])


def mended(file: WholeFile) -> WholeFile:
    """A file without git's markers or a formatter's damage, which are not to spread to other machines."""
    if not file.document.damage:
        return file
    document = replace(file.document, damage="")
    return WholeFile(document.source().encode(document.codec), document, file.entries)


def read_version(
    files: Mapping[str, bytes], sidecars: Mapping[str, Sidecar], like: Version, now: float, timezone: str
) -> Version:
    """The version that these files hold.

    A text that no sidecar describes was edited by hand and committed with plain git. It is taken for the
    entry of `like` that it resembles, or else for a new one.
    """
    sidecar = Sidecar("ours")
    for each in sidecars.values():
        sidecar.include(each)
    documents = {name: _document(name, data, sidecar, like) for name, data in files.items()}
    texts = {name: document.texts for name, document in documents.items()}
    matches: matching.Matches = {name: [None] * len(listed) for name, listed in texts.items()}
    matching.match_records(sidecar.records, texts, matches)
    if any(matching.open_slots(matches)):
        _match_the_rest(texts, matches, like, now, timezone)
    read = {
        name: mended(WholeFile(data, documents[name], _entries(name, documents[name], matches[name])))
        for name, data in files.items()
    }
    for name, file in read.items():
        if file.data != like.file(name).data and not (file.document.is_hermess or locate(name).archived):
            _follow_moves(file.entries, sidecar, like)
    return Version(read, sidecar.marks, {name: each.other_keys for name, each in sidecars.items()})


def _document(name: str, data: bytes, sidecar: Sidecar, like: Version) -> Document:
    known = like.file(name)
    if known.data == data and known.document.layout == sidecar.layouts.get(name, known.document.layout):
        return known.document
    # The store reads a changed file in the light of what it held before, and so do we.
    past, before = State(), FileState.of("", [entry.id for entry in known.entries], known.document)
    past.apply(
        Delta(known.entries, files={name: replace(before, layout=sidecar.layouts.get(name, before.layout))})
    )
    try:
        return parse_file(name, Snapshot(data, digest_of(data)), past, sidecar, known.document)
    except (ValueError, InvalidInput) as error:
        raise UnreadableFile(f"{path_of(name)} can't be read: {error}.") from None


def _match_the_rest(
    texts: Mapping[str, list[str]], matches: matching.Matches, like: Version, now: float, timezone: str
) -> None:
    previous = {name: file.entries for name, file in like.files.items()}
    free: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in reversed(matching.unmatched(previous, matches)):
        free[entry.text].append(entry)
    for name, position in list(matching.open_slots(matches)):
        if same := free.get(texts[name][position]):
            matches[name][position] = same.pop()
    matching.match_similar(previous, texts, matches)
    taken = {entry.id for entries in matches.values() for entry in entries if entry} | like.entries.keys()
    attempts: dict[str, int] = {}
    for name, entries in matches.items():
        for position, (text, known) in enumerate(zip(texts[name], entries, strict=True)):
            if known is None:
                taken.add(entry_id := new_id(text, taken.__contains__, attempts))
                entries[position] = Entry(
                    id=entry_id, text=text, file=name, source=SYNC, created=now, updated=now
                )
            elif not is_reformatted(known.text, text):
                entries[position] = replace(known.reworded(text, now, timezone), owner="human", source=SYNC)
            elif known.text != text:
                entries[position] = replace(known, text=text)


def _entries(name: str, document: Document, matched: Iterable[Entry | None]) -> list[Entry]:
    return [
        without_use(
            entry
            if (entry.file, entry.heading) == (name, heading)
            else replace(entry.moved_to(name), heading=heading)
        )
        for entry, heading in zip(filter(None, matched), document.headings(), strict=True)
    ]


def _follow_moves(entries: list[Entry], sidecar: Sidecar, like: Version) -> None:
    """Make a rule or a habit of what was put under such a heading by hand, and committed with plain git."""
    meanings = cache(lambda file: Meanings(file, sidecar.other_keys))
    meaning = cache(lambda file, heading: meanings(file).of(heading))
    for at, entry in enumerate(entries):
        if entry.heading and (now := meaning(entry.file, entry.heading)) in STANDING and entry.kind != now:
            before = like.entries.get(entry.id)
            if text_digest(entry.text) not in sidecar.digests and not (before and before.text == entry.text):
                entries[at] = as_placed(entry, "", now) if entry.source == SYNC else entry
            elif before:
                entries[at] = as_described(before, entry, meaning(before.file, before.heading), now)


def without_use(entry: Entry) -> Entry:
    """An entry less its use, which is each machine's own."""
    return replace(entry, hits=0, last_used=0) if entry.hits or entry.last_used else entry
