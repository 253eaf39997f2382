"""The one door to any model: it masks secrets, keeps the deadline and the budget, and counts what is spent."""

import json
import queue
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, overload

import msgspec
from msgspec.structs import replace

from vault.errors import BudgetSpent, ModelError, ModelTimeout
from vault.llm.model import Model, Reply, Request, as_prompt
from vault.settings import Settings
from vault.system.database import Database
from vault.text.dates import day_of
from vault.text.secrets import mask, masked

T = TypeVar("T")

BACKGROUND = ("learn", "cues", "consolidate")  # the purposes that the daily budget covers
_BYTES_A_TOKEN = 4
_FAILURE_CHARS = 300
_VERSION_1 = """
CREATE TABLE IF NOT EXISTS spent (purpose TEXT PRIMARY KEY, calls INTEGER, failures INTEGER,
    input_tokens INTEGER, output_tokens INTEGER, timeouts_in_a_row INTEGER, last_call REAL)
"""
_VERSION_2 = """
ALTER TABLE spent ADD COLUMN last_failure TEXT NOT NULL DEFAULT '';
CREATE TABLE days (day TEXT PRIMARY KEY, tokens INTEGER)
"""


class Spending(msgspec.Struct, frozen=True):
    """What the calls for one purpose have cost. `last_failure` is empty if the latest call succeeded."""

    calls: int = 0
    failures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    timeouts_in_a_row: int = 0
    last_call: float = 0
    last_failure: str = ""


class Budget(msgspec.Struct, frozen=True):
    """The tokens that background calls have used today, and may use."""

    used: int
    limit: int


def estimate_tokens(*texts: str) -> int:
    """About how many tokens some texts take."""
    return sum(len(text.encode(errors="replace")) for text in texts) // _BYTES_A_TOKEN


class Meter:
    """Asks models on the vault's behalf. Its counts are on disk, so that every process shares them."""

    def __init__(self, private_folder: Path, settings: Settings, clock: Callable[[], float]) -> None:
        self._database = Database(private_folder / "spending.db", [_VERSION_1, _VERSION_2])
        self._settings = settings
        self.now = clock

    @overload
    def ask(self, model: Model, request: Request) -> Reply: ...
    @overload
    def ask(self, model: Model, request: Request, read: Callable[[Reply], T]) -> T: ...
    def ask(
        self, model: Model, request: Request, read: Callable[[Reply], object] = lambda reply: reply
    ) -> object:
        """The model's reply, or what `read` makes of it. Raises `ModelError`, on time, whatever the model does.

        A reply that `read` refuses with a `ModelError` counts as a failure too.
        """
        request = replace(request, system=mask(request.system), prompt=_masked_prompt(request.prompt))
        self._check_budget(request)
        reply, failure = None, None
        try:
            reply = _complete_in_time(model, request)
            return read(reply)
        except ModelError as error:
            failure = error
            raise
        finally:
            self._database.note(lambda database: self._count(database, request, reply, failure))

    def spent(self) -> dict[str, Spending]:
        """Spending by purpose."""
        return {row[0]: Spending(*row[1:]) for row in self._database.rows("SELECT * FROM spent")}

    def today(self) -> Budget:
        """How much of today's budget is used."""
        query = "SELECT coalesce(sum(tokens), 0) FROM days WHERE day = ?"
        used = self._database.read(lambda database: database.execute(query, (self._day(),)).fetchone()[0])
        return Budget(used, self._settings.daily_tokens)

    def _day(self) -> str:
        return day_of(self.now(), self._settings.timezone).isoformat()

    def _check_budget(self, request: Request) -> None:
        if request.purpose in BACKGROUND and not request.on_request:
            budget = self.today()
            if (
                budget.used + estimate_tokens(request.system, request.prompt) + request.max_tokens
                > budget.limit
            ):
                raise BudgetSpent(
                    f"today's budget of {budget.limit:,} tokens is spent (`daily_tokens`), so the rest waits "
                    "for tomorrow or for `memvault learn`"
                )

    def _count(
        self, database: sqlite3.Connection, request: Request, reply: Reply | None, failure: ModelError | None
    ) -> None:
        is_late, counted = isinstance(failure, ModelTimeout), reply or Reply("")
        cause = mask(str(failure))[:_FAILURE_CHARS].encode(errors="replace").decode() if failure else ""
        database.execute(
            "INSERT INTO spent VALUES (?1, 1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET "
            "calls = calls + 1, failures = failures + ?2, input_tokens = input_tokens + ?3, "
            "output_tokens = output_tokens + ?4, timeouts_in_a_row = (timeouts_in_a_row + 1) * ?5, "
            "last_call = ?6, last_failure = ?7",
            (
                request.purpose,
                bool(failure),
                counted.input_tokens,
                counted.output_tokens,
                is_late,
                self.now(),
                cause,
            ),
        )
        # A call that timed out may still be billed. Some models report no usage, or leave out cached tokens.
        if request.purpose in BACKGROUND and (reply or is_late):
            estimate = estimate_tokens(request.system, request.prompt, counted.text)
            tokens = max(counted.input_tokens + counted.output_tokens, estimate)
            query = "INSERT INTO days VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tokens = tokens + ?2"
            database.execute(query, (self._day(), tokens))


def _masked_prompt(prompt: str) -> str:
    """JSON is masked string by string: as one text, a password that ends a string would swallow the next."""
    try:
        data = json.loads(prompt)
    except ValueError:
        return mask(prompt)
    hidden = masked(data)
    return prompt if hidden == data else as_prompt(hidden)


def _complete_in_time(model: Model, request: Request) -> Reply:
    answers: queue.SimpleQueue[Reply | ModelError] = queue.SimpleQueue()
    threading.Thread(target=_answer, args=(model, request, answers), daemon=True).start()
    try:
        answer = answers.get(timeout=request.timeout)
    except queue.Empty:
        raise ModelTimeout(f"the model took longer than {request.timeout:g} s") from None
    if not isinstance(answer, Reply):
        raise answer if isinstance(answer, ModelError) else ModelError("the model gave no `Reply`")
    return answer


def _answer(model: Model, request: Request, answers: "queue.SimpleQueue[Reply | ModelError]") -> None:
    try:
        answers.put(model.complete(request))
    except ModelError as error:
        answers.put(error)
    except Exception as error:  # noqa: BLE001 - a caller's own model may raise anything, and must not break a turn
        answers.put(ModelError(f"the model failed: {error!r}"))
