"""Who closes the connection to a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from hil.meters.settings import DeviceSettings


class SharedConnection(ABC):
    """One device may be both meter and supply. Its last user ends the connection."""

    _open: ClassVar[dict[str, Any]] = {}

    def __init__(self, settings: DeviceSettings) -> None:
        self._key, self._users = settings.lock_key, 0

    @classmethod
    def share(cls, settings: DeviceSettings) -> Self:
        connection: Self = cls._open.get(settings.lock_key) or cls(settings)
        cls._open[settings.lock_key] = connection
        connection._users += 1
        return connection

    def release(self) -> None:
        self._users -= 1
        if self._users <= 0:
            self._open.pop(self._key, None)
            self.disconnect()

    @abstractmethod
    def disconnect(self) -> None: ...


@contextmanager
def on_failure(close: Callable[[], None]) -> Iterator[None]:
    """For the rest of an opening, since the caller gets nothing to close if that fails."""
    try:
        yield
    except BaseException:
        close()
        raise
