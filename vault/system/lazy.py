"""Attributes that are made on first use, so that a command imports only the parts that it needs."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

__all__ = ["lazy"]

_MAKING = threading.RLock()

if TYPE_CHECKING:  # a type checker knows `cached_property` only by that name
    from functools import cached_property as lazy
else:

    class lazy(cached_property):  # noqa: N801 - a decorator
        """A `cached_property` of which two threads never make two values, as they may from Python 3.12 on."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            with _MAKING:
                return super().__get__(instance, owner)
