"""The commands that find entries, and show what a model would be given."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from vault.cli.options import (
    ENTRY_ID,
    TEXT,
    TextCommand,
    json_option,
    text_or_stdin,
    with_vault,
    workspace_option,
)
from vault.cli.output import (
    dim,
    entry_line,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    warn,
)

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.recall.retriever import Verdict


@click.command(cls=TextCommand)
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--limit", "-n", type=click.IntRange(0), default=6, help="At most this many; 6 by default.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "keyword", "semantic"]),
    default="hybrid",
    help="By words, by meaning, or both.",
)
@click.option("--file", "-f", type=TEXT, default="", help="Only this file.")
@click.option("--tag", "-t", type=TEXT, default="", help="Only entries with this tag.")
@workspace_option
@click.option("--everywhere", is_flag=True, help="Include the notes of every workspace.")
@click.option("--archived", is_flag=True, help="Include the archive.")
@json_option
@with_vault
def search(vault: "Vault", query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the best matches for a query.

    \b
      memvault search "stagign port"
      memvault search 部署 --mode keyword --json
    """
    text = text_or_stdin(query)
    hits = vault.search(text, **options)
    if as_json:
        print_json(hits)
    else:
        print_lines(entry_line(hit.entry, f"{hit.score:.2f}") for hit in hits)
        if not hits:
            warn(f"Nothing in {vault.folder} matches.")
        mention_reviews(vault)
    if not (options["everywhere"] or options["file"]):
        _mention_other_workspaces(vault, text, options["workspace"], options["tag"])
    if options["mode"] != "keyword" and (note := vault.retriever.limitation()):
        warn(note)


@click.command(cls=TextCommand)
@click.argument("message", nargs=-1, type=TEXT)
@workspace_option
@json_option
@with_vault
def recall(vault: "Vault", message: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Print what a model would be given with a message, if anything.

    \b
      memvault recall "find me a restaurant for tonight"
    """
    from vault.json_data import to_data
    from vault.text.secrets import masked

    problems = vault.problems()
    hits = vault.recall(text_or_stdin(message), workspace=workspace)
    if as_json:
        print_json(masked(to_data(hits)))
    elif hits:
        click.echo(printable(hits.text))
    elif sys.stderr.isatty():
        warn("Nothing is relevant. To see why: memvault why MESSAGE")
    for note in hits.notes:
        if note not in problems:
            warn(note)


@click.command()
@workspace_option
@json_option
@with_vault
def opener(vault: "Vault", workspace: str | None, as_json: bool) -> None:
    """Print what every session starts out knowing.

    \b
      memvault opener --workspace ~/code/shop
    """
    opening = vault.opening(vault.situation(workspace=workspace))
    if as_json:
        shown = [entry.id for entry in opening.entries]
        print_json(
            {"text": opening.text, "ids": shown, "left_out": len(opening.left_out), "budget": opening.budget}
        )
    else:
        print_lines([printable(opening.text)])


@click.command(cls=TextCommand)
@click.argument("message", type=TEXT)
@click.argument("entry_id", metavar="[ID]", type=ENTRY_ID, default="")
@workspace_option
@json_option
@with_vault
def why(vault: "Vault", message: str, entry_id: str, workspace: str | None, as_json: bool) -> None:
    """Show each stage's scores, and why an entry was or wasn't recalled.

    \b
      memvault why "how do I reach staging?"
      memvault why "how do I reach staging?" 3fa9
    """
    explanation = vault.why(message, entry_id, workspace=workspace)
    if as_json:
        print_json(explanation)
        return
    lines = [line for verdict in explanation.candidates for line in _verdict_lines(verdict)]
    lines = [*(lines or ["Nothing matches."]), "", f"Re-rank: {printable(explanation.rerank)}"]
    if explanation.asked_about:
        lines += ["", *_verdict_lines(explanation.asked_about)]
    print_lines([*lines, *map(dim, explanation.notes)])


def _mention_other_workspaces(vault: "Vault", query: str, workspace: str | None, tag: str) -> None:
    from vault.entries.scope import Scope

    if others := vault.projects().keys() - (vault.scope(vault.situation(workspace=workspace)).projects or ()):
        tagged = Scope(tag=tag)
        matches = vault.retriever.index().search(
            query, limit=1, mode="keyword", within=lambda entry: entry.file in others and tagged(entry)
        )
        if matches and matches[0].strength != "none" and (entry := vault.store.get(matches[0].id)):
            warn(f"{entry.file}.md, of another workspace, has a match: add --everywhere.")


def _verdict_lines(verdict: "Verdict") -> Iterator[str]:
    entry, match = verdict.hit.entry, verdict.hit.match
    outcome = (
        click.style("recalled", fg="green") if verdict.recalled else click.style("not recalled", fg="red")
    )
    signals = ", ".join(
        f"{name} {value:+.2f}" for name, value in match.signals.items() if abs(value) >= 0.005
    )
    yield f"{verdict.rank or '-':>2}. {click.style(printable(entry.id), fg='cyan')}  {one_line(entry.text, 80)}"
    score = f"score {match.score:.2f}" + (f" ({signals})" if signals else "")
    strength = "" if match.strength == "none" else f", a {match.strength} match"
    yield f"    {outcome}: {verdict.reason}  {dim(score + strength)}"
