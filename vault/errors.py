"""Everything that memvault raises on purpose. Each message names the cause and the next step.

VaultError
├── InvalidInput      the caller's text, value or setting can't be used
│   └── SecretRefused the text looks like a secret, and nobody has vouched for it
├── NotFound          no such entry, change, review or skill
├── Conflict          something changed in the meantime
├── UnreadableFile    a file is there but can't be understood; it is left alone
├── WriteFailed       locked, read-only or out of space; the old files are whole
└── ModelError        the LLM gave no usable answer
    ├── ModelTimeout
    └── BudgetSpent   it was not asked, as the day's tokens are used up
"""


class VaultError(Exception):
    """The base of every memvault error."""


class InvalidInput(VaultError):
    """The caller's text, value or setting can't be used."""


class SecretRefused(InvalidInput):
    """The text looks like a secret, and nobody has vouched for it."""


class NotFound(VaultError):
    """No such entry, change, review or skill."""


class Conflict(VaultError):
    """What the caller meant to change has changed in the meantime."""


class UnreadableFile(VaultError):
    """A file is there but can't be understood."""


class WriteFailed(VaultError):
    """Nothing was written, and the old files are whole."""


class ModelError(VaultError):
    """The LLM gave no usable answer."""


class ModelTimeout(ModelError):
    """The LLM missed its deadline."""


class BudgetSpent(ModelError):
    """The LLM was not asked, as today's budget for background calls is used up."""
