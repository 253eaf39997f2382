"""The `skills` command."""

from typing import TYPE_CHECKING

import click

from vault.cli.options import json_option, with_vault
from vault.cli.output import dim, one_line, print_json, print_lines, printable, warn, when
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.learn.skills.skills import Skill


@click.command()
@click.argument("action", type=click.Choice(["list", "show", "remove", "export", "import"]), default="list")
@click.argument("target", metavar="[NAME|FOLDER]", required=False)
@json_option
@with_vault
def skills(vault: "Vault", action: str, target: str | None, as_json: bool) -> None:
    """List, show, remove, export or import learned skills.

    \b
      memvault skills
      memvault skills show roll-back-staging
      memvault skills export ~/.hermes/skills
    """
    if (action == "list") != (target is None):
        needs = {"list": "no argument", "show": "a skill's name", "remove": "a skill's name"}
        raise click.UsageError(f"`skills {action}` takes {needs.get(action, 'a folder')}.")
    vault.skills.require_readable()
    for problem in vault.skills.problems():
        warn(problem)
    result, lines = _on_skills(vault, action, target or "")
    if as_json:
        print_json(result)
    else:
        print_lines(lines)


def _on_skills(vault: "Vault", action: str, target: str) -> tuple[object, list[str]]:
    if action == "show":
        skill = vault.skills.get(target)
        use = [f"When to use: {printable(skill.when_to_use)}"] if skill.when_to_use else []
        return skill, [
            _skill_line(skill),
            *use,
            dim(f"Updated {when(skill.updated)}"),
            "",
            printable(skill.content),
        ]
    if action == "remove":
        skill = vault.skills.remove(target)
        return skill, [f"Removed {skill.name}; `memvault undo` brings it back."]
    if action == "export":
        paths = vault.skills.export_to(target)
        return paths, [*(printable(str(path)) for path in paths), f"Exported {counted(len(paths), 'skill')}."]
    if action == "import":
        found = vault.skills.import_from(target)
        return found, [*map(_skill_line, found), f"Imported {counted(len(found), 'skill')}."]
    found = vault.skills.list()
    return found, [*map(_skill_line, found)] or ["No skills yet."]


def _skill_line(skill: "Skill") -> str:
    marks = dim(f"{skill.id} {skill.owner}")
    return f"{click.style(skill.name, fg='cyan')}  {one_line(skill.description)}  {marks}"
