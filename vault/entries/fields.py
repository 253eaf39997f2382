"""How each field of an entry behaves. Undo, sync, purge, the secret check and the interfaces all read this."""

from typing import Literal, NamedTuple

# How two sides' changes to a field are joined.
Merge = Literal[
    "value",  # the side that changed it; ours if both did
    "set",  # what either side added, less what either took out
    "words",  # from the side whose text stays
    "place",  # from the side whose file stays
    "description",  # from the side on which a model described the text that stays
    "earliest",
    "local",  # never from the other side
]
# What a field still holds for after the text has changed: any text, a rewording of the old one, or no other.
Outlives = Literal["any text", "a rewording", "nothing"]
WhereShown = Literal["in changes", "with the entry", "never"]


class Field(NamedTuple):
    """The declaration of one field."""

    merge: Merge
    outlives: Outlives = "any text"
    is_private: bool = False  # it may hold a person's words, so it is checked for secrets and purged
    needs_consent: bool = False  # a model may only suggest changing it on a person's entry
    # The flag which says that a person set it, after which it outlives any text and any model.
    by_hand: str = ""
    shown: WhereShown = "in changes"


FIELDS = {
    "id": Field("value", shown="with the entry"),
    "text": Field("words", is_private=True, needs_consent=True, shown="never"),
    "file": Field("place", needs_consent=True),
    "owner": Field("words", needs_consent=True),
    "importance": Field("value", needs_consent=True),
    "hits": Field("local", shown="with the entry"),
    "created": Field("earliest", shown="with the entry"),
    "updated": Field("words", shown="with the entry"),
    "last_used": Field("local", shown="with the entry"),
    "title": Field("value", is_private=True, needs_consent=True),
    "context": Field("value", is_private=True),
    "tags": Field("set", is_private=True),
    "keywords": Field("set", is_private=True),
    "links": Field("set"),
    "key": Field("value", is_private=True, needs_consent=True),
    "pinned": Field("value", needs_consent=True),
    "session": Field("value", needs_consent=True),
    "heading": Field("place"),  # its words are the Markdown's, and are checked and purged there
    "source": Field("words", shown="with the entry"),
    "quote": Field("words", "nothing", is_private=True, shown="with the entry"),
    "said_by": Field("words", "nothing", shown="with the entry"),
    "learned_in": Field("words", "nothing", shown="with the entry"),
    "requested": Field("value"),
    "turn": Field("words", shown="with the entry"),
    "absorbed": Field("set", shown="with the entry"),
    "wording_of": Field("value", shown="with the entry"),
    "chat": Field("value", needs_consent=True),
    "cues": Field("description", "a rewording", is_private=True, by_hand="cues_by_hand"),
    "cues_by_hand": Field("value", needs_consent=True, shown="with the entry"),
    "described": Field("description", "a rewording", shown="never"),
    "rule": Field("description", "a rewording", by_hand="kind_by_hand"),
    "habit": Field("value", by_hand="kind_by_hand"),
    "kind_by_hand": Field("value", needs_consent=True, shown="with the entry"),
    "guards": Field("description", "a rewording", is_private=True, by_hand="guards_by_hand"),
    "guards_by_hand": Field("value", needs_consent=True, shown="with the entry"),
    "paths": Field("set", is_private=True, needs_consent=True),
    "occasions": Field("set", is_private=True),
    "personal": Field("description", "a rewording"),
    "agent": Field("value"),
    "branch": Field("value", is_private=True),
    "done": Field("value"),
    "subject": Field("description", "a rewording", is_private=True),
    "until": Field("value", "a rewording", needs_consent=True),
    "not_secret": Field("words", "nothing", needs_consent=True),
    "archived_from": Field("place", shown="with the entry"),
    "faded": Field("place", shown="with the entry"),
    "judged": Field("set", shown="never"),
    "unknown": Field("value", is_private=True, shown="never"),
}

PRIVATE = tuple(name for name, field in FIELDS.items() if field.is_private)
NEEDING_CONSENT = tuple(name for name, field in FIELDS.items() if field.needs_consent)
BY_HAND = {name: field.by_hand for name, field in FIELDS.items() if field.by_hand}


def merged_by(merge: Merge) -> tuple[str, ...]:
    """The names of the fields that are merged in one way."""
    return tuple(name for name, field in FIELDS.items() if field.merge == merge)
