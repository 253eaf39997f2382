"""Talking to the remote: finding its branch, fetching and pushing, and telling an outage from a lasting failure."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from vault.errors import VaultError, WriteFailed
from vault.projects.remotes import is_local, local_path
from vault.sync.git.command import Git, Result

_HEADS = "refs/heads/"
_SECONDS = 60
_SECONDS_WITH_A_PERSON = 600
_SHA256_CHARS = 64

# Git has one exit code for every failure, so only its words, which `LC_ALL` keeps English, tell them apart.
_TURNED_AWAY = (
    "authentication fail|permission (?:denied|to)|could not read (?:username|password)|repository.* not found"
    "|returned error: 40[134]"
)
_NEXT_STEPS = {
    "host key|identification has changed": (
        "Check the server's key, correct ~/.ssh/known_hosts, and run `memvault sync` in a terminal."
    ),
    "dubious ownership|unsafe repository": (
        "If you trust its owner, allow it: `git config --global --add safe.directory PATH`."
    ),
    r"unable to create .*\.lock": "If no git is running there, delete that lock file.",
    "hash algorithm|mismatched algorithms|object format|unexpected capabilities": (
        "Its `--object-format` differs: delete the vault's .git, and join again."
    ),
    "certificate": "Check the server's certificate, and this machine's clock.",
    "does not appear to be a git repository": "Check the URL: the repository must exist, and may be empty.",
}
_OUTAGE = (
    "could not resolve|name resolution|no answer within|timed out|(?:network|host) is (?:unreachable|down)"
    "|no route to host|connection (?:refused|reset|closed|aborted)|closed by remote host"
    "|(?:failed|unable) to connect"
    "|couldn't connect|broken pipe|early eof|unexpected (?:eof|disconnect)|empty reply|recv failure|send failure"
    r"|ssl_error_syscall|non-properly terminated|returned error: (?:429|5\d\d)|curl (?:18|28|52|55|56|92)\b"
)


class Offline(VaultError):
    """The remote can't be reached just now."""


class RemoteSetup(NamedTuple):
    """What a repository must know of its remote before it fetches."""

    branch: str  # that a plain clone would check out
    is_sha256: bool


class Remote:
    """A remote by its name, such as `origin`, or by its URL. `label` is its URL without credentials."""

    def __init__(
        self, git: Git, name: str, label: str, *, may_prompt: bool, seconds: float = _SECONDS
    ) -> None:
        self._git, self._name, self.label, self._may_prompt = git, name, label, may_prompt
        self._seconds = _SECONDS_WITH_A_PERSON if may_prompt else seconds
        self.tracking = f"refs/remotes/{name}/"  # before the name of each branch that was fetched

    def setup(self, usual_branch: str = "main") -> RemoteSetup:
        """The remote's default branch, so that plain git and other machines agree on it, and its kind of ids."""
        listed = self._require(
            self._ask("ls-remote", "--symref", "--", self._name, "HEAD", _HEADS + "*")
        ).text
        if heads := dict(reversed(pair) for pair in re.findall(rf"^(\w+)\t{_HEADS}(\S+)", listed, re.M)):
            named = re.findall(rf"^ref: {_HEADS}(\S+)", listed, re.M)
            branch = next(name for name in (*named, usual_branch, "main", *heads) if name in heads)
            return RemoteSetup(branch, len(heads[branch]) == _SHA256_CHARS)
        if (folder := self._folder()) and (folder / "HEAD").is_file():
            return _setup_of(folder)
        # Only a clone learns the name of an unborn branch, and only if both gits are 2.31 or later.
        with tempfile.TemporaryDirectory() as empty:
            address = self._git.attempt("ls-remote", "--get-url", "--", self._name).text
            command = ("clone", "--bare", "--quiet", "--template=", "--", address, empty)
            self._require(self._ask(*command, settings=[f"init.defaultBranch={usual_branch}"]))
            return _setup_of(Path(empty))

    def has_default_branch(self) -> bool:
        """Whether a plain clone would check anything out."""
        return bool(self._require(self._ask("ls-remote", "--", self._name, "HEAD")).output)

    def fetch(self) -> None:
        """Bring the `tracking` refs up to date."""
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        self._require(self._ask("fetch", *options, "--", self._name, f"+{_HEADS}*:{self.tracking}*"))

    def push(self, commit: str, branch: str) -> WriteFailed | None:
        """Put a commit on a branch. Gives back the refusal, if any, as another machine may just have been first."""
        options = ("--porcelain", "--no-follow-tags", "--no-recurse-submodules")
        result = self._ask("push", *options, "--", self._name, f"{commit}:{_HEADS}{branch}")
        if not re.search(rb"^!\t", result.output, re.M):
            self._require(result)
            return None
        cause, step = _lasting(result) or (
            result.complaint.rstrip("."),
            "Mend that on the remote, then sync.",
        )
        return WriteFailed(f"{self.label} refused the push: {cause}. {step}")

    def _ask(self, *arguments: str, settings: list[str] | None = None) -> Result:
        return self._git.attempt(
            *arguments, seconds=self._seconds, may_prompt=self._may_prompt, settings=settings or ()
        )

    def _folder(self) -> Path | None:
        return self._git.folder / local_path(self.label) if is_local(self.label) else None

    def _require(self, result: Result) -> Result:
        if result.ok:
            return result
        if (folder := self._folder()) and not any(Path(f"{folder}{end}").exists() for end in ("", ".git")):
            raise Offline(
                f"Can't reach {self.label}: its folder is not there, as when a disk is not mounted."
            )
        if not (known := _lasting(result)):
            if cause := result.line_with(_TURNED_AWAY):
                raise WriteFailed(
                    f"{self.label} turned this machine away: {cause}. "
                    "Check the URL and your credentials, with `memvault sync` in a terminal."
                )
            if cause := result.line_with(_OUTAGE):
                raise Offline(f"Can't reach {self.label}: {cause}.")
        cause, step = known or (
            result.complaint.rstrip("."),
            "Mend what git names, then run `memvault sync`.",
        )
        raise WriteFailed(f"Can't sync with {self.label}: {cause}. {step}")


def _lasting(result: Result) -> tuple[str, str] | None:
    """The cause of a failure that we know, and the next step."""
    found = ((result.line_with(pattern), step) for pattern, step in _NEXT_STEPS.items())
    return next((pair for pair in found if pair[0]), None)


def _setup_of(git_folder: Path) -> RemoteSetup:
    git = Git(git_folder, git_folder)
    branch = git.run("symbolic-ref", "HEAD").text.removeprefix(_HEADS)
    return RemoteSetup(branch, git.attempt("config", "extensions.objectFormat").text == "sha256")
