"""Laying the merged entries out as one file, with both sides' order, headings, comments and front matter.

The two sides' bytes give a first draft. The store's own editing then makes it hold exactly the merged entries.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.errors import InvalidInput
from vault.store.format import headings, markdown
from vault.store.format.blocks import JOINT
from vault.store.format.document import Document
from vault.store.format.outline import Insertion
from vault.store.write.draft import WholeFile
from vault.sync.merge.lines import interleaved, is_reordered, merge_front_matter, merge_outline
from vault.text.saved import BOM, unix_lines

_SameHeading = Callable[[str, str], bool]


def merge_file(
    name: str,
    sides: tuple[WholeFile, WholeFile, WholeFile],
    wanted: Mapping[str, Entry],
    beside: Mapping[str, str],
) -> WholeFile:
    """The file that holds the `wanted` entries, given its base, our and their versions."""
    base, ours, theirs = sides
    is_blend = len({base.data, ours.data, theirs.data}) == len(sides) and bool(ours.data and theirs.data)
    first, second = (theirs, ours) if _leads(base, ours, theirs, bool(wanted)) else (ours, theirs)
    if not is_blend and first.entries == list(wanted.values()):
        return first
    followers = defaultdict(list)
    for new, old in beside.items():
        followers[old].append(new)
    order = interleaved(_ids(first), _ids(second))
    order = [each for entry_id in order for each in (entry_id, *followers[entry_id])]
    entries = [wanted[entry_id] for entry_id in dict.fromkeys([*order, *wanted]) if entry_id in wanted]
    former_ids = {entry.text: entry.id for side in sides for entry in side.entries}
    if is_blend and name != SKILLS:
        with suppress(ValueError, InvalidInput):
            blend = _blend(base.document, ours.document, theirs.document, first.document)
            return _file(_fitted(name, blend, entries, former_ids, _heading_test(*sides)), entries)
    document = _fitted(name, first.document, entries, former_ids, _heading_test(*sides))
    return _file(document, entries, first.data if document is first.document else None)


def as_hermes_accepts(file: WholeFile) -> WholeFile:
    """The same entries in the one form that Hermes accepts, also if they came as bullets."""
    return _file(markdown.as_hermes_accepts(markdown.without_outline(file.document)), file.entries)


def _leads(base: WholeFile, ours: WholeFile, theirs: WholeFile, has_entries: bool) -> bool:
    """Whether their file, rather than ours, is the one to start from."""
    if not (ours.data and theirs.data):
        is_deleted = not has_entries and base.data in (ours.data, theirs.data)
        return bool(theirs.data) != is_deleted
    if base.data in (ours.data, theirs.data):
        return ours.data == base.data
    if bool(ours.document.outline) != bool(theirs.document.outline):
        return bool(theirs.document.outline)
    return not is_reordered(_ids(base), _ids(ours))


def _blend(base: Document, ours: Document, theirs: Document, first: Document) -> Document:
    """`first`, with both sides' changes to the front matter and to the outline."""
    leads = (unix_lines(side.lead.removeprefix(BOM)) for side in (base, ours, theirs))
    lead = BOM * first.lead.startswith(BOM) + merge_front_matter(*leads)
    if markdown.parse(lead).sections:
        lead = unix_lines(first.lead)
    blend = replace(first, lead=lead.replace("\n", first.newline), project=markdown.parse(lead).project)
    if not (ours.outline and theirs.outline):
        return blend
    heads = (unix_lines(side.sections[0]) if side.outline else "" for side in (base, ours, theirs))
    return blend.with_outline(merge_outline(*heads).replace("\n", first.newline))


def _heading_test(base: WholeFile, ours: WholeFile, theirs: WholeFile) -> _SameHeading:
    """A test of whether two headings are the same but for what either side has renamed."""
    was = {entry.id: entry.heading for entry in base.entries if entry.heading}
    original: dict[str, str] = {}
    for side in (ours, theirs):
        still_there = {entry.heading for entry in side.entries}
        for old, new in {(was[e.id], e.heading) for e in side.entries if e.id in was}:
            if old not in still_there and old.count(JOINT) == new.count(JOINT):
                original |= zip(new.split(JOINT), old.split(JOINT), strict=True)

    def as_in_base(heading: str) -> list[str]:
        return [original.get(part, part) for part in heading.split(JOINT)]

    return lambda one, other: one == other or as_in_base(one) == as_in_base(other)


def _fitted(
    name: str,
    document: Document,
    entries: Sequence[Entry],
    former_ids: Mapping[str, str],
    is_same_heading: _SameHeading,
) -> Document:
    """A document with exactly these entries: those that it lacks go below the one before them."""
    holders = _holders(document, entries, is_same_heading)
    positions = {entry.id: at for at, entry in enumerate(holders) if entry}
    missing = {entry.id: entry for entry in entries if entry.id not in positions}
    replaced: dict[int, str | None] = {}
    for at, (holder, text, heading) in enumerate(
        zip(holders, document.texts, document.headings(), strict=True)
    ):
        if not holder:
            reworded = missing.get(former_ids.get(text, ""))
            replaced[at] = None
            if reworded and is_same_heading(reworded.heading, heading):
                replaced[at], positions[reworded.id] = missing.pop(reworded.id).text, at
    if document.heading_lines:  # an outline's headings are merged line by line instead
        now = document.headings()
        new = {was: e.heading for was, e in zip(now, holders, strict=True) if e and e.heading != was}
        wanted = {at: new.get(was, was) for at, was in enumerate(now)}
        document = headings.renamed(document, wanted, replaced)
    renamed = {
        holder.heading: heading
        for holder, heading in zip(holders, document.headings(), strict=True)
        if holder
    }
    paths = [path for _, path in document.heading_levels()]
    for heading in {entry.heading for entry in missing.values()}.difference(renamed, paths):
        renamed[heading] = next((path for path in paths if is_same_heading(path, heading)), heading)
    inserted: defaultdict[int, list[Insertion]] = defaultdict(list)
    below = 0
    for entry in entries:
        if entry.id in positions:
            below = positions[entry.id] + 1
        else:
            inserted[below].append(Insertion(entry.text, renamed.get(entry.heading, entry.heading)))
    if not (replaced or inserted):
        return document
    return (
        document.edited(replaced, inserted) if name == SKILLS else markdown.edit(document, replaced, inserted)
    )


def _holders(
    document: Document, entries: Sequence[Entry], is_same_heading: _SameHeading
) -> list[Entry | None]:
    """The entry that each of a document's texts is, if any."""
    if document.texts == [e.text for e in entries] and document.headings() == [e.heading for e in entries]:
        return list(entries)
    waiting: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in reversed(entries):
        waiting[entry.text, entry.heading].append(entry)
    spots = list(zip(document.texts, document.headings(), strict=True))
    holders = [waiting[spot].pop() if waiting.get(spot) else None for spot in spots]
    elsewhere: defaultdict[str, list[Entry]] = defaultdict(list)
    for (text, _), left in waiting.items():
        elsewhere[text] += left
    for at, (text, heading) in enumerate(spots):
        if not holders[at]:
            others = elsewhere[text]
            fitting = (n for n in reversed(range(len(others))) if is_same_heading(others[n].heading, heading))
            holders[at] = None if (found := next(fitting, None)) is None else others.pop(found)
    return holders


def _file(document: Document, entries: Sequence[Entry], data: bytes | None = None) -> WholeFile:
    """A document that holds these entries, with them in its order and under its headings."""
    holders = filter(None, _holders(document, entries, lambda *_: True))
    placed = [
        # Where there are no headings, a bullet's become its title, as in any other move.
        entry
        if entry.heading == heading
        else replace(entry, heading=heading, title=entry.title or ("" if heading else entry.heading))
        for entry, heading in zip(holders, document.headings(), strict=True)
    ]
    return WholeFile(document.source().encode(document.codec) if data is None else data, document, placed)


def _ids(file: WholeFile) -> list[str]:
    return [entry.id for entry in file.entries]
