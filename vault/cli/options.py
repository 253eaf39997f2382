"""Options and argument types that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from vault.cli.output import one_line, warn
from vault.errors import InvalidInput, VaultError

if TYPE_CHECKING:
    from vault.core import Vault

_MAX_PIPED_BYTES = 2**22

dir_option = click.option("--dir", "folder", type=click.Path(), help="The vault folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
workspace_option = click.option(
    "--workspace", type=click.Path(), help="Act as if in this folder, whose project notes are then in reach."
)


class _Text(click.ParamType[str]):
    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return str(value).encode("utf-8", "surrogateescape").decode()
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


def chosen_folder(folder: str | None) -> str | None:
    """The folder that `--dir` names, after the command or before it."""
    context = click.get_current_context(silent=True)
    return folder or (context.find_root().params.get("folder") if context else None)


def open_vault(folder: str | None) -> "Vault":
    """The vault that the command line names, with its problems going to standard error."""
    from vault.core import Vault

    return Vault(chosen_folder(folder), source="cli", on_problem=warn)


def with_vault(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--dir`, and the open vault as its first argument."""

    @dir_option
    @wraps(command)
    def run(folder: str | None, **options: object) -> None:
        with open_vault(folder) as vault:
            command(vault, **options)

    return run


def text_or_stdin(words: tuple[str, ...]) -> str:
    """The words of the command line or, if they are `-` or missing, standard input."""
    from vault.store.markdown import BOM, decode

    if words not in ((), ("-",)):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise click.UsageError("Give the text as an argument, or pipe it in.")
    data = sys.stdin.buffer.read(_MAX_PIPED_BYTES + 1)
    if len(data) > _MAX_PIPED_BYTES:
        raise InvalidInput(f"Standard input is larger than the limit of {_MAX_PIPED_BYTES // 2**20} MiB.")
    try:
        return decode(data)[0].removeprefix(BOM)
    except ValueError as error:
        raise InvalidInput(f"Can't read standard input: {error}.") from None


def confirm(question: str, *, yes: bool) -> None:
    """Ask before something drastic. Where nobody can answer, it takes `--yes`."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.ClickException(f"{question} Add --yes to confirm.")
    click.confirm(question, abort=True)
