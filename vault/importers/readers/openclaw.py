"""OpenClaw: where its workspaces are, which of their files are memory, and the comments that it writes in them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vault.entries.file_names import project_name
from vault.entries.location import MEMORY, PROJECTS, USER
from vault.entries.project import Project
from vault.entries.validation import MAX_CUE_CHARS, MAX_CUES
from vault.errors import UnreadableFile
from vault.hosts.install.common import folder_from
from vault.importers.batch import ImportBatch, Item
from vault.importers.files import markdown_files, read_text
from vault.importers.values import as_time

CONFIG = "openclaw.json"
# Its configuration is JSON5, with quotes optional, and only this one key is wanted.
_WORKSPACE = re.compile(r"""\bworkspace["']?\s*:\s*["']([^"'\n]+)["']""")
_DREAMS = re.compile(
    r"(?:^##[^\n]*\n+)?<!-- openclaw:dreaming:(\w+):start -->.*?(?:<!-- openclaw:dreaming:\1:end -->|\Z)",
    re.M | re.S,
)
_OBSERVED_LINE = re.compile(
    r"^[ \t]*(<!--[ \t]*observed:[^\n>]*-->)[ \t]*\n\s*?^([ \t]*[^\s#<`][^\n]*)", re.M
)
_PROMOTION_LINE = re.compile(r"^<!-- openclaw-memory-promotion:[^\n]*\n", re.M)
# A heading may hold one that was cut short.
_ANNOTATION = re.compile(
    r" ?<!--[ \t]*(observed|status|trigger|importance|project):([^\n>]*?)(?:-->|$|(?= > ))"
)
# How each block of the `USER.md` that OpenClaw lays out opens, in its present form and its earlier ones.
_TEMPLATE = re.compile(
    r"""[_*(]*(?: Store\ stable\ user\ preferences | Use\ one\ directive\ per | Begin\ each\ directive
      | Record\ the\ observation\ date | When\ a\ preference\ changes,\ mark | Keep\ stable\ communication\ style
      | Save\ this\ file\ at\ the | Replace\ the\ example\ below | Prefer\ (?:\.\.\.|…)$ | \[Agent\ workspace\]\(
      | ```md\s+<!--\ observed:\ YYYY | Learn\ about\ the\ person\ you | What\ do\ they\ care\ about\?
      | The\ more\ you\ know,\ the\ better )
    | [^:\n]{1,40}:[*\s]*(?:_\(optional\)_)?$""",
    re.X,
)


def usual_workspaces() -> list[Path]:
    """The workspaces of every profile, and those that OpenClaw's variables name."""
    home = folder_from("OPENCLAW_HOME", Path.home())
    states = [folder_from("OPENCLAW_STATE_DIR", home / ".openclaw"), *sorted(home.glob(".openclaw*/"))]
    named = [Path(folder).expanduser()] if (folder := os.environ.get("OPENCLAW_WORKSPACE_DIR")) else []
    config = folder_from("OPENCLAW_CONFIG_PATH", states[0] / CONFIG)
    return [
        *named,
        *_configured(config),
        *(workspace for state in states for workspace in workspaces_in(state)),
    ]


def workspaces_in(state: Path) -> list[Path]:
    """The workspaces in one of OpenClaw's homes, and those that its configuration names."""
    return [*sorted(state.glob("workspace*/")), *_configured(state / CONFIG)]


def is_workspace(folder: Path) -> bool:
    """Whether a folder is a workspace, by its files or by its place."""
    if not any((folder / name).exists() for name in ("MEMORY.md", "USER.md", "memory")):
        return False
    return (folder / "SOUL.md").exists() or folder.resolve() in map(Path.resolve, usual_workspaces())


def memory_files(workspace: Path, batch: ImportBatch) -> Iterator[Path]:
    """A workspace's memory. Its other files instruct the agent, or are the user's own work."""
    beside = sorted(workspace.glob("*.md"))
    for path in beside:
        if path.stem.upper() not in (MEMORY, USER):
            batch.remarks.add("Files that are not memory were left out (name one to import it)", path.name)
    yield from (path for path in beside if path.stem.upper() in (MEMORY, USER))
    daily = workspace / "memory"
    for path in markdown_files(daily, batch.failures) if daily.is_dir() else ():
        if path.is_relative_to(daily / "dreaming"):
            batch.remarks.add("OpenClaw's dreaming reports were left out", "memory/dreaming/")
        else:
            yield path


def prepared(text: str, path: Path, batch: ImportBatch) -> str:
    """A file's text less its dreaming reports, with each `observed` comment on the line that it is about."""
    if "<!--" not in text:
        return text
    text, dreams = _DREAMS.subn("", text)
    if dreams:
        batch.remarks.add("OpenClaw's dreaming reports were left out", path.name)
    return _OBSERVED_LINE.sub(
        lambda found: found[0] if "YYYY" in found[1] else f"{found[2]} {found[1]}",
        _PROMOTION_LINE.sub("", text),
    )


def is_template(text: str) -> bool:
    """Whether a block of OpenClaw's `USER.md` came with the file, or is a field that nobody has filled in."""
    return bool(_TEMPLATE.match(text))


def take_annotations(item: Item, batch: ImportBatch) -> None:
    """Move an item's date, trigger phrases, importance and project out of its comments and into its fields."""
    if "<!--" in item.fields.get("title", ""):
        item.fields["title"] = _ANNOTATION.sub("", item.fields["title"])
    if "<!--" not in item.text or "```" in item.text:
        return
    for key, written in _ANNOTATION.findall(item.text):
        value = written.partition("|")[0].strip()
        if key == "observed" and (time := as_time(value, batch.remarks)):
            item.fields |= {"created": time, "updated": time}
        elif key == "trigger":
            phrases = (phrase.strip()[:MAX_CUE_CHARS] for phrase in re.split("[,;]", value))
            item.fields |= {"cues": tuple(filter(None, phrases))[:MAX_CUES], "cues_by_hand": True}
        elif key == "importance" and value in map(str, range(1, 11)):
            item.fields["importance"] = int(value)
        elif key == "project":
            _scope(item, value.partition(";")[0].strip(), batch)
    item.own_words, item.text = item.text, _ANNOTATION.sub("", item.text).strip()


def _scope(item: Item, key: str, batch: ImportBatch) -> None:
    """OpenClaw names a project by its remote, as we do, or else as `path:FOLDER`."""
    if key.startswith("path:"):
        item.workspace = key.removeprefix("path:")
    elif key:
        project, file = Project(repository=key), PROJECTS + project_name(key.rpartition("/")[2])
        item.file = (
            file if batch.projects.setdefault(file, project) == project else PROJECTS + project_name(key)
        )
        batch.projects[item.file] = project


def _configured(config: Path) -> list[Path]:
    with suppress(UnreadableFile, RuntimeError):
        text = re.sub(r"(?m)^[ \t]*//.*", "", read_text(config))
        named = (Path(folder.replace("\\\\", "\\")).expanduser() for folder in _WORKSPACE.findall(text))
        return [folder for folder in named if folder.is_absolute() and folder.is_dir()]
    return []
