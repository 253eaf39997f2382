"""The engine as a child process, in memvault's own interpreter. Only the standard library is used here."""

import itertools
import json
import logging
import os
import re
import subprocess
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from typing import Any

_PROTOCOL = 3
_STOP_SECONDS = 3
_LEARN_SECONDS = 20  # Hermes ends itself 30 s after it has begun to close
_PAUSE_AFTER_FAILED_START_SECONDS = 30
_SECRET = re.compile(r"(?!MEMVAULT_).*(KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH)|PYTHON(PATH|HOME)$", re.I)

Lend = Callable[[dict[str, Any]], dict[str, Any]]  # answers a request with Hermes's model


class EngineError(Exception):
    """The engine gave no result."""


@cache
def say(notice: str) -> None:
    """Log something once."""
    logging.getLogger("memvault").warning("memvault: %s", notice)


class _Run:
    """One run of the process."""

    def __init__(self, python: str, folder: str, lend: Lend) -> None:
        self._lend = lend
        self.began = time.monotonic()
        self.has_ended = False
        self._calls: dict[int, Future[Any]] = {}
        self._numbers = itertools.count(1)
        self._sending = threading.Lock()
        self.process = subprocess.Popen(
            [python, "-P", "-m", "vault.hosts.engine"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={name: value for name, value in os.environ.items() if not _SECRET.match(name)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.starting = self.call(
            "start", {"protocol": _PROTOCOL, "host": "hermes", "settings": {"dir": folder}}
        )
        threading.Thread(target=self._listen, name="memvault-engine", daemon=True).start()

    def call(self, method: str, params: dict[str, Any]) -> Future[Any]:
        number = next(self._numbers)
        answer: Future[Any] = Future()
        self._calls[number] = answer
        line = _line({"id": number, "method": method, "params": params})
        # A hung engine stops reading, and a write to its full pipe must not hold up the turn.
        threading.Thread(target=self._send, args=(line,), daemon=True).start()
        return answer

    def stop(self) -> None:
        threading.Thread(target=self._send, args=(b"",), daemon=True).start()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        self.has_ended = True
        self.process.kill()

    def _send(self, line: bytes) -> None:
        """An empty line closes the pipe. If it is closed already, `_listen` reports why."""
        assert self.process.stdin
        with self._sending, suppress(OSError, ValueError):
            self.process.stdin.write(line)
            self.process.stdin.flush() if line else self.process.stdin.close()

    def _listen(self) -> None:
        assert self.process.stdout
        last_words = ""
        with self.process.stdout as lines:
            for line in lines:
                try:
                    self._receive(json.loads(line))
                except (ValueError, TypeError, KeyError):
                    last_words = line.decode(errors="replace").strip()[:300]
        self.has_ended = True
        cause = last_words or f"exit code {self.process.wait()}"
        while self._calls:
            self._calls.popitem()[1].set_exception(EngineError(f"the engine stopped: {cause}"))

    def _receive(self, message: dict[str, Any]) -> None:
        if "notice" in message:
            say(message["notice"])
        elif "ask" in message:
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
        elif "error" in message:
            self._calls.pop(message["id"]).set_exception(EngineError(message["error"]))
        else:
            self._calls.pop(message["id"]).set_result(message["result"])

    def _answer(self, question: dict[str, Any]) -> None:
        try:
            answer: dict[str, Any] = {"result": self._lend(question["params"])}
        except Exception as error:  # noqa: BLE001 - each of Hermes's providers has errors of its own
            answer = {"error": str(error) or repr(error)}
        self._send(_line({"answer": question["ask"], **answer}))


class EngineProcess:
    """The process that all sessions of one Hermes share. It is restarted when it dies or hangs."""

    def __init__(self, python: str, folder: str, lend: Lend) -> None:
        self._python, self._folder, self._lend = python, folder, lend
        self._run: _Run | None = None
        self._users: weakref.WeakSet[Any] = weakref.WeakSet()  # a gateway drops idle agents without a word
        self._lock = threading.Lock()

    def join(self, user: object) -> None:
        """Start the process for one more session, without waiting for it."""
        self._users.add(user)
        with suppress(EngineError):  # the first call says why
            self._current()

    def leave(self, user: object) -> None:
        """End a session. After the last one, the process learns what is queued and stops."""
        self._users.discard(user)
        learning = self.learn()
        if learning and not self._users:
            wait([learning], _LEARN_SECONDS)
        with self._lock:
            if self._run and not self._users:
                self._run.stop()
                self._run = None

    def learn(self) -> Future[Any] | None:
        """Have the queued turns learned now, if the process is running, without waiting for that."""
        run = self._run
        return run.call("learn", {}) if run and run.starting.done() and not run.has_ended else None

    def call(self, method: str, params: dict[str, Any], seconds: float) -> Any:
        """A method's result, within `seconds` in all. An engine that had all that time and is silent is killed."""
        deadline = time.monotonic() + seconds
        run = self._current()
        was_ready = run.starting.done()
        try:
            run.starting.result(seconds)
        except TimeoutError:
            raise EngineError("the engine is still starting") from None
        except EngineError:
            run.kill()
            raise
        try:
            return run.call(method, params).result(deadline - time.monotonic())
        except TimeoutError:
            if was_ready:
                run.kill()
            raise EngineError("the engine did not answer in time") from None

    def _current(self) -> _Run:
        with self._lock:
            run = self._run
            if run and not run.has_ended and run.process.poll() is None:
                return run
            has_failed = run and run.starting.done() and run.starting.exception()
            if run and has_failed and time.monotonic() - run.began < _PAUSE_AFTER_FAILED_START_SECONDS:
                return run
            if run and not has_failed:
                say("The engine stopped and is restarted.")
            try:
                self._run = _Run(self._python, self._folder, self._lend)
            except OSError as error:
                raise EngineError(f"{self._python} can't be run ({error.strerror})") from None
            return self._run


def _line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"
