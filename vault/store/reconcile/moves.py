"""What a person means by putting a line under a heading such as Rules, or by taking it out."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.store.format.blocks import JOINT
from vault.store.format.labels import HeadingMeaning, Meanings

STANDING: tuple[HeadingMeaning, ...] = ("rule", "habit")


def as_placed(entry: Entry, was: HeadingMeaning, now: HeadingMeaning) -> Entry:
    """An entry that a person has moved from under a heading of one meaning to under one of another."""
    if was == now or not (was in STANDING or now in STANDING):
        return entry
    entry = replace(entry, rule=now == "rule", habit=now == "habit", kind_by_hand=True)
    if not entry.rule:
        entry = replace(entry, guards=(), guards_by_hand=False)
    if now not in STANDING:
        return entry
    # A model may not reword what a person has made their own, and has yet to propose a new rule's guards.
    return replace(entry, owner="human", described="" if entry.rule else entry.described)


def as_described(before: Entry | None, entry: Entry, was: HeadingMeaning, now: HeadingMeaning) -> Entry:
    """An entry that came from another machine with its record, which says what it is.

    We file entries only by their kind. So one that has come under a heading of another kind, and is otherwise as it
    was, was moved by a person where no memvault saw it.
    """
    is_unchanged = before and (before.text, before.kind) == (entry.text, entry.kind)
    return as_placed(entry, was, now) if is_unchanged and now in STANDING and entry.kind != now else entry


def follow_renamings(
    meanings: Meanings, moves: Iterable[tuple[str, str]], before: Collection[str], after: Collection[str]
) -> None:
    """Have a heading keep its meaning under new words, given each entry's old and new heading, and the file's."""
    for old, new in moves:
        old_parts, new_parts = old.split(JOINT), new.split(JOINT)
        for depth in range(1, len(old_parts) + 1) if len(old_parts) == len(new_parts) else ():
            gone, come = JOINT.join(old_parts[:depth]), JOINT.join(new_parts[:depth])
            is_renamed = gone in before and gone not in after and come in after and come not in before
            if is_renamed and meanings.of(gone) in STANDING:
                meanings.record(come, meanings.of(gone))
