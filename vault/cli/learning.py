"""The commands that learn from conversations, and show what was learned."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

import click

from vault.cli.options import (
    TEXT,
    TextCommand,
    confirm,
    json_option,
    with_vault,
    workspace_option,
    yes_option,
)
from vault.cli.output import (
    counted,
    dim,
    edit_lines,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    progress_bar,
    warn,
    when,
)
from vault.errors import InvalidInput

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.learn.capture.messages import Message
    from vault.learn.capture.turns import Turn
    from vault.learn.reports import ConsolidationReport, LearnReport
    from vault.learn.skills.skills import Skill

_MAX_TRANSCRIPT_BYTES = 64 * 2**20
_EDITS_SHOWN = 100
_EXCERPT_CHARS = 200
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@_dry_run_option
@workspace_option
@json_option
@with_vault
def learn(vault: "Vault", file: BinaryIO | None, dry_run: bool, workspace: str | None, as_json: bool) -> None:
    """Learn from a transcript, or from the turns that are queued.

    FILE is a JSON array of {"role", "content"} messages, or - for standard input.

    \b
      memvault learn chat.json --dry-run
      memvault learn
    """
    with progress_bar("Learning") as progress:
        if file:
            report = vault.learning.learn(
                _read(file), workspace=workspace, dry_run=dry_run, progress=progress
            )
        else:
            report = vault.learning.drain(
                wait_for_cooldown=False, retry_all=True, dry_run=dry_run, progress=progress
            )
    if report.needs_model:
        warn("No model is set (MEMVAULT_LLM_URL), so only “remember that …” is learned.")
    _print_report(vault, report, as_json)


@click.command()
@_dry_run_option
@json_option
@with_vault
def consolidate(vault: "Vault", dry_run: bool, as_json: bool) -> None:
    """Fold duplicates, settle conflicts and archive what has faded.

    Hand-written entries only get suggestions, which `memvault review` shows.

    \b
      memvault consolidate --dry-run
    """
    with progress_bar("Judging similar entries") as progress:
        report = vault.learning.consolidate(dry_run=dry_run, progress=progress)
    if vault.model is None:
        warn("No model is set (MEMVAULT_LLM_URL), so merges and conflicts were not looked for.")
    _print_report(vault, report, as_json)


@click.command()
@click.argument("action", type=click.Choice(["list", "show", "remove", "export", "import"]), default="list")
@click.argument("target", metavar="[NAME|FOLDER]", required=False)
@json_option
@with_vault
def skills(vault: "Vault", action: str, target: str | None, as_json: bool) -> None:
    """List, show, remove, export or import learned skills.

    \b
      memvault skills
      memvault skills show roll-back-staging
      memvault skills export ~/.hermes/skills
    """
    if (action == "list") != (target is None):
        needs = {"list": "no argument", "show": "a skill's name", "remove": "a skill's name"}
        raise click.UsageError(f"`skills {action}` takes {needs.get(action, 'a folder')}.")
    vault.skills.require_readable()
    for problem in vault.skills.problems():
        warn(problem)
    result, lines = _on_skills(vault, action, target or "")
    if as_json:
        print_json(result)
    else:
        print_lines(lines)


@click.command(cls=TextCommand)
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--limit", "-n", type=click.IntRange(0), default=10, help="At most this many; 10 by default.")
@click.option(
    "--show",
    "shown",
    metavar="SESSION",
    type=TEXT,
    help="Print every turn of the session with this id, or part of it.",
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
    erase: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Search past sessions or, with no query, list the latest.

    \b
      memvault sessions "flaky checkout test"
      memvault sessions --show 7f3c9a
    """
    if bool(query) + (shown is not None) + erase > 1:
        raise click.UsageError("Give only one of a query, --show and --erase.")
    result: object
    if erase:
        count = vault.sessions.count()
        confirm(f"Erase {counted(count, 'past turn')} and the queue for good?", yes=yes)
        vault.sessions.erase()
        result, lines = {"erased": count}, [f"Erased {counted(count, 'turn')}."]
    elif shown is not None:
        turns = vault.sessions.turns(vault.sessions.resolve(shown))
        result, lines = turns, [line for turn in turns for line in _turn_lines(turn)]
    elif query:
        result = hits = vault.sessions.search(" ".join(query), limit)
        lines = [line for hit in hits for line in _hit_lines(hit.turn, " ".join(query))]
    else:
        result = latest = vault.sessions.recent(limit)
        lines = [
            f"{_heading(s.session, s.time)}  {dim(counted(s.turns, 'turn'))}  {one_line(s.opening, 60)}"
            for s in latest
        ]
    if as_json:
        print_json(result)
    elif lines:
        print_lines(lines)
    else:
        warn("No past turn matches." if query else "There are no past sessions yet.")


def _read(file: BinaryIO) -> list["Message"]:
    from vault.learn.capture.messages import messages_in
    from vault.store.format.markdown import BOM, decode

    data = file.read(_MAX_TRANSCRIPT_BYTES + 1)
    if len(data) > _MAX_TRANSCRIPT_BYTES:
        raise InvalidInput(
            f"The transcript is larger than the limit of {_MAX_TRANSCRIPT_BYTES // 2**20} MiB."
        )
    try:
        return messages_in(decode(data)[0].removeprefix(BOM))
    except ValueError as error:
        raise InvalidInput(f"Can't read the transcript: {error}.") from None


def _print_report(vault: "Vault", report: "LearnReport | ConsolidationReport", as_json: bool) -> None:
    if as_json:
        from vault.json_data import to_data

        print_json(to_data(report) | {"summary": report.summary()})
    else:
        print_lines(_report_lines(report))
        mention_reviews(vault)
    if report.problems:
        raise click.ClickException(printable(" ".join(report.problems)))


def _report_lines(report: "LearnReport | ConsolidationReport") -> Iterator[str]:
    yield from edit_lines(report.edits[:_EDITS_SHOWN])
    if len(report.edits) > _EDITS_SHOWN:
        yield dim(f"  and {len(report.edits) - _EDITS_SHOWN:,} more")
    for review in report.suggestions[:_EDITS_SHOWN]:
        yield f"For review: {one_line(review.reason)}"
        yield from edit_lines(review.edits[:_EDITS_SHOWN])
    for dropped in report.dropped[:_EDITS_SHOWN]:
        yield dim(f"  dropped “{one_line(dropped.text, 60)}”: {dropped.reason}")
    yield report.summary()


def _on_skills(vault: "Vault", action: str, target: str) -> tuple[object, list[str]]:
    if action == "show":
        skill = vault.skills.get(target)
        use = [f"When to use: {printable(skill.when_to_use)}"] if skill.when_to_use else []
        return skill, [
            _skill_line(skill),
            *use,
            dim(f"Updated {when(skill.updated)}"),
            "",
            printable(skill.content),
        ]
    if action == "remove":
        skill = vault.skills.remove(target)
        return skill, [f"Removed {skill.name}; `memvault undo` brings it back."]
    if action == "export":
        paths = vault.skills.export_to(target)
        return paths, [*(printable(str(path)) for path in paths), f"Exported {counted(len(paths), 'skill')}."]
    if action == "import":
        found = vault.skills.import_from(target)
        return found, [*map(_skill_line, found), f"Imported {counted(len(found), 'skill')}."]
    found = vault.skills.list()
    return found, [*map(_skill_line, found)] or ["No skills yet."]


def _skill_line(skill: "Skill") -> str:
    marks = dim(f"{skill.id} {skill.owner}")
    return f"{click.style(skill.name, fg='cyan')}  {one_line(skill.description)}  {marks}"


def _heading(session: str, time: float) -> str:
    return f"{click.style(one_line(session) or '(unnamed)', fg='cyan')}  {dim(when(time))}"


def _turn_lines(turn: "Turn") -> Iterator[str]:
    yield dim(when(turn.time))
    yield from (f"{speaker}: {printable(text)}" for speaker, text in _sides(turn))


def _hit_lines(turn: "Turn", query: str) -> Iterator[str]:
    from vault.recall.inject.excerpts import excerpt

    yield _heading(turn.session, turn.time)
    for speaker, text in _sides(turn):
        yield f"  {speaker}: {one_line(excerpt(text, query, _EXCERPT_CHARS), 2 * _EXCERPT_CHARS)}"


def _sides(turn: "Turn") -> list[tuple[str, str]]:
    sides = (("user", turn.user), ("assistant", turn.assistant))
    return [(click.style(speaker, bold=True), text) for speaker, text in sides if text]
