"""Printing. Stored text goes through `printable`, so that it can't send commands to the terminal."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import click

from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.change import Change, Edit
    from vault.entries.entry import Entry

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEAD_IN = 40
_SIGNS = {"add": ("+", "green"), "forget": ("-", "red"), "update": ("~", "yellow"), "move": (">", "cyan")}


def printable(text: str) -> str:
    """`text` with control characters spelled out."""
    return _CONTROL.sub(lambda found: found.group().encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 100) -> str:
    """The start of `text`, on one line."""
    flat = " ".join(text[: width * 4].split())
    return printable(flat if len(flat) <= width else f"{flat[: width - 1]}…")


@lru_cache(maxsize=256)  # a listing has the same few marks on every line
def dim(text: str) -> str:
    """Secondary text."""
    return click.style(printable(text), dim=True)


def warn(message: str) -> None:
    """One line on standard error."""
    click.secho(printable(message), fg="yellow", err=True)


def when(seconds: float) -> str:
    """A time, in the local zone."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(min(seconds, 2**34))) if seconds > 0 else "never"


def print_json(value: object) -> None:
    """Print data, with every field of each entry, for another program."""
    from vault.json_data import to_data

    text = json.dumps(to_data(value), ensure_ascii=False, indent=2)
    click.echo(_CONTROL.sub(lambda found: f"\\u{ord(found.group()):04x}", text))


def entry_line(entry: "Entry", detail: str = "") -> str:
    """An entry, whole, after its id."""
    where = (
        entry.file
        if entry.location.is_writable
        else " > ".join(filter(None, (entry.location.name, entry.heading)))
    )
    marks = [
        detail,
        where,
        entry.kind * (entry.kind != "note"),
        "pinned" * entry.pinned,
        "auto" * (entry.owner == "auto"),
    ]
    marks += [f"until {entry.until}" if entry.until else "", "faded" * bool(entry.faded)]
    marks += [f"#{tag}" for tag in entry.tags]
    text = printable(_readable(entry)).replace("\n", "\n" + " " * (len(entry.id) + 2))
    return f"{click.style(printable(entry.id), fg='cyan')}  {text}  {dim(' '.join(filter(None, marks)))}"


def edit_lines(edits: Iterable["Edit"], *, whole: bool = False) -> Iterator[str]:
    """Edits as a diff; each text cut to one line unless `whole`."""

    def line(sign: str, colour: str, entry: "Entry", remark: str = "", start: int = 0) -> str:
        text = "…" * bool(start) + _readable(entry)[start:]
        text = printable(text).replace("\n", "\n" + " " * 13) if whole else one_line(text)
        return (
            f"  {click.style(f'{sign} {printable(entry.id)} {text}', fg=colour)}  {dim(remark or entry.file)}"
        )

    for edit in edits:
        before, after = edit.before, edit.after
        if before and after and before.text != after.text:
            start = 0 if whole else _near_the_difference(_readable(before), _readable(after))
            yield line(*_SIGNS["forget"], before, start=start)
            yield line(*_SIGNS["add"], after, start=start)
        else:
            yield line(
                *_SIGNS[edit.action], edit.entry, what_changed(before, after) if before and after else ""
            )
        if after and after.quote and after.quote != (before and before.quote):
            yield dim(f"{' ' * 13}from “{one_line(after.quote)}”")


def _near_the_difference(old: str, new: str) -> int:
    """Where to start two texts, so that they still differ when each is cut to a line."""
    shared = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - these are no paths
    return shared - _LEAD_IN if shared > 2 * _LEAD_IN else 0


def change_lines(change: "Change") -> Iterator[str]:
    """A change's heading and edits."""
    details = [when(change.time), f"{change.source} ({change.by})", change.note]
    details += [change.session and f"session {change.session}", "undone" * change.undone]
    yield f"{click.style(f'#{change.id}', fg='yellow', bold=True)}  {printable('  '.join(filter(None, details)))}"
    yield from edit_lines(change.edits)
    if change.size > len(change.edits):
        yield dim(f"  and {change.size - len(change.edits):,} more")


def print_lines(lines: Iterable[str]) -> None:
    """Print lines, if there are any, in one write."""
    if text := "\n".join(lines):
        click.echo(text)


def mention_reviews(vault: "Vault") -> None:
    """Say in one line that reviews are waiting, if they are."""
    if not (reviews := vault.reviews()):
        return
    from vault.recall.inject.opener import is_pressing

    if waiting := sum(map(is_pressing, reviews)):
        warn(f"{counted(waiting, 'review is', 'reviews are')} waiting: memvault review")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). The bar shows on a terminal, and only once there is a wait."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    shape = "{desc} {bar} {percentage:3.0f}% {remaining}"
    with tqdm(desc=title, bar_format=shape, delay=0.3, leave=False, disable=None) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report


def _readable(entry: "Entry") -> str:
    from vault.entries.location import SKILLS

    if entry.file != SKILLS:
        return entry.text
    from vault.learn.skills.skills import readable

    return readable(entry)


def what_changed(before: "Entry", after: "Entry") -> str:
    """The details that differ between two versions of an entry."""

    from vault.entries.fields import FIELDS

    def shown(entry: "Entry", name: str) -> str:
        value = len(entry.occasions) if name == "occasions" else getattr(entry, name)
        if value in (None, "", ()):
            return "none"
        return one_line(", ".join(value) if isinstance(value, tuple) else str(value), 40)

    listed = (name for name, field in FIELDS.items() if field.shown == "in changes")
    is_another_kind = before.kind != after.kind
    names = dict.fromkeys(
        "kind" if is_another_kind and name in ("rule", "habit") else name for name in listed
    )
    changed = (name for name in names if getattr(before, name) != getattr(after, name))
    return "; ".join(f"{name} {shown(before, name)} → {shown(after, name)}" for name in changed)


@contextmanager
def erased_hand_offs(vault: "Vault") -> Iterator[list["Entry"]]:
    """A list that, once the block has ended, holds the hand-offs that went during it."""
    before = [entry for entry in vault.entries(archived=True, hand_offs=True) if entry.kind == "hand-off"]
    gone: list[Entry] = []
    yield gone
    left = {entry.id for entry in vault.entries(archived=True, hand_offs=True)}
    gone += (entry for entry in before if entry.id not in left)


def hand_off_lines(erased: Iterable["Entry"]) -> list[str]:
    """A line for each erased hand-off, without its words, which were to go."""
    return [printable(f"Also erased hand-off {e.id} of {when(e.updated)}, from {e.file}.md.") for e in erased]
