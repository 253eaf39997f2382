"""The Markdown memory file: front matter, then entries between lone `§` lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise

import msgspec
from msgspec.structs import replace

from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.store.format.blocks import EDGES, SEPARATOR_LINE, looks_like_outline
from vault.store.format.chapters import common_ends, marker_of, splice
from vault.store.format.dividing import divided_into
from vault.store.format.document import Document, Layout
from vault.store.format.layouts import Past, with_layout
from vault.store.format.outline import MAX_ENTRIES, Insertion
from vault.text.saved import BOM, newline_of, unix_lines

_INVISIBLE = BOM + "\u200b"
_MARK = re.compile(rf"§(?:[^\S\r\n]|[{_INVISIBLE}])*+(?![^\r\n])")
_SIGN_IN_A_LINE = re.compile(r"§(?:(?<![\r\n]§)|(?![\r\n]))")
# To a formatter, a line right below a table or a quote is part of it, and one above a row of dashes a heading.
_SWALLOWS_WHAT_FOLLOWS = re.compile(r"^[ \t]*+(?:>|[:-]*+[ \t]*+\|[ \t]*+:?-)", re.M)
_UNDERLINES_WHAT_PRECEDES = re.compile(r"^[ \t]*+(?:-++|=++)[ \t]*+\r?$", re.M)
_FENCE = r"-{3,}+[ \t]*+(?:\r\n|\r|\n|\Z)"
_FRONT_MATTER = re.compile(
    rf"\s*+(?:<!--(?:(?!-->).)*+-->\s*+)?{_FENCE}(?P<yaml>.*?)(?<=[\r\n]){_FENCE}", re.S
)


def clean_text(text: str) -> str:
    """`text` as a file would give it back; refuses what can't be one entry."""
    text = unix_lines(text).strip(EDGES)
    if not text:
        raise InvalidInput("The memory is empty: give it some text.")
    if re.search("[\0\ud800-\udfff]", text):
        raise InvalidInput("The memory holds bytes that are not text: pass it as UTF-8.")
    if list(_section_spans(text, 0)) != [(0, len(text))]:
        raise InvalidInput("A line with only § on it would split the memory in two: add each part by itself.")
    return text


def parse(
    text: str,
    codec: str = "utf-8",
    *,
    layout: Layout = "",
    past: Past | None = None,
    sections: int | None = None,
    strict: bool = False,
) -> Document:
    """Read a file, given how it was laid out before.

    If it has changed since, `past` says what it held.
    If it has not, `sections` says how many separators are below its outline.
    """
    document = split(text, codec, strict=strict)
    return with_layout(document, layout, past, sections) if document.sections else document


def has_sign_within_a_line(text: str) -> bool:
    """Whether a `§` shares its line with anything."""
    return _SIGN_IN_A_LINE.search(text) is not None


def split(text: str, codec: str = "utf-8", *, strict: bool = False) -> Document:
    """Read a file as one entry between each two separators.

    `strict` raises `ValueError` for broken front matter, which otherwise counts as text.
    """
    start, settings = _front_matter(text, int(text.startswith(BOM)), strict=strict)
    gaps, sections, tail = _tidy_sections(text, start) or _any_sections(text, start)
    newline = newline_of(text)
    # The space before a heading is the heading's own.
    usual = next((gaps[at] for at in range(len(gaps) - 1, 0, -1) if not sections[at].startswith("#")), "")
    named = {key: settings.get(key) or "" for key in Project.__struct_fields__}
    if strict and (odd := [key for key, value in named.items() if not isinstance(value, str)]):
        raise ValueError(f"`{odd[0]}:` in its front matter must be one value, such as a folder's path")
    return Document(
        lead=gaps[0] if gaps else text,
        gaps=["", *gaps[1:]] if gaps else [],
        sections=sections,
        tail=tail if gaps else "",
        texts=[unix_lines(section) for section in sections] if "\r" in text else sections,
        separator=usual if usual.count("§") == 1 else f"{newline}§{newline}",
        newline=newline,
        codec=codec,
        project=Project(**{key: str(value).strip() for key, value in named.items()}),
    )


def new_document(project: Project | None = None) -> Document:
    """An empty file, for one project if that is given."""
    if not (named := msgspec.to_builtins(project)):
        return parse("")
    import frontmatter

    return parse(frontmatter.dumps(frontmatter.Post("", **named), width=10_000, sort_keys=False) + "\n")


def with_project(document: Document, project: Project) -> Document:
    """A copy whose front matter names `project`. The lines of other keys, and comments, stay."""
    import yaml

    lead, newline = document.lead, document.newline
    if not (found := _FRONT_MATTER.match(lead, start := int(lead.startswith(BOM)))):
        fences = f"---{newline}---{newline}"
        return with_project(replace(document, lead=lead[:start] + fences + lead[start:]), project)
    settings = found["yaml"]
    for key, value in msgspec.structs.asdict(project).items():
        if value != getattr(document.project, key):
            line = yaml.safe_dump({key: value}, width=10_000, allow_unicode=True) if value else ""
            old = re.search(
                rf"(?<![^\r\n]){key}[ \t]*:(?:[^\r\n]*+(?:\r\n?|\n)[ \t])*+[^\r\n]*\r?\n?", settings, re.I
            )
            begin, end = old.span() if old else (len(settings), len(settings))
            settings = settings[:begin] + line.replace("\n", newline) + settings[end:]
    lead = lead[: found.start("yaml")] + settings + lead[found.end("yaml") :]
    # Front matter in an unusual style, such as one pair of braces, is better left than broken.
    return replace(document, lead=lead, project=project) if parse(lead).project == project else document


def edit(
    document: Document,
    replaced: Mapping[int, str | None],
    inserted: Mapping[int, Sequence[Insertion]],
    *,
    as_bullets: bool = False,
) -> Document:
    """A copy with entries replaced, removed (`None`) and inserted before the given positions."""
    edited = (document.as_outline() if as_bullets else document).edited(replaced, inserted)
    if not edited.sections:
        return replace(edited, tail="", layout="")
    lead, tail = edited.lead, edited.tail
    if not document.sections:
        lead += edited.newline if lead.lstrip(BOM) and lead[-1] not in "\r\n" else ""
        tail = edited.newline
    if not edited.outline:
        edited = replace(
            edited, layout="whole" if edited.is_divided or looks_like_outline(edited.texts[0]) else ""
        )
    # Empty front matter keeps an entry that opens with `---` from being taken for the file's own.
    if edited.sections[0].startswith("---") and not lead.strip(BOM).strip():
        lead += f"---{edited.newline}---{edited.newline}"
    return replace(edited, lead=lead, tail=tail, gaps=_safe_gaps(edited, document))


def united(ours: Document, theirs: Document) -> Document:
    """`ours`, with the entries that only `theirs` has, each near where it stands there."""
    positions = {pair: at for at, pair in enumerate(zip(ours.texts, ours.headings(), strict=True))}
    theirs_all = list(zip(theirs.texts, theirs.headings(), strict=True))
    inserted: dict[int, list[Insertion]] = {}
    at, blocks = len(ours.texts), len(theirs.frames())
    for number, (text, heading) in reversed(list(enumerate(theirs_all))):
        if (text, heading) in positions:
            at = positions[text, heading]
        else:
            inserted.setdefault(at, []).append(Insertion(text, heading, was_section=number >= blocks))
    return edit(ours, {}, {at: new[::-1] for at, new in inserted.items()}) if inserted else ours


def spaced_out(document: Document) -> Document:
    """The same entries with blank lines around every separator, which no formatter then disturbs."""
    wide = _wide_separator(document)
    return replace(document, gaps=[_widened(gap, wide) for gap in document.gaps], separator=wide)


def hermes_form(text: str) -> str:
    """The one layout that Hermes's drift guard accepts, less the final newline that it tolerates."""
    text = unix_lines(text.removeprefix(BOM))
    return "\n§\n".join(text[begin:end] for begin, end in _section_spans(text, 0))


def as_hermes_accepts(document: Document) -> Document:
    """The same entries in Hermes's form, with a final newline if there was one."""
    text = hermes_form(_with_every_separator(document).source())
    tidy = read_as(text + "\n" if text and document.tail else text, document)
    if tidy.texts != document.texts:
        raise InvalidInput("Hermes would read this file differently after the change: make it in the file.")
    return tidy


def without_outline(document: Document) -> Document:
    """The same entries and heading lines, with a separator after each block of the outline.

    An outline that holds anything else, such as a comment, stays: between separators that would be an entry.
    """
    if not (outline := document.outline):
        return document
    source, separator = outline.source, f"{document.newline}§{document.newline}"
    ends, starts = [0, *(b.end for b in outline.blocks)], [*(b.start for b in outline.blocks), len(source)]
    between = (
        SEPARATOR_LINE.sub("", source[end:start]).strip(EDGES)
        for end, start in zip(ends, starts, strict=True)
    )
    parts = zip(between, [*(block.text for block in outline.blocks), ""], strict=True)
    head = separator.join(document.newline.join(filter(None, part)) for part in parts if any(part))
    text = replace(document, sections=[head, *document.sections[1:]]).source()
    parted = replace(split(text, document.codec), layout="whole", is_hermess=document.is_hermess)
    parted = divided_into(parted, document.texts)
    return parted if parted.texts == document.texts else document


def read_as(text: str, like: Document) -> Document:
    """Read a text that is laid out like a document, and holds the same entries below any outline."""
    document = parse(text, layout=like.layout, sections=like.parts_below())
    return divided_into(replace(document, is_hermess=like.is_hermess), like.texts[len(like.frames()) :])


def _with_every_separator(document: Document) -> Document:
    """A copy with a separator below each entry that the next entry or heading follows without one."""
    below_a_heading = {document.first_below + at + 1 for at in document.heading_lines}
    gaps = [
        gap if not at or "§" in gap or at in below_a_heading else document.separator
        for at, gap in enumerate(document.gaps)
    ]
    return replace(document, gaps=gaps)


def _safe_gaps(edited: Document, old: Document) -> list[str]:
    """The gaps, with blank lines between new neighbours that a formatter would join."""
    top, bottom = common_ends(old.sections, edited.sections)
    first, spared = max(top - 1, 0), max(bottom - 1, 0)
    widened, were_neighbours = {}, set(pairwise(old.sections[first : len(old.sections) - spared]))
    for at, pair in enumerate(pairwise(edited.sections[first : len(edited.sections) - spared]), first + 1):
        if pair not in were_neighbours and (
            _SWALLOWS_WHAT_FOLLOWS.search(_paragraphs(pair[0])[-1])
            or _UNDERLINES_WHAT_PRECEDES.search(_paragraphs(pair[1])[0])
        ):
            widened[at] = _widened(edited.gaps[at], _wide_separator(edited))
    return splice(edited.gaps, widened, {}) if widened else edited.gaps


def _widened(gap: str, wide: str) -> str:
    return wide + marker_of(gap) if "§" in gap else gap


def _paragraphs(text: str) -> list[str]:
    return unix_lines(text).split("\n\n")


def _wide_separator(document: Document) -> str:
    return f"{document.newline * 2}§{document.newline * 2}"


def _tidy_sections(text: str, start: int) -> tuple[list[str], list[str], str] | None:
    """A quicker `_any_sections` for a text in which each `§` is a separator, with space only before headings."""
    sections = (body := text[start:].strip(EDGES)).split("\n§\n", MAX_ENTRIES)
    gaps = ["\n§\n"] * len(sections)
    for at, section in enumerate(sections if "§\n\n#" in body else ()):
        if section[:2] == "\n#":
            gaps[at], sections[at] = "\n§\n\n", section[1:]
    is_tidy = len(sections) == body.count("§") + 1 <= MAX_ENTRIES and all(sections)
    if not (is_tidy and sections == [section.strip(EDGES) for section in sections]):
        return None
    begin = text.index(body[0], start)
    return [text[:begin], *gaps[1:]], sections, text[begin + len(body) :]


def _any_sections(text: str, start: int) -> tuple[list[str], list[str], str]:
    """What comes before each section, the sections, and what comes after the last."""
    gaps: list[str] = []
    sections: list[str] = []
    done = 0
    for begin, end in _section_spans(text, start):
        if len(sections) == MAX_ENTRIES:
            raise InvalidInput(f"it passes the limit of {MAX_ENTRIES:,} entries")
        gaps.append(text[done:begin])
        sections.append(text[begin:end])
        done = end
    return gaps, sections, text[done:]


def _section_spans(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Where each non-empty stretch between separators begins and ends, less the space around it."""
    begin = start
    for found in chain(_MARK.finditer(text, start), [None]):
        end = found.start() if found else len(text)
        if found:
            while end > begin and text[end - 1] not in "\r\n" and _is_blank(text[end - 1]):
                end -= 1
            if end > start and text[end - 1] not in "\r\n":
                continue
        section = text[begin:end].rstrip(EDGES)
        if section:
            yield begin + len(section) - len(section.lstrip(EDGES)), begin + len(section)
        begin = found.end() if found else end


def _is_blank(character: str) -> bool:
    return character.isspace() or character in _INVISIBLE


def _front_matter(text: str, start: int, *, strict: bool) -> tuple[int, dict[str, object]]:
    """Where the entries begin, and the settings above them."""
    found = _FRONT_MATTER.match(text, start)
    if not found or len(list(_section_spans(found.group(), 0))) > 1:
        return start, {}
    if not found["yaml"].strip():
        return found.end(), {}
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        # The base loader leaves every value a string, so no odd date or tag can fail or run anything.
        settings = YAMLHandler().load(found["yaml"], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        if strict:
            raise ValueError(f"its front matter is not valid YAML: {' '.join(str(error).split())}") from None
        return start, {}
    if isinstance(settings, dict):
        return found.end(), {str(key).lower(): value for key, value in settings.items()}
    if strict:
        raise ValueError("its front matter should read `workspace: FOLDER`, with a space after the colon")
    return start, {}
