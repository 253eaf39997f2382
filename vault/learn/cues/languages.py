"""Which languages a person writes, as far as code can tell, and samples from which a model can tell the rest."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import Turn
from vault.learn.prompts import audience
from vault.store.store import Store
from vault.text.fence import as_data

# Japanese comes before Chinese, whose characters it shares.
_SCRIPTS = {
    "Japanese": re.compile("[\u3041-\u30fa]"),
    "Chinese": re.compile("[\u3400-\u9fff]"),
    "Korean": re.compile("[\uac00-\ud7af]"),
    "Thai": re.compile("[\u0e00-\u0e7f]"),
    "Greek": re.compile("[\u0370-\u03ff]"),
    "Hebrew": re.compile("[\u0590-\u05ff]"),
    "a language in Cyrillic script": re.compile("[\u0400-\u04ff]"),
    "a language in Arabic script": re.compile("[\u0600-\u06ff]"),
    "a language in Devanagari script": re.compile("[\u0900-\u097f]"),
}
_TURNS_READ, _ENTRIES_READ, _CHARS_READ = 200, 2_000, 300
_SAMPLES, _SAMPLE_CHARS = 6, 80
_SHORT_WORD = re.compile(r"\b[^\W\d_]{2,4}\b")


class Writing(NamedTuple):
    """The languages of a person that have a script of their own, and some sentences that they typed."""

    languages: tuple[str, ...]
    typed: Sequence[str]

    def is_covered_by(self, cues: Sequence[str]) -> bool:
        """Whether there are cues in each of these scripts."""
        return all(any(map(_SCRIPTS[name].search, cues)) for name in self.languages)

    def samples(self) -> list[str]:
        """A few sentences with few short words in common, as sentences in different languages have."""
        texts = [" ".join(text.split())[:_SAMPLE_CHARS] for text in self.typed]
        words = {text: {*_SHORT_WORD.findall(text.lower()), _script_of(text)} - {""} for text in texts}
        counts = Counter(word for found in words.values() for word in found)
        chosen: list[str] = []
        # Each pick has the commonest short words that no earlier pick had.
        while words and len(chosen) < _SAMPLES:
            chosen.append(max(words, key=lambda text: sum(counts[word] for word in words[text])))
            for word in words.pop(chosen[-1]):
                counts[word] = 0
        return chosen


def writing_of(
    store: Store, person: str, chat: str, may_quote: Callable[[str, str], bool] = lambda *_: True
) -> Writing:
    """How a person writes in a chat, going by their latest turns and by their entries.

    `may_quote` says, of a turn's route and folder, whether it may serve as a sample.
    """
    query = (
        "SELECT substr(user, 1, 1000), route, workspace FROM turns WHERE person = ? AND chat = ? "
        "ORDER BY id DESC LIMIT ?"
    )
    rows = LearningDatabase(store.folder).rows(query, person, chat, _TURNS_READ)
    # A turn's secrets were masked when it was stored.
    typed = [
        (as_data(said[:_CHARS_READ], has_no_secret=True), route, folder)
        for text, route, folder in rows
        if (said := Turn(user=text).said)
    ]
    entries = [entry for entry in store.entries() if audience(entry) == (person, chat)][-_ENTRIES_READ:]
    found = _common_scripts([text for text, _, _ in typed])
    found |= _common_scripts([entry.text[:_CHARS_READ] for entry in entries])
    quotable = [text for text, route, folder in typed if may_quote(route, folder)]
    return Writing(tuple(name for name in _SCRIPTS if name in found), quotable)


def _common_scripts(texts: Sequence[str]) -> set[str]:
    """One stray sentence in a hundred must not have every entry's cues written again."""
    counts = Counter(map(_script_of, texts))
    return {name for name, count in counts.items() if count >= len(texts) * (0.02 if count >= 3 else 0.1)}


def _script_of(text: str) -> str:
    """The script other than Latin that a good part of a text is in, if there is one."""
    if text.isascii():
        return ""
    least = max(sum(map(str.isalpha, text)) // 5, 2)
    return next((name for name, letter in _SCRIPTS.items() if len(letter.findall(text)) >= least), "")
