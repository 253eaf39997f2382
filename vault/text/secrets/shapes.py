"""Secrets that show what they are: a provider's token, a key block, a URL's credentials, a card's number."""

from collections.abc import Iterator

from vault.text.secrets.values import Look, compiled, is_choppy, look_of
from vault.text.secrets.words import IDENTIFIES

Found = Iterator[tuple[int, int, str]]  # the start, the end, and what it looks like

_LONG_RUN = r"[A-Za-z0-9_+/=.:~-]{18,}"
_PREFIXED = r"""(?xa)(?<![A-Za-z0-9])(?:
    (?: sk | xox[a-z] | xapp | gl(?:pat|rt|dt|ptt|cbt|oas) | tskey | xai | pplx | tvly | pypi | nvapi | GOCSPX
      | PMAK | NRAK | NRII | AGE-SECRET-KEY | xkeysib | xsmtpsib | sq0(?:atp|csp) | pul | CFPAT
      | pat-(?:na|eu)\d | (?:key|fc)(?=-[0-9a-f]{32}) ) -
  | (?: [sr]k | whsec | gh[pousr] | github_pat | hf | npm | gsk | r8 | fw | rnd | do[opr]_v1 | shp(?:at|ca|pa|ss)
      | lin_(?:api|oauth) | ntn | sgp | sbp | sb_secret | figd | glsa | glc | sq[apu] | sntry[su] | dckr_(?:pat|oat)
      | pscale_(?:tkn|pw|oauth) | nfp | pcsk | lsv2 | phx | rubygems | bkua | fo1 | fm2 | ops(?=_eyJ) | CCIPAT
      | secret(?=_[A-Za-z0-9]{40}) | (?!pk_)[a-z]{2,12}_(?:live|sk|pat|key|tok(?:en)?)(?=_[A-Za-z0-9]{24}) ) _
  | (?: hv[sbr] | SG | ya29 | dp\.(?:pt|st|sa|ct) | sk(?=\.eyJ) | \w{14}\.atlasv1 ) \.
  | AIza | LTAI | AKID | ATATT | ATBB | AKCp | 1//0 | \w{3}[78]Q~ | (?:AKIA|ASIA)(?=[A-Z0-9]{16}\b)
  | dapi(?=[0-9a-f]{32}) | pat(?=\w{14}\.[0-9a-f]{64}) | (?=[0-9a-f]{32}-us\d) | (?:bot)?\d{8,10}:AA
  | eyJ(?=[\w-]{8,400}+\.[\w-]{8})
)(?P<body>[\w-][\w.~=+-]{11,})
"""
_KEY_BLOCK = (
    r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[\s>\"',+]|\\[rn])++|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+"
    r"|[A-Za-z0-9+/=]++(?=[\r\n\\]|\s*+-----END|\Z))*+(?P<end>-----END[A-Z0-9 ]{0,50}-----)?"
)
# People leave `@` and `/` in a password unescaped, so it ends at the last `@` before what can be a host.
_URL_PASSWORD = r"""(?x)
    :// [^\s/:@]{0,100}+ (?:@[\w.-]{1,60}+)? : (?!\d+/) (?P<secret>\S{1,200}?)
    @ (?=[\w\[]) (?![^\s/,"']{0,100}@ | [\w-]{1,40}/[^\s?,"']{0,40}@[\w-]{1,60}[.:])
"""
_URL_TOKEN = r"://(?P<secret>[\w.~%+=-]{16,400})(?::[\w-]{0,20})?@"
# Whoever has one of these URLs may use it.
_URL_PATH = r"""(?x)(?:
    hooks\.(?:slack|zapier)\.com/\w+ | /(?:api/)?webhook(?:s|b2)? | /bot/v2/hook | /hooks | infura\.io/(?:ws/)?v3
  | alchemy(?:api)?\.(?:com|io)/v2 | hc-ping\.com
)/(?P<secret>[\w/@-]{20,300})"""
_WITH_SYMBOL = (
    r"""(?a)(?<![!#-&)-+\--9;-_a-~])[A-Za-z0-9][\w.-]{0,30}+[!@#$%&*][\w!@#$%&*.-]{0,30}+(?![/=(\[:])"""
)
_CARD = (
    r"(?<![\w.-])(?:[3-6]\d{3}(?P<gap>[ -]?)\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|3[47]\d\d ?\d{6} ?\d{5})(?![\w-])"
)
_CARD_WORDS = r"card|visa|amex|karte|carte|tarjeta|карт|卡|カード"
_KEY_LIKE = r"""(?x) (?=.*[a-z]) (?=.*[A-Z]) (?=.*\d) (?=.*[A-Za-z0-9]{16})
    (?: [A-Za-z0-9+/]+ | [\w-]+ (?:\.[\w-]{6,}){0,2} ) =*"""
_ID_PREFIX = r"sha\d+-|pk[_.]|price_|req_|msg_|toolu_|call_|chatcmpl-|Qm|AAAA|MII|/"
_BARE_CHARS = range(30, 200)  # what is longer is data, such as an image
_CONTEXT_CHARS = 40


def by_shape(text: str) -> Found:
    """The secrets that need no label."""
    for run in compiled(_LONG_RUN).finditer(text):
        if compiled("[A-Z0-9]|[a-z]{20}").search(run[0]):
            yield from _prefixed(text, *run.span())
            yield from _bare(text, *run.span())
    for word in compiled(_WITH_SYMBOL).finditer(text) if any(symbol in text for symbol in "!@#$%&*") else ():
        if _is_password(bare := word[0].rstrip(".")):
            yield word.start(), word.start() + len(bare), "a password"
    if "PRIVATE KEY" in text:
        yield from _key_blocks(text)
    if "://" in text or "hook" in text:
        yield from _in_urls(text)
    if compiled(r"\d{4}[ -]?\d{4}").search(text):
        yield from _cards(text)


def only_identifies(text: str, start: int, since: int = 0) -> bool:
    """Whether the words before a random string, back to `since` at most, call it an id, a hash or the like."""
    before = text[max(start - _CONTEXT_CHARS, since) : start].rpartition("\n")[2]
    spaced = compiled(r"(?<=[a-z])(?=[A-Z])|_").sub(" ", before).lower()
    return bool(compiled(rf"(?<![a-z])(?:{IDENTIFIES})(?![a-z])").search(spaced))


def _prefixed(text: str, start: int, end: int) -> Found:
    for found in compiled(_PREFIXED).finditer(text, start, end):
        if _is_generated(found["body"]):
            yield found.start(), found.start() + len(found[0].rstrip(".")), "an API key"


def _is_generated(body: str) -> bool:
    """Whether what follows a prefix is a token's body, unlike that of `hf_hub_download` or `ghp_xxxxxxxxxxxx`."""
    parts = [part for part in compiled("[A-Za-z0-9]{10,}").findall(body) if part.strip("xX0")]
    is_long_or_mixed = any(
        len(part) >= (16 if part.isupper() else 20) or not part.isalpha() for part in parts
    )
    return is_long_or_mixed or len(compiled("[a-z][A-Z]").findall(body)) > len(body) / 7


def _bare(text: str, start: int, end: int) -> Found:
    """A word of its own, or the value of a name, that only a generator of keys would make."""
    name = compiled(r"\w{1,40}[=:](?=[^=])").match(text, start, end)
    start = name.end() if name else start
    word = text[start:end].rstrip(".:")
    if len(word) not in _BARE_CHARS or text[start - 1 : start] in ("?", "&", "#", "%", "@", "\\", "$", ","):
        return
    is_variable = name and name[0].isupper() and compiled("[0-9a-f]{32}|[0-9a-f]{48,}").fullmatch(word)
    is_key = compiled(_KEY_LIKE).fullmatch(word) and not compiled(_ID_PREFIX).match(word) and is_choppy(word)
    if (is_variable or is_key) and not only_identifies(text, start) and not _is_in_block(text, start):
        yield start, start + len(word), "an API key"


def _is_password(word: str) -> bool:
    """Whether a word has all that a password rule asks for, which hardly any other word has."""
    is_code = compiled(
        r"%[0-9A-F]{2}|\*\*|[a-z]\$[A-Z][a-z]{2}|\$\d$|#[A-Za-z-]{4}|\.[a-z]{2,}#|@[a-z]{3}"
    ).search(word)
    return not is_code and word.upper() != word and look_of(word) == Look.STRONG


def _is_in_block(text: str, start: int) -> bool:
    """Whether a word goes on from the line above, as in a certificate."""
    above = text[max(start - 44, 0) : start]
    return bool(compiled(r"(?:[A-Za-z0-9+/]{40}|(?:CERTIFICATE|PUBLIC KEY)-----)\r?\n\Z").search(above))


def _key_blocks(text: str) -> Found:
    for block in compiled(_KEY_BLOCK).finditer(text):
        whole = block[0].rstrip(" \t\r\n>\"',+")
        if whole.split("-----")[2].strip():
            yield block.start(), block.start() + len(whole), "a private key"


def _in_urls(text: str) -> Found:
    if "@" in text:
        for found in compiled(_URL_PASSWORD).finditer(text):
            if look_of(found["secret"], is_quoted=True) and found["secret"] != "x-oauth-basic":
                yield *found.span("secret"), "a password in a URL"
        for found in compiled(_URL_TOKEN).finditer(text):
            if look_of(found["secret"], is_quoted=True) >= Look.MIXED:
                yield *found.span("secret"), "a token in a URL"
    for found in compiled(_URL_PATH).finditer(text):
        if any(len(part) >= 20 and _is_generated(part) for part in found["secret"].split("/")):
            yield *found.span("secret"), "a token in a URL"


def _cards(text: str) -> Found:
    for found in compiled(_CARD).finditer(text):
        digits = [int(digit) for digit in reversed(found[0]) if digit.isdigit()]
        checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        before = text[max(found.start() - _CONTEXT_CHARS, 0) : found.start()].lower()
        # The numbers that payment services give out for tests repeat a few digits.
        if (
            checksum % 10 == 0
            and len(set(digits)) > 4
            and (found["gap"] or compiled(_CARD_WORDS).search(before))
        ):
            yield *found.span(), "a card number"
