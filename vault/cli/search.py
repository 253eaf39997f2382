"""The commands that find entries, and show what a model would be given."""

import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from vault.cli.options import (
    ENTRY_ID,
    TEXT,
    TextCommand,
    as_of_option,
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
    from vault.recall.explanation import Verdict

_CANDIDATES_SHOWN = 10
_FIXES = {
    "add_cue": "To have it come up here, give it a cue: memvault update {id} --cue TEXT",
    "write_cues": "It has no cues. `memvault learn` has a model write them, or: memvault update {id} --cue TEXT",
    "restore": "To bring it back: memvault update {id} --file MEMORY",
    "move": "To use it everywhere: memvault update {id} --file MEMORY",
    "extend": "If it still holds: memvault update {id} --until DATE",
}
_before_option = click.option("--before", type=TEXT, default="", help="The assistant's previous reply.")
_moment_option = click.option(
    "--moment",
    type=click.Choice(["message", "command", "error"]),
    default="message",
    help="Whether the text is the user's message, a command that the agent ran, or a failed tool's output.",
)


def _with_the_model(command: Callable[..., None]) -> Callable[..., None]:
    """Have the embedding model load while the vault is opened, which takes about as long."""

    @wraps(command)
    def run(**options: Any) -> None:
        from vault.settings import inspect_settings

        if options.get("mode") != "keyword" and (settings := inspect_settings()).embeddings:
            from vault.recall.embed.download import ModelSource
            from vault.recall.embed.loading import begin_loading

            begin_loading(ModelSource(settings.embedding_model).files())
        command(**options)

    return run


@click.command(cls=TextCommand)
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--limit", "-n", type=click.IntRange(0), default=6, help="At most this many; 6 by default.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "keyword", "semantic"]),
    default="hybrid",
    help="By words, by meaning, or both.",
)
@_before_option
@click.option("--file", "-f", type=TEXT, default="", help="Only this file.")
@click.option("--tag", "-t", type=TEXT, default="", help="Only entries with this tag.")
@workspace_option
@click.option("--everywhere", is_flag=True, help="Include the notes of every workspace.")
@click.option("--archived", is_flag=True, help="Include the archive.")
@as_of_option
@json_option
@_with_the_model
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
        print_lines(entry_line(hit.entry, f"{hit.probability:4.0%}") for hit in hits)
        if not hits:
            warn(f"Nothing in {vault.folder} matches.")
        if options["as_of"] and (note := vault.as_of_note(options["as_of"])):
            warn(note)
        mention_reviews(vault)
    if not (options["everywhere"] or options["file"]):
        _mention_other_workspaces(vault, text, options["workspace"], options["tag"])
    if options["mode"] != "keyword" and (note := vault.retriever.limitation()):
        warn(note)


@click.command(cls=TextCommand)
@click.argument("message", nargs=-1, type=TEXT)
@_before_option
@_moment_option
@workspace_option
@json_option
@_with_the_model
@with_vault
def recall(vault: "Vault", message: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Print what a model would be given with a message, if anything.

    \b
      memvault recall "find me a restaurant for tonight"
      memvault recall "yes do that" --before "Shall I deploy now?"
    """
    from vault.json_data import to_data
    from vault.text.secrets import masked

    problems = vault.problems()
    hits = vault.recall(text_or_stdin(message), **options)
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
@_before_option
@_moment_option
@workspace_option
@json_option
@with_vault
def why(vault: "Vault", message: str, entry_id: str, as_json: bool, **options: Any) -> None:
    """Show why each entry was or wasn't recalled for a message.

    \b
      memvault why "how do I reach staging?"
      memvault why "how do I reach staging?" 3fa9
    """
    explanation = vault.why(message, entry_id, **options)
    if as_json:
        print_json(explanation)
        return
    opening = vault.opening(vault.situation(workspace=options.get("workspace")), preview=True)
    at_hand = {entry.id for entry in opening.entries}
    shown = (v for v in explanation.candidates if v.recalled or v.rank <= _CANDIDATES_SHOWN)
    lines = [line for verdict in shown for line in _verdict_lines(verdict, at_hand)]
    lines = [*(lines or ["Nothing matches."]), "", f"Re-rank: {printable(str(explanation.rerank))}"]
    if asked := explanation.asked_about:
        lines += ["", *_verdict_lines(asked, at_hand)]
        if asked.fix:
            lines.append(printable(f"    {_FIXES[asked.fix]}".format(id=asked.hit.entry.id)))
    print_lines([*lines, *map(dim, explanation.notes)])


def _mention_other_workspaces(vault: "Vault", query: str, workspace: str | None, tag: str) -> None:
    from msgspec.structs import replace

    situation = vault.situation(workspace=workspace, said=query)
    if entry := vault.retriever.match_in_another_project(situation, replace(vault.scope(situation), tag=tag)):
        warn(f"{entry.file}.md, of another workspace, has a match: add --everywhere.")


def _verdict_lines(verdict: "Verdict", in_opener: set[str]) -> Iterator[str]:
    entry = verdict.hit.entry
    outcome = (
        click.style("recalled", fg="green") if verdict.recalled else click.style("not recalled", fg="red")
    )
    name = click.style(printable(entry.id), fg="cyan")
    yield f"{verdict.rank or '-':>2}. {name} {verdict.hit.probability:4.0%}  {one_line(entry.text, 80)}"
    yield f"    {outcome}: {printable(verdict.reason)}  {dim(verdict.grounds())}"
    if entry.id in in_opener and not verdict.recalled:
        yield "    A session here has it all the same, in its opener."
