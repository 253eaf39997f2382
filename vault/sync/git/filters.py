"""What the user's git does to a vault's files on their way into a commit: encrypting them, and ending lines.

Sync makes its commits without a checkout, so it has git do both here. Whatever would leave an encrypted vault's
file in the clear is an error.
"""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from vault.errors import InvalidInput
from vault.store.disk.folder import MAX_FILE_BYTES
from vault.sync.git.command import Git
from vault.sync.git.home import WorkTree
from vault.sync.git.repository import TreeItem, VaultRepository

_UNSET = ("unspecified", "unset")
_ENCRYPTS = re.compile(r"\S*crypt\S*")  # the names that git-crypt and transcrypt give their filters


class GitFilters:
    """The attributes that a `checkout` gives the vault at `root`, whose commits are kept in `repository`."""

    def __init__(
        self, repository: VaultRepository, checkout: WorkTree, root: Path, paths: Iterable[str]
    ) -> None:
        self._repository, self._checkout = repository, checkout
        self._prefix = "".join(f"{part}/" for part in root.resolve().relative_to(checkout.top).parts)
        self._git = Git(checkout.git_folder, checkout.top, {"GIT_WORK_TREE": str(checkout.top)})
        self._attributes: dict[str, dict[str, str]] = {}
        self._look_up(paths)
        named = sorted({attributes["filter"] for attributes in self._attributes.values()}.difference(_UNSET))
        # Git itself passes over a filter that is not set up, but one that encrypts must not be passed over.
        self.name = next((name for name in named if self._has(name) or _ENCRYPTS.fullmatch(name)), "")
        if self.name and not self._has(self.name):
            raise InvalidInput(
                f"Git encrypts this vault with the filter {self.name!r}, which is not set up here. Unlock the "
                "repository, as with `git-crypt unlock`. If it is a bare one, give it with `--git-dir`."
            )
        if self.name == "lfs":
            raise InvalidInput(
                "Git LFS holds this vault's files, which sync can't send: take them out of LFS."
            )

    def require_filters_of(self, attributes: bytes) -> None:
        """Raise unless this machine has the filter with which the remote's `.gitattributes` encrypts."""
        for name in re.findall(rf"\bfilter=({_ENCRYPTS.pattern})", attributes.decode(errors="replace")):
            if not self._has(name):
                raise InvalidInput(
                    f"The remote is encrypted with {name!r}, and this folder is not. Clone the remote with git, "
                    "unlock it, and run `memvault sync` in the clone."
                )

    def read(self, items: Mapping[str, TreeItem], *, keep: bool = True) -> dict[str, bytes]:
        """The bytes of each file, by its path in the vault, as a checkout would have them."""
        if not self.name:
            return self._repository.read(items, keep=keep)
        # Every file of the vault has the one filter, so any path stands for all.
        path = next(
            path for path, attributes in self._attributes.items() if attributes["filter"] == self.name
        )
        command = ("cat-file", "--filters", f"--path={self._prefix}{path}")
        return {name: self._filtered(*command, item.id) for name, item in items.items()}

    def stored(self, files: Mapping[str, bytes | None]) -> Mapping[str, bytes | TreeItem | None]:
        """What a commit is to hold at each path."""
        if not self.name:
            return files
        self._look_up(files)
        return {path: None if data is None else self._encrypted(path, data) for path, data in files.items()}

    def with_line_ends(self, path: str, data: bytes, committed: bytes) -> bytes:
        """A file with LF for the CRLF that git writes in a checkout, unless the committed one has CRLF too."""
        if b"\r\n" not in data or b"\r\n" in committed or b"\0" in data:
            return data
        self._look_up([path])
        text, ending = (self._attributes[path][name] for name in ("text", "eol"))
        is_automatic = self._config.get("core.autocrlf", "").lower() in ("true", "input", "yes", "on", "1")
        converts = text != "unset" and (text in ("set", "auto") or ending not in _UNSET or is_automatic)
        return data.replace(b"\r\n", b"\n") if converts else data

    @cached_property
    def _config(self) -> dict[str, str]:
        return VaultRepository(self._git).config

    def _has(self, name: str) -> bool:
        return any(f"filter.{name}.{key}" in self._config for key in ("clean", "process"))

    def _look_up(self, paths: Iterable[str]) -> None:
        if wanted := [path for path in paths if path not in self._attributes]:
            asked = "".join(f"{self._prefix}{path}\0" for path in wanted).encode(errors="surrogateescape")
            fields = self._git.run("check-attr", "-z", "--stdin", "filter", "text", "eol", stdin=asked).output
            words = iter(fields.decode(errors="surrogateescape").split("\0"))
            for path, name, value in zip(words, words, words, strict=False):
                self._attributes.setdefault(path.removeprefix(self._prefix), {})[name] = value

    def _encrypted(self, path: str, data: bytes) -> TreeItem:
        if self._attributes[path]["filter"] == self.name:
            made = self._filtered("hash-object", "-w", "--stdin", f"--path={self._prefix}{path}", stdin=data)
            object_id = made.decode().strip()
            if object_id != self._repository.id_of(data, like=object_id):
                return TreeItem("100644", object_id)
        raise InvalidInput(
            f"Git passes this vault through the filter {self.name!r}, which would leave {path} in the clear, so "
            "nothing was sent. Have .gitattributes give it every .md and .json file of the vault."
        )

    def _filtered(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a command in the checkout, with its key, on the objects of the vault's own repository."""
        variables = {
            "GIT_WORK_TREE": str(self._checkout.top),
            "GIT_OBJECT_DIRECTORY": os.fspath(self._repository.objects),
        }
        # Unless a filter is required, git takes the file as it is when the filter fails.
        settings = (f"filter.{self.name}.required=true", "core.autocrlf=false")
        git = Git(self._checkout.git_folder, self._checkout.top, variables)
        return git.run(*arguments, stdin=stdin, most_bytes=MAX_FILE_BYTES, settings=settings).output
