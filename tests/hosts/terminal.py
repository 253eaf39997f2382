"""A real agent's own interface in a pseudo-terminal, typed at as a user would."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from tests.support.programs import eventually

ESCAPE, ENTER, TAB, DOWN = "\x1b", "\r", "\t", "\x1b[B"
_CONTROL = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[()].|.)")
_ANSWERS = {
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62c",
}  # where the cursor is, and what terminal this is
_KEY_PAUSE = 0.3  # keys that come faster are taken for a paste


class Terminal:
    """What a program has drawn, and its keyboard."""

    def __init__(self, device):
        self.agent, self._device, self._drawn = None, device, bytearray()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def text(self):
        """All that was drawn since the last `press`. A move of the cursor is taken for a space."""
        return " ".join(_CONTROL.sub(" ", self._drawn.decode(errors="replace")).split())

    def wait_for(self, text):
        try:
            eventually(lambda: text.replace(" ", "") in self.text.replace(" ", ""), 60)
        except AssertionError:
            raise AssertionError(f"{text!r} was not drawn, but {self.text[-2_000:]!r}") from None

    def press(self, *keys):
        for key in keys:
            time.sleep(_KEY_PAUSE)
            self._drawn.clear()
            os.write(self._device, key.encode())

    def say(self, text, *steps, until):
        """Send a message, which the model answers with these steps, and wait for a text to be drawn."""
        self.agent.model.steps = list(steps)
        self.press(f"\x1b[200~{text}\x1b[201~", ENTER)
        self.wait_for(until)

    def _read(self):
        with suppress(OSError):
            while data := os.read(self._device, 65_536):
                self._drawn += data
                os.write(self._device, b"".join(_ANSWERS[asked] for asked in _ANSWERS if asked in data))


@contextmanager
def opened(agent, *options):
    """The interface of `ClaudeCode` or `Codex`, past its first questions and ready for a message."""
    if agent.name == "codex":
        trusted = f'projects={{{json.dumps(str(agent.workspace))}={{trust_level="trusted"}}}}'
        options = (
            "--no-daemon",
            "--no-alt-screen",
            "--dangerously-bypass-hook-trust",
            "-c",
            trusted,
            *options,
        )
    else:
        _answer_claude_codes_questions(agent)
    with running([agent.program, *options], agent.variables, agent.workspace) as terminal:
        terminal.agent = agent
        terminal.wait_for("scripted" if agent.name == "codex" else "❯")
        yield terminal


@contextmanager
def running(command, variables, folder):
    """Any program in a terminal. It is ended with the block, and so is all that it has started."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    variables = variables | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=variables, cwd=folder, start_new_session=True, **streams) as run:
        os.close(theirs)
        try:
            yield Terminal(ours)
        finally:
            run.terminate()
            with suppress(subprocess.TimeoutExpired):
                run.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    os.close(ours)


def _answer_claude_codes_questions(agent):
    path = agent.home / ".claude.json"
    state = json.loads(path.read_bytes()) if path.exists() else {}
    state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"], "rejected": []}}
    state.setdefault("projects", {})[str(agent.workspace)] = {"hasTrustDialogAccepted": True}
    path.write_text(json.dumps(state))
