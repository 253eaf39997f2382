"""Checks on a vault, each with what to do about it."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from vault.entries.location import PROJECTS, SKILLS
from vault.errors import ModelError
from vault.llm.model import Request
from vault.llm.replies import first_json_object
from vault.recall.match import Progress
from vault.store.disk.hermes_limits import hermes_fill
from vault.store.format.markdown import decode, hermes_form
from vault.text.lines import unix_lines
from vault.text.secrets import find_secrets

if TYPE_CHECKING:
    from vault.core import Vault

_NEARLY_SPENT = 0.95
_PROBE_SECONDS = 20
_NOTE_ENDING = re.compile(r"(?:\.(?:md|markdown|txt))+$", re.I)


class Check(msgspec.Struct, frozen=True):
    """One finding."""

    level: Literal["ok", "warn", "fail"]
    subject: str
    detail: str


def check_vault(vault: "Vault", progress: Progress | None = None) -> Iterator[Check]:
    """Look at the files, the embedding model and the LLM. This fetches the former and asks the latter."""
    for part in (
        _files,
        _strays,
        _misnamed,
        _secrets,
        _hermes,
        partial(_embeddings, progress=progress),
        _model,
        _failures,
    ):
        yield from part(vault)
    if waiting := len(vault.reviews()):
        yield Check("warn", "reviews", f"{waiting} waiting: run `memvault review`.")


def _files(vault: "Vault") -> Iterator[Check]:
    problems = vault.problems()
    yield from (Check("fail", "files", problem) for problem in problems)
    if not vault.folder.exists():
        yield Check("warn", "files", f"{vault.folder} is not there yet; the first memory creates it.")
    elif not problems:
        yield Check("ok", "files", f"{len(vault.entries(archived=True)):,} entries in {vault.folder}")
    yield from (Check("warn", "skills", problem) for problem in vault.skills.problems())
    yield from (
        Check("warn", "projects", project.problem) for project in vault.project_list() if project.problem
    )
    for link in vault.links.list():
        fine = Check("ok", "links", f"{link.path}: {link.entries:,} blocks in {link.files:,} files")
        yield from [Check("warn", "links", problem) for problem in link.problems] or [fine]
    if vault.store.has_imemory_sidecar():
        yield Check(
            "warn", "files", "The sidecar is still imemory's: unmount imemory, then run `memvault adopt`."
        )


def _strays(vault: "Vault") -> Iterator[Check]:
    folder = vault.store.folder
    for path in folder.conflict_copies():
        detail = (
            "is a sync tool's conflict copy, and is not read: move what you need out of it, then delete it."
        )
        yield Check("warn", "files", f"{path} {detail}")
    for path in sorted(folder.aside.glob("*")):
        yield Check("ok", "files", f"A copy was kept aside at {path}")
    for entry in vault.entries(archived=True):
        if any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for line in entry.text.splitlines()):
            yield Check("warn", "files", f"Entry {entry.id} in {entry.file}.md holds git conflict markers.")


def _misnamed(vault: "Vault") -> Iterator[Check]:
    """Files that look meant for the vault, but whose case, ending or folder keeps them from being read."""
    folder = vault.store.folder
    paths = [folder.path(name) for name in folder.names()]
    fixed = {path.stem.lower(): path for path in paths if path.parent == folder.root}
    # Compared as files, since some systems take `user.md` for `USER.md`.
    accounted = {_identity(path) for path in (*paths, *folder.conflict_copies()) if path.exists()}
    for path in sorted([*folder.root.glob("*"), *folder.root.glob("[Pp]rojects/**/*")]):
        stem = _NOTE_ENDING.sub("", path.name)
        if path.parent == folder.root:
            meant = fixed.get(stem.lower().removesuffix(".json"))
        else:
            meant = folder.root / PROJECTS / f"{stem}.md" if stem != path.name else None
        is_hidden = any(part[0] in ".#~" for part in path.relative_to(folder.root).parts)
        if meant and not is_hidden and path.is_file() and _identity(path) not in accounted:
            advice = "move what you need into" if meant.exists() else "rename it to"
            yield Check("warn", "files", f"{path} is not read: {advice} {meant.relative_to(folder.root)}.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _secrets(vault: "Vault") -> Iterator[Check]:
    for entry in [*vault.entries(archived=True), *vault.store.entries(SKILLS)]:
        if not entry.not_secret and (found := find_secrets(entry.text)):
            where = f"Entry {entry.id} in {vault.store.folder.label(entry.file)}"
            advice = (
                f"Models see it masked. To erase it: `memvault forget --purge {entry.id}`. "
                f"If it is harmless: `memvault update {entry.id} --not-secret`."
            )
            yield Check("warn", "secrets", f"{where} holds what looks like {found[0].kind}. {advice}")


def _hermes(vault: "Vault") -> Iterator[Check]:
    folder = vault.store.folder
    for name, fill in hermes_fill(folder).items():
        used, limit = fill.used, fill.limit
        text = decode(folder.snapshot(name).data or b"")[0] if used else ""
        if unix_lines(text).strip() != hermes_form(text):
            detail = (
                "has a BOM or spacing around § that Hermes stumbles on; the next add, by either, tidies it."
            )
            yield Check("warn", "Hermes", f"{name}.md {detail}")
        if used > limit:
            yield Check(
                "warn", "Hermes", f"{name}.md has {used:,} of {limit:,} characters, so Hermes can't add."
            )
        else:
            yield Check("ok", "Hermes", f"{name}.md has {used:,} of {limit:,} characters")


def _embeddings(vault: "Vault", progress: Progress | None) -> Iterator[Check]:
    if not vault.settings.embeddings:
        yield Check("ok", "embeddings", "switched off; search is by keyword")
        return
    from vault.recall.embed.download import ModelSource

    ModelSource(vault.settings.embedding_model).forget_failure()
    vault.warm(progress)
    limitation = vault.retriever.limitation()
    yield Check("warn" if limitation else "ok", "embeddings", limitation or vault.settings.embedding_model)


def _model(vault: "Vault") -> Iterator[Check]:
    if vault.model is None:
        yield Check("ok", "LLM", "none is set; DSH lends its own, and elsewhere MEMVAULT_LLM_URL names one")
        return
    probe = Request(
        purpose="doctor",
        system="Reply with JSON only.",
        prompt='Reply {"ok": true}',
        max_tokens=20,
        timeout=_PROBE_SECONDS,
    )
    try:
        reply = vault.meter.ask(vault.model, probe)
    except ModelError as error:
        yield Check(
            "fail", "LLM", f"{error}. Check MEMVAULT_LLM_URL, MEMVAULT_LLM_MODEL and MEMVAULT_LLM_KEY."
        )
        return
    if first_json_object(reply.text) is None:
        yield Check("warn", "LLM", "It answers, but not with the JSON asked for: try a stronger model.")
    else:
        yield Check("ok", "LLM", f"{vault.settings.llm_model or 'the model'} answers")


def _failures(vault: "Vault") -> Iterator[Check]:
    """What went wrong in calls that nobody was watching, whichever model answered them."""
    for purpose, spent in vault.meter.spent().items():
        if spent.failures and purpose != "doctor":
            counts = f"{spent.failures:,} of {spent.calls:,} `{purpose}` calls failed"
            if spent.last_failure:
                yield Check("warn", "LLM", f"{counts}, the latest because {spent.last_failure}.")
            else:
                yield Check("ok", "LLM", f"{counts}; the latest succeeded")
    budget = vault.meter.today()
    if budget.used and budget.used > _NEARLY_SPENT * budget.limit:
        detail = f"{budget.used:,} of today's {budget.limit:,} background tokens (`daily_tokens`) are spent."
        yield Check("warn", "LLM", detail)
