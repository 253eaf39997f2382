"""The commands that put memvault in an agent."""

from pathlib import Path

import click

from vault.cli.options import chosen_folder, dir_option, workspace_option
from vault.cli.output import print_lines, printable, warn

host_argument = click.argument("host", type=click.Choice(["dsh", "hermes", "claude-code", "mcp"]))


@click.command()
@host_argument
@click.option(
    "--config",
    "client_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For mcp: the client's JSON file that lists mcpServers.",
)
@dir_option
def install(host: str, client_file: Path | None, folder: str | None) -> None:
    """Give an agent this vault as its memory.

    Your other settings stay as they are. Run it again after upgrading or moving memvault.

    \b
      memvault install dsh
      memvault install hermes --dir ~/.hermes/memories
      memvault install mcp --config ~/.cursor/mcp.json
    """
    from vault.hosts import registry
    from vault.settings import load_settings

    lines = registry.install(host, chosen_folder(folder) or load_settings().dir, client_file=client_file)
    print_lines(map(printable, lines))


@click.command()
@host_argument
def uninstall(host: str) -> None:
    """Take memvault out of an agent; the vault stays.

    \b
      memvault uninstall dsh
    """
    from vault.hosts import registry

    print_lines(map(printable, registry.uninstall(host)))


@click.command()
@workspace_option
@dir_option
def mcp(workspace: str | None, folder: str | None) -> None:
    """Serve the memory tools to an MCP client on standard input and output.

    \b
      memvault mcp --dir ~/.memvault
    """
    from vault.core import Vault
    from vault.hosts.mcp.server import serve

    with Vault(chosen_folder(folder), workspace=workspace, source="mcp", on_problem=warn) as vault:
        serve(vault, warn)
