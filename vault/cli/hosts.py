"""The commands that put memvault in an agent."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.options import chosen_folder, dir_option, open_vault, workspace_option
from vault.cli.output import print_lines, printable, warn
from vault.errors import InvalidInput, NotFound, UnreadableFile, VaultError

if TYPE_CHECKING:
    from vault.core import Vault

_HOSTS = click.Choice(["dsh", "hermes", "claude-code", "codex", "opencode", "mcp"])


@click.command()
@click.argument("host", type=_HOSTS, required=False)
@click.option(
    "--config",
    "client_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For mcp: the file in which the client lists its servers.",
)
@click.option("--yes", "-y", is_flag=True, help="Accept every offer.")
@dir_option
def install(host: str | None, client_file: Path | None, yes: bool, folder: str | None) -> None:
    """Give an agent this vault as its memory.

    Without an agent's name, each one on this machine is offered. Your other settings stay as they are.
    Run it again after upgrading or moving memvault.

    \b
      memvault install
      memvault install hermes --dir ~/.hermes/memories
      memvault install mcp --config ~/.cursor/mcp.json
    """
    if host:
        _install(host, _folder(folder), client_file, yes=yes)
    elif client_file:
        raise InvalidInput("--config is for an MCP client: use `memvault install mcp --config FILE`.")
    else:
        _offer_each(_folder(folder), yes=yes)
    if host != "mcp" or client_file:  # or else what was printed is to be pasted
        _offer_the_past(_folder(folder), yes=yes)


@click.command()
@click.argument("host", type=_HOSTS)
def uninstall(host: str) -> None:
    """Take memvault out of an agent; the vault stays.

    \b
      memvault uninstall dsh
    """
    from vault.hosts import registry

    print_lines(map(printable, registry.uninstall(host)))


@click.command()
@workspace_option
@click.option("--hooks", "host", hidden=True, help="Also answer this agent's hooks; `install` sets it.")
@dir_option
def mcp(workspace: str | None, host: str | None, folder: str | None) -> None:
    """Serve the memory tools to an MCP client over stdio.

    \b
      memvault mcp --dir ~/.memvault
    """
    from vault.core import Vault
    from vault.hosts.mcp.process import serve_client, serve_with_hooks

    if host:
        serve_with_hooks(host, _folder(folder), warn)
    else:
        with Vault(chosen_folder(folder), workspace=workspace, source="mcp", on_problem=warn) as vault:
            serve_client(vault)


def borrow_model(vault: "Vault") -> None:
    """Where no model is set, use that of an agent that memvault is installed in."""
    if not vault.model:
        from vault.hosts import registry

        registry.borrow_model(vault)


def _folder(given: str | None) -> str:
    from vault.settings import load_settings

    return chosen_folder(given) or load_settings().dir


def _offer_each(folder: str, *, yes: bool) -> None:
    from vault.hosts import registry

    if not (hosts := registry.present()):
        raise NotFound(f"Found no agent on this machine: name one of {', '.join(registry.HOSTS)}.")
    failed = []
    for host in hosts:
        if _agreed(f"Found {host}.", f"Give it {folder} as its memory?", [host, "--dir", folder], yes=yes):
            try:
                _install(host, folder, None, yes=yes)
            except VaultError as error:  # one agent's broken settings are no reason to leave out the others
                warn(str(error))
                failed.append(host)
    if failed:
        raise click.ClickException(f"Not installed in {', '.join(failed)}.")


def _install(host: str, folder: str, client_file: Path | None, *, yes: bool) -> None:
    from vault.hosts import registry
    from vault.hosts.claude_code import setup as claude_code

    for caution in registry.cautions(host, folder):
        warn(caution)
        if sys.stdin.isatty() and not (yes or click.confirm("Replace them?")):
            return
    print_lines(map(printable, registry.install(host, folder, client_file=client_file)))
    if host == "claude-code" and claude_code.has_auto_memory():
        _offer_to_replace_auto_memory(folder, yes=yes)


def _offer_the_past(folder: str, *, yes: bool) -> None:
    from vault.cli.past import offer_the_past
    from vault.hosts import registry

    if hosts := [host for host, _ in registry.installed()]:
        try:
            with open_vault(folder) as vault:
                offer_the_past(vault, hosts, yes=yes)
        except VaultError as error:  # the agents have their memory all the same
            warn(str(error))


def _offer_to_replace_auto_memory(folder: str, *, yes: bool) -> None:
    from vault.cli.moving import import_claude_memory
    from vault.hosts.claude_code import setup as claude_code

    fact = "Claude Code's own auto-memory is on, so a fact could reach the model twice."
    if elsewhere := claude_code.auto_memory_elsewhere():
        # Nothing there says which project a note is about.
        advice = "To replace it, run `memvault import` on that, then set autoMemoryEnabled to false."
        print_lines([printable(f"{fact} It is left on, as it is kept in {', '.join(elsewhere)}. {advice}")])
    elif _agreed(fact, "Import it and switch it off?", ["claude-code", "--yes", "--dir", folder], yes=yes):
        try:
            with open_vault(folder) as vault:
                print_lines(map(printable, import_claude_memory(vault)))
        except UnreadableFile as error:
            warn(f"{error} Claude Code's own auto-memory is left on.")
        else:
            print_lines(claude_code.switch_off_auto_memory())


def _agreed(fact: str, question: str, arguments: list[str], *, yes: bool) -> bool:
    """Make an offer. Where nobody can answer, print the command that accepts it."""
    if yes:
        return True
    if sys.stdin.isatty():
        return click.confirm(printable(f"{fact} {question}"), default=True)
    print_lines([printable(f"{fact} {question} Run: {shlex.join(['memvault', 'install', *arguments])}")])
    return False
