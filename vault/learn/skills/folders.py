"""`NAME/SKILL.md` folders, as Hermes and Claude Code keep skills."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vault.errors import Conflict, InvalidInput, NotFound, WriteFailed
from vault.system.atomic import write_atomically
from vault.text.saved import text_in, unix_lines

_FILE = "SKILL.md"
_MAX_FILE_BYTES = 2**20
_SKIPPED = (".archive", ".git", "node_modules")


def write_skill_folders(root: Path, skills: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Path]:
    """Write the first version of each named skill. Nothing is written if a file there is none of its versions."""
    files = {
        root / name / _FILE: [_as_file(version) for version in versions] for name, versions in skills.items()
    }
    try:
        for path, versions in files.items():
            if path.exists() and not _is_one_of(path, versions):
                raise Conflict(f"{path} was changed since it was exported: import it, or delete it, first.")
        for path, versions in files.items():
            write_atomically(path, versions[0])
    except OSError as error:
        raise WriteFailed(f"Can't write to {root}: {error.strerror}.") from None
    return list(files)


def read_skill_folders(root: Path) -> dict[Path, dict[str, Any]]:
    """Each `SKILL.md` in or below a folder, or that one file, in the shape of `skills.json`."""
    paths = [root] if root.is_file() else []
    seen = set()
    # Skills are often linked into place, so links are followed, each folder once.
    for folder, below, files in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        below[:] = [] if real in seen else sorted(name for name in below if name not in _SKIPPED)
        if real not in seen:
            paths += [Path(folder, name) for name in files if name.lower() == _FILE.lower()]
        seen.add(real)
    if not paths:
        raise NotFound(f"There is no {_FILE} in or below {root}.")
    return {path: _read(path) for path in paths}


def _as_file(skill: Mapping[str, Any]) -> bytes:
    import frontmatter

    post = frontmatter.Post(skill["content"])
    post.metadata.update({key: skill[key] for key in ("name", "description", "whenToUse") if skill.get(key)})
    return f"{frontmatter.dumps(post, sort_keys=False)}\n".encode()


def _is_one_of(path: Path, versions: Sequence[bytes]) -> bool:
    """A file that was edited there and then imported says the same as a version, in its own layout."""
    if path.read_bytes() in versions:
        return True
    try:
        found = _read(path)
    except InvalidInput:
        return False
    return _as_file(found) in versions


def _read(path: Path) -> dict[str, Any]:
    import frontmatter
    import yaml

    try:
        if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("it is not a regular file of at most 1 MiB")
        text = unix_lines(text_in(path.read_bytes()))
        details, content = frontmatter.parse(text)
    except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InvalidInput(f"Can't read {path}: {cause}.") from None
    name = details.get("name") or path.absolute().parent.name
    return {
        "name": str(name) if isinstance(name, int) else name,
        "description": details.get("description"),
        "whenToUse": details.get("whenToUse") or details.get("when_to_use"),
        "content": content,
    }
