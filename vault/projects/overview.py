"""The projects of a vault as a person sees them, with what is wrong with each."""

import shlex
from collections.abc import Mapping

import msgspec

from vault.entries.location import locate
from vault.entries.project import Project
from vault.projects.finder import ProjectFinder
from vault.projects.remotes import without_credentials
from vault.system.os_names import from_os


class ProjectStatus(msgspec.Struct, frozen=True, kw_only=True):
    """One project file."""

    file: str
    name: str
    repository: str  # its remote, such as github.com/acme/shop
    workspace: str  # its folder as it was last seen, perhaps with `~`
    folder: str  # the same as a full path; empty if it is not on this machine
    problem: str  # a sentence that names the file and the next step, or nothing


def overview(finder: ProjectFinder, projects: Mapping[str, Project]) -> list[ProjectStatus]:
    """Each project file, with where its project is now."""
    return [_status(finder, file, *finder.whereabouts(file, written)) for file, written in projects.items()]


def doubts(finder: ProjectFinder, projects: Mapping[str, Project], folder: str) -> list[str]:
    """A question for each project that a folder's repository may be, with the commands that answer it."""
    questions = []
    for file in finder.in_doubt(projects, folder):
        name, project = shlex.quote(locate(file).project), projects[file]
        known_as = without_credentials(project.repository) or project.workspace
        questions.append(
            f"This repository may be {known_as}, or only come from the same template, so {file}.md is not "
            f"recalled here. Say which: `memvault projects --join {name}`, or `--apart {name}`."
        )
    return questions


def _status(finder: ProjectFinder, file: str, project: Project, folder: str) -> ProjectStatus:
    problem = _problem(finder, project, folder)
    return ProjectStatus(
        file=file,
        name=locate(file).project,
        repository=without_credentials(project.repository),
        workspace=project.workspace,
        folder=from_os(folder),
        problem=problem and f"{file}.md {problem}",
    )


def _problem(finder: ProjectFinder, project: Project, folder: str) -> str:
    workspace = project.workspace
    if project == Project():
        return "names no `workspace:` in its front matter, so it is recalled only in folders of its own name."
    if not project.is_repository:
        if not folder:
            return f"is for {workspace}, which is not there: correct `workspace:` in its front matter."
        if not finder.is_project(folder):
            return (
                f"is for {workspace}, which is no project, so it is recalled only there and in no folder below: "
                "move its entries to MEMORY.md, or correct `workspace:` in its front matter."
            )
    elif workspace and not folder and finder.repository_of(workspace):
        return (
            f"is for another repository than the one now in {workspace}, so it is not recalled there. "
            "If it should be, run `memvault projects --join` with its name in that folder."
        )
    return ""
