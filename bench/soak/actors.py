"""The memvault writers that get killed, the person at an editor, and a formatter."""

import fcntl
import random
import time
from contextlib import suppress
from pathlib import Path

import mdformat

from bench.soak.ledger import Ledger, mark_of, wording
from vault import Conflict, NotFound, Settings, Vault
from vault.entries.change import Author

_SEPARATOR = "\n§\n"
_KEPT = 20
_SECONDS_OPEN = (0, 0, 0.03, 0.2)  # now and then a buffer has time to go stale


def open_quietly(folder: Path) -> Vault:
    """The vault, without a warning each time that the formatter has been at it."""
    return Vault(folder, settings=Settings(embeddings=False, lock_timeout=60), on_problem=lambda _: None)


def write(folder: Path, scratch: Path, name: str, seed: int) -> None:
    """Add, update, move, forget, recall and consolidate without pause, until killed."""
    ledger, chance = Ledger(scratch / f"{name}.ledger"), random.Random(seed)
    vault = open_quietly(folder)
    while True:
        live = [
            t
            for t, claim in ledger.claims.items()
            if 0 not in claim.allowed and vault.store.get(claim.entry_id)
        ]
        action = chance.choices(["add", "update", "move", "forget", "other"], [4, 3, 2, 2, 1])[0]
        if action == "other":
            with suppress(Conflict):  # a save has just changed the same entries
                _tidy(vault, chance)
        elif not live or (action == "add" and len(live) < _KEPT):
            token = f"{name}-{len(ledger.claims)}"
            ledger.note("try", token, 1)
            ledger.note("ok", token, 1, vault.add(wording(token, 1)).id)
        else:
            # An editor's old copy may have just dropped the entry, which then waits in a review.
            with suppress(NotFound, Conflict):
                _change(vault, ledger, chance.choice(live), action, chance)


def _change(vault: Vault, ledger: Ledger, token: str, action: str, chance: random.Random) -> None:
    claim = ledger.claims[token]
    version = claim.highest + 1 if action in ("update", "move") else 0
    ledger.note("try", token, version)
    if version:
        file = chance.choice(["MEMORY", "USER", "projects/soak"]) if action == "move" else None
        vault.update(claim.entry_id, wording(token, version), file=file)
    else:
        vault.forget(claim.entry_id)
    ledger.note("ok", token, version)


def _tidy(vault: Vault, chance: random.Random) -> None:
    with vault.change(Author("learn", "auto")) as draft:
        draft.insert(draft.new_entry(f"Learned fact number {chance.randrange(3)}", "projects/soak"))
    vault.recall("learned fact")
    vault.learning.consolidate()


def edit(folder: Path, scratch: Path, seed: int) -> None:
    """Open MEMORY.md, change a line of one's own and save, in three editors' ways, heeding no lock of ours."""
    ledger, chance = Ledger(scratch / "editor.ledger"), random.Random(seed)
    path, watcher = folder / "MEMORY.md", open_quietly(folder)
    while not (scratch / "stop").exists():
        time.sleep(chance.uniform(0, 0.3))
        texts = path.read_text("utf-8").strip().split(_SEPARATOR)
        own = {at: mark for at, text in enumerate(texts) if (mark := mark_of(text)) and "editor" in mark[0]}
        if len(own) < _KEPT // 2:
            token, version = f"editor-{len(ledger.claims)}", 1
            texts.insert(chance.randint(0, len(texts)), wording(token, version))
        else:
            at, (token, version) = chance.choice(list(own.items()))
            version = chance.choice([0, version + 1, version + 1])
            texts[at : at + 1] = [wording(token, version)] if version else []
        time.sleep(chance.choice(_SECONDS_OPEN))
        with (scratch / "turns.lock").open("w") as turns:
            fcntl.flock(turns, fcntl.LOCK_EX)
            # Nobody can bring back a write that they never saw, so memvault sees each, as `watch` would.
            _record(watcher)
            _save(path, (_SEPARATOR.join(texts) + "\n").encode(), chance)
            ledger.note("ok", token, version)
            _record(watcher)


def format_on_save(folder: Path, scratch: Path, seed: int) -> None:
    """Run mdformat over the project file, which joins all its entries into one line, and save that."""
    ledger, chance = Ledger(scratch / "formatter.ledger"), random.Random(seed)
    path, watcher = folder / "projects" / "soak.md", open_quietly(folder)
    while not (scratch / "stop").exists():
        time.sleep(chance.uniform(0, 0.6))
        if path.exists():
            front_matter, fence, body = path.read_text("utf-8").rpartition("---\n")
            tight = body.replace("\n\n", "\n")  # as Hermes's form has it, or our own spacing would protect it
            time.sleep(chance.choice(_SECONDS_OPEN))
            _save(
                path, (front_matter + fence + mdformat.text(tight, options={"wrap": "no"})).encode(), chance
            )
            ledger.note("ok", "formatted", 0)
            _record(watcher)


def _record(vault: Vault) -> None:
    with vault.change():
        pass


def _save(path: Path, data: bytes, chance: random.Random) -> None:
    way = chance.choice(["in place", "rename over", "rename away"])
    spare = path.with_name(f"{path.name}~")
    if way == "rename over":
        spare.write_bytes(data)
        spare.replace(path)
        return
    if way == "rename away":
        path.rename(spare)
        time.sleep(chance.uniform(0, 0.02))
    path.write_bytes(data)
    spare.unlink(missing_ok=True)
