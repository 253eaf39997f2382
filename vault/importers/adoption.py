"""Taking a memory folder as the vault, in place, and finding what that would leave split or contested."""

import os
from collections import Counter
from itertools import groupby, islice
from pathlib import Path

import msgspec

from vault.core import Vault
from vault.entries.file_names import FIXED_FILES
from vault.entries.location import SKILLS
from vault.errors import NotFound, VaultError
from vault.hosts import registry
from vault.hosts.dsh import dsh_home
from vault.importers.files import markdown_files
from vault.importers.merge import merge
from vault.importers.places import hermes_homes, mounted_imemory
from vault.importers.sources import read_vault
from vault.settings import Settings, save_setting
from vault.store.disk.folder import Folder, path_of
from vault.store.disk.hermes_limits import hermes_fill
from vault.store.format.sidecar import SIDECAR, read_sidecar
from vault.system.os_names import from_os

_NAMES_SHOWN = 5


class AdoptableFolder(msgspec.Struct, frozen=True):
    """A folder that could be adopted."""

    kind: str
    folder: Path


class LeftBehind(msgspec.Struct, frozen=True):
    """What another vault holds that this one does not."""

    folder: Path
    entries: int
    skills: int
    turns: int


class Adoption(msgspec.Struct, kw_only=True):
    """What was found in the folder, and what is still elsewhere."""

    folder: Path
    files: dict[str, int]  # entries in each
    skills: int
    hermes_fill: dict[str, tuple[int, int]]  # characters used, and Hermes's limit
    imemory_copy: Path | None = None  # where imemory's sidecar is kept, if it was converted just now
    left_behind: list[LeftBehind] = []
    hosts_elsewhere: list[registry.Installation] = []
    warnings: list[str] = []


def candidates(current: Path) -> list[AdoptableFolder]:
    """Hermes's and imemory's folders on this machine. `current` counts while it has imemory's sidecar."""
    found = [
        AdoptableFolder(
            f"Hermes profile {home.name}" if home.parent.name == "profiles" else "Hermes", home / "memories"
        )
        for home in hermes_homes()
    ]
    found += [AdoptableFolder("imemory", folder) for folder in (*mounted_imemory(), dsh_home() / "imemory")]
    if read_sidecar(Folder(current).snapshot(SIDECAR).data).kind == "imemory":
        found.append(AdoptableFolder("imemory", current))
    existing = list({c.folder.resolve(): c for c in found if c.folder.is_dir()}.values())
    # Hermes makes an empty folder in every profile, which is a candidate only for want of another.
    return [c for c in existing if _holds_memory(c.folder)] or existing


def memory_folder(named: Path) -> Path:
    """The folder that was meant: a Hermes or DSH home stands for the memory folder inside it."""
    if not (named := named.expanduser()).exists():
        raise NotFound(f"There is no folder {named}. To start an empty vault there, create it first.")
    inside = (named / name for name in ("memories", "imemory") if (named / name).is_dir())
    return named if _holds_memory(named) else next(inside, named)


def holds_only_notes(folder: Path) -> bool:
    """Whether a folder has Markdown, as an Obsidian folder does, but would make an empty vault or misread it."""
    files = Folder(folder)
    if files.private.is_dir() or any(files.path(name).is_file() for name in (*FIXED_FILES, SIDECAR)):
        return False
    # An agent that has only written daily logs so far will write its `MEMORY.md` beside them.
    return _unread_markdown(files) not in ([], ["memory/"]) or (folder / ".obsidian").is_dir()


def adopt(vault: Vault, previous: Path) -> Adoption:
    """Remember `vault`'s folder in place of `previous`. No Markdown file is written."""
    files = vault.store.folder
    adoption = Adoption(
        folder=vault.folder,
        files=Counter(path_of(entry.file) for entry in vault.store.entries()),
        skills=len(vault.store.entries(SKILLS)),
        hermes_fill={path_of(name): (fill.used, fill.limit) for name, fill in hermes_fill(files).items()},
    )
    _convert_imemory_sidecar(vault, adoption)
    adoption.hosts_elsewhere = [
        host for host in registry.installed() if not _is_same(host.folder, vault.folder)
    ]
    others = [
        previous,
        *(host.folder for host in adoption.hosts_elsewhere),
        Path(Settings().dir).expanduser(),
    ]
    for other in {
        folder.resolve(): folder for folder in others if not _is_same(folder, vault.folder)
    }.values():
        _note_left_behind(vault, other, adoption)
    if unread := _unread_markdown(files):
        adoption.warnings.append(
            f"Not read as memory: {', '.join(unread)}. "
            "`memvault link` reads any Markdown that you name where it lies, and `memvault import` copies it in."
        )
    save_setting("dir", from_os(str(vault.folder)))
    if (named := os.environ.get("MEMVAULT_DIR")) and not _is_same(Path(named).expanduser(), vault.folder):
        adoption.warnings.append(
            f"MEMVAULT_DIR is set to {named}, and wins over the adopted folder: unset it."
        )
    return adoption


def _convert_imemory_sidecar(vault: Vault, adoption: Adoption) -> None:
    if any(_is_same(folder, vault.folder) for folder in mounted_imemory()):
        adoption.warnings.append(
            "imemory is still mounted on this folder, so its sidecar is left alone. It can write over recent "
            "edits, and it deletes entries as they age: remove it from DSH, then adopt this folder again."
        )
    elif vault.store.has_imemory_sidecar() and (vault.unreadable() or not vault.store.is_writable):
        adoption.warnings.append(
            "imemory's sidecar is left alone for now: mend the folder, then adopt it again."
        )
    elif vault.store.has_imemory_sidecar():
        adoption.imemory_copy = vault.store.replace_imemory_sidecar()


def _note_left_behind(vault: Vault, other: Path, adoption: Adoption) -> None:
    if not (_holds_memory(other) or Folder(other).private.is_dir()):
        return
    try:
        [new] = merge(vault, [read_vault(vault, other)], dry_run=True).sources
    except VaultError as error:
        adoption.warnings.append(f"What is in {other} stays there, and can't be brought over yet. {error}")
        return
    if new.entries or new.skills or new.turns:
        adoption.left_behind.append(LeftBehind(other, new.entries, new.skills, new.turns))


def _unread_markdown(files: Folder) -> list[str]:
    """The first few Markdown files and subfolders with such files that are not the vault's."""
    read = {files.path(name) for name in files.names()}
    unread = (
        path.relative_to(files.root).parts for path in markdown_files(files.root, []) if path not in read
    )
    names = (parts[0] + "/" * (len(parts) > 1) for parts in unread)
    return [name for name, _ in islice(groupby(names), _NAMES_SHOWN)]


def _holds_memory(folder: Path) -> bool:
    files = Folder(folder)
    return any(files.path(name).is_file() for name in files.names())


def _is_same(one: Path, other: Path) -> bool:
    return one.exists() and one.samefile(other)
