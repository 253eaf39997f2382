"""Running the system's git, so that it starts no hook, asks nothing unbidden and can't flood or stall us."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault.errors import InvalidInput, WriteFailed
from vault.sync.git.urls import without_credentials

_SECONDS = 120
_MOST_BYTES = 2**24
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
    complaint: str  # on one line, with no credentials

    @property
    def text(self) -> str:
        """The output, less its last line end."""
        return os.fsdecode(self.output).removesuffix("\n")


class Git:
    """Git, for the repository whose own files are in `git_folder`. Commands start in `folder`."""

    def __init__(self, git_folder: Path, folder: Path) -> None:
        program = shutil.which("git")
        if not (program and Path(program).is_absolute()):
            raise InvalidInput("Syncing needs git, which is not installed or not on the PATH.")
        self.folder = folder
        self._command = [program, *(word for setting in _SETTINGS for word in ("-c", setting))]
        self._variables = {n: v for n, v in os.environ.items() if n not in _OF_ANOTHER_REPOSITORY} | _ALWAYS
        self._repository = f"--git-dir={git_folder}"

    def run(self, *arguments: str, stdin: bytes = b"", most_bytes: int = _MOST_BYTES) -> Result:
        """Run a command that should not fail; raises `WriteFailed` if it does."""
        result = self.attempt(*arguments, stdin=stdin, most_bytes=most_bytes)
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
    ) -> Result:
        """Run a command, and stop it once it has taken `seconds` or written `most_bytes`."""
        repository = [] if arguments[0] in ("init", "clone") else [self._repository]
        # Files, unlike pipes, stay whole if we are killed, and an ssh master that lingers can't hold us up.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            with subprocess.Popen(
                [*self._command, *repository, *arguments],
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
            errors.seek(0)
            said = errors.read(2**14).decode(errors="replace")
        return Result(not (process.returncode or why_stopped), output, why_stopped or _one_line(said))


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


def _one_line(said: str) -> str:
    lines = (line.strip().removeprefix("fatal: ").removeprefix("error: ") for line in said.splitlines())
    kept = [line for line in lines if line and not line.startswith(("hint:", "To "))][:2]
    return "".join(filter(str.isprintable, without_credentials(" ".join(kept))))[:300]
