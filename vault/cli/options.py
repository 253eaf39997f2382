"""Options and argument types that several commands share."""

import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NoReturn

import click
from click.shell_completion import CompletionItem

from vault.cli.output import one_line, warn
from vault.errors import InvalidInput, NotFound, VaultError

if TYPE_CHECKING:
    from vault.core import Vault

_MAX_PIPED_BYTES = 2**22
_DASHED_TEXT = re.compile(r"-+\s|-\d\S*\s")
_TEXT_MARK = "\0"  # which no real argument can hold


def check_workspace(context: click.Context, _: click.Parameter, folder: str | None) -> str | None:
    """Warn of a `--workspace` that is not there. It may be on another machine, so it is still used."""
    if folder and not context.resilient_parsing and not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112 - never raise
        warn(f"There is no folder {folder}: check --workspace.")
    return folder


dir_option = click.option("--dir", "folder", type=click.Path(), help="The vault folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
workspace_option = click.option(
    "--workspace",
    type=click.Path(),
    callback=check_workspace,
    help="Act as if in this folder, whose project notes are then in reach.",
)


class TextCommand(click.Command):
    """A command whose arguments are `TEXT`, which may open with a dash, as `- buy milk` and `-5 is cold` do."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Hide such a dash from click behind a mark, which `TEXT` takes off again."""
        options = (param for param in self.params if isinstance(param, click.Option))
        valued = {name for option in options if not option.is_flag for name in option.opts}
        marked = [
            _TEXT_MARK + word if _DASHED_TEXT.match(word) and before not in valued else word
            for before, word in pairwise(["", *args])
        ]
        try:
            return super().parse_args(ctx, marked)
        except click.UsageError as error:
            raise click.UsageError(error.format_message().replace(_TEXT_MARK, ""), ctx) from None


class _Text(click.ParamType[str]):
    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return str(value).removeprefix(_TEXT_MARK).encode("utf-8", "surrogateescape").decode()
        except UnicodeError:
            self.fail("it is not valid UTF-8", param, ctx)


class _EntryId(_Text):
    name = "id"

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        try:
            with open_vault(ctx.params.get("folder") or ctx.find_root().params.get("folder")) as vault:
                found = [entry for entry in vault.entries() if entry.id.startswith(incomplete)]
        except VaultError:
            return []
        return [CompletionItem(entry.id, help=one_line(entry.text, 60)) for entry in found]


TEXT = _Text()
ENTRY_ID = _EntryId()
as_of_option = click.option(
    "--as-of", type=TEXT, metavar="DATE", help="The vault as it was at the end of this day, YYYY-MM-DD."
)


def chosen_folder(folder: str | None) -> str | None:
    """The folder that `--dir` names, after the command or before it."""
    context = click.get_current_context(silent=True)
    return folder or (context.find_root().params.get("folder") if context else None)


def open_vault(folder: str | None, on_problem: Callable[[str], None] = warn) -> "Vault":
    """The vault that the command line names, with its problems going to standard error."""
    from vault.core import Vault

    return Vault(chosen_folder(folder), source="cli", on_problem=on_problem)


def with_vault(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--dir`, and the open vault as its first argument."""

    @dir_option
    @wraps(command)
    def run(folder: str | None, **options: object) -> None:
        said: list[str] = []

        def say(problem: str) -> None:
            said.append(problem)
            warn(problem)

        with open_vault(folder, say) as vault:
            try:
                command(vault, **options)
            except VaultError as error:
                if isinstance(error, NotFound) and str(vault.folder) not in str(error):
                    _mention_missing(vault, folder)
                _fail_without_repeating(error, said)
            _mention_missing(vault, folder)

    return run


def _mention_missing(vault: "Vault", folder: str | None) -> None:
    """Asked after the command, since one that writes has created the folder by then."""
    if chosen_folder(folder) and not vault.folder.exists():
        warn(f"There is no vault at {vault.folder}: check --dir.")


def _fail_without_repeating(error: VaultError, said: list[str]) -> NoReturn:
    message = str(error)
    for problem in said:
        message = message.replace(problem, "").strip()
    raise type(error)(message or "Mend that first; nothing was changed.") from None


def text_or_stdin(words: tuple[str, ...]) -> str:
    """The words of the command line or, if they are `-` or missing, standard input."""
    from vault.text.saved import text_in

    if words not in ((), ("-",)):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise click.UsageError("Give the text as an argument, or pipe it in.")
    data = sys.stdin.buffer.read(_MAX_PIPED_BYTES + 1)
    if len(data) > _MAX_PIPED_BYTES:
        raise InvalidInput(f"Standard input is larger than the limit of {_MAX_PIPED_BYTES // 2**20} MiB.")
    try:
        return text_in(data)
    except ValueError as error:
        raise InvalidInput(f"Can't read standard input: {error}.") from None


def confirm(question: str, *, yes: bool) -> None:
    """Ask before something drastic. Where nobody can answer, it takes `--yes`."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.ClickException(f"{question} Add --yes to confirm.")
    click.confirm(question, abort=True, err=True)
