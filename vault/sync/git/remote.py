"""Talking to the remote: finding its branch, fetching and pushing."""

import re
import tempfile
from pathlib import Path

from vault.errors import VaultError, WriteFailed
from vault.sync.git.command import Git, Result

_HEADS = "refs/heads/"
_SECONDS = 60
_SECONDS_WITH_A_PERSON = 600
# Git has one exit code for all of these. Waiting mends none of them, as it does a lost connection.
_TURNED_AWAY = re.compile(
    "authentication failed|permission (?:denied|to)|could not read (?:username|password)|host key"
    "|repository.* not found|returned error: 40[134]|certificate",
    re.I,
)


class Offline(VaultError):
    """The remote can't be reached just now."""


class Remote:
    """A remote by its name, such as `origin`, or by its URL. `label` is how messages name it."""

    def __init__(
        self, git: Git, name: str, label: str, *, may_prompt: bool, seconds: float = _SECONDS
    ) -> None:
        self._git, self._name, self._label, self._may_prompt = git, name, label, may_prompt
        self._seconds = _SECONDS_WITH_A_PERSON if may_prompt else seconds

    def default_branch(self) -> str:
        """The branch that a plain clone would check out, so that plain git and other machines agree on it."""
        listed = self._require(self._ask("ls-remote", "--symref", "--", self._name, "HEAD", _HEADS + "*"))
        if branches := re.findall(rf"^(?:ref: |\w+\t){_HEADS}(\S+)", listed.text, re.M):
            is_named = listed.text.startswith("ref: ")
            return "main" if "main" in branches and not is_named else str(branches[0])
        with tempfile.TemporaryDirectory() as empty:  # only a clone learns the name of an unborn branch
            self._require(self._ask("clone", "--bare", "--quiet", "--template=", "--", self._name, empty))
            return Git(Path(empty), Path(empty)).run("symbolic-ref", "HEAD").text.removeprefix(_HEADS)

    def fetch(self, branch: str) -> str:
        """Fetch, and give back the ref that now stands for a branch; it is missing if the branch is."""
        tracking = f"refs/remotes/{self._name}/"
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        self._require(self._ask("fetch", *options, "--", self._name, f"+{_HEADS}*:{tracking}*"))
        return tracking + branch

    def push(self, commit: str, branch: str) -> str:
        """Put a commit on a branch. Gives back why the remote refused it, if it did."""
        options = ("--porcelain", "--no-follow-tags", "--no-recurse-submodules")
        result = self._ask("push", *options, "--", self._name, f"{commit}:{_HEADS}{branch}")
        if re.search(rb"^!\t", result.output, re.M):
            return result.complaint or "no reason given"
        self._require(result)
        return ""

    def _ask(self, *arguments: str) -> Result:
        return self._git.attempt(*arguments, seconds=self._seconds, may_prompt=self._may_prompt)

    def _require(self, result: Result) -> Result:
        if result.ok:
            return result
        cause = result.complaint.rstrip(".")
        if _TURNED_AWAY.search(cause):
            raise WriteFailed(
                f"{self._label} turned this machine away: {cause}. "
                "Check the URL and your credentials, with `memvault sync` in a terminal."
            )
        raise Offline(f"Can't reach {self._label}: {cause}.")
