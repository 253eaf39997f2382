"""Finding an embedding model's files, and fetching them from the hub once.

The download runs as a process of its own, so it finishes even when the command that started it
has long exited. It leaves a note that tells every other process to wait, or why it failed.
"""

import os
import re
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault.system.atomic import write_atomically
from vault.system.processes import start_detached
from vault.system.proxies import proxy_variables

RETRY_SECONDS = 600
_STARTUP_SECONDS = 15
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class ModelFiles(NamedTuple):
    """The two files that make a model."""

    tokenizer: Path
    weights: Path


class ModelSource:
    """A model named by its hub name or its folder."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._started = False
        cache, repository = hub_cache(), "models--" + model.replace("/", "--")
        self._repository = cache / repository
        self._note = cache / ".locks" / repository / "memvault.txt"

    def files(self) -> ModelFiles | None:
        """The files, if they are on this machine."""
        try:
            folder = Path(self._model).expanduser()
            if self._on_hub():
                revision = (self._repository / "refs" / "main").read_text("ascii").strip()
                folder = self._repository / "snapshots" / revision
            weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
            found = weights and (folder / _TOKENIZER).is_file()
        except (OSError, ValueError, RuntimeError):
            return None
        return ModelFiles(folder / _TOKENIZER, weights) if weights and found else None

    def obstacle(self) -> str | None:
        """Why the model is not to be downloaded now, if so."""
        if not self._on_hub():
            return f"{self._model} is neither a hub name nor a folder with {_TOKENIZER} and model.onnx"
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            return f"{self._model} is not downloaded and HF_HUB_OFFLINE is set"
        failure, age = self._read_note()
        if failure and age < RETRY_SECONDS:
            return (
                f"{self._model} could not be downloaded ({failure}); where huggingface.co is out of reach, "
                "set HF_ENDPOINT to a mirror; `memvault doctor` tries again now"
            )
        return None

    def fetch(self) -> str | None:
        """See that a download is under way, without waiting. Returns why none is, if so."""
        if obstacle := self.obstacle():
            return obstacle
        failure, age = self._read_note()
        try:
            if not failure and (age < _STARTUP_SECONDS or self._is_downloading() or self.files()):
                return None
            if self._started and not failure:
                self._leave_note("the download was interrupted")
            else:
                self._start()
        except OSError as error:
            return f"{self._model} can't be downloaded into {hub_cache()}: {error.strerror}"
        return self.obstacle()

    def download(self) -> None:
        """Fetch the files now, and leave a note if that fails."""
        from filelock import FileLock

        from vault.llm.address import shown_url

        with FileLock(self._note.with_suffix(".lock")):
            try:
                _download(self._model)
            except Exception as error:  # noqa: BLE001 - the hub client's errors share no base
                # The client's own words are about its cache, and not about the network.
                cause = error.__cause__ or error
                said = " ".join(map(shown_url, f"{type(cause).__name__}: {cause}".split()))
                self._leave_note(textwrap.shorten(said, 120, placeholder="…"))

    def forget_failure(self) -> None:
        """Let the next look try the download again at once."""
        if self._read_note()[0]:
            self._note.unlink(missing_ok=True)

    def _on_hub(self) -> bool:
        return _HUB_NAME.fullmatch(self._model) is not None and not Path(self._model).is_dir()

    def _read_note(self) -> tuple[str, float]:
        try:
            return self._note.read_text("utf-8", "replace"), abs(time.time() - self._note.stat().st_mtime)
        except OSError:
            return "", float("inf")

    def _leave_note(self, failure: str) -> None:
        write_atomically(self._note, failure.encode(errors="replace"), durable=False)

    def _is_downloading(self) -> bool:
        from filelock import FileLock, Timeout

        with suppress(Timeout), FileLock(self._note.with_suffix(".lock"), timeout=0):
            return False
        return True

    def _start(self) -> None:
        self._leave_note("")
        self._started = True
        variables = {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(Path(__file__).parents[3])}
        start_detached(__name__, self._model, variables=proxy_variables() | variables)


def hub_cache() -> Path:
    """Where huggingface_hub keeps models. Importing it to ask would double a cold search's time."""
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("HF_HOME", f"{caches}/huggingface")
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(named or f"{home}/hub")).expanduser()


def _download(model: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    hf_hub_download(model, _TOKENIZER, cache_dir=hub_cache())
    for name in _WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            hf_hub_download(model, name, cache_dir=hub_cache())
            return
    raise FileNotFoundError("it has no ONNX weights")


if __name__ == "__main__":
    ModelSource(sys.argv[1]).download()
