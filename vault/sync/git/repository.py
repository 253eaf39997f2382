"""Reading and making commits without a checkout, so that nothing in them reaches the disk as a file."""

import os
import socket
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vault.sync.git.command import Git

FILE_MODES = ("100644", "100755")
MERGED = "refs/memvault/merged"  # the remote's newest commit whose changes the vault has
SENDING = "refs/memvault/sending"  # our newest commit, which the remote may have even if we never heard so

_NAME_CHARS = 40
_MOST_COMMITS = 200


class Item(NamedTuple):
    """A file, link or submodule in a commit."""

    mode: str
    id: str
    size: int = 0


Tree = dict[str, Item]  # by path


class Repository:
    """The commits that carry a vault. A commit is named by its id, and "" stands for none."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._trees: dict[str, Tree] = {"": {}}
        self._blobs: dict[str, bytes] = {}

    @cached_property
    def config(self) -> dict[str, str]:
        """Git's settings as they were when first asked for."""
        settings = self.git.run("config", "--list", "-z").text.split("\0")
        return {key: value for key, _, value in (setting.partition("\n") for setting in settings)}

    @property
    def machine(self) -> str:
        """The name that this machine's commits carry."""
        return _plain(self.config.get("memvault.machine") or socket.gethostname().partition(".")[0])

    def resolve(self, *names: str) -> list[str]:
        """The commit that each ref names."""
        asked = os.fsencode("".join(f"{name}^{{commit}}\n" for name in names))
        lines = self.git.run("cat-file", "--batch-check=%(objectname)", stdin=asked).text.split("\n")
        return ["" if " " in line else line for line in lines]

    def common_ancestor(self, commit: str, others: Iterable[str]) -> str:
        """The newest commit that `commit` shares with any of the others."""
        known = set(filter(None, others))
        if not (commit and known) or commit in known:
            return commit if known else ""
        return self.git.attempt("merge-base", commit, *known).text

    def machines(self, since: str, commit: str) -> list[str]:
        """The author of each commit that came after `since`, newest first."""
        options = (f"--max-count={_MOST_COMMITS}", f"--format=%<({_NAME_CHARS},trunc)%an")
        listed = self.git.run("rev-list", *options, commit, *([f"^{since}"] if since else []), "--")
        return [_plain(name) for name in listed.text.split("\n")[1::2]]

    def tree(self, commit: str) -> Tree:
        """Everything in a commit."""
        if commit not in self._trees:
            tree = {}
            for line in self.git.run("ls-tree", "-rlz", "--full-tree", commit).output.split(b"\0")[:-1]:
                about, _, path = line.partition(b"\t")
                mode, _, object_id, size = about.decode().split()
                tree[path.decode(errors="surrogateescape")] = Item(
                    mode, object_id, int(size) if size.isdigit() else 0
                )
            self._trees[commit] = tree
        return self._trees[commit]

    def read(self, items: Mapping[str, Item]) -> dict[str, bytes]:
        """The bytes of each file."""
        if wanted := {item.id: item.size for item in items.values() if item.id not in self._blobs}:
            asked = "".join(f"{object_id}\n" for object_id in wanted).encode()
            most = sum(wanted.values()) + 2 * len(wanted)
            output, done = self.git.run("cat-file", "--batch=", stdin=asked, most_bytes=most).output, 0
            for object_id, size in wanted.items():
                self._blobs[object_id] = output[done + 1 : done + 1 + size]
                done += size + 2
        return {name: self._blobs[item.id] for name, item in items.items()}

    def commit(
        self,
        parents: Sequence[str],
        changes: Mapping[str, bytes | Item | None],
        message: str,
        time: float,
        ref: str = SENDING,
    ) -> str:
        """Make a commit that differs from its first parent by these files, with `None` for a deletion.

        `fast-import` needs no identity, and runs no hook, filter or signer.
        """
        committer = f"{self.machine} <memvault@localhost> {max(int(time), 0)} +0000"
        lines = [f"commit {ref}\nmark :1\ncommitter {committer}\n".encode(), *_data(message.encode())]
        for word, parent in zip(("from", "merge"), filter(None, parents), strict=False):
            lines.append(f"{word} {parent}\n".encode())
        for path, content in sorted(changes.items(), key=lambda change: change[1] is not None):
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape")) + '"'
            if content is None:
                lines.append(f"D {quoted}\n".encode())
            elif isinstance(content, Item):
                lines.append(f"M {content.mode} {content.id} {quoted}\n".encode())
            else:
                lines += [f"M 100644 inline {quoted}\n".encode(), *_data(content)]
        stream = b"".join([*lines, b"\nget-mark :1\ndone\n"])
        return self.git.run("fast-import", "--quiet", "--force", "--done", stdin=stream).text

    def note_merged(self, commit: str) -> None:
        """Record that the vault has every change up to this commit."""
        self.git.run("update-ref", MERGED, commit)


def _data(content: bytes) -> list[bytes]:
    return [b"data %d\n" % len(content), content, b"\n"]


def _plain(name: str) -> str:
    kept = "".join(c for c in name if c.isprintable() and c not in "<>")
    return kept[:_NAME_CHARS].strip() or "another machine"
