"""The model that a benchmark asks: the endpoint in your settings, or whoever answers through files."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from vault import Model, Reply, Request, load_settings
from vault.llm.client import HttpModel
from vault.text.digest import digest_of

_POLL_SECONDS = 0.2


class Relay(NamedTuple):
    """Writes each request to `NAME.DIGEST.request` in a folder, and waits for `NAME.DIGEST.reply`.

    A reply that is there already is used again, so a run can be repeated with other code around the model.
    """

    folder: Path
    name: str
    is_slow: bool = True  # so it is not asked to re-rank

    def complete(self, request: Request) -> Reply:
        """Answer one request."""
        # What else a call about some turns shows depends on that code, so it is no part of the name.
        question = json.loads(request.prompt).get("turns", request.prompt)
        stem = f"{self.name}.{digest_of(json.dumps([request.system, question]).encode())}"
        reply, draft = self.folder / f"{stem}.reply", self.folder / f"{stem}.draft"
        if not reply.exists():
            draft.write_text(json.dumps({"system": request.system, "prompt": request.prompt}), "utf-8")
            draft.replace(self.folder / f"{stem}.request")
        while not reply.exists():
            time.sleep(_POLL_SECONDS)
        return Reply(reply.read_text("utf-8"))


def model_for(relay: Path | None, name: str) -> Model:
    """The model for one strand of a run. Strands with different names may be answered side by side."""
    if relay:
        return Relay(relay, name.replace(".", "-"))
    settings = load_settings()
    if not settings.llm_url:
        sys.exit("Name a model in MEMVAULT_LLM_URL, MEMVAULT_LLM_MODEL and MEMVAULT_LLM_KEY, or use --relay.")
    return HttpModel(settings.llm_url, settings.llm_model, settings.llm_key)


@contextmanager
def running(relay: Path | None) -> Iterator[None]:
    """Give whoever answers all the time that they need, and leave a file `DONE` for them at the end."""
    if relay is None:
        yield
        return
    from vault.learn import prompts

    relay.mkdir(parents=True, exist_ok=True)
    (relay / "DONE").unlink(missing_ok=True)
    prompts.CALL_SECONDS = 86_400
    try:
        yield
    finally:
        (relay / "DONE").touch()
