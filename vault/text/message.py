"""Parting a user's message into their own words and the rest, by its form alone."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from vault.text.fence import without_memory
from vault.text.off_the_record import Secrecy, secrecy_in
from vault.text.saved import unix_lines

# What Hermes and Claude Code put into a message. One that is never closed is somebody talking about the tag.
_HOST_TAG = re.compile(r"<(/?)(memory-context|system-reminder)>")
# A forgotten closing tag must not publish the rest. In backticks, the tag is only being talked about.
_PRIVATE_TAG = re.compile(r"(?<!`)<\s*(/?)\s*private(?:\s+[\w-]+=[^<>\n]{0,200})?\s*>|</\s*private\s*>", re.I)
# A host writes the whole of such a message. What it reports may hold any brackets, so its end can't be told.
_NOTICE = re.compile(
    r"""\s*(?: \[(?: IMPORTANT:\ (?:Background\ process|Watch\ |MCP\ servers|The\ user\ )
        | ASYNC\ DELEGATION | Background\ process\  | CONTEXT\ (?:COMPACTION|SUMMARY) | Continuing\ toward
        | System:\  | Session\ was\ just\ handed\ off | Delivered\ from\  | Request\ interrupted )
      | <(?: command- | local-command- | bash- | task-notification | teammate-message | environment_context
        | user_instructions | user_shell_command | turn_aborted | subagent_notification )
      | This\ session\ is\ being\ continued\ from\ a\ previous | Stop\ hook\ feedback:
      | \#\ AGENTS\.md\ instructions\ for\  )""",
    re.X,
)
_SKILL = "[IMPORTANT: The user has invoked the "
_SKILL_INSTRUCTION = "alongside the skill invocation: "
# Hermes puts other people's messages before these lines.
_BACKFILL_END = re.compile(r"^\[(?:New message|Current addressed message[^\]\n]*)\]\n", re.M)
# Codex's editor extension puts the open files and the selection first.
_EDITOR_CONTEXT = re.compile(r"\s*# Context from my IDE setup:.*\n## My request for Codex:\n", re.S)
_LEADING_NOTE = re.compile(
    r"""\s*(?: \[Replying\ to(?:\ your\ previous\ message)?:\ (?:.{0,502}"\](?=\n\n)|.{0,2000}?\](?=\s|$))
      | \[(?: System\ note: | Note:\ model\ was | (?:The\ user|User)\ sent\  | If\ you\ need\ a\ closer\ look
          | Triggering\ message\ id: | Voice\ channel\ now: ).*?(?:\](?=[ \t]*\n|\s*$)|\Z)
      | \[(?:[A-Z][a-z]{2}\ )?\d{4}-\d\d-\d\d[T\ ][^\]\n]{5,40}\] )""",
    re.S | re.X,
)
_SPEAKER = re.compile(r"\s*\[([^\[\]\n]{1,80})\][ \xa0]")
_INSET = re.compile(
    r"""^[ \t]*(?P<fence>`{3,}+|~{3,}+|"{3}(?=[ \t]*$))(?![^\n]*```).*?(?:^[ \t]*(?P=fence)[`~]*|\Z)
    | (?:^[ \t]*>[^\n]*\n?)+
    | <(?P<tag>ide_[a-z_]+|pasted[\w-]*|attachments?|document|file|email|blockquote|stdin|task-notification)
        (?:\ [^<>\n]*)?>.*?(?:</(?P=tag)(?:\ [^<>\n]*)?>|\Z)
    | ^[ \t]*(?: -{2,}\ ?(?:Forwarded\ [Mm]essage|Original\ [Mm]essage|Attached\ Context|Context\ Warnings)
        | Begin\ forwarded\ message: | (?:From|Von|发件人)[:：][^\n]+\n(?=[\w-]{1,12}[:：])
        | \[(?:IMPORTANT:\ Background\ process|ASYNC\ DELEGATION|Content\ of\ [^\n]*\]:) ).*
    # A long quotation that is set off from the sentence; a short one is a name or a title.
    | (?:(?<=[:?][ \n])|(?<=[：？])|(?<=\n\n))
      (?:"[^"]{40,20000}"|“[^“”]{20,20000}”|«[^«»]{40,20000}»|「[^「」]{20,20000}」)""",
    re.S | re.M | re.X,
)


class UserMessage(msgspec.Struct, frozen=True):
    """A message in parts. Private text and injected memory are in none of them."""

    said: str  # the user's own words
    attached: str = ""  # quotations, pastes and the host's notices
    speaker: str = ""  # the name that a shared chat puts before a message, as in `[Petra] Hello`
    secrecy: Secrecy = ""  # what it asks not to be saved
    readable: str = ""  # the user's words with each quotation and paste in its place, marked as such


def split_message(text: str) -> UserMessage:
    """Part a message from any host or transcript. A paste that nothing marks as one counts as `said`."""
    text = split_private(without_injections(unix_lines(text)))[0]
    own, attached = _without_wrappers(text)
    speaker = ""
    if (label := _SPEAKER.match(own)) and _is_name(label[1]):
        speaker, own = label[1].strip(), own[label.end() :]
    insets = list(_INSET.finditer(own))
    attached += [inset[0] for inset in insets]
    said = _joined(_between(own, (inset.span() for inset in insets)))
    readable = _INSET.sub(_marked, own) if insets else own
    # The name in a shared chat may be anything, such as [petra_91].
    secrecy = secrecy_in(said) or (secrecy_in(said[label.end() :]) if label and not speaker else "")
    return UserMessage(said, _joined(attached), speaker, secrecy, readable.strip())


def is_notice(text: str) -> bool:
    """Whether a message that is filed as the user's opens as one that a host writes itself."""
    return _NOTICE.match(text) is not None


def without_injections(text: str) -> str:
    """A message less the memory and the reminders that were put into it."""
    if "<" not in text:
        return text.strip()
    spans = []
    opened: re.Match[str] | None = None
    for tag in _HOST_TAG.finditer(text):
        if not tag[1]:
            opened = opened or tag
        elif opened and opened[2] == tag[2]:
            spans.append((opened.start(), tag.end()))
            opened = None
    return without_memory("".join(_between(text, spans))).strip()


def split_private(text: str) -> tuple[str, str]:
    """A text less what stands in `<private>` tags, and what stood there."""
    if "<" not in text:
        return text.strip(), ""
    spans, depth, start = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1] and not tag[0].startswith("</"):
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            spans.append((start, tag.end()))
    spans += [(start, len(text))] if depth else []
    private = "\n".join(_PRIVATE_TAG.sub(" ", text[start:end]) for start, end in spans)
    return "".join(_between(text, spans)).strip(), private


def _without_wrappers(text: str) -> tuple[str, list[str]]:
    """What follows a host's notes at the start of a message, and those notes."""
    start = context.end() if (context := _EDITOR_CONTEXT.match(text)) else 0
    while note := _LEADING_NOTE.match(text, start):
        start = note.end()
    # The last such line counts, as one of the earlier messages may imitate it.
    for backfill in _BACKFILL_END.finditer(text, start):
        start = backfill.end()
    if text.startswith(_SKILL, start) and (found := text.rfind(_SKILL_INSTRUCTION)) > 0:
        instruction, mark, rest = text[found + len(_SKILL_INSTRUCTION) :].partition("\n\n[Runtime note:")
        return instruction, [text[:found], mark + rest]
    return ("", [text]) if _NOTICE.match(text, start) else (text[start:], [text[:start]])


def _marked(inset: re.Match[str]) -> str:
    """A paste between tags, which nothing in it can close."""
    text = re.sub(r"<(?=\s*/?\s*attached)", "‹", inset[0], flags=re.I)
    return f"<attached>{text.strip()}</attached>" + "\n" * text.endswith("\n")


def _is_name(label: str) -> bool:
    """Whether a label is written as names are, which `[WIP]`, `[Cron job]` and `[PROJ-12]` are not."""
    words = label.split()
    is_spelt = all(letter.isalpha() or letter in " .'’-" for letter in label)
    if not (is_spelt and 0 < len(words) <= 4) or label.isupper():
        return False
    # Within a name, only a particle such as "van" is in lower case.
    return not any(word[0].islower() for word in (words[0], words[-1], *(w for w in words if len(w) > 3)))


def _between(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[str]:
    done = 0
    for start, end in spans:
        yield text[done:start]
        done = end
    yield text[done:]


def _joined(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, map(str.strip, parts)))
