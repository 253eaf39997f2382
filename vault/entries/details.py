"""The details that a caller can give an entry, declared once for the library, commands, routes and tools."""

import datetime
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, get_type_hints

import msgspec

_Struct = TypeVar("_Struct", bound=msgspec.Struct)
EntryKind = Literal["rule", "habit", "note", "hand-off"]


class Argument(NamedTuple):
    """One detail as it is given from outside Python."""

    json_type: Any
    options: str  # on the command line
    help: str
    metavar: str | None = None


class Details(TypedDict, total=False):
    """What `add` and `update` take besides a text and a place. `None` leaves a detail as it is."""

    importance: Annotated[
        int | None,
        Argument(Annotated[int, msgspec.Meta(ge=1, le=10)], "--importance -i", "From 1 to 10.", "N"),
    ]
    tags: Annotated[Iterable[str] | None, Argument(list[str], "--tag --tags -t", "A tag.")]
    title: Annotated[str | None, Argument(str, "--title", "A short title.")]
    key: Annotated[
        str | None, Argument(str, "--key", "A name; adding with the same key again replaces the entry.")
    ]
    pinned: Annotated[bool | None, Argument(bool, "--pin/--unpin", "Whether it is always in the opener.")]
    rule: Annotated[bool | None, Argument(bool, "--rule/--no-rule", "Whether it is given as an instruction.")]
    kind: Annotated[
        EntryKind | None, Argument(EntryKind, "--kind", "What it is, whatever a model makes of it.")
    ]
    guards: Annotated[
        Iterable[str] | None,
        Argument(list[str], "--guard", "A command to hold once; implies --rule.", "WORDS"),
    ]
    paths: Annotated[
        Iterable[str] | None, Argument(list[str], "--path", "Files that it is about, and comes with.", "GLOB")
    ]
    cues: Annotated[Iterable[str] | None, Argument(list[str], "--cue", "Words that come up when it matters.")]
    until: Annotated[
        datetime.date | str | None,
        Argument(str, "--until", "The last day on which it holds, YYYY-MM-DD; '' for none.", "DATE"),
    ]
    not_secret: Annotated[
        bool | None, Argument(bool, "--not-secret", "Vouch that it only looks like a secret.")
    ]


ARGUMENTS: dict[str, Argument] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Details, include_extras=True).items()
}


def with_details(*names: str, absent: object = None) -> Callable[[type[_Struct]], type[_Struct]]:
    """A decorator that gives a route's or a tool's arguments these details, or all. One left out is `absent`."""

    def extend(shape: type[_Struct]) -> type[_Struct]:
        fields = [(name, ARGUMENTS[name].json_type | type(absent), absent) for name in names or ARGUMENTS]
        extended: Any = msgspec.defstruct(
            shape.__name__,
            fields,
            bases=(shape,),
            module=shape.__module__,
            namespace={"__doc__": shape.__doc__},
            kw_only=True,
        )
        return extended  # type: ignore[no-any-return]

    return extend
