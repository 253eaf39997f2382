"""The settings of the user's own that `install` has changed, kept so that `uninstall` gives them back."""

import json
from typing import Any

from vault.hosts.install.config_file import ConfigFile, KeyPath, SettingsFile
from vault.settings import settings_path


class Replaced:
    """For one table of one file: each value as it was typed, or `None` for a key that was not there."""

    def __init__(self, config: SettingsFile, table: KeyPath, label: str = "") -> None:
        """`label` names the table, if its keys may change, as a row's position does."""
        self._config, self._table = config, table
        self._name = f"{config.path} {label or '.'.join(map(str, table))}"
        self._before: dict[str, str | None] = dict(_record().get(self._name) or {})

    def __bool__(self) -> bool:
        return bool(self._before)

    def set(self, keys: KeyPath, value: Any) -> None:
        """Set a value in the table. What it had first is on disk before the table can be saved."""
        whole, parent = [*self._table, *keys], self._config.get(*self._table, *keys[:-1])
        is_there = isinstance(parent, dict) and keys[-1] in parent
        self._before.setdefault(json.dumps(keys), self._config.source(whole) if is_there else None)
        self._config.set(whole, value)
        self._save()

    def restore(self) -> bool:
        """Put every value back and save the file; whether there were any."""
        for name, source in reversed(self._before.items()):
            whole = [*self._table, *json.loads(name)]
            if self._config.get(*whole) is None:  # the user has taken it out since
                continue
            if source is None:
                self._config.remove(whole)
            else:
                self._config.retype(whole, source)
        if self:
            self._config.save()
        return self.forget()

    def forget(self) -> bool:
        """Leave the values as they are now; whether there were any."""
        had_any, self._before = bool(self), {}
        self._save()
        return had_any

    def _save(self) -> None:
        record = _record()
        if self._before:
            record.set([self._name], self._before)
        elif self._name in record.data:
            record.remove([self._name])
        record.save()


def _record() -> ConfigFile:
    return ConfigFile(settings_path().with_name("replaced.json"))
