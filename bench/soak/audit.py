"""Holding the folder to the ledgers, and its three records to each other."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.soak.ledger import Ledger, mark_of
from vault import Vault
from vault.entries.change import Edit


def restore_everything(vault: Vault, ledgers: dict[str, Ledger]) -> int:
    """Accept every review of a stale save, newest first, as a person would; how many there were.

    Hermes removing or rewording its newest entry looks like a stale save too, and a person dismisses that.
    """
    claims, count = ledgers["hermes"].claims, 0

    def is_hermess_own_doing(edit: Edit) -> bool:
        mark = mark_of(edit.entry.text)
        return bool(edit.after and mark and mark[0] in claims and mark[1] not in claims[mark[0]].allowed)

    while waiting := [review for review in vault.reviews() if review.kind == "restore"]:
        review = waiting[-1]
        if len(wanted := [edit for edit in review.edits if not is_hermess_own_doing(edit)]) == len(
            review.edits
        ):
            vault.accept(review.id)
        else:
            vault.reject(review.id)
            with vault.change() as draft:
                draft.replay(wanted)
        count += bool(wanted)
    return count


def faults(vault: Vault, ledgers: dict[str, Ledger]) -> Iterator[tuple[str, str]]:
    """The kind and the details of each thing that is wrong."""
    on_disk = Counter(_read_markdown(vault.folder))
    versions = defaultdict(list)
    for _, text in on_disk.elements():
        if mark := mark_of(text):
            versions[mark[0]].append(mark[1])
    for actor, ledger in ledgers.items():
        for token, claim in ledger.claims.items():
            found = versions.get(token, [0])
            if len(found) > 1:
                yield "duplicated", f"{token} has versions {found}"
            elif found[0] not in claim.allowed:
                kind = "hand edits lost" if actor == "editor" else "writes lost"
                yield kind, f"{token} is at {found[0]}, not {sorted(claim.allowed)}"

    entries = {entry.id: (entry.file, entry.text) for entry in vault.entries(archived=True)}
    replayed: dict[str, tuple[str, str]] = {}
    for change in reversed(vault.log(-1, edits_each=-1)):
        for edit in change.edits:
            replayed.pop(edit.entry.id, None)
            replayed |= {edit.after.id: (edit.after.file, edit.after.text)} if edit.after else {}
    sidecar = json.loads((vault.folder / "memories.index.json").read_bytes())["entries"]
    agreements = {
        "the Markdown": Counter(entries.values()) == on_disk,
        "the history": replayed == entries,
        "the sidecar": [(r["id"], r["file"]) for r in sidecar]
        == [(i, file) for i, (file, _) in entries.items()],
    }
    yield from (("disagreements", f"{record} differs") for record, agrees in agreements.items() if not agrees)


def _read_markdown(folder: Path) -> Iterator[tuple[str, str]]:
    """Read without memvault's parser, so that a fault in it can't hide."""
    for path in folder.rglob("*.md"):
        if ".memvault" not in path.parts:
            body = path.read_text("utf-8").rpartition("---\n")[2]
            name = path.relative_to(folder).with_suffix("").as_posix()
            yield from ((name, text.strip()) for text in body.split("\n§\n") if text.strip())
