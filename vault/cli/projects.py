"""The command that lists the projects, and settles which one a repository is."""

from typing import TYPE_CHECKING

import click

from vault.cli.options import json_option, with_vault, workspace_option
from vault.cli.output import dim, print_json, print_lines, printable, warn

if TYPE_CHECKING:
    from vault.core import Vault


@click.command()
@click.option("--join", "joined", metavar="NAME", help="Say that this repository is that project.")
@click.option("--apart", metavar="NAME", help="Say that it is not.")
@workspace_option
@json_option
@with_vault
def projects(
    vault: "Vault", joined: str | None, apart: str | None, workspace: str | None, as_json: bool
) -> None:
    """List projects, and say which one this repository is.

    A repository that only shares a first commit or an earlier remote with a project is kept apart until you say.

    \b
      memvault projects
      memvault projects --join shop
    """
    for name, is_it in ((joined, True), (apart, False)):
        if name:
            vault.join_project(name, workspace, joined=is_it)
    found, here = vault.project_list(), vault.projects_in_reach(vault.situation(workspace=workspace))
    if as_json:
        print_json(found)
        return
    print_lines(
        f"{'*' if project.file in here else ' '} {printable(project.name)}  "
        + dim(printable("  ".join(filter(None, [project.repository, project.workspace]))))
        for project in found
    )
    for question in vault.project_doubts(workspace):
        warn(printable(question))
    if not found:
        warn("There are no project notes yet. Add one with: memvault add --workspace . TEXT")
