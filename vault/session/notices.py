"""What the user is told beside a session: what is new, and what is wrong."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from vault.failures import masked_line
from vault.recall.inject.authority import LEARNED
from vault.recall.inject.standing import count_kinds
from vault.text.counts import counted
from vault.text.dates import SECONDS_A_DAY

if TYPE_CHECKING:
    from vault.core import Vault

OFF_THE_RECORD = "Off the record: this turn is not saved."
_NEWS = "news"
_MOST_PROBLEMS = 3


def notices_for(vault: "Vault", workspace: str, problems: Iterable[str], *, is_start: bool) -> list[str]:
    """The problems that the owner has not heard of, and at a session's start the news."""
    if is_start:
        vault.refresh()
    lasting = [*vault.settings.problems, *vault.store.problems()]
    lasting += vault.project_doubts(workspace) if is_start else []
    # The same problem comes with other numbers, as while an index is being built.
    passing = {re.sub(r"\d[\d,.]*", "#", line): line for line in problems if line not in lasting}
    by_kind = {line: line for line in lasting} | passing
    failures = vault.failures.untold()
    vault.failures.mark_told(failures)
    lines = [*map(str, failures), *(masked_line(by_kind[kind]) for kind in vault.receipts.tell(by_kind))]
    if len(lines) > _MOST_PROBLEMS + 1:
        lines[_MOST_PROBLEMS:] = [
            f"{len(lines) - _MOST_PROBLEMS} more things are wrong: see `memvault doctor`."
        ]
    return [*(_news(vault) if is_start else []), *lines]


def _news(vault: "Vault") -> list[str]:
    last = vault.receipts.last_told(_NEWS)
    since = last or vault.now() - SECONDS_A_DAY
    learned = count_kinds(
        entry
        for entry in vault.store.entries()
        if entry.created > since and entry.source == LEARNED and not entry.location.archived
    )
    counts = [counted(count, kind) for kind, count in learned.items()]
    reviews = vault.store.reviews()
    if not (counts or any(review.time > last for review in reviews)):
        return []
    vault.receipts.tell([_NEWS], again=True)
    listed = " and ".join(filter(None, (", ".join(counts[:-1]), *counts[-1:])))
    news = [f"learned {listed} since {'you last heard' if last else 'yesterday'}"] if counts else []
    news += [f"{len(reviews)} {'waits' if len(reviews) == 1 else 'wait'} for review"] if reviews else []
    return [f"{'; '.join(news)}. See `memvault status`."]
