"""Conversations, and the replies that a model might give to them."""

import json

from tests.support.files import all_bytes
from vault.entries.change import Author

DAY = 86_400
NOTHING = {"operations": []}


class Clock:
    """Starts at noon UTC on 2026-03-10, and ticks a little at each reading."""

    def __init__(self):
        self.time = 1_773_144_000.0

    def __call__(self):
        self.time += 0.002
        return self.time

    def skip(self, seconds):
        self.time += seconds


def turn(user, assistant="Noted.", tool=None):
    output = [{"role": "tool", "content": tool}] if tool else []
    return [{"role": "user", "content": user}, *output, {"role": "assistant", "content": assistant}]


def add(text, quote=None, **fields):
    return {"op": "add", "text": text, "quote": quote or text, **fields}


def update(entry, text, quote, **fields):
    return {"op": "update", "id": entry.id, "text": text, "quote": quote, **fields}


def reply(*operations, **more):
    return {"operations": list(operations), **more}


def drain(vault):
    return vault.learning.drain(wait_for_cooldown=False)


def teach(vault, llm, messages, *operations, session="s1", **more):
    """Capture a turn, and learn from it with the model proposing these operations."""
    llm.say(reply(*operations, **more))
    vault.learning.capture(messages, session=session)
    return drain(vault)


def learned(vault, text, file="MEMORY", source="learn", **fields):
    """Put in an entry as if a model had written it."""
    with vault.store.change(Author(source, "auto")) as draft:
        return draft.add(text, file, **fields)


def asked(request):
    """The data in a request to the model."""
    return json.loads(request["messages"][-1]["content"])


def reasons(report):
    return [dropped.reason for dropped in report.dropped]


def ran(command, output="", failed=False):
    return {"role": "tool", "name": "bash", "command": command, "content": output, "failed": failed}


def working(user, *runs, assistant="All green."):
    return [{"role": "user", "content": user}, *runs, {"role": "assistant", "content": assistant}]


def holders(folder, word):
    """The files of a vault, its databases and caches included, that hold a word."""
    return [name for name, data in all_bytes(folder).items() if word.encode() in data]


def with_cues(request):
    """Answers a request for cues, naming each entry's last word."""
    memories = asked(request)["memories"]
    return {"memories": [{"id": m["id"], "cues": [f"about {m['text'].split()[-1]}"]} for m in memories]}
