"""The local model that turns text into vectors."""

import os
import threading

import numpy as np
from numpy.typing import NDArray

from vault.recall.download import ModelFiles, ModelSource

Floats = NDArray[np.float32]


class Model:
    """A loaded sentence-embedding model. Safe to call from several threads."""

    def __init__(self, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()

    def embed(self, text: str) -> Floats:
        """A unit vector for the text."""
        ids = np.array([self._tokenizer.encode(text[:2000], padding=None, truncation=None).ids[:128]])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Floats = self._session.run(None, feed)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


class Embedder:
    """A model by hub name or folder, loaded on first use. One can serve several indexes."""

    def __init__(self, model: str) -> None:
        self.name = model
        self.problem: str | None = None
        self._source = ModelSource(model)
        self._model: Model | None = None
        self._lock = threading.Lock()

    def load(self) -> Model | None:
        """The model if it is on this machine. If not, a download starts, or `problem` says why not."""
        with self._lock:
            if self._model is None:
                if files := self._source.files():
                    self._model = Model(files)
                else:
                    self.problem = self._source.fetch()
            return self._model
