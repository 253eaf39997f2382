"""Checks on a vault, each with what to do about it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from vault.entries.location import SKILLS
from vault.errors import ModelError
from vault.failures import ASK_THE_DOCTOR
from vault.llm.model import Reply, Request
from vault.llm.replies import first_json_object
from vault.projects import paths
from vault.recall.match import Progress
from vault.store.disk.folder import path_of
from vault.text.counts import counted
from vault.text.secrets import find_secrets

if TYPE_CHECKING:
    from vault.core import Vault

_NEARLY_SPENT = 0.95
_PROBE = Request(
    purpose="doctor", system="Reply with JSON only.", prompt='Reply {"ok": true}', max_tokens=20, timeout=20
)


class Check(msgspec.Struct, frozen=True):
    """One finding."""

    level: Literal["ok", "warn", "fail"]
    subject: str
    detail: str


def check_vault(vault: "Vault", progress: Progress | None = None) -> Iterator[Check]:
    """Look at the files, the embedding model and the LLM. This fetches the former and asks the latter."""
    yield from (Check("fail", "settings", problem) for problem in vault.settings.problems)
    yield from _files(vault)
    yield from _secrets(vault)
    yield from _embeddings(vault, progress)
    yield from _model(vault)
    yield from _failures(vault)
    if waiting := len(vault.reviews()):
        yield Check("warn", "reviews", f"{waiting} waiting: run `memvault review`.")


def try_model(ask: Callable[[Request], Reply], name: str) -> tuple[Literal["ok", "warn", "fail"], str]:
    """Whether a model answers as it should, and a sentence on what it did."""
    try:
        reply = ask(_PROBE)
    except ModelError as error:
        return "fail", f"{error}. `memvault config` shows and sets llm_url, llm_model and llm_key."
    if first_json_object(reply.text) is None:
        return "warn", "the model does not answer with the JSON asked for: try a stronger model."
    return "ok", f"{name or 'the model'} answers"


def _files(vault: "Vault") -> Iterator[Check]:
    problems = vault.problems()
    yield from (Check("fail", "files", problem) for problem in problems)
    if not vault.folder.exists():
        yield Check("warn", "files", f"{vault.folder} is not there yet; the first memory creates it.")
    elif not problems:
        entries = counted(len(vault.entries(archived=True)), "entry", "entries")
        yield Check("ok", "files", f"{entries} in {vault.folder}")
    yield from (Check("warn", "skills", problem) for problem in vault.skills.problems())
    yield from (
        Check("warn", "projects", project.problem) for project in vault.project_list() if project.problem
    )
    yield from (Check("warn", "projects", question) for question in vault.project_doubts())
    for link in vault.links.list():
        fine = Check(
            "ok", "links", f"{link.path}: {counted(link.entries, 'block')} in {counted(link.files, 'file')}"
        )
        yield from [Check("warn", "links", problem) for problem in link.problems] or [fine]
    if unlinked := vault.links.unlinked(vault.situation()):
        yield Check("warn", "links", unlinked)
    linked = {Path(paths.real(name)) for name in {entry.location.name for entry in vault.links.entries()}}
    findings = [*vault.store.findings(linked), *vault.sync.findings()]
    yield from (Check(found.level, found.subject, found.detail) for found in findings)


def _secrets(vault: "Vault") -> Iterator[Check]:
    for entry in [*vault.entries(archived=True), *vault.store.entries(SKILLS)]:
        words = "\n".join(text for _, text in entry.private_texts())
        if not entry.not_secret and (found := find_secrets(words)):
            where = f"Entry {entry.id} in {path_of(entry.file)}"
            advice = (
                f"Models see it masked. To erase it: `memvault forget --purge {entry.id}`. "
                f"If it is harmless: `memvault update {entry.id} --not-secret`."
            )
            yield Check("warn", "secrets", f"{where} holds what looks like {found[0].kind}. {advice}")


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
        yield Check(
            "ok",
            "LLM",
            "none is set; an installed host lends its own, or `memvault config llm_url` names one",
        )
    else:
        level, detail = try_model(partial(vault.meter.ask, vault.model), vault.settings.llm_model)
        yield Check(level, "LLM", detail)


def _failures(vault: "Vault") -> Iterator[Check]:
    """What went wrong in calls that nobody was watching, whichever model answered them."""
    # Sync has just been looked at afresh.
    for failure in vault.failures.all():
        if failure.subject != "sync":
            yield Check("warn", "LLM", failure.cause if failure.fix == ASK_THE_DOCTOR else str(failure))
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
