"""Old transcripts made from rows that Claude Code 2.1.358 and Codex 0.177.4 wrote against a scripted model.

In the files here, each long text of the host's own stands as its length, such as `«1200»`.
"""

import datetime
import json
import random
import re
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.prose import notes

FOLDER = Path(__file__).parent
WORKSPACE = "/srv/code/shop"
TURNS_A_SESSION, MOST_CALLS_A_TURN = 20, 24
_PROJECTS = 12
_SIZED = re.compile(r"«(\d+)»")
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_PROMPT, _OUTPUT, _ANSWER = "Write the refund module", "No such file", "First done."


def rows_of(name: str) -> list[str]:
    """The lines of `claude-code`, `codex` or `history`."""
    return (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()


class Writer:
    """Repeats a real session's first turn with other words, ids and times."""

    def __init__(self, agent: str, seed: int = 1) -> None:
        self._random = random.Random(seed)
        self._prose = json.dumps(" ".join(notes(4_000, seed=seed)))[1:-1].replace("\\", "")
        code = Path(json.decoder.__file__).read_text("utf-8").splitlines()
        self._code = [json.dumps(line)[1:-1] for line in code]
        rows = rows_of(agent)

        def first(text: str, start: int = 0) -> int:
            return next(number for number in range(start, len(rows)) if text in rows[number])

        self._session = re.findall(r'"(?:sessionId|session_id)":"([^"]+)"', rows[0])[0]
        prompt = first('"task_started"' if agent == "codex" else '"turnPosition"')
        call, answer = first("cat nothing", prompt), first(_ANSWER)
        self._opening = rows[:prompt] + [row for row in rows[prompt:call] if _SIZED.search(row)]
        self._prompt = [row for row in rows[prompt:call] if row not in self._opening]
        self._remark = [row for row in rows[answer : answer + 2] if _ANSWER in row]
        self._call, self._answer = rows[call:answer], rows[answer : answer + (2 if agent != "codex" else 5)]

    def session(self, workspace: str, time: float) -> Iterator[str]:
        """One session's lines. About one byte in sixty is the user's or the assistant's words."""
        name = self._id()

        def written(rows: list[str], **texts: str) -> str:
            nonlocal time
            time += 5
            stamp = datetime.datetime.fromtimestamp(time, datetime.UTC).isoformat(timespec="milliseconds")
            ids = {self._session: name}
            text = _ID.sub(lambda found: ids.setdefault(found[0], self._id()), "\n".join(rows))
            text = _SIZED.sub(lambda found: self._words(int(found[1])), _TIME.sub(stamp[:-6] + "Z", text))
            for old, new in ((_PROMPT, "prompt"), (_ANSWER, "answer"), (_OUTPUT, "output")):
                text = text.replace(old, texts.get(new, old))
            return text.replace(WORKSPACE, workspace) + "\n"

        yield written(self._opening)
        for _ in range(TURNS_A_SESSION):
            yield written(self._prompt, prompt=self._words(self._random.randint(20, 400)))
            for _ in range(self._random.randint(0, MOST_CALLS_A_TURN)):
                start = self._random.randrange(len(self._code) - 120)
                if self._random.random() < 0.4:
                    yield written(self._remark, answer=self._words(120))
                lines = self._code[start : start + self._random.randint(1, 120)]
                yield written(self._call, output="\\n".join(lines))
            yield written(self._answer, answer=self._words(self._random.randint(100, 2_000)))

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128)))

    def _words(self, size: int) -> str:
        start = self._random.randrange(len(self._prose) - size)
        return self._prose[start : start + size]


def write_home(home: Path, size: int, now: float) -> None:
    """About `size` bytes of transcripts in the usual places, half of them from each agent."""
    places: dict[str, Callable[[int], Path]] = {
        "claude-code": lambda number: home / f".claude/projects/-p{number % _PROJECTS}/{number}.jsonl",
        "codex": lambda number: home / f".codex/sessions/2027/01/01/rollout-{number:06}.jsonl",
    }
    for seed, (agent, place) in enumerate(places.items()):
        writer, written, number = Writer(agent, seed), 0, 0
        while written < size / len(places):
            number += 1
            (path := place(number)).parent.mkdir(parents=True, exist_ok=True)
            text = "".join(writer.session(str(home / f"p{number % _PROJECTS}"), now - number * 7_200))
            written += path.write_bytes(text.encode())
