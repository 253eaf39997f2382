"""What a session starts out knowing: pinned entries, the profile and the most important notes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq

import msgspec

from vault.entries.entry import Entry
from vault.recall.inject.entry_text import dispute_note, label, shown_text
from vault.store.format.blocks import JOINT
from vault.text.fence import SEPARATOR, as_data, fenced

_PROFILE, _NOTES = "# The user", "# Notes"


class Opener(msgspec.Struct, frozen=True):
    """The opener's text, the entries in it, and those that did not fit, most important first."""

    text: str
    entries: list[Entry]
    left_out: list[Entry]
    budget: int


def compose_opener(
    entries: Sequence[Entry], budget: int, disputes: Mapping[str, str], notices: Sequence[str]
) -> Opener:
    """Whole entries within `budget` characters, fence included, in the order of their files.

    Hits play no part, so that the text stays the same from one session to the next.
    """
    ranked = sorted(entries, key=_priority)
    room = budget - len(fenced("opener", [f"{_PROFILE}\n{_NOTES}\n"], _footer(len(entries), notices)))
    chosen: dict[str, str] = {}
    headings: set[str] = set()
    for entry in ranked:
        if len(entry.text) > room:
            continue
        text = shown_text(entry) + as_data(dispute_note(disputes.get(entry.id)))
        own_heading = label(entry).rpartition(JOINT)[2]
        cost = len(text) + len(SEPARATOR) + (len(own_heading) if label(entry) not in headings else 0)
        if cost <= room:
            chosen[entry.id] = text
            headings.add(label(entry))
            room -= cost
    # Headings cost more when their entries end up apart, so the least important may have to go again.
    shown = sorted((entry for entry in entries if entry.id in chosen), key=lambda entry: not entry.in_profile)
    while (
        len(text := _render(shown, chosen, _footer(len(entries) - len(shown), notices))) > budget and chosen
    ):
        chosen.popitem()
        shown = [entry for entry in shown if entry.id in chosen]
    is_worth_sending = (entries or notices) and len(text) <= budget
    return Opener(text if is_worth_sending else "", shown, [e for e in ranked if e.id not in chosen], budget)


def _priority(entry: Entry) -> tuple[bool, bool, int, bool, bool, float]:
    in_project = bool(entry.location.project)
    is_auto = entry.owner == "auto"
    return not entry.pinned, not entry.in_profile, -entry.importance, not in_project, is_auto, -entry.updated


def _render(entries: Sequence[Entry], texts: Mapping[str, str], footer: str) -> str:
    return fenced("opener", _parts(entries, texts), footer)


def _parts(entries: Sequence[Entry], texts: Mapping[str, str]) -> Iterator[str]:
    was_profile: bool | None = None
    above: list[str] = []
    for entry in entries:
        lines = []
        if entry.in_profile != was_profile:
            lines.append(_PROFILE if entry.in_profile else _NOTES)
            was_profile, above = entry.in_profile, []
        path = label(entry).split(JOINT) if label(entry) else []
        if path != above:
            depth = min(len(list(takewhile(bool, map(eq, path, above)))), max(len(path) - 1, 0))
            lines.append(as_data(f"{'#' * (depth + 2)} {JOINT.join(path[depth:]) or 'Other'}"))
        yield "\n".join([*lines, texts[entry.id]])
        above = path


def _footer(left_out: int, notices: Sequence[str]) -> str:
    count = "1 more entry was" if left_out == 1 else f"{left_out} more entries were"
    return "\n".join([*([f"{count} left out; memory_search finds them."] if left_out else []), *notices])
