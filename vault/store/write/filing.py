"""Choosing the heading that an entry goes under. Filing follows an entry's kind, and never sets it."""

from collections.abc import Sequence

from vault.entries.change import Place
from vault.entries.entry import Entry
from vault.store.format import labels
from vault.store.format.blocks import JOINT, is_statement
from vault.store.format.document import Document
from vault.store.format.labels import HeadingMeaning, Meanings, Topic
from vault.text.secrets import find_secrets

UNDER_ITS_HEADING = Place(-1, changed_heading=True)  # of an entry that goes to the end of another heading
_TOPICS: dict[str, Topic] = {"rule": "rules", "habit": "habits"}
_LONGEST_LABEL = 40
_TEXTS_SAMPLED = 30


class Filing:
    """The headings of one file, with those that a draft is about to add.

    `elsewhere` are the headings of the vault's other files, which tell the user's language.
    """

    def __init__(self, document: Document, meanings: Meanings, elsewhere: Sequence[str]) -> None:
        self.paths = [path for _, path in document.heading_levels()]
        self.meanings = meanings
        self.takes_headings = not document.is_hermess or bool(document.outline)
        self._document, self._elsewhere = document, elsewhere
        self.title = "" if meanings.of(document.title()) in _TOPICS else document.title()

    def heading_for(self, entry: Entry, wish: str = "") -> str:
        """The wished heading if it suits the entry's kind, or else the one for that kind; none for a plain note."""
        if not self.takes_headings:
            return ""
        kind = entry.kind if entry.kind in _TOPICS else "note"
        path = self._existing(wish)
        if path and self.meanings.of(path) in ("", kind):
            return path
        label = "" if path else _as_label(wish)
        if kind in _TOPICS:
            return self._for_kind(entry, label)
        topic = labels.topic_of(label)
        if label and not topic:
            return self._add(label)
        if topic and topic not in (*_TOPICS.values(), "other"):
            return self._for_topic(topic, entry, label)
        return self._for_plain_note(entry)

    def heading_on_arrival(self, entry: Entry) -> str:
        """The heading for an entry that comes from another file. It keeps its own, if this file has headings."""
        own = labels.own_words(entry.heading)
        if not (self.paths or self._document.outline):
            return self.heading_for(entry)
        if self._existing(entry.heading) or not own:
            return self.heading_for(entry, entry.heading)
        return self.heading_for(entry, own) if self._existing(own) else self._add(own)

    def _for_kind(self, entry: Entry, label: str) -> str:
        """The heading for a rule or a habit. A label of the model's is taken for that word in another language."""
        meaning: HeadingMeaning = "rule" if entry.kind == "rule" else "habit"
        for path in self.paths:
            if self.meanings.of(path) == meaning != self.meanings.of(path.rpartition(JOINT)[0]):
                return path
        topic = _TOPICS[meaning]
        if label and not labels.topic_of(label):
            self.meanings.record(label, meaning)
            return self._add(label)
        return self._for_topic(topic, entry, label if labels.topic_of(label) == topic else "")

    def _for_topic(self, topic: Topic, entry: Entry, label: str) -> str:
        alike = ("notes", "other") if topic == "notes" else (topic,)
        for path in self.paths:
            if path != self.title and labels.topic_of(path.removeprefix(self.title + JOINT)) in alike:
                return path
        # An English label may be only the name of the topic.
        is_translated = label and labels.language_of([label], []) != "en"
        return self._add(label if is_translated else labels.label_for(topic, self._language(entry)))

    def _for_plain_note(self, entry: Entry) -> str:
        """None, which the document settles, unless that would be under a heading that means something."""
        has_new = len(self.paths) > len(self._document.heading_levels())
        if entry.location.kind == "profile" and any(labels.topic_of(path) == "about" for path in self.paths):
            return self._for_topic("about", entry, "")
        is_taken = self.meanings.of(self._document.neutral_heading()) in _TOPICS
        return self._for_topic("notes", entry, "") if has_new or is_taken else ""

    def _existing(self, wish: str) -> str:
        wanted = labels.plain(wish)
        whole = (path for path in self.paths if labels.plain(path) == wanted)
        last = (path for path in self.paths if labels.plain(path.rpartition(JOINT)[2]) == wanted)
        found = (wish if wish in self.paths else next(whole, "") or next(last, "")) if wanted else ""
        return "" if found == self.title and len(self.paths) > 1 else found

    def _add(self, label: str) -> str:
        self.paths.append(JOINT.join(filter(None, [self.title, label])))
        return self.paths[-1]

    def _language(self, entry: Entry) -> str:
        used = [label for path in (*self.paths, *self._elsewhere) for label in path.split(JOINT)]
        return labels.language_of(used, [*self._document.texts[-_TEXTS_SAMPLED:], entry.text])


def _as_label(wish: str) -> str:
    """A wish as the words of a new heading; none if it is a sentence, which would read as an entry."""
    label = " ".join(wish.rpartition(JOINT)[2].split()).strip("#*:： ")
    is_fit = len(label) <= _LONGEST_LABEL and label.isprintable() and "§" not in label and labels.plain(label)
    return label if is_fit and not is_statement(label) and not any(find_secrets(label)) else ""
