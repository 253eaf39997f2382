"""What the tests of several hosts share."""

import os
import re
import subprocess
from pathlib import Path

OPENER = '<memvault-memory kind="opener">'
STAGING = "The staging server listens on port 3080"
QUESTION = "Which port does the staging server listen on?"
DOCKER_ERROR = (
    "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"
)
DOCKER_NOTE = "If you see “Cannot connect to the Docker daemon”, run `colima start` first"
GLAZE_QUESTION = "In which shed are glazes mixed?"
PATIENT = {"MEMVAULT_COLD_START_TIMEOUT": "60", "MEMVAULT_RERANK_TIMEOUT": "20"}
_CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")


def fact(text, quote, **fields):
    """What the model answers when it learns one fact."""
    return {"operations": [{"op": "add", "text": text, "quote": quote, "importance": 7, **fields}]}


def engine_of(host):
    """The id of the engine that this process has started, if one is running."""
    listing = subprocess.run(["ps", "-axww", "-o", "pid=,ppid=,args="], capture_output=True, text=True)
    rows = (line.split(None, 2) for line in listing.stdout.splitlines() if "vault.hosts.engine" in line)
    return next((int(pid) for pid, parent, _ in rows if int(parent) == host.pid), None)


def bare_environment(root):
    """All that a real host is given: a home of its own, and the cache that holds the embedding model."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TMPDIR") if name in os.environ}
    return kept | {
        "HOME": str(root),
        "USERPROFILE": str(root),
        "LANG": "C.UTF-8",
        "XDG_CACHE_HOME": _CACHE,
        "MEMVAULT_CONFIG": str(root / "settings.toml"),
    }


def link_two_files(project, memvault):
    """Link a file that hosts load themselves, which names the east shed, and another that names the west one."""
    for name, shed in (("AGENTS.md", "east"), ("NOTES.md", "west")):
        (project / name).write_text(f"- Glazes are also mixed in the {shed} shed\n")
        memvault("link", project / name)


def is_learning(text):
    """Whether a request to the model is one to learn from turns."""
    return '"turns"' in text


def learns(answer):
    """An `aside` that gives this answer when asked to learn, and one cue for each memory when asked for cues."""

    def aside(sent):
        if is_learning(sent.text):
            return answer
        ids = re.findall(r'"id": ?"(\w+)"', sent.text)
        return {"memories": [{"id": entry_id, "cues": ["a cue"]} for entry_id in ids]}

    return aside
