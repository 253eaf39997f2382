"""What waits for a person, and the consolidation that finds more."""

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.change import PURGE, Review
from vault.json_data import to_data
from vault.web import arguments
from vault.web.api.answers import Json, edit_data, previews, with_diffs


def listing(vault: Vault, asked: arguments.Reviews) -> list[Json]:
    """The waiting reviews, oldest first, or the rejected ones, newest first."""
    found = vault.rejected_reviews()[::-1] if asked.rejected else vault.reviews()
    return [_review(vault, review) for review in asked.of(found)]


def edits(vault: Vault, asked: arguments.Edits) -> list[Json]:
    """A stretch of one review's edits; none once it is accepted or overtaken."""
    found = [review for review in (*vault.reviews(), *vault.rejected_reviews()) if review.id == asked.id]
    return [edit_data(vault, edit) for review in found for edit in asked.of(review.edits)]


def accept(vault: Vault, asked: arguments.Acceptance) -> Json:
    """Carry out a review. One that purges comes with a `note` on what git still holds."""
    review = vault.accept(asked.id, keep=asked.keep)
    return _review(vault, review) | {"note": vault.sync.purge_note() if review.source == PURGE else ""}


def reject(vault: Vault, asked: arguments.Numbered) -> Json:
    """Turn a review down."""
    return _review(vault, vault.reject(asked.id))


def reopen(vault: Vault, asked: arguments.Numbered) -> Json:
    """Take a decision back. The review is `waiting` again unless its entries have changed meanwhile."""
    review = vault.reopen(asked.id)
    return _review(vault, review) | {"waiting": any(other.id == review.id for other in vault.reviews())}


def consolidate(vault: Vault, asked: arguments.Nothing) -> Json:
    """Tidy the vault now, whatever is left of the day's budget."""
    report = vault.learning.consolidate(on_request=True)
    counts: Json = to_data(replace(report, edits=[], suggestions=[], dropped=[]))
    return counts | {"summary": report.summary(), "for_review": len(report.suggestions)}


def _review(vault: Vault, review: Review) -> Json:
    wordings = [{"id": entry.id, "text": entry.text} for entry in map(vault.lookup, review.wordings) if entry]
    return with_diffs(vault, review) | {"linked": previews(vault, review.relies_on), "wordings": wordings}
