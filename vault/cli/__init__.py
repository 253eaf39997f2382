"""The `memvault` command. It only translates: behaviour lives in the library."""

import io
import sys
from importlib import import_module

import click

from vault.errors import VaultError
from vault.system.processes import start_quickly
from vault.system.terminal import unmask_null_device

# Each command's module is imported only when it is needed, which keeps start-up short.
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Memory": {
        "memory": ("add", "update", "edit"),
        "forgetting": ("forget",),
        "listing": ("list", "show"),
        "search": ("search", "recall", "opener", "why"),
    },
    "History": {"history": ("log", "undo", "redo", "review", "repair")},
    "Learning": {"learning": ("learn", "consolidate"), "skills": ("skills",), "sessions": ("sessions",)},
    "Moving and sharing": {
        "adopting": ("adopt",),
        "moving": ("import", "export"),
        "links": ("link", "unlink"),
        "sync": ("sync",),
    },
    "Setting up": {
        "hosts": ("install", "uninstall"),
        "config": ("config",),
        "people": ("people",),
        "projects": ("projects",),
    },
    "Running": {
        "running": ("watch", "serve"),
        "hosts": ("mcp",),
        "health": ("status", "stats", "doctor"),
    },
}
# What `--help` leads with.
EVERYDAY = ("install", "status", "add", "search", "edit", "review", "undo", "serve")
_MODULES = {
    name: module for section in SECTIONS.values() for module, names in section.items() for name in names
}

# What people type out of habit from other tools, which no likeness of spelling would find.
_MEANT = {
    **dict.fromkeys(("rm", "remove", "del", "delete", "erase", "purge"), "forget"),
    **dict.fromkeys(("remember", "new", "save", "store"), "add"),
    **dict.fromkeys(("find", "grep", "query"), "search"),
    **dict.fromkeys(("get", "cat"), "show"),
    "ls": "list",
    "history": "log",
    "help": "--help",
    "version": "--version",
}
_EPILOG = """`memvault COMMAND --help` has examples.

\b
Tab completion, in bash (or zsh_source, fish_source):
  eval "$(_MEMVAULT_COMPLETE=bash_source memvault)"
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        found = vars(import_module(f"vault.cli.{_MODULES[cmd_name]}")).values()
        return next(
            (item for item in found if isinstance(item, click.Command) and item.name == cmd_name), None
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0].lower(), [*_MODULES, *_MEANT], n=1)
            hint = f" Did you mean `memvault {_MEANT.get(near[0], near[0])}`?" if near else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rest = {
            title: [name for names in modules.values() for name in names if name not in EVERYDAY]
            for title, modules in SECTIONS.items()
        }
        for title, names in {"Most used": EVERYDAY, **rest}.items():
            commands = [self.get_command(ctx, name) for name in names]
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<11}", c.get_short_help_str(66)) for c in commands if c])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> object:
        from vault.cli.output import printable

        try:
            return super().invoke(ctx)
        except VaultError as error:
            raise click.ClickException(printable(str(error))) from None
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(printable(cause)) from None


@click.group(
    "memvault", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EPILOG
)
@click.option("--dir", "folder", type=click.Path(), help="The vault folder; commands take this too.")
@click.version_option(package_name="memvault")
def cli(folder: str | None) -> None:
    """Long-term memory for AI agents that you can open in any text editor.

    Start with `memvault install`. After that your agents learn as you work, and `memvault status`
    shows what.
    """


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        unmask_null_device(stream)
    start_quickly()
    cli(prog_name="memvault", windows_expand_args=False)
