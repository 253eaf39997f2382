"""The local model that turns text into vectors."""

import functools
import hashlib
import re
import threading
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, pairwise

import numpy as np

from vault.recall.arrays import Floats, unit
from vault.recall.embed.download import ModelFiles, ModelSource
from vault.recall.embed.loading import begin_loading, load

# A vector blurs what it covers, so a long text gets one for every few sentences.
PASSAGE_TOKENS = 96
# What a message answers stands at the end of the reply before it.
ENDING_CHARS = 400
_MOST_PASSAGES = 64
_BATCH = 12
_LONGEST_TEXT = 200_000
# An English model knows a few hundred Chinese or Cyrillic characters, and nothing of what they mean.
_TOKENS_TO_READ_A_SCRIPT = 1000
_BEYOND_LATIN = re.compile("[^\x00-\u036f\u1e00-\u206f]+")
_UNRELATED = (
    "The invoice is overdue.",
    "Owls hunt at night.",
    "She tuned her violin.",
    "Restart the router.",
)
_LOOK_AGAIN_SECONDS = 0.5


class EmbeddingModel:
    """A loaded sentence-embedding model with mean pooling. Several threads may call it at once."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        self.name = name
        self._ahead: dict[tuple[int, ...], Future[Floats]] = {}
        self._tokenizer, self._session = load(files)
        self._inputs = [needed.name for needed in self._session.get_inputs()]
        self._opening, *self._closing = self._tokenizer.encode("", padding=None).ids
        # A tokenizer that does not fit the weights fails here, and not in some later search.
        self.width: int = self._states([[self._tokenizer.get_vocab_size() - 1]]).shape[2]
        self.fingerprint = _fingerprint(files)
        probes = np.concatenate(self.embed(_UNRELATED))
        # Unrelated texts have a cosine near 0 in some models and near 0.7 in others.
        self.baseline = float(np.clip((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean(), 0, 0.9))

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, a unit vector for each of its passages, and none if the model can't read it.

        Short texts of like length go faster together. But a quantized model scales a batch as a whole,
        so a text's vectors then differ by rounding from those that it gets alone.
        """
        by_text = [self._passages(text[:_LONGEST_TEXT]) for text in texts]
        passages = list(chain(*by_text))
        vectors = np.empty((len(passages), self.width), np.float32)
        by_length = sorted(range(len(passages)), key=lambda row: len(passages[row]))
        for start in range(0, len(passages), _BATCH):
            rows = by_length[start : start + _BATCH]
            vectors[rows] = unit(self._states([passages[row] for row in rows]).sum(axis=1))
        return np.split(vectors, np.cumsum([len(own) for own in by_text[:-1]], dtype=int))

    def embed_tokens(self, tokens: list[int]) -> Floats:
        """A vector for each token of a passage, in its context. Their sum points as the passage's vector does."""
        ahead = self._ahead.pop(tuple(tokens), None)
        # On a busy machine the other thread may not have begun, and then there is no use in waiting for it.
        states = (ahead.result() if ahead and not ahead.cancel() else self._states([tokens]))[0]
        marks = states[0] + states[1 + len(tokens) :].sum(axis=0)
        own: Floats = states[1 : 1 + len(tokens)] + marks / len(tokens)
        return own

    def begin(self, text: str, beside: ThreadPoolExecutor) -> None:
        """Start on a text's last passage in another thread, for `embed_tokens` to pick up."""
        if tokens := self.tokens(self.readable(text[-ENDING_CHARS:]))[-PASSAGE_TOKENS:]:
            self._ahead = {tuple(tokens): beside.submit(self._states, [tokens])}

    def tokens(self, text: str) -> list[int]:
        """A text's token numbers."""
        whole = text if text.isascii() else text.encode(errors="replace").decode()
        return list(
            self._tokenizer.encode(whole, add_special_tokens=False, padding=None, truncation=None).ids
        )

    def is_word(self, word: str) -> bool:
        """Whether the model knows a word whole, which a misspelt one rarely is."""
        return len(self.tokens(word)) == 1

    def readable(self, text: str) -> str:
        """A text without what is written in scripts that the model can't read."""
        if text.isascii():
            return text
        return _BEYOND_LATIN.sub(self._readable_run, unicodedata.normalize("NFKC", text))

    def can_read(self, text: str) -> bool:
        """Whether most of a text is in scripts that the model reads."""
        # The vector of a path in a Chinese sentence would pass for the meaning of the sentence.
        return _bulk(self.readable(text)) * 2 > _bulk(text)

    def _readable_run(self, run: re.Match[str]) -> str:
        letter = next(filter(str.isalpha, run[0]), None)
        return run[0] if letter is None or _script(letter) in self._scripts else " "

    @functools.cached_property
    def _scripts(self) -> set[str]:
        endings = Counter(token[-1] for token in self._tokenizer.get_vocab() if not token.isascii())
        tokens: Counter[str] = Counter()
        for letter, count in endings.items():
            tokens[_script(letter)] += count
        return {script for script, count in tokens.items() if count >= _TOKENS_TO_READ_A_SCRIPT}

    def _passages(self, text: str) -> list[list[int]]:
        passages = split_passages(self.tokens(self.readable(text))) if self.can_read(text) else []
        if len(passages) > _MOST_PASSAGES:
            return [passages[i] for i in np.linspace(0, len(passages) - 1, _MOST_PASSAGES, dtype=int)]
        return passages

    def _states(self, passages: list[list[int]]) -> Floats:
        """A vector for each token of each passage, and zeros after the end of a shorter one."""
        framed = [[self._opening, *tokens, *self._closing] for tokens in passages]
        ids, mask, types = np.zeros((3, len(framed), max(map(len, framed))), np.int64)
        for row, tokens in enumerate(framed):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        states: Floats = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if len(framed) > 1:
            states[mask == 0] = 0
        return states


class Embedder:
    """A model by hub name or folder, loaded on first use. One can serve several indexes."""

    def __init__(self, model: str) -> None:
        self.name = model
        self.model: EmbeddingModel | None = None
        self.problem: str | None = None
        self._source = ModelSource(model)
        self._next_look = 0.0
        self._lock = threading.Lock()
        self._beside = ThreadPoolExecutor(1, "memvault-query")

    def expect(self, text: str) -> None:
        """Begin to load the model, or else to embed a text, while the caller does the rest of a search.

        Neither holds the interpreter for long, so a second core does most of it. This fetches nothing.
        """
        with suppress(RuntimeError):  # Python starts no thread once it is ending
            if self.model:
                self.model.begin(text, self._beside)
            elif not self._next_look:
                begin_loading(self._source.files())

    def load(self) -> EmbeddingModel | None:
        """The model, if it is on this machine. If not, it is being downloaded or `problem` says why not."""
        with self._lock:
            if self.model is None and time.monotonic() >= self._next_look:
                self._next_look = time.monotonic() + _LOOK_AGAIN_SECONDS
                if files := self._source.files():
                    self._open(files)
                else:
                    self.problem = self._source.fetch()
            return self.model

    def absence(self) -> str | None:
        """Why there is no model to load, if so. This neither loads nor fetches one."""
        if self.model or (self.problem is None and self._source.files()):
            return None
        waiting = "is being downloaded" if self._next_look else "will be downloaded at the first search"
        return self.problem or self._source.obstacle() or f"{self.name} {waiting}"

    def _open(self, files: ModelFiles) -> None:
        try:
            self.model, self.problem = EmbeddingModel(self.name, files), None
        except Exception as error:  # noqa: BLE001 - onnxruntime and tokenizers raise plain Exception
            cause = str(error).strip().partition("\n")[0][:200]
            self.problem = f"the model in {files.tokenizer.parent} can't be loaded ({cause})"
            self._next_look = float("inf")


def split_passages(tokens: list[int]) -> list[list[int]]:
    """Tokens in passages of equal length."""
    count = -(-len(tokens) // PASSAGE_TOKENS)
    return [tokens[a:b] for a, b in pairwise(len(tokens) * i // max(count, 1) for i in range(count + 1))]


def _bulk(text: str) -> int:
    """How much a text says. In UTF-8 a Chinese character takes three letters' room, and says as much."""
    return len(text.encode(errors="replace")) - text.count(" ")


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _fingerprint(files: ModelFiles) -> str:
    """Names a model's vectors by a sample of its weights, so that a replaced model is not mistaken for the old."""
    size = files.weights.stat().st_size
    digest = hashlib.blake2b(
        f"{PASSAGE_TOKENS} {size} {files.tokenizer.stat().st_size}".encode(), digest_size=6
    )
    with files.weights.open("rb") as weights:
        for part in range(16):
            weights.seek(size * part // 16)
            digest.update(weights.read(4096))
    return digest.hexdigest()
