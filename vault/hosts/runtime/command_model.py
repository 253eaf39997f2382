"""A host's model, borrowed by running the host's own command once for each request."""

import os
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from vault.errors import ModelError, ModelTimeout
from vault.llm.model import Reply, Request
from vault.settings import inspect_settings

# Should the host run our hooks in spite of its flags, they neither capture our request nor add memory to it.
_NO_MEMORY = {"MEMVAULT_CAPTURE": "false", "MEMVAULT_INJECT": "false"}
_CAUSE_CHARS = 200


class CommandModel(ABC):
    """The command runs in an empty folder, so that no project's settings or instructions apply."""

    is_slow = True
    program: ClassVar[str]
    variables: ClassVar[Mapping[str, str]] = {}

    def is_installed(self) -> bool:
        """Whether the program is on the PATH."""
        return shutil.which(self.program) is not None

    def warnings(self) -> list[str]:
        """A line if the model should be borrowed and can't be."""
        settings = inspect_settings()
        if settings.llm_url or not settings.borrow_model or self.is_installed():
            return []
        return [
            f"`{self.program}` is not on the PATH, so until it is or llm_url is set, only “remember …” is learned."
        ]

    def complete(self, request: Request) -> Reply:
        """Answer one request."""
        if not inspect_settings().borrow_model:  # a process that waits for more turns has older settings
            raise ModelError("borrow_model has been switched off")
        with tempfile.TemporaryDirectory(prefix="memvault-", ignore_cleanup_errors=True) as folder:
            instructions = Path(folder, "instructions.txt")
            instructions.write_text(request.system, "utf-8")
            try:
                done = subprocess.run(
                    [shutil.which(self.program) or self.program, *self.arguments(instructions)],
                    input=request.prompt,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=folder,
                    env={**os.environ, **_NO_MEMORY, **self.variables},
                    timeout=request.timeout,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except subprocess.TimeoutExpired:
                raise ModelTimeout(f"`{self.program}` took longer than {request.timeout:g} s") from None
            except OSError as error:
                raise ModelError(f"`{self.program}` can't be run: {error.strerror}") from None
        if reply := self.read(done.stdout):
            return reply
        raise self.failure(done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}")

    def failure(self, cause: object) -> ModelError:
        """The error for a run that gave no answer."""
        from vault.text.secrets import mask

        return ModelError(f"`{self.program}` gave no answer: {mask(str(cause))[:_CAUSE_CHARS]}")

    @abstractmethod
    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools, given the system prompt's file. The prompt is piped in."""

    @abstractmethod
    def read(self, output: str) -> Reply | None:
        """The reply in the command's output, if there is one. It raises a `failure` that the output names."""
