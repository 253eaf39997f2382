"""The names by which settings go, rightly or mistyped."""

from vault.settings.schema import TYPES

PREFIX = "MEMVAULT_"
_ALIKE = 75  # per cent

# What other programs call them, which no likeness of spelling would find.
_MEANT = {
    **dict.fromkeys(("directory", "folder", "path", "vault", "vault_dir", "mem_dir", "memory_dir"), "dir"),
    **dict.fromkeys(("url", "base_url", "api_base", "llm_base_url", "endpoint"), "llm_url"),
    **dict.fromkeys(("key", "api_key"), "llm_key"),
    "model": "llm_model",
    "tz": "timezone",
}


def key_for(name: str) -> str:
    """A name as a key, though it be written as its variable or with dashes."""
    return name.upper().replace("-", "_").removeprefix(PREFIX).lower()


def variable_for(key: str) -> str:
    """The variable that overrides a key."""
    return PREFIX + key.upper()


def mistyped_key(name: str) -> str | None:
    """The key that is one slip of the finger away from `name`."""
    from rapidfuzz.distance import OSA

    return next((key for key in TYPES if OSA.distance(key_for(name), key) <= 1), None)


def likely_key(name: str) -> str | None:
    """The key that was probably meant by an unknown name."""
    from rapidfuzz import fuzz, process

    alike = process.extractOne(key_for(name), list(TYPES), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return _MEANT.get(key_for(name)) or mistyped_key(name) or (alike[0] if alike else None)


def unknown(meant: str | None) -> str:
    """What to say of a name that is no setting."""
    return f"is not a setting: did you mean `{meant}`?" if meant else "is not a setting."
