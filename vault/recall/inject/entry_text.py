"""Memory as a model sees it: masked, fenced as data, and the same bytes for the same input."""

from vault.entries.entry import Entry
from vault.store.format.blocks import JOINT
from vault.text.fence import as_data
from vault.text.secrets import mask


def dispute_note(newer: str | None) -> str:
    """What follows an entry that a waiting review contradicts."""
    if newer is None:
        return ""
    doubt = f"a later conversation suggests «{mask(newer)[:300]}»" if newer else "it may no longer hold"
    return f"\n(Disputed: {doubt}.)"


def label(entry: Entry) -> str:
    """The headings that an entry is under, and its title, on one line."""
    return " ".join(JOINT.join(filter(None, (entry.heading, entry.title))).split())


def shown_text(entry: Entry) -> str:
    """An entry's text as data. Under a heading such as "Wifi password", the text itself is the secret."""
    lead = f"{label(entry)[-60:].rstrip(':：')}: "
    together = mask(lead + entry.text) if len(lead) > 2 else ""
    return as_data(together.removeprefix(lead) if together.startswith(lead) else entry.text)


def with_id(entry: Entry, text: str | None = None) -> str:
    """An entry, or this part of it, with the id that the tools take and the headings that it is under."""
    lead = f"{label(entry).rstrip(':：')}: " if label(entry) else ""
    return f"[{entry.id}] {lead}{entry.text if text is None else text}"
