"""Settings: one TOML file in the user's config folder, overridden by `MEMVAULT_*` variables.

They never come from the vault, because a cloned vault must not be able to name a model URL.
"""

from vault.settings.file import reset_setting, save_setting, settings_path
from vault.settings.loading import inspect_settings, load_settings
from vault.settings.schema import Link, Settings

__all__ = [
    "Link",
    "Settings",
    "inspect_settings",
    "load_settings",
    "reset_setting",
    "save_setting",
    "settings_path",
]
