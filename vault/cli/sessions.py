"""The `sessions` command: past turns, and what memory each session was given."""

import sys
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

import click

from vault.cli.options import TEXT, TextCommand, confirm, json_option, with_vault, yes_option
from vault.cli.output import (
    dim,
    erased_hand_offs,
    hand_off_lines,
    one_line,
    print_json,
    print_lines,
    printable,
    warn,
    when,
)
from vault.errors import NotFound
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.learn.capture.sessions import PastSession
    from vault.learn.capture.turns import Turn
    from vault.session.receipts import Receipt

_EXCERPT_CHARS = 200
_Result = tuple[object, list[str]]  # for `--json`, and for a person


@click.command(cls=TextCommand)
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--limit", "-n", type=click.IntRange(0), default=10, help="At most this many; 10 by default.")
@click.option(
    "--show",
    "shown",
    metavar="SESSION",
    type=TEXT,
    help="Print the turns of the session with this id, or part of it, and the memory that it was given.",
)
@click.option(
    "--forget", metavar="ID", type=TEXT, help="Erase one turn or one session for good; memories stay."
)
@click.option("--erase", is_flag=True, help="Erase every past and queued turn for good; memories stay.")
@yes_option
@json_option
@with_vault
def sessions(
    vault: "Vault",
    query: tuple[str, ...],
    limit: int,
    shown: str | None,
    forget: str | None,
    erase: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Search past sessions or, with no query, list the latest.

    \b
      memvault sessions "flaky checkout test"
      memvault sessions --show 7f3c9a
      memvault sessions --forget 7f3c9a
    """
    if bool(query) + (shown is not None) + (forget is not None) + erase > 1:
        raise click.UsageError("Give only one of a query, --show, --forget and --erase.")
    if erase:
        result, lines = _erase(vault, yes=yes)
    elif forget is not None:
        result, lines = _forget(vault, forget, yes=yes)
    elif shown is not None:
        result, lines = _show(vault, shown)
    else:
        result, lines = _search(vault, " ".join(query), limit) if query else _latest(vault, limit)
    if as_json:
        print_json(result)
    elif lines:
        print_lines(lines)
    else:
        warn("No past turn matches." if query else "There are no past sessions yet.")


def _erase(vault: "Vault", *, yes: bool) -> _Result:
    count = vault.sessions.count()
    confirm(f"Erase {counted(count, 'past turn')} and the queue for good?", yes=yes)
    vault.sessions.erase()
    return {"erased": count}, [f"Erased {counted(count, 'turn')}."]


def _forget(vault: "Vault", name: str, *, yes: bool) -> _Result:
    turns = vault.sessions.named(name)
    # As with `forget --purge`, a script that names what is to go is not asked.
    if sys.stdin.isatty():
        confirm(
            f"Erase {counted(len(turns), 'turn')}, from “{one_line(turns[0].user, 60)}”, for good?", yes=yes
        )
    learned = [entry.id for entry in vault.learned_from(turns)]
    with erased_hand_offs(vault) as hand_offs:
        count = vault.sessions.forget(name)
    hint = (
        [f"What was learned there stays, until `memvault forget --purge {' '.join(learned)}`."]
        if learned
        else []
    )
    result = {"erased": count, "learned": learned, "hand_offs": [entry.id for entry in hand_offs]}
    return result, [f"Erased {counted(count, 'turn')}.", *hand_off_lines(hand_offs), *hint]


def _show(vault: "Vault", part: str) -> _Result:
    from vault.json_data import to_data

    try:
        session = vault.sessions.resolve(part)
    except NotFound:
        # A session whose turns are not captured has receipts all the same.
        given = [name for name in vault.receipts.sessions() if part and part in name]
        if part not in given and len(given) != 1:
            raise
        session = part if part in given else given[0]
    result, lines = [], []
    for turn, receipts in vault.receipts.by_turn(session, vault.sessions.turns(session)):
        kept = to_data(turn) | {"id": turn.id} if turn else {"session": session, "id": None}
        result.append(kept | {"receipts": to_data(receipts)})
        lines += [line for receipt in receipts for line in _receipt_lines(receipt)]
        lines += _turn_lines(turn) if turn else [dim(f"{when(receipts[0].time)}  a turn that is not kept")]
    return result, lines


def _search(vault: "Vault", query: str, limit: int) -> _Result:
    from vault.json_data import to_data
    from vault.recall.inject.excerpts import excerpt

    hits, lines = vault.sessions.search(query, limit), []
    for turn in (hit.turn for hit in hits):
        lines.append(f"{_heading(turn.session, turn.time)}  {dim(f'turn {turn.id}')}")
        for speaker, text in _sides(turn):
            lines.append(f"  {speaker}: {one_line(excerpt(text, query, _EXCERPT_CHARS), 2 * _EXCERPT_CHARS)}")
    return [to_data(hit) | {"turn": to_data(hit.turn) | {"id": hit.turn.id}} for hit in hits], lines


def _latest(vault: "Vault", limit: int) -> _Result:
    latest = vault.recent_sessions(limit)
    return latest, [
        f"{_heading(s.session, s.time)}  {dim(_about(s))}  "
        f"{one_line(f'{s.person}: {s.opening}' if s.person else s.opening, 60)}".rstrip()
        for s in latest
    ]


def _about(session: "PastSession") -> str:
    turns = counted(session.turns, "turn") if session.turns else "no turn kept"
    return one_line(", ".join(filter(None, (PurePath(session.workspace).name, session.agent, turns))))


def _heading(session: str, time: float) -> str:
    return f"{click.style(one_line(session) or '(unnamed)', fg='cyan')}  {dim(when(time))}"


def _turn_lines(turn: "Turn") -> Iterator[str]:
    yield dim(f"{when(turn.time)}  turn {turn.id}")
    yield from (f"{speaker}: {printable(text)}" for speaker, text in _sides(turn))


def _receipt_lines(receipt: "Receipt") -> Iterator[str]:
    yield dim(f"Step {receipt.step}: memory was given, as {receipt.why}")
    for given in receipt.given:
        chance = "" if given.probability is None else f"  {dim(f'{given.probability:.0%}')}"
        text = one_line(given.text) or dim("(its text at the time is not known)")
        since = "" if given.entry else dim("  (forgotten since)")
        guard = dim(f"  (guard: {one_line(given.guard)})") if given.guard else ""
        yield f"  {click.style(given.id, fg='cyan')}  {text}{since}{guard}{chance}"


def _sides(turn: "Turn") -> list[tuple[str, str]]:
    sides = ((f"user {one_line(turn.person)}".strip(), turn.user), ("assistant", turn.assistant))
    return [(click.style(speaker, bold=True), text) for speaker, text in sides if text]
