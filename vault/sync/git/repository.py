"""Reading and making commits without a checkout, so that nothing in them reaches the disk as a file."""

import hashlib
import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vault.sync.git.command import Git

FILE_MODES = ("100644", "100755")
MERGED = "refs/memvault/merged"  # the remote's newest commit whose changes the vault has
SENDING = "refs/memvault/sending"  # our newest commit, which the remote may have even if we never heard so

_NAME_CHARS = 40
_MOST_COMMITS = 200
_COMMITTER = "memvault@localhost"
_SUBJECT = "Sync memory: "
_SEEN = "Seen"  # a trailer that counts, for each machine, the commits whose changes a commit has


class TreeItem(NamedTuple):
    """A file, link or submodule in a commit."""

    mode: str
    id: str
    size: int = 0


Tree = dict[str, TreeItem]  # by path


class Commit(NamedTuple):
    """Who made a commit, and its `Seen` trailer, which is empty if plain git or an earlier release made it."""

    machine: str
    seen: dict[str, int]


def message(summary: str, seen: Mapping[str, int]) -> str:
    """The message of a sync's commit. It quotes no entry, so that a purge has only the files to worry about."""
    counts = " ".join(f"{machine}={count}" for machine, count in sorted(seen.items()))
    return f"{_SUBJECT}{summary}\n\n{_SEEN}: {counts}\n"


class VaultRepository:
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

    @cached_property
    def objects(self) -> Path:
        """The folder of its objects."""
        return self.git.folder / self.git.run("rev-parse", "--git-path", "objects").text

    def refs(self) -> dict[str, str]:
        """The commit of each ref, and of `HEAD`."""
        lines = self.git.attempt("show-ref", "--head").text.splitlines()  # which fails where there is none
        return {name: commit for commit, _, name in (line.partition(" ") for line in lines)}

    def has(self, commit: str) -> bool:
        """Whether a commit is in the repository."""
        is_id = re.fullmatch(r"[0-9a-f]{40,64}", commit)
        return bool(is_id) and self.git.attempt("cat-file", "-e", f"{commit}^{{commit}}").ok

    def is_ancestor(self, older: str, commit: str) -> bool:
        """Whether a commit is, or descends from, another, which need not be in the repository."""
        return older == commit or (self.has(older) and self.common_ancestor(commit, [older]) == older)

    def common_ancestor(self, commit: str, others: Iterable[str]) -> str:
        """The newest commit that `commit` shares with any of the others."""
        known = set(filter(None, others))
        if not (commit and known) or commit in known:
            return commit if known else ""
        return self.git.attempt("merge-base", commit, *known).text

    def commits(self, since: str, commit: str) -> list[Commit]:
        """The commits that came after `since`, newest first."""
        trailer = f"%(trailers:key={_SEEN},valueonly,unfold,separator=%x20)"
        options = (f"--max-count={_MOST_COMMITS}", f"--format=%<({_NAME_CHARS},trunc)%an%x00{trailer}")
        listed = self.git.run("rev-list", *options, commit, *([f"^{since}"] if since else []), "--")
        return [
            Commit(
                _plain(name), {who: int(count) for who, count in re.findall(r"(\w{1,32})=(\d{1,12})", seen)}
            )
            for name, _, seen in (line.partition("\0") for line in listed.text.split("\n")[1::2])
        ]

    def has_syncs_beyond(self, head: str, commit: str) -> bool:
        """Whether `head` descends from any sync's commit that `commit` does not."""
        wanted = ("--max-count=1", f"--committer={_COMMITTER}", f"--grep=^{_SUBJECT}")
        return bool(self.git.run("rev-list", *wanted, head, f"^{commit}", "--").output)

    def versions(self, commit: str, most_commits: int) -> list[tuple[str, TreeItem]]:
        """Each path with each content that it has had up to a commit, newest first."""
        commits = self.git.run("rev-list", f"--max-count={most_commits}", commit, "--").output
        options = ("--stdin", "-r", "-m", "-z", "--root", "--no-commit-id", "--no-renames")
        fields = iter(self.git.run("diff-tree", *options, stdin=commits).output.split(b"\0"))
        found = {
            (path.decode(errors="surrogateescape"), object_id): None
            for about, path in zip(fields, fields, strict=False)
            for _, mode, _, object_id, _ in [about.decode().split()]
            if mode in FILE_MODES
        }
        asked = "".join(f"{object_id}\n" for _, object_id in found).encode()
        sizes = self.git.run("cat-file", "--batch-check=%(objectsize)", stdin=asked).text.split()
        return [
            (path, TreeItem(FILE_MODES[0], i, int(size)))
            for (path, i), size in zip(found, sizes, strict=True)
        ]

    @staticmethod
    def id_of(data: bytes, like: str) -> str:
        """The id that a file would have, in a repository whose ids are `like` this one."""
        return hashlib.new(
            "sha1" if len(like) == 40 else "sha256", b"blob %d\0%b" % (len(data), data)
        ).hexdigest()

    def tree(self, commit: str) -> Tree:
        """Everything in a commit."""
        if commit not in self._trees:
            tree = {}
            for line in self.git.run("ls-tree", "-rlz", "--full-tree", commit).output.split(b"\0")[:-1]:
                about, _, path = line.partition(b"\t")
                mode, _, object_id, size = about.decode().split()
                tree[path.decode(errors="surrogateescape")] = TreeItem(
                    mode, object_id, int(size) if size.isdigit() else 0
                )
            self._trees[commit] = tree
        return self._trees[commit]

    def read(self, items: Mapping[str, TreeItem], *, keep: bool = True) -> dict[str, bytes]:
        """The bytes of each file. What is not to be asked for again need not be kept."""
        blobs = self._blobs if keep else {}
        if wanted := {item.id: item.size for item in items.values() if item.id not in blobs}:
            asked = "".join(f"{object_id}\n" for object_id in wanted).encode()
            most = sum(wanted.values()) + 2 * len(wanted)
            output, done = self.git.run("cat-file", "--batch=", stdin=asked, most_bytes=most).output, 0
            for object_id, size in wanted.items():
                blobs[object_id] = output[done + 1 : done + 1 + size]
                done += size + 2
        return {name: blobs[item.id] for name, item in items.items()}

    def commit(
        self,
        parents: Sequence[str],
        changes: Mapping[str, bytes | TreeItem | None],
        message: str,
        time: float,
        ref: str = SENDING,
    ) -> str:
        """Make a commit that differs from its first parent by these files, with `None` for a deletion.

        `fast-import` needs no identity, and runs no hook, filter or signer.
        """
        committer = f"{self.machine} <{_COMMITTER}> {max(int(time), 0)} +0000"
        lines = [f"commit {ref}\nmark :1\ncommitter {committer}\n".encode(), *_data(message.encode())]
        for word, parent in zip(("from", "merge"), filter(None, parents), strict=False):
            lines.append(f"{word} {parent}\n".encode())
        for path, content in sorted(changes.items(), key=lambda change: change[1] is not None):
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape")) + '"'
            if content is None:
                lines.append(f"D {quoted}\n".encode())
            elif isinstance(content, TreeItem):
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
