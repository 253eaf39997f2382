"""The one door to any model: it masks secrets, keeps the deadline and counts what is spent."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from vault.errors import ModelError, ModelTimeout
from vault.llm.model import Model, Reply, Request
from vault.system.database import Database
from vault.text.secrets import mask

_VERSION_1 = """
CREATE TABLE IF NOT EXISTS spent (purpose TEXT PRIMARY KEY, calls INTEGER, failures INTEGER,
    input_tokens INTEGER, output_tokens INTEGER, timeouts_in_a_row INTEGER, last_call REAL)
"""


class Spending(msgspec.Struct, frozen=True):
    """What the calls for one purpose have cost."""

    calls: int = 0
    failures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    timeouts_in_a_row: int = 0
    last_call: float = 0


class Meter:
    """Its counts are on disk, so that one-shot commands too can tell that a model keeps timing out."""

    def __init__(self, private_folder: Path, clock: Callable[[], float]) -> None:
        self._database = Database(private_folder / "spending.db", [_VERSION_1])
        self.now = clock

    def ask(self, model: Model, request: Request) -> Reply:
        """The model's reply. Raises `ModelError`, on time, whatever the model does."""
        masked = replace(request, system=mask(request.system), prompt=mask(request.prompt))
        answers: queue.SimpleQueue[Reply | ModelError] = queue.SimpleQueue()
        threading.Thread(target=_answer, args=(model, masked, answers), daemon=True).start()
        try:
            answer = answers.get(timeout=request.timeout)
        except queue.Empty:
            answer = ModelTimeout(f"the model took longer than {request.timeout:g} s")
        self._count(request.purpose, answer)
        if isinstance(answer, ModelError):
            raise answer
        return answer

    def spent(self) -> dict[str, Spending]:
        """Spending by purpose."""
        rows = self._database.read(lambda database: database.execute("SELECT * FROM spent").fetchall())
        return {row[0]: Spending(*row[1:]) for row in rows}

    def _count(self, purpose: str, answer: Reply | ModelError) -> None:
        reply = answer if isinstance(answer, Reply) else Reply("")
        values = (
            reply is not answer,
            reply.input_tokens,
            reply.output_tokens,
            isinstance(answer, ModelTimeout),
        )
        query = (
            "INSERT INTO spent VALUES (?1, 1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
            "calls = calls + 1, failures = failures + ?2, input_tokens = input_tokens + ?3, "
            "output_tokens = output_tokens + ?4, timeouts_in_a_row = (timeouts_in_a_row + 1) * ?5, "
            "last_call = ?6"
        )
        self._database.note(lambda database: database.execute(query, (purpose, *values, self.now())))


def _answer(model: Model, request: Request, answers: "queue.SimpleQueue[Reply | ModelError]") -> None:
    try:
        answers.put(model.complete(request))
    except ModelError as error:
        answers.put(error)
    except Exception as error:  # noqa: BLE001 - a caller's own model may raise anything, and must not break a turn
        answers.put(ModelError(f"the model failed: {error!r}"))
