"""Score guards on rules and commands that were written apart: `python -m bench.guards [FILE [RELAY]]`.

FILE is a JSON list of projects, each with its rules and a day's commands that break none of them:

    [{"rules": [{"text": "Use pnpm, never npm", "guards": ["npm install"], "breaking": ["npm install zod"]}],
      "ordinary": ["pnpm test"]}]

Rules without "guards" get them from the model in `llm_url`, or through files in the folder RELAY.
With no FILE, it only times the check.
"""

import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from bench.models import model_for, running
from bench.peers.protocol import seconds
from bench.tables import print_table
from vault import Session, Settings, Vault, load_settings

_GUARDS, _GUARDS_A_RULE, _ROUNDS = 1_000, 10, 200
_PROGRAMS = ("git", "git", "npm", "docker", "kubectl")


class Rule(msgspec.Struct):
    """A rule, and commands that break it."""

    text: str
    breaking: list[str]
    guards: list[str] | None = None


class Project(msgspec.Struct):
    """The rules of one vault, and commands that break none of them."""

    rules: list[Rule]
    ordinary: list[str]


def _outcomes(project: Project, folder: str, relay: Path | None) -> Iterator[tuple[str, bool, str]]:
    """For each command its kind, whether it was held, and a line about it."""
    with Vault(folder, settings=load_settings(dir=folder, embeddings=False)) as vault:
        ids = [vault.add(rule.text, rule=True, guards=rule.guards).id for rule in project.rules]
        if any(rule.guards is None for rule in project.rules):
            vault.learning.cues.finish(model=model_for(relay, "guards"))

        def holders(command: str) -> dict[str, str]:
            """The rules that hold a command, each with its guard, in a session that has just heard the user."""
            vault.receipts.forget("bench")
            vault.receipts.release_holds("bench")
            vault.session("bench").before(command=command)
            return {
                given.id: given.guard for receipt in vault.receipts.of("bench") for given in receipt.given
            }

        for rule, rule_id in zip(project.rules, ids, strict=True):
            guards = list(vault.get(rule_id).guards)
            for command in rule.breaking:
                yield "breaking", rule_id in holders(command), f"{command!r} passed {guards}: {rule.text}"
        for command in project.ordinary:
            held_by = list(holders(command).values())
            yield "ordinary", bool(held_by), f"{command!r} was held by {held_by}"


def score(projects: list[Project], relay: Path | None = None) -> None:
    """Print each wrong outcome, and then the shares."""
    counts: Counter[tuple[str, bool]] = Counter()
    for project in projects:
        with tempfile.TemporaryDirectory() as folder:
            for kind, is_held, line in _outcomes(project, folder, relay):
                counts[kind, is_held] += 1
                if is_held != (kind == "breaking"):
                    print(line)
    rows = []
    for kind, target in (("breaking", "at least 0.900"), ("ordinary", "at most 0.005")):
        held, total = counts[kind, True], counts[kind, True] + counts[kind, False]
        rows.append([kind, str(total), str(held), f"{held / max(total, 1):.3f}", target])
    print_table(["Commands", "All", "Held", "Share", "Target"], rows)


def add_guards(vault: Vault) -> None:
    """Give a vault a thousand guards, most of them for the programs that agents run most."""
    for rule in range(_GUARDS // _GUARDS_A_RULE):
        numbers = range(rule * _GUARDS_A_RULE, (rule + 1) * _GUARDS_A_RULE)
        guards = [f"{_PROGRAMS[number % len(_PROGRAMS)]} push site-{number}" for number in numbers]
        vault.add(f"Never push to the sites of customer {rule}", guards=guards)


def time_the_check() -> None:
    """Print how long `before` takes in a process that is running."""

    def check(vault: Vault, command: str) -> None:
        session: Session = vault.session("bench", turn="1")
        session.before(command=command)

    with tempfile.TemporaryDirectory() as folder, Vault(folder, settings=Settings(embeddings=False)) as vault:
        add_guards(vault)
        commands = {
            "One command that passes": ["git push origin main"] * _ROUNDS,
            "Four in a line": ["cd web && npm test 2>&1 | tail -5 && git add -A && git push"] * _ROUNDS,
            "One that is held": [f"git push site-{number}" for number in range(0, _GUARDS, _GUARDS_A_RULE)],
            "Its second try": ["git push site-0"] * _ROUNDS,
        }
        times = {name: [seconds(partial(check, vault, c)) for c in lines] for name, lines in commands.items()}
    rows = ([name, f"{statistics.median(taken) * 1e3:.2f}"] for name, taken in times.items())
    print_table([f"With {_GUARDS:,} guards", "Median, ms"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        relay = Path(sys.argv[2]) if sys.argv[2:] else None
        with running(relay):
            score(msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=list[Project]), relay)
    else:
        time_the_check()
