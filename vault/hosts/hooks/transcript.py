"""Making turns of the items in an agent's transcript.

A running session's transcript is read from its end, as far as needed, and an old one from its start.
"""

import datetime
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vault.hosts.hooks.rows import (
    Answer,
    CallMade,
    CallResult,
    Compaction,
    Interruption,
    Memory,
    Prompt,
    RowItem,
    RowReader,
    Setting,
    TurnStart,
    lines_backwards,
)
from vault.hosts.runtime.loose_json import data_of, text_of, value_at
from vault.learn.capture.tool_work import edits, files_written
from vault.learn.capture.turns import Turn
from vault.situation import ToolRun

OUR_TOOLS = "mcp__memvault__"
SHELL_TOOLS = ("Bash", "PowerShell")
_RUN_CHARS = 20_000
_RECENT_TURNS = 4
_LAG_SECONDS = 1
_OPENING_ROWS = 100
# In the fence and in our tools' names, so a row without it shows no memory.
_OUR_NAME = b"memvault"


class Transcript:
    """A running session's transcript, which need not exist."""

    def __init__(self, reader: RowReader, path: Path | None) -> None:
        self._reader = reader
        self._path = path
        self._known: tuple[bytes, list[str]] = (b"", [])  # a row, and what was visible once it was written

    def visible(self) -> list[str] | None:
        """The memory shown since the last compaction; `None` if nothing is written yet."""
        if not (self._path and any(not isinstance(item, Setting) for item in self._in_view())):
            return None
        (known_row, known), rows = self._known, filter(None, self._reader.in_view(self._path, b""))
        newest, outputs, shown = next(rows, b""), {}, []
        for row in chain([newest], rows):
            # What came before a row never changes, so a long session is read only once.
            if row == known_row:
                shown += known[::-1]
                break
            items = list(self._items([row])) if _OUR_NAME in row or b"compact" in row else ()
            if any(isinstance(item, Compaction) for item in items):
                break
            for item in items:
                if isinstance(item, CallResult):
                    outputs[item.id] = item.output
                elif isinstance(item, CallMade) and item.tool.startswith(OUR_TOOLS) and item.id in outputs:
                    shown.append(text_of(data_of(outputs[item.id])))
                elif isinstance(item, Memory):
                    shown.append(item.text)
        self._known = newest, shown[::-1]
        return self._known[1]

    def last_answer(self) -> str:
        """What the assistant said last."""
        summary = ""
        for item in self._in_view():
            if isinstance(item, Compaction):
                summary = item.summary
            elif isinstance(item, Answer) and not summary.endswith(item.text):
                return item.text
        return ""

    def has_failed(self, call_id: str) -> bool:
        """Whether the tool call with this id is written down as failed."""
        return next(
            (item.failed for item in self._in_view(call_id.encode()) if isinstance(item, CallResult)), False
        )

    def workspace(self) -> str:
        """The folder that the session began in, if the agent's events may name another."""
        if self._path and self._reader.folder_drifts:
            with suppress(OSError, ValueError), self._path.open("rb") as file:
                for line in islice(file, _OPENING_ROWS):
                    for item in self._reader.items(line) or ():
                        if isinstance(item, Setting) and item.workspace:
                            return item.workspace
        return ""

    def catch_up(self) -> None:
        """Wait a moment while a turn that is over still ends in a call here, as rows are written in batches."""
        deadline = time.monotonic() + _LAG_SECONDS
        while isinstance(next(self._in_view(), None), CallMade) and time.monotonic() < deadline:
            time.sleep(0.02)

    def turn(self, turn_id: str, answer: str = "") -> Turn | None:
        """The recent turn with this id, if a person began it. Its last `answer` may not be in the file yet."""
        for start, items in islice(self._turns(), _RECENT_TURNS):
            if not (turn_id and start.turn) or start.turn == turn_id:
                is_written = any(isinstance(item, Answer) and item.text == answer for item in items)
                return _turn(items + [Answer(answer)] * bool(answer and not is_written))
        return None

    def interrupted(self, under_way: str | None = None) -> list[Turn]:
        """The latest turns, oldest first, as far back as they ended with no answer. Hosts don't tell of all these.

        While a turn is `under_way`, one that merely stops short may still be running, and is left out.
        """
        found = []
        for start, items in islice(self._turns(until_an_answer=True), _RECENT_TURNS):
            is_stopped = any(isinstance(item, Interruption) for item in items)
            has_begun = any(isinstance(item, CallMade | Answer) for item in items)
            is_over = under_way is None or is_stopped or not (has_begun or start.turn == under_way)
            if is_over and (turn := _turn(items)):
                found.append(replace(turn, interrupted=True))
        return found[::-1]

    def _turns(self, *, until_an_answer: bool = False) -> Iterator[tuple[TurnStart, list[RowItem]]]:
        """Each turn's items, the latest turn first. An interrupted one may be in the file, but not in view."""
        items: list[RowItem] = []
        for item in self._items(lines_backwards(self._path) if self._path else ()):
            is_last_word = isinstance(item, Answer) and until_an_answer
            if is_last_word and not any(isinstance(later, CallMade | Interruption) for later in items):
                return
            items.append(item)
            if isinstance(item, TurnStart):
                yield item, items[::-1]
                items = []

    def _in_view(self, wanted: bytes = b"") -> Iterator[RowItem]:
        return self._items(self._reader.in_view(self._path, wanted) if self._path else ())

    def _items(self, newest_first: Iterable[bytes]) -> Iterator[RowItem]:
        return (item for line in newest_first for item in reversed(self._reader.items(line) or ()))


def old_turns(items: Iterable[RowItem], *, folder_drifts: bool) -> Iterator[tuple[Setting, Turn]]:
    """The turns that a person began in a whole transcript, without the tools' output, each with its setting."""
    latest = own = Setting()  # what follows a turn's last item may be about the next turn
    gathered: list[RowItem] = []
    for item in items:
        if type(item) is Setting:
            latest = Setting(
                latest.session or item.session,
                (folder_drifts and latest.workspace) or item.workspace or latest.workspace,
                item.branch or latest.branch,
                item.provider or latest.provider,
                item.model or latest.model,
                latest.is_scripted if item.is_scripted is None else item.is_scripted,
                item.login or latest.login,
            )
            continue
        if type(item) is TurnStart and (item.turn or any(type(earlier) is Prompt for earlier in gathered)):
            if turn := _turn(gathered, is_old=True):
                yield own, turn
            gathered = []
        gathered.append(item)
        own = latest
    if turn := _turn(gathered, is_old=True):
        yield own, turn


def _turn(items: Sequence[RowItem], *, is_old: bool = False) -> Turn | None:
    """One turn's items as a turn, which has yet to be told its session; `None` unless a person spoke in it."""
    key = ended = ""
    typed: list[str] = []
    context: list[str] = []
    answers: list[str] = []
    calls: dict[str, CallMade] = {}
    runs: list[ToolRun] = []
    is_stopped = may_be_local = False
    for item in items:
        if type(item) is CallMade:
            calls[item.id] = item
        elif type(item) is CallResult and (call := calls.get(item.id)):
            typed += [item.answers] if item.answers and call.tool == item.asked_by else []
            if not call.tool.startswith(OUR_TOOLS) and (not is_old or edits(call.tool)):
                output = "" if is_old else data_of(item.output)
                runs.append(tool_run(call.tool, data_of(call.arguments), output, failed=item.failed))
        elif type(item) is Answer:
            answers.append(item.text)
            ended = item.time or ended
        elif type(item) is Prompt and item.text.strip():
            (typed if item.is_typed else context).append(item.text)
            may_be_local |= item.may_be_local
        elif type(item) is TurnStart:
            key, ended = key or item.turn, item.time or ended
        elif type(item) is Interruption:
            is_stopped = True
        elif type(item) is Compaction and answers and item.summary.endswith(answers[-1]):
            answers.pop()
    if not typed or (may_be_local and not (answers or calls or is_stopped)):
        return None
    return Turn(
        key=key,
        time=_seconds(ended),
        user="\n\n".join(typed),
        context="" if is_old else "\n\n".join(context),
        assistant="\n\n".join(answers),
        runs=() if is_old else tuple(runs),
        files=tuple(dict.fromkeys(file for run in runs if not run.failed for file in run.files)),
        interrupted=is_stopped or (is_old and not answers),
        had_orders=is_old and bool(calls),
    )


def _seconds(written: str) -> float:
    try:
        return datetime.datetime.fromisoformat(written).timestamp()
    except (ValueError, OverflowError):
        return 0


def tool_run(tool: str, arguments: Any, output: Any, *, failed: bool) -> ToolRun:
    """A tool's call and result. Of a long output, the start and the end are kept, where errors stand."""
    command = value_at(arguments, "command") if tool in SHELL_TOOLS else None
    files = files_written(tool, arguments)
    command = command if isinstance(command, str) else json.dumps(arguments, ensure_ascii=False)
    text, half = text_of(output), _RUN_CHARS // 2
    text = text if len(text) <= _RUN_CHARS else f"{text[:half]}\n[…]\n{text[-half:]}"
    return ToolRun(tool, command[:_RUN_CHARS], text, failed, files)
