"""Functions that numba compiles for the host, and keeps in the user's cache."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numba

from hil.cache import cache_key, checksum, sealed
from hil.paths import cache_dir

Function = TypeVar("Function", bound=Callable[..., object])

# numba's type hints know only some of its options and settings.
_njit: Any = numba.njit
_settings: Any = numba.config
_changing_settings = Lock()


def uncached(function: Function, **options: object) -> Function:
    """For functions that compiled code calls: they are kept as part of their caller."""
    return cast(Function, _njit(**options)(function))


def cached(function: Function, *others: Path, **options: object) -> Function:
    """For functions that Python calls. `others` are the other files whose code it uses."""
    # numba notices edits only to the function's own file, so the folder is named after all of them.
    sources = Path(function.__code__.co_filename), *others
    key = cache_key(*map(checksum, sources), repr(options))
    folder = cache_dir("numba", f"{function.__name__}-{key}")
    with _changing_settings:
        usual, _settings.CACHE_DIR = _settings.CACHE_DIR, str(folder)
        try:
            dispatcher = _njit(cache=True, nogil=True, **options)(function)
        finally:
            _settings.CACHE_DIR = usual
    # numba reads and writes the files only in this method. A damaged one could crash Python.
    dispatcher.compile = sealed(Path(dispatcher.stats.cache_path))(dispatcher.compile)
    return cast(Function, dispatcher)
