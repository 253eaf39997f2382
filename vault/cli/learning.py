"""The `learn` and `consolidate` commands."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from vault.cli.hosts import borrow_model
from vault.cli.options import TEXT, json_option, with_vault, workspace_option, yes_option
from vault.cli.output import (
    dim,
    edit_lines,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    progress_bar,
    warn,
)
from vault.cli.past import agreed_turns, learn_from_past, learned_lines
from vault.errors import InvalidInput
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.learn.capture.messages import Message
    from vault.learn.capture.turns import Turn
    from vault.learn.organising import OrganiseReport
    from vault.learn.reports import ConsolidationReport, CueReport, LearnReport

_MAX_TRANSCRIPT_BYTES = 64 * 2**20
_EDITS_SHOWN = 100
_NO_MODEL = "No model is set (`memvault config llm_url`)"
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option(
    "--past",
    "days",
    metavar="DAYS",
    type=click.FloatRange(0, 36_500, min_open=True),
    help="Learn from the imported sessions of the last DAYS.",
)
@_dry_run_option
@workspace_option
@yes_option
@json_option
@with_vault
def learn(
    vault: "Vault",
    file: BinaryIO | None,
    days: float | None,
    dry_run: bool,
    workspace: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Learn from the queue, a transcript or the past, and write cues.

    FILE is a transcript of Claude Code or Codex, OpenCode's database, or a JSON array of
    {"role", "content"} messages, which - reads from standard input. Without FILE, it also writes all
    the cues that entries lack, whatever the day's budget.

    --past first says what it would cost and which model would read the sessions, and asks; with
    --dry-run it stops there. Ctrl-C stops it, and the same command goes on.

    \b
      memvault learn --past 30
      memvault learn chat.json --dry-run
      memvault learn
    """
    if days and (file or workspace):
        raise click.UsageError("--past takes no FILE and no --workspace.")
    borrow_model(vault)
    if days:
        report = learn_from_past(vault, days, yes=yes, dry_run=dry_run)
        _print_report(vault, report, as_json, lines=learned_lines(vault, report))
        return
    transcript = _read(vault, file, workspace) if file else []
    with progress_bar("Learning") as progress:
        if file:
            report = vault.learning.learn(transcript, workspace=workspace, dry_run=dry_run, progress=progress)
        else:
            report = vault.learning.drain(
                wait_for_cooldown=False, retry_all=True, dry_run=dry_run, progress=progress
            )
    if report.on_other_accounts:
        warn(
            f"Left for a session on the same account, or for llm_url: {counted(report.on_other_accounts, 'turn')}. "
            "`memvault status` says if an agent's model can't be borrowed."
        )
    if report.needs_model:
        warn(f"{_NO_MODEL}, so only “remember that …” is learned.")
    elif not (vault.model or file) and vault.learning.cues.estimate().entries:
        warn(f"{_NO_MODEL}, so cues wait for an agent's next session.")
    cues = _write_cues(vault, dry_run=dry_run) if vault.model and not (file or report.problems) else None
    _print_report(vault, report, as_json, cues)


@click.command()
@click.argument("named", metavar="[FILE]", type=TEXT, default="")
@click.option("--organise", "--organize", is_flag=True, help="Only sort FILE, or every file, under headings.")
@click.option("--file", "-f", type=TEXT, default="", hidden=True)
@_dry_run_option
@json_option
@with_vault
def consolidate(vault: "Vault", named: str, file: str, organise: bool, dry_run: bool, as_json: bool) -> None:
    """Fold duplicates, settle conflicts and archive what has faded.

    Hand-written entries only get suggestions, which `memvault review` shows.

    \b
      memvault consolidate --dry-run
      memvault consolidate --organise projects/shop
    """
    if (named or file) and not organise:
        raise click.UsageError("A file is named only with --organise.")
    borrow_model(vault)
    if organise:
        filed = vault.organise(named or file, dry_run=dry_run)
        if vault.model is None and filed.edits:
            warn(f"{_NO_MODEL}, so only rules and habits are told from notes.")
        _print_report(vault, filed, as_json)
        return
    with progress_bar("Judging similar entries") as progress:
        report = vault.learning.consolidate(dry_run=dry_run, progress=progress, on_request=True)
    if vault.model is None:
        warn(f"{_NO_MODEL}, so merges and conflicts were not looked for.")
    _print_report(vault, report, as_json)


def _read(vault: "Vault", file: BinaryIO, workspace: str | None) -> "Sequence[Message | Turn]":
    from vault.learn.capture.messages import messages_in
    from vault.text.saved import text_in

    if (turns := _agents_turns(vault, Path(str(getattr(file, "name", ""))), workspace)) is not None:
        return turns
    data = file.read(_MAX_TRANSCRIPT_BYTES + 1)
    if len(data) > _MAX_TRANSCRIPT_BYTES:
        raise InvalidInput(
            f"The transcript is larger than the limit of {_MAX_TRANSCRIPT_BYTES // 2**20} MiB."
        )
    try:
        return messages_in(text_in(data))
    except ValueError as error:
        raise InvalidInput(f"Can't read the transcript: {error}.") from None


def _agents_turns(vault: "Vault", path: Path, workspace: str | None) -> "list[Turn] | None":
    """The turns of an agent's own transcript that a model may be sent; `None` if the file is none."""
    from msgspec.structs import replace

    from vault.importers.sources import read_sessions

    if not (path.is_file() and (batch := read_sessions(path, with_scripted=True))):
        return None
    for line in (*batch.failures, *batch.remarks.lines()):
        warn(line)
    turns = [turn for turn in batch.turns if turn.id not in batch.copies]
    if workspace:
        turns = [replace(turn, workspace=str(Path(workspace).expanduser().absolute())) for turn in turns]
    if not vault.model:
        return turns
    portions = vault.learning.past.portions(turns)
    if any(not portion.reader for portion in portions):
        warn("Some of it was said to a local model, so no borrowed one reads it: `memvault config llm_url`.")
    return agreed_turns(portions, turns, yes=False, always_ask=False)


def _print_report(
    vault: "Vault",
    report: "LearnReport | ConsolidationReport | OrganiseReport",
    as_json: bool,
    cues: "CueReport | None" = None,
    lines: Iterable[str] | None = None,
) -> None:
    if as_json:
        from vault.json_data import to_data

        print_json(
            to_data(report) | {"summary": report.summary()} | ({"cues": to_data(cues)} if cues else {})
        )
    else:
        print_lines(
            [*(_report_lines(report) if lines is None else lines), *([cues.summary()] if cues else [])]
        )
        mention_reviews(vault)
    problems = report.problems + (cues.problems if cues else [])
    # The turns are what was asked for, so missing cues alone don't fail a run that learned from some.
    if problems and not report.problems and getattr(report, "turns", False):
        warn(printable(" ".join(problems)))
    elif problems:
        raise click.ClickException(printable(" ".join(problems)))


def _report_lines(report: "LearnReport | ConsolidationReport | OrganiseReport") -> Iterator[str]:
    yield from edit_lines(report.edits[:_EDITS_SHOWN])
    if len(report.edits) > _EDITS_SHOWN:
        yield dim(f"  and {len(report.edits) - _EDITS_SHOWN:,} more")
    for review in report.suggestions[:_EDITS_SHOWN]:
        yield f"For review: {one_line(review.reason)}"
        yield from edit_lines(review.edits[:_EDITS_SHOWN])
    for dropped in report.dropped[:_EDITS_SHOWN]:
        yield dim(f"  dropped “{one_line(dropped.text, 60)}”: {dropped.reason}")
    yield report.summary()


def _write_cues(vault: "Vault", *, dry_run: bool) -> "CueReport | None":
    """Say what the missing cues will cost, and write them. A terminal is asked if that is over a day's budget."""
    estimate = vault.learning.cues.estimate()
    if not estimate.entries:
        return None
    calls, entries = counted(estimate.calls, "call"), counted(estimate.entries, "entry", "entries")
    warn(f"Cues for {entries} take about {estimate.tokens:,} tokens in {calls}.")
    is_asked = estimate.tokens > vault.settings.daily_tokens and sys.stdin.isatty()
    if dry_run or (is_asked and not click.confirm("Write them now?", default=True, err=True)):
        return None
    with progress_bar("Writing cues") as progress:
        return vault.learning.cues.finish(progress=progress)
