"""The commands that report on a vault."""

import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from vault.cli.options import chosen_folder, dir_option, json_option, open_vault, with_vault
from vault.cli.output import (
    dim,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    progress_bar,
    when,
)
from vault.errors import InvalidInput
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.core.status import Learned, StatusReport
    from vault.stats import Stats

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}
_LABEL_WIDTH = 11
_FAILURES_SHOWN = 4


@click.command()
@dir_option
@json_option
def status(folder: str | None, as_json: bool) -> None:
    """Show what was learned lately, what waits, and what is failing.

    It also shows the open work in this folder's project, today's tokens and how sync stands. It asks
    no model and no remote.

    \b
      memvault status
    """
    with open_vault(folder, lambda _: None) as vault:  # its problems are in the report
        report = vault.status()
    if as_json:
        print_json(report)
        return
    width = max(shutil.get_terminal_size((100, 24)).columns - _LABEL_WIDTH - 1, 40)
    for label, lines in _sections(report, width):
        for place, line in enumerate(lines):
            click.echo(f"{dim(('' if place else label).ljust(_LABEL_WIDTH))}{line}")


@click.command()
@json_option
@with_vault
def stats(vault: "Vault", as_json: bool) -> None:
    """Show the vault's size and use, and what the model has cost.

    \b
      memvault stats --json
    """
    numbers = vault.stats()
    if as_json:
        print_json(numbers)
    else:
        print_lines(f"{dim(label.ljust(13))} {printable(value)}" for label, value in _rows(numbers))
        mention_reviews(vault)


@click.command()
@dir_option
@json_option
def doctor(folder: str | None, as_json: bool) -> None:
    """Check the files, the models and every installed host.

    It exits with 1 if a check fails.

    \b
      memvault doctor
    """
    from vault.core import Vault
    from vault.doctor import Check, check_vault
    from vault.hosts import registry

    try:
        vault = Vault(chosen_folder(folder), source="cli", on_problem=lambda _: None)
    except InvalidInput as error:
        found = [Check("fail", "settings", str(error))]
    else:
        with vault, progress_bar("Embedding") as progress:
            found = [*check_vault(vault, progress), *registry.checks(vault)]
    if as_json:
        print_json(found)
    else:
        print_lines(
            f"{click.style(c.level.ljust(4), fg=_COLOURS[c.level])}  {printable(f'{c.subject}: {c.detail}')}"
            for c in found
        )
    if failed := sum(check.level == "fail" for check in found):
        raise click.ClickException(f"{counted(failed, 'check')} failed.")


def _sections(report: "StatusReport", width: int) -> Iterator[tuple[str, list[str]]]:
    from vault.core.status import DAYS

    failing = [click.style(printable(str(one)), fg="red") for one in report.failing[:_FAILURES_SHOWN]]
    if (more := len(report.failing) - _FAILURES_SHOWN) > 0:
        failing.append(f"and {more:,} more: `memvault doctor`")
    yield "Failing", failing
    yield (
        "Memory",
        [counted(report.entries, "entry", "entries") + "; this folder is kept apart" * report.is_kept_apart],
    )
    counts = ", ".join(counted(count, kind) for kind, count in report.learned.items()) or "nothing"
    yield "Learned", [f"{counts} in {DAYS} days", *(_learned_line(one, width) for one in report.latest)]
    waiting = [f"{counted(report.reviews, 'review')}: `memvault review`"] if report.reviews else []
    if report.queued_turns:
        waiting.append(f"{counted(report.queued_turns, 'turn')} to learn from: `memvault learn` does it now")
    yield "Waiting", waiting or ["nothing"]
    yield "Open work", [one_line(entry.text, 2 * width) for entry in report.open_work] or ["none here"]
    yield "Tokens", [f"{report.budget.used:,} of {report.budget.limit:,} today"]
    if sync := report.sync:
        state = [
            f"last {when(sync.synced)}",
            f"{counted(sync.unsent, 'change')} not sent" * bool(sync.unsent),
        ]
        state.append("offline" * sync.offline)
        yield "Sync", [printable(f"{sync.remote}: {', '.join(filter(None, state))}")]
    else:
        yield "Sync", ["not set up"]
    yield "Also", list(map(printable, report.advice))


def _learned_line(learned: "Learned", width: int) -> str:
    entry = learned.entry
    origin = one_line(
        ", ".join(filter(None, (entry.file, learned.agent, when(entry.updated)[5:10]))), width // 2
    )
    text = one_line(entry.text, max(width - len(origin) - len(entry.id) - 3, 20))
    return f"{click.style(printable(entry.id), fg='cyan')} {text}  {dim(origin)}"


def _rows(numbers: "Stats") -> Iterator[tuple[str, str]]:
    owners = ", ".join(f"{count:,} {owner}" for owner, count in numbers.owners.items())
    yield "Folder", numbers.folder
    yield "Entries", f"{numbers.entries:,} ({owners or 'none yet'}), {numbers.pinned} pinned"
    for name, count in numbers.files.items():
        fill = numbers.hermes.get(name)
        yield (
            "",
            f"{count:,} in {name}.md"
            + (f", {fill.used:,} of Hermes's {fill.limit:,} characters" if fill else ""),
        )
    yield "Skills", f"{numbers.skills:,}"
    yield "Past turns", f"{numbers.past_turns:,}, with {numbers.queued_turns:,} waiting to be learned from"
    yield "Without cues", counted(numbers.without_cues, "entry", "entries")
    yield "Never used", counted(numbers.never_used_count, "entry", "entries")
    for number, entry in enumerate(numbers.most_used):
        yield "" if number else "Most used", f"{counted(entry.hits, 'hit')}  {one_line(entry.text, 70)}"
    for number, item in enumerate(numbers.fading):
        yield (
            "" if number else "Fading",
            f"{counted(item.days_left, 'day')} left  {one_line(item.entry.text, 70)}",
        )
    for number, (purpose, spent) in enumerate(numbers.model.items()):
        tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
        yield (
            "" if number else "Model",
            f"{purpose}: {counted(spent.calls, 'call')} ({spent.failures} failed), {tokens}",
        )
    if numbers.model:
        yield (
            "Budget",
            f"{numbers.budget.used:,} of {numbers.budget.limit:,} tokens used in the background today",
        )
