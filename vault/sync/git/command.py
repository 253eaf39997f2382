"""Running the system's git, so that it starts no hook, asks nothing unbidden and can't flood or stall us."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault.errors import InvalidInput, WriteFailed
from vault.sync.git.urls import without_credentials

_SECONDS = 120
_MOST_BYTES = 2**24
_COMPLAINT_LINES, _COMPLAINT_CHARS = 3, 300
_NO_NEWS = (
    "hint:",
    "To ",
    "Please make sure you have",
    "and the repository exists",
    "failed to push some refs",
)
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    "gc.auto=500",  # each sync leaves a whole sidecar as a loose object
    "core.compression=1",  # a large sidecar is compressed several times in each sync
    "push.gpgSign=false",
)
# Git sets these for its hooks, where they would point us at another repository.
_OF_ANOTHER_REPOSITORY = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
_ALWAYS = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Result(NamedTuple):
    """What a git command gave."""

    ok: bool
    output: bytes
    said: list[str]  # the lines of its errors, printable and with no credentials

    @property
    def complaint(self) -> str:
        """Why it failed, on one line. Git's own verdict comes after whatever a server or ssh has to say."""
        return " ".join(self.said[-_COMPLAINT_LINES:])[-_COMPLAINT_CHARS:] or "no reason given"

    def line_with(self, pattern: str) -> str:
        """The first line of its errors that matches, less its full stop; empty if none does."""
        found = (line for line in self.said if re.search(pattern, line, re.I))
        return next(found, "")[:_COMPLAINT_CHARS].strip("@. ")

    @property
    def text(self) -> str:
        """The output, less its last line end."""
        return os.fsdecode(self.output).removesuffix("\n")


class Git:
    """Git, for the repository whose own files are in `git_folder`. Commands start in `folder`."""

    def __init__(self, git_folder: Path, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        program = shutil.which("git")
        if not (program and Path(program).is_absolute()):
            raise InvalidInput("Syncing needs git, which is not installed or not on the PATH.")
        self.folder = folder
        self._program = program
        self._variables = {n: v for n, v in os.environ.items() if n not in _OF_ANOTHER_REPOSITORY} | _ALWAYS
        self._variables |= variables or {}
        self._repository = f"--git-dir={git_folder}"

    def run(
        self, *arguments: str, stdin: bytes = b"", most_bytes: int = _MOST_BYTES, settings: Iterable[str] = ()
    ) -> Result:
        """Run a command that should not fail; raises `WriteFailed` if it does."""
        result = self.attempt(*arguments, stdin=stdin, most_bytes=most_bytes, settings=settings)
        if lock := "" if result.ok else result.line_with(r"unable to create .*\.lock"):
            raise WriteFailed(f"Git is locked: {lock}. If no git is running there, delete that lock file.")
        if not result.ok:
            raise WriteFailed(f"`git {arguments[0]}` failed for {self.folder}: {result.complaint}")
        return result

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        most_bytes: int = _MOST_BYTES,
        seconds: float = _SECONDS,
        may_prompt: bool = False,
        settings: Iterable[str] = (),
    ) -> Result:
        """Run a command, and stop it once it has taken `seconds` or written `most_bytes`."""
        repository = [] if arguments[0] in ("init", "clone") else [self._repository]
        options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
        # Files, unlike pipes, stay whole if we are killed, and an ssh master that lingers can't hold us up.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            with subprocess.Popen(
                [self._program, *options, *repository, *arguments],
                cwd=self.folder,
                env=self._variables if may_prompt else self._variables | _NO_PROMPTS,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                # With no terminal ssh can't prompt, and git outlives a kill of ours and clears its locks.
                start_new_session=not may_prompt,
                creationflags=0 if may_prompt else getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process:
                output, why_stopped = _output_of(process, most_bytes, seconds, has_group=not may_prompt)
            errors.seek(max(errors.seek(0, os.SEEK_END) - 2**14, 0))
            said = errors.read().decode(errors="replace")
        return Result(not (process.returncode or why_stopped), output, _lines(why_stopped or said))


def _output_of(
    process: subprocess.Popen[bytes], most_bytes: int, seconds: float, *, has_group: bool
) -> tuple[bytes, str]:
    """What a process writes, and why it was stopped if it was."""
    reasons: list[str] = []

    def stop(reason: str) -> None:
        reasons.append(reason)
        with suppress(OSError):
            if has_group and sys.platform != "win32":
                os.killpg(process.pid, signal.SIGTERM)
            else:
                process.terminate()

    assert process.stdout
    timer = threading.Timer(seconds, stop, [f"no answer within {seconds:g} s"])
    timer.daemon = True
    timer.start()
    try:
        output = process.stdout.read(most_bytes + 1)
        if len(output) > most_bytes:
            stop("the repository holds far more files than a vault does")
        process.stdout.close()
        process.wait()
    except BaseException:
        stop("interrupted")
        raise
    finally:
        timer.cancel()
    return output, "".join(reasons[:1])


def _lines(said: str) -> list[str]:
    lines = (line.strip().removeprefix("fatal: ").removeprefix("error: ") for line in said.splitlines())
    kept = (line for line in lines if line and not line.startswith(_NO_NEWS))
    return ["".join(filter(str.isprintable, without_credentials(line))) for line in kept]
