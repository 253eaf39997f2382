"""Reading a model's two files on another core, which a one-shot command starts before anything else."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tokenizers import Tokenizer

from vault.recall.embed.download import ModelFiles

# A model's tokenizer and its session. Neither holds the interpreter while it loads.
_Parts = tuple[Future[Any], Future[Any]]
_begun: dict[ModelFiles, _Parts] = {}


def begin_loading(files: ModelFiles | None) -> None:
    """Start on a model that `load` is about to be asked for, if it is on this machine."""
    if files and files not in _begun:
        _begun[files] = _begin(files)


def load(files: ModelFiles) -> tuple[Any, Any]:
    """A model's tokenizer and its session."""
    tokenizer, session = _begun.pop(files) if files in _begun else _begin(files)
    return tokenizer.result(), session.result()


def _begin(files: ModelFiles) -> _Parts:
    beside = ThreadPoolExecutor(2, "memvault-load")
    tokenizer = beside.submit(lambda: Tokenizer.from_file(files.tokenizer).compile())
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # An import does hold the interpreter, so it is soonest done in this thread. `load` reports its failure.
    with suppress(ImportError):
        import onnxruntime  # type: ignore[import-untyped]  # noqa: F401
    session = beside.submit(_open_session, files)
    beside.shutdown(wait=False)
    return tokenizer, session


def _open_session(files: ModelFiles) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Texts are short, so one thread for each text beats several threads on one.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
