"""The few plain headings that entries are filed under, in the user's language, and what a heading means."""

import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal

from vault.store.format.blocks import JOINT
from vault.text.digest import words_digest

Topic = Literal["rules", "habits", "about", "decisions", "lessons", "notes", "other"]
HeadingMeaning = Literal["rule", "habit", "note", ""]

TOPICS: tuple[Topic, ...] = ("rules", "habits", "about", "decisions", "lessons", "notes", "other")
_LABELS = {
    "en": "Rules|Habits|About me|Decisions|Lessons|Notes|Other notes",
    "zh": "规则|习惯|关于我|决定|经验|笔记|其他",
    "zh-Hant": "規則|習慣|關於我|決定|經驗|筆記|其他",
    "ja": "ルール|習慣|私について|決定事項|教訓|メモ|その他",
    "ko": "규칙|습관|나에 대해|결정|교훈|메모|기타",
    "ru": "Правила|Привычки|Обо мне|Решения|Уроки|Заметки|Прочее",
    "de": "Regeln|Gewohnheiten|Über mich|Entscheidungen|Erkenntnisse|Notizen|Sonstiges",
    "fr": "Règles|Habitudes|À mon sujet|Décisions|Leçons|Notes|Autres notes",
    "es": "Reglas|Hábitos|Sobre mí|Decisiones|Lecciones|Notas|Otras notas",
    "pt": "Regras|Hábitos|Sobre mim|Decisões|Lições|Notas|Outras notas",
    "it": "Regole|Abitudini|Su di me|Decisioni|Lezioni|Appunti|Altri appunti",
    "nl": "Regels|Gewoonten|Over mij|Beslissingen|Lessen|Notities|Overig",
}
# Japanese comes before Chinese, whose characters it shares.
_SCRIPTS = {
    "ja": "[\u3041-\u30fa]",
    "zh": "[\u3400-\u9fff]",
    "ko": "[\uac00-\ud7af]",
    "ru": "[\u0400-\u04ff]",
}
_NEUTRAL = r"(?:other |general )?(?:notes?|memory|memories|facts|misc\w*|others?)|general|备注|记忆"
_KEY = "heading:"


def label_for(topic: Topic, language: str) -> str:
    """The default heading for a topic."""
    return _LABELS[language].split("|")[TOPICS.index(topic)]


def topic_of(label: str) -> Topic | None:
    """The topic of a default heading, in any language."""
    return _defaults().get(plain(label), (None, ""))[0]


def rank_of(path: str) -> int:
    """Where a new heading stands among the default ones: rules first, and notes last."""
    return TOPICS.index(topic_of(path.rpartition(JOINT)[2]) or "about")


def goes_above(new: str, other: str) -> bool:
    """Whether a new heading belongs above one that is there. Only rules and habits go above the user's own."""
    return new.rpartition(JOINT)[0] == other.rpartition(JOINT)[0] and rank_of(new) < rank_of(other)


def is_neutral(label: str) -> bool:
    """Whether a heading says nothing about what is under it."""
    return topic_of(label) in ("notes", "other") or re.fullmatch(_NEUTRAL, plain(label)) is not None


def own_words(path: str, but: str = "") -> str:
    """A heading's path without the parts that are only default headings, or that another path has too."""
    return JOINT.join(
        label for label in path.split(JOINT) if not (topic_of(label) or label in but.split(JOINT))
    )


def language_of(labels: Iterable[str], texts: Iterable[str]) -> str:
    """The language of the default headings among `labels`, or else the one in whose script most `texts` are."""
    if languages := [found[1] for label in labels if (found := _defaults().get(plain(label)))]:
        return max(languages, key=languages.count)
    scripts = [next((name for name, s in _SCRIPTS.items() if re.search(s, text)), "en") for text in texts]
    return max(["en", *scripts], key=scripts.count)


def plain(label: str) -> str:
    """A heading's words, without the case, emoji, bold marks and colon that people give them."""
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


class Meanings:
    """What the headings of one file mean: the default ones by their words, and others as the sidecar records.

    A record is one of the sidecar's `keys`, so that those of two machines merge. It holds only a digest.
    """

    def __init__(self, file: str, keys: Mapping[str, object]) -> None:
        self.recorded: dict[str, object] = {}  # the keys to add
        self._file, self._keys = file, ChainMap(self.recorded, dict(keys))

    def of(self, path: str) -> HeadingMeaning:
        """The meaning of the nearest heading in a path that has one."""
        for label in reversed(path.split(JOINT)) if path else ():
            if topic := topic_of(label):
                return "rule" if topic == "rules" else "habit" if topic == "habits" else "note"
            if (recorded := self._keys.get(self._key(label))) in ("rule", "habit"):
                return "rule" if recorded == "rule" else "habit"
        return ""

    def record(self, path: str, meaning: HeadingMeaning) -> None:
        """Have the last heading of a path mean rules or habits from now on."""
        if not self.of(path):
            self.recorded[self._key(path.rpartition(JOINT)[2])] = meaning

    def _key(self, label: str) -> str:
        return f"{_KEY}{self._file}#{words_digest(plain(label) or label)}"


@cache
def _defaults() -> dict[str, tuple[Topic, str]]:
    """The topic and language of each default heading. A word that two languages share is the first one's."""
    return {
        plain(label): (topic, language)
        for language, labels in reversed(_LABELS.items())
        for topic, label in zip(TOPICS, labels.split("|"), strict=True)
    }
