"""Labelled sets of entries and queries: our invented vaults, a folder of set files, or `locomo10.json`."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from vault.situation import Moment

OFF_TOPIC = "off-topic"
VAULTS = Path(__file__).parent / "vaults"
_TURN_ID = re.compile(r"D\d+:\d+")
_UNANSWERABLE = 5


class Note(msgspec.Struct, frozen=True):
    """One entry of a set. Its id is never indexed."""

    id: str
    text: str
    date: str | None = None
    file: str = "MEMORY"
    cues: tuple[str, ...] = ()
    added: float = 0  # when the vault first saw it

    @property
    def written(self) -> str:
        """The entry as a memory file holds it."""
        return f"({self.date}) {self.text}".strip() if self.date else self.text.strip()


class Query(msgspec.Struct):
    """A moment, the ids of the entries that it must bring up, and those that it may."""

    q: str
    gold: list[str]
    ok: list[str] = []
    before: str = ""
    moment: Moment = "message"
    kind: str = ""


class Sample(msgspec.Struct):
    """One vault and its queries."""

    entries: list[Note]
    queries: list[Query]
    id: str = ""

    @property
    def is_traffic(self) -> bool:
        """Whether it holds an agent's traffic, in which some moments need nothing, and not only questions."""
        return not all(query.gold for query in self.queries)


def comparable(samples: list[Sample]) -> list[Sample]:
    """The vaults of traffic that are labelled alike: with previous replies, or entries that merely may come."""
    return [sample for sample in samples if any(query.before or query.ok for query in sample.queries)]


def load_invented() -> list[Sample]:
    """The vaults in `bench/vaults`."""
    return [msgspec.json.decode(file.read_bytes(), type=Sample) for file in sorted(VAULTS.glob("*.json"))]


def load_small_talk() -> list[Query]:
    """Invented messages, in several languages, that need nothing from any vault."""
    return [Query(line, []) for line in (VAULTS / "small-talk.txt").read_text("utf-8").splitlines()]


def load_general() -> list[Query]:
    """Invented questions and orders that stand by themselves, and so need nothing from any vault."""
    return [Query(line, []) for line in (VAULTS / "general.txt").read_text("utf-8").splitlines()]


def load_traps() -> list[Sample]:
    """Invented vaults of two: a note that a message needs, and one that has a word of it in another sense."""
    samples = []
    for message, *notes in _rows("traps.txt"):
        pairs = zip(("needed", "decoy"), (note.split(": ") for note in notes), strict=True)
        entries = [Note(name, text, cues=tuple(cues.split("; "))) for name, (text, cues) in pairs]
        samples.append(Sample(entries, [Query(message, ["needed"])]))
    return samples


def load_short_words() -> list[Note]:
    """Invented Chinese notes, each about the word of one character that is its id."""
    return [Note(word, text) for word, text in _rows("short-words.txt")]


def load_typical() -> list[Note]:
    """Invented notes of the kinds that many vaults hold, with their cues."""
    return [Note(text, text, cues=tuple(cues.split("; "))) for text, cues in _rows("typical-notes.txt")]


def load_sets(path: Path) -> dict[str, list[Sample]]:
    """The sets in a folder, by name, or the two that `locomo10.json` gives."""
    if path.is_dir():
        files = sorted(file for file in path.glob("*.json") if file.stem != OFF_TOPIC)
        return {file.stem: msgspec.json.decode(file.read_bytes(), type=list[Sample]) for file in files}
    conversations = msgspec.json.decode(path.read_bytes())
    return {
        "locomo-facts": [_sample(talk, list(_observations(talk))) for talk in conversations],
        "locomo-turns": [_sample(talk, list(_turns(talk))) for talk in conversations],
    }


def load_off_topic(path: Path) -> list[str]:
    """The messages that should recall nothing, if the folder has any."""
    file = path / f"{OFF_TOPIC}.json"
    return msgspec.json.decode(file.read_bytes(), type=list[str]) if file.is_file() else []


def write_memory(folder: Path, texts: list[str], file: str = "MEMORY") -> None:
    """Write texts as one of a vault's files, in order."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{file}.md").write_text("\n§\n".join(texts) + "\n", "utf-8")


def _rows(name: str) -> list[list[str]]:
    lines = (VAULTS / name).read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def _sample(talk: dict[str, Any], notes: list[tuple[Note, set[str]]]) -> Sample:
    """A question's gold entries are those that rest on one of the turns named as its evidence."""
    queries = []
    for asked in talk["qa"]:
        evidence = set(_TURN_ID.findall(str(asked["evidence"])))
        gold = [note.id for note, turns in notes if turns & evidence]
        if gold and asked["category"] != _UNANSWERABLE:
            queries.append(Query(asked["question"], gold))
    return Sample([note for note, _ in notes], queries)


def _sessions(talk: dict[str, Any]) -> Iterator[tuple[str, str]]:
    conversation = talk["conversation"]
    numbers = sorted(
        int(key.removeprefix("session_")) for key in conversation if re.fullmatch(r"session_\d+", key)
    )
    for number in numbers:
        day = conversation[f"session_{number}_date_time"].rpartition(" on ")[2]
        yield f"session_{number}", datetime.datetime.strptime(day, "%d %B, %Y").date().isoformat()


def _turns(talk: dict[str, Any]) -> Iterator[tuple[Note, set[str]]]:
    for session, date in _sessions(talk):
        for turn in talk["conversation"][session]:
            photo = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield Note(turn["dia_id"], f"{turn['speaker']}: {turn['text']}{photo}", date), {turn["dia_id"]}


def _observations(talk: dict[str, Any]) -> Iterator[tuple[Note, set[str]]]:
    for session, date in _sessions(talk):
        for speaker, observed in talk["observation"].get(f"{session}_observation", {}).items():
            for number, (text, turns) in enumerate(observed):
                yield Note(f"{session}/{speaker}/{number}", text, date), set(_TURN_ID.findall(str(turns)))
