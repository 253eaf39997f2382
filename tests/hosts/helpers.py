"""What the tests of several hosts share."""

import subprocess

OPENER = '<memvault-memory kind="opener">'
STAGING = "The staging server listens on port 3080"
QUESTION = "Which port does the staging server listen on?"


def fact(text, quote, **fields):
    """What the model answers when it learns one fact."""
    return {"operations": [{"op": "add", "text": text, "quote": quote, "importance": 7, **fields}]}


def engine_of(host):
    """The id of the engine that this process has started, if one is running."""
    listing = subprocess.run(["ps", "-axww", "-o", "pid=,ppid=,args="], capture_output=True, text=True)
    rows = (line.split(None, 2) for line in listing.stdout.splitlines() if "vault.hosts.engine" in line)
    return next((int(pid) for pid, parent, _ in rows if int(parent) == host.pid), None)
