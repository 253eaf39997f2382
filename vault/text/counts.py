"""Counts in messages."""


def counted(number: int, one: str, many: str = "") -> str:
    """Such as `1 entry` or `2,000 entries`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
