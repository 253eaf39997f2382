"""Which entry is which after a hand edit: by exact text, then by similarity and position."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, groupby, repeat
from operator import not_

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.store.format.chapters import common_ends
from vault.store.format.document import Document
from vault.text.digest import text_digest, words_in

# Unrelated sentences score up to about 45. Standing in the same place is evidence in itself.
_SIMILAR_IN_PLACE = 52
_SIMILAR_ELSEWHERE = 75
_COMPARISONS = 400_000
_COMPARED_CHARS = 2_000

Slot = tuple[str, int]  # a file and a position in it
Matches = dict[str, list[Entry | None]]


def match_exact(previous: Mapping[str, Sequence[Entry]], current: Mapping[str, Document]) -> Matches:
    """For each current text, the previous entry that had it, in the same file and heading if possible."""
    matches: Matches = {}
    moved: defaultdict[str, list[Entry]] = defaultdict(list)
    for name, document in current.items():
        old = previous.get(name, ())
        was = [(entry.text, entry.heading) for entry in old]
        now = list(zip(document.texts, document.headings(), strict=True))
        # Matching the unchanged ends first keeps identical twins apart, and most saves touch one spot.
        top, bottom = common_ends(was, now)
        waiting: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in reversed(old[top : len(old) - bottom]):
            waiting[entry.text, entry.heading].append(entry)
        middle = [waiting[key].pop() if waiting.get(key) else None for key in now[top : len(now) - bottom]]
        matches[name] = [*old[:top], *middle, *old[len(old) - bottom :]]
        for (text, _), entries in waiting.items():
            moved[text] += entries
    for name, position in list(open_slots(matches)):
        if candidates := moved.get(current[name].texts[position]):
            matches[name][position] = candidates.pop()
    return matches


def match_records(records: Iterable[Entry], current: Mapping[str, Sequence[str]], matches: Matches) -> None:
    """Fill in `matches` from a sidecar's records, by the digests of the texts.

    A record of the text's own file comes first, as the same words may be in several.
    """
    by_file: defaultdict[str, list[Entry]] = defaultdict(list)
    for record in {record.id: record for record in records if record.id}.values():
        by_file[record.file].append(record)
    waiting: dict[tuple[str, str], list[Entry]] = {}
    for name, listed in reversed(by_file.items()):
        texts = () if any(matches.get(name, ())) else current.get(name, ())
        # A whole file that its sidecar describes, as in every sync, needs no search.
        if len(texts) == len(listed) and [record.text for record in listed] == list(map(text_digest, texts)):
            matches[name] = [replace(record, text=text) for record, text in zip(listed, texts, strict=True)]
            continue
        for record in reversed(listed):
            waiting.setdefault((record.text, name), []).append(record)
    for name, position in list(open_slots(matches)):
        text = current[name][position]
        if own := waiting.get((text_digest(text), name)):
            matches[name][position] = replace(own.pop(), text=text)
    moved: defaultdict[str, list[Entry]] = defaultdict(list)
    for (digest, _), left in waiting.items():
        if left:
            moved[digest] += left
    for name, position in list(open_slots(matches)) if moved else ():
        text = current[name][position]
        if others := moved.get(text_digest(text)):
            matches[name][position] = replace(others.pop(), text=text)


def open_slots(matches: Matches) -> Iterator[Slot]:
    """The places whose text has no entry yet."""
    for name, entries in matches.items():
        yield from zip(repeat(name), compress(count(), map(not_, entries)))


def unmatched(previous: Mapping[str, Sequence[Entry]], matches: Matches) -> list[Entry]:
    """The previous entries that no text has claimed."""
    claimed = {entry.id for entries in matches.values() for entry in entries if entry}
    return [entry for entries in previous.values() for entry in entries if entry.id not in claimed]


def gaps(
    previous: Mapping[str, Sequence[Entry]], matches: Matches
) -> Iterator[tuple[list[Entry], list[Slot]]]:
    """The entries that went and the texts that came at each spot, a spot being named by the entry above it."""
    gone = {entry.id for entry in unmatched(previous, matches)}
    for name, entries in matches.items():
        kept = {entry.id for entry in entries if entry} & {entry.id for entry in previous.get(name, ())}
        spots: defaultdict[str, tuple[list[Entry], list[Slot]]] = defaultdict(lambda: ([], []))
        above = ""
        for old in previous.get(name, ()):
            if old.id in kept:
                above = old.id
            elif old.id in gone:
                spots[above][0].append(old)
        above = ""
        for position, entry in enumerate(entries):
            if entry is None:
                spots[above][1].append((name, position))
            elif entry.id in kept:
                above = entry.id
        yield from (spot for spot in spots.values() if spot[0] and spot[1])


def match_similar(
    previous: Mapping[str, Sequence[Entry]], current: Mapping[str, Sequence[str]], matches: Matches
) -> None:
    """Fill in `matches` where a text is a rewording of an entry that went."""
    if not any(open_slots(matches)) or not unmatched(previous, matches):
        return
    spots = list(gaps(previous, matches))
    for gone, slots in spots:
        pair_up(gone, slots, current, matches, _SIMILAR_ELSEWHERE)
    pair_up(unmatched(previous, matches), list(open_slots(matches)), current, matches, _SIMILAR_ELSEWHERE)
    free = {entry.id for entry in unmatched(previous, matches)}
    for gone, slots in spots:
        still_open = [(name, position) for name, position in slots if matches[name][position] is None]
        pair_up(
            [entry for entry in gone if entry.id in free], still_open, current, matches, _SIMILAR_IN_PLACE
        )


def pair_up(
    gone: Sequence[Entry],
    slots: Sequence[Slot],
    current: Mapping[str, Sequence[str]],
    matches: Matches,
    least: float = _SIMILAR_ELSEWHERE,
) -> None:
    """Give each slot the most similar entry, best pairs first, and the nearer one on a tie."""
    if not gone or not slots:
        return
    from rapidfuzz import fuzz, process

    old = [_comparable(entry.text) for entry in gone]
    # After a replace-all in a huge file, only entries at about the same height are compared.
    reach = max(_COMPARISONS // len(slots), 4)
    pairs = []
    for number, (name, position) in enumerate(slots):
        text = _comparable(current[name][position])
        level = number * len(gone) // len(slots)
        first = max(level - reach, 0)
        for other, ratio, offset in process.extract(
            text, old[first : level + reach], scorer=fuzz.ratio, limit=4
        ):
            score = similarity(text, other) if ratio < least else ratio
            if score >= least:
                pairs.append((-score, abs(first + offset - level), number, first + offset))
    taken = set()
    for _, _, number, index in sorted(pairs):
        name, position = slots[number]
        if index not in taken and matches[name][position] is None:
            taken.add(index)
            matches[name][position] = gone[index]


def similarity(one: str, other: str) -> float:
    """How alike two texts are, from 0 to 100. Reordered words, or an added line, leave the words in common."""
    from rapidfuzz import fuzz, utils

    one, other = _comparable(one), _comparable(other)
    return max(
        fuzz.ratio(one, other), 0.8 * fuzz.token_set_ratio(one, other, processor=utils.default_process)
    )


def is_another_statement(old: str, new: str) -> bool:
    """Whether two similar texts only share a pattern, as when both the subject and what is said of it differ."""
    from rapidfuzz import fuzz
    from rapidfuzz.distance import Levenshtein

    one, other = (words_in(_comparable(text)) for text in (old, new))
    runs = groupby(Levenshtein.opcodes(one, other), key=lambda step: step.tag != "equal")
    changes = (list(steps) for is_change, steps in runs if is_change)
    pairs = (
        ("".join(one[s[0].src_start : s[-1].src_end]), "".join(other[s[0].dest_start : s[-1].dest_end]))
        for s in changes
    )
    # A word that is only added, dropped or spelt otherwise leaves the statement what it was.
    swaps = sum(bool(was and now) and fuzz.ratio(was, now) < _SIMILAR_ELSEWHERE for was, now in pairs)
    return swaps > 1


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_COMPARED_CHARS]).casefold()
