"""Finding secrets, so that they are refused by `add` and masked on the way to any model.

No model can be asked whether a text is secret without being told it, so this goes by form alone.
A secret is known by its own shape (`shapes`), by its place in a command or a table (`commands`, `tables`),
or by a label near it (`labels`). The less the place says, the more the value must look the part (`values`).
"""

from vault.text.secrets.masking import MASK, Secret, find_secrets, mask, masked, refuse_secrets, unmask

__all__ = ["MASK", "Secret", "find_secrets", "mask", "masked", "refuse_secrets", "unmask"]
