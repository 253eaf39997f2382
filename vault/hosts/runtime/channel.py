"""The engine's side of its pipes: one JSON object a line, in both directions.

The host sends `{id, method, params}` and gets `{id, result}` or `{id, error}`, in any order. The engine sends
`{notice}` for the user, and `{ask, params}` to borrow the model, which the host answers with `{answer, result}`
or `{answer, error}`.
"""

import itertools
import json
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import msgspec

from vault.errors import ModelError, ModelTimeout, VaultError
from vault.hosts.runtime.loose_json import well_formed
from vault.llm.model import Reply, Request
from vault.text.secrets import mask

MAX_LINE_BYTES = 2**26
_THINKING_TOKENS = 2_000  # which count against a reply's limit


class _Incoming(msgspec.Struct):
    id: int | None = None
    method: str = ""
    params: dict[str, Any] = {}
    answer: int | None = None
    result: Any = None
    error: str = ""


class Channel:
    """The pipes to a host. Each request runs on its own thread, so that a slow one holds up no other."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()
        self._asked: dict[int | None, queue.SimpleQueue[_Incoming]] = {}
        self._numbers = itertools.count(1)

    def serve(self, handle: Callable[[str, dict[str, Any]], object]) -> None:
        """Answer requests until the host closes the pipe."""
        for line in self._lines():
            try:
                message = msgspec.convert(well_formed(json.loads(line.decode(errors="replace"))), _Incoming)
            except (ValueError, RecursionError, msgspec.ValidationError):
                self.notify("The engine was sent a line that is not a request.")
                continue
            if message.id is not None:
                threading.Thread(target=self._answer, args=(handle, message), daemon=True).start()
            elif waiting := self._asked.get(message.answer):
                waiting.put(message)

    def notify(self, notice: str) -> None:
        """Tell the user something. The host says each thing once, however often the engine restarts."""
        self._send({"notice": " ".join(mask(notice).split())})

    def ask(self, params: object, timeout: float) -> Any:
        """The host's answer to a question for its model."""
        number = next(self._numbers)
        waiting = self._asked.setdefault(number, queue.SimpleQueue())
        self._send({"ask": number, "params": params})
        try:
            answer = waiting.get(timeout=timeout)
        except queue.Empty:
            raise ModelTimeout(f"the model took longer than {timeout:g} s") from None
        finally:
            del self._asked[number]
        if answer.error:
            raise ModelError(f"the model failed: {mask(answer.error)[:200]}")
        return answer.result

    def _lines(self) -> Iterator[bytes]:
        while line := self._incoming.readline(MAX_LINE_BYTES):
            if len(line) < MAX_LINE_BYTES:
                yield line
                continue
            while line and not line.endswith(b"\n"):
                line = self._incoming.readline(MAX_LINE_BYTES)
            self.notify(f"A request was larger than the limit of {MAX_LINE_BYTES // 2**20} MiB.")

    def _answer(self, handle: Callable[[str, dict[str, Any]], object], request: _Incoming) -> None:
        try:
            self._send({"id": request.id, "result": handle(request.method, request.params)})
        except Exception as error:  # noqa: BLE001 - a request that is never answered would stall a turn
            is_ours = isinstance(error, VaultError | msgspec.ValidationError)
            self._send({"id": request.id, "error": mask(str(error) if is_ours else repr(error))[:1_000]})

    def _send(self, message: object) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._sending, suppress(OSError):  # the host has gone, and `serve` is about to end
            self._outgoing.write(line)
            self._outgoing.flush()


class BorrowedModel:
    """The host's model. `route` tells the host which one, and means nothing here.

    `cheap_model` names another model of the same provider. It `is_slow` if the host can't switch thinking off.
    """

    def __init__(self, channel: Channel, route: object, cheap_model: str, *, is_slow: bool) -> None:
        self.is_slow = is_slow
        self._channel = channel
        self._choice = {"route": route, "cheap_model": cheap_model}

    def complete(self, request: Request) -> Reply:
        """Answer one request."""
        max_tokens = request.max_tokens + _THINKING_TOKENS * self.is_slow
        params = msgspec.structs.asdict(request) | {"max_tokens": max_tokens} | self._choice
        answer = self._channel.ask(params, request.timeout)
        try:
            return msgspec.convert(answer, Reply)
        except msgspec.ValidationError:
            raise ModelError("the host's answer was not a model's reply") from None
