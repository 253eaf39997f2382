"""Which paths in a repository are a vault's own. Nothing at any other path is read, written or committed."""

from vault.entries.file_names import FIXED_FILES, FOLDERS, project_name
from vault.entries.location import PEOPLE, locate
from vault.store.disk.folder import Folder, path_of
from vault.store.format.sidecar import SIDECAR, SIDECAR_FOR, sidecar_of
from vault.text.digest import digest_of

_FIXED = {path_of(name): name for name in (*FIXED_FILES, SIDECAR)}
_LONGEST_NAME_BYTES = 200


def name_at(path: str, *, with_people: bool) -> str:
    """The name of the memory file or sidecar at a path, or "" if that does not travel."""
    if path in _FIXED:
        return _FIXED[path]
    if path.startswith(PEOPLE) and path.endswith(".index.json"):
        file = name_at(path.removesuffix(".index.json") + ".md", with_people=with_people)
        return file and sidecar_of(file)
    name = path.removesuffix(".md")
    own = next((name.removeprefix(folder) for folder in FOLDERS if name.startswith(folder)), "")
    return name if name != path and _is_portable(own) and (with_people or not locate(name).person) else ""


def is_sidecar(name: str) -> bool:
    """Whether a name is that of a sidecar."""
    return name == SIDECAR or name.startswith(SIDECAR_FOR)


def fingerprint(folder: Folder, *, with_people: bool) -> str:
    """A digest of the files that travel, as they are on disk."""
    names = [name for name in folder.names() if with_people or not locate(name).person]
    snapshots = ((name, folder.snapshot(name)) for name in sorted({*names, *map(sidecar_of, names)}))
    listed = (f"{name} {found.digest}" for name, found in snapshots if found.data or found.error)
    return digest_of("\n".join(listed).encode(errors="surrogateescape"))


def _is_portable(own: str) -> bool:
    """Whether every system takes this for one file's name. `project_name` also shortens, which is no matter."""
    if not (own and own.isprintable() and len(own.encode()) <= _LONGEST_NAME_BYTES):
        return False
    return own.startswith(project_name(own)) and all(project_name(f"x{c}x") == f"x{c}x" for c in set(own))
