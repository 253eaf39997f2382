"""Starting from the past: choosing whose old sessions come in, learning from them, and `install`'s offers."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.options import confirm
from vault.cli.output import dim, mention_reviews, one_line, print_lines, printable, progress_bar, warn
from vault.errors import VaultError
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.importers.batch import ImportBatch
    from vault.learn.capture.turns import Turn
    from vault.learn.past import Portion
    from vault.learn.reports import LearnReport

OFFERED_DAYS = 30
KEEP_APART = (
    "To keep an employer's or a client's folder apart from the rest of your memory, before anything is "
    "learned from it: memvault config keep_apart FOLDER"
)
_SHOWN_OF_A_KIND = 12
_TITLES = {"rule": "Rules", "habit": "Habits", "hand-off": "Where work stands", "note": "Notes"}


def choose_projects(vault: "Vault", batches: Sequence["ImportBatch"], *, again: bool = False) -> None:
    """List the projects that some batches have sessions of, and leave out those that the user names."""
    from vault.importers.sessions import leave_out, projects_in
    from vault.projects.paths import portable

    left_out = set() if again else vault.sessions.left_out()
    if not (projects := [one for one in projects_in(vault, batches) if not one.folders & left_out]):
        return
    click.echo("There are past sessions in:", err=True)
    for number, project in enumerate(projects, 1):
        folder = one_line(portable(project.folder), 200) or "(no folder)"
        click.echo(f"  {number:>3}  {folder}  {dim(counted(len(project.sessions), 'session'))}", err=True)

    def numbers(typed: str) -> set[int]:
        return {click.IntRange(1, len(projects))(word) for word in typed.replace(",", " ").split()}

    question = "Which should be left out? Their numbers, or Enter for none"
    chosen = click.prompt(question, default="", show_default=False, value_proc=numbers, err=True)
    leave_out(vault, batches, [projects[number - 1] for number in chosen])
    if chosen:
        click.echo("To keep a project's later sessions out too: memvault config no_capture FOLDER", err=True)


def import_transcripts(vault: "Vault", stores: Sequence[Path], *, yes: bool) -> list[str]:
    """Import agents' old sessions, and say what came."""
    from vault.cli.moving import import_lines
    from vault.importers.merge import merge
    from vault.importers.sources import read_sources

    with progress_bar("Reading") as progress:
        read = read_sources(vault, stores, progress)
    # Claude Code's own memory lies among its sessions, and has an offer of its own.
    batches = [batch for batch in read if batch.agent or (batch.failures and not batch.items)]
    if not yes:
        choose_projects(vault, batches)
    report = merge(vault, batches)
    failures = [failure for source in report.sources for failure in source.failures]
    return [printable(line) for line in (*import_lines(report), *failures)]


def learn_from_past(vault: "Vault", days: float, *, yes: bool, dry_run: bool) -> "LearnReport":
    """Say what the unread sessions of the last days would cost, ask, and learn from them."""
    from vault.importers.places import usual_transcripts
    from vault.learn.reports import LearnReport

    if not (dry_run or vault.sessions.has_imported()) and (stores := usual_transcripts()):
        confirm("No past session is imported yet. Import those of your agents?", yes=yes)
        click.echo("\n".join(import_transcripts(vault, stores, yes=yes)), err=True)
    report, unread = LearnReport(dry_run=dry_run), vault.learning.past.unread(days)
    if not unread:
        warn(f"No imported session of the last {days:g} days is unread. `memvault import` looks for more.")
        return report
    portions = vault.learning.past.portions(unread)
    for portion in portions:
        click.echo(printable(_cost(portion)), err=True)
    if dry_run or not (turns := agreed_turns(portions, unread, yes=yes, always_ask=True)):
        return report
    try:
        with progress_bar("Learning; Ctrl-C stops") as progress:
            vault.learning.past.learn(turns, report, progress)
    except KeyboardInterrupt:
        warn("Stopped.")
    if report.turns + report.off_the_record < len(turns):
        warn(f"To go on: memvault learn --past {days:g}")
    return report


def agreed_turns(
    portions: Sequence["Portion"], turns: Sequence["Turn"], *, yes: bool, always_ask: bool
) -> list["Turn"]:
    """The turns that may be sent. Only an answer at a terminal sends any to another provider than their own."""
    own = [portion for portion in portions if portion.reader and not portion.needs_choice]
    if own and always_ask and not yes:
        if not sys.stdin.isatty():
            raise click.ClickException("Add --yes to spend that.")
        own = own if click.confirm("Learn from them now?", err=True) else []
        if not own:
            return []
    for portion in (portion for portion in portions if portion.reader and portion.needs_choice):
        fact = f"{_sessions(portion)} used another provider or login than {portion.reader}"
        if yes or not sys.stdin.isatty():
            warn(
                f"{fact}, and stay unread. To choose that model for them, run this at a terminal without --yes."
            )
        elif click.confirm(printable(f"{fact}. Send them there all the same?"), err=True):
            own.append(portion)
    allowed = {turn.route for portion in own for turn in portion.turns}
    return [turn for turn in turns if turn.route in allowed]


def learned_lines(vault: "Vault", report: "LearnReport") -> Iterator[str]:
    """What a run has left in memory, by kind."""
    touched = dict.fromkeys(edit.entry.id for edit in report.edits if edit.files)
    entries = [entry for entry in map(vault.lookup, touched) if entry]
    for kind, title in _TITLES.items():
        listed = [entry for entry in entries if entry.kind == kind]
        if kind == "hand-off":
            listed.sort(key=lambda entry: (entry.done, -entry.updated))
        yield from [click.style(title, bold=True)] if listed else []
        for entry in listed[:_SHOWN_OF_A_KIND]:
            yield f"  {click.style(printable(entry.id), fg='cyan')}  {one_line(entry.text)}  {dim(entry.file)}"
        if len(listed) > _SHOWN_OF_A_KIND:
            yield dim(f"  and {len(listed) - _SHOWN_OF_A_KIND:,} more")
    if report.turns:
        yield report.summary()
        yield "To take all of it back: memvault undo --past"


def offer_the_past(vault: "Vault", hosts: Sequence[str], *, yes: bool) -> None:
    """After `install`: offer the old sessions, learning from them, and the agents' instruction files."""
    from vault.cli.hosts import borrow_model
    from vault.importers.places import usual_transcripts

    can_ask = sys.stdin.isatty() and not yes
    if vault.settings.session_days and not vault.sessions.has_imported() and (stores := usual_transcripts()):
        offer = "Your agents' past sessions show where work stopped. Importing sends them nowhere."
        if yes or (can_ask and click.confirm(f"{offer} Import them?", default=True)):
            print_lines(import_transcripts(vault, stores, yes=yes))
        elif not can_ask:
            print_lines([f"{offer} Run: memvault import"])
    _offer_links(vault, hosts, yes=yes)
    # Before anything is learned, since what a client's sessions have taught can't be told apart afterwards.
    print_lines([] if vault.settings.keep_apart else [KEEP_APART])
    if not vault.learning.past.unread(OFFERED_DAYS):
        return
    borrow_model(vault)
    if can_ask and vault.model:
        click.echo(f"Rules, habits and unfinished work can be learned from the last {OFFERED_DAYS} days.")
        report = learn_from_past(vault, OFFERED_DAYS, yes=False, dry_run=False)
        print_lines(learned_lines(vault, report))
        mention_reviews(vault)
        for problem in report.problems:
            warn(problem)
        if report.turns:
            return
    print_lines([f"To learn your rules and habits from them: memvault learn --past {OFFERED_DAYS}"])


def _offer_links(vault: "Vault", hosts: Sequence[str], *, yes: bool) -> None:
    from vault.cli.moving import pasteable
    from vault.importers.places import instruction_files
    from vault.projects import paths

    linked = [paths.real(link.path) for link in vault.links.list()]
    for path, agent in instruction_files().items():
        is_linked = any(paths.is_within(paths.real(path), top) for top in linked)
        if is_linked or set(hosts) <= {agent}:
            continue
        offer = printable(f"{path} reaches only one of your agents.")
        if not (yes or sys.stdin.isatty()):
            print_lines(
                [printable(f"{offer} To give it to the others: {pasteable('link', path, '--everywhere')}")]
            )
        elif yes or click.confirm(f"{offer} Link it, so that the others get it too?", default=True):
            with suppress(VaultError):  # such as a folder with no Markdown in it
                vault.links.add(path, everywhere=True)
                print_lines([printable(f"Linked {path}.")])


def _cost(portion: "Portion") -> str:
    amount = f"{_sessions(portion)}, {counted(len(portion.turns), 'turn')}"
    if not portion.reader:
        return f"{amount}: no model may read these. `memvault config llm_url` sets one."
    return f"{amount}: about {round(portion.tokens(), -3):,} tokens of {portion.reader}."


def _sessions(portion: "Portion") -> str:
    return " of ".join(filter(None, (counted(portion.sessions, "session"), ", ".join(portion.agents))))
