"""The name under which learning still imports `safe_text`."""

from vault.recall.inject.wording import safe_text as shown_text

__all__ = ["shown_text"]
