"""Compiled files in the user's cache: each is made once, and again if it is found damaged."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from hil.files import write_whole
from hil.paths import cache_dir

_NOT_SOURCES = (".pio", "__pycache__")


def cached(kind: str, key: str, names: Collection[str], make: Callable[[Path], object]) -> Path:
    """The folder with these files. `make` writes them into the empty folder that it is given."""
    folder = cache_dir(kind) / key
    with sealed(folder, *names):
        if not all((folder / name).is_file() for name in names):
            # Not in the cache, whose path may hold a `$` that SCons would expand.
            with TemporaryDirectory(prefix="hil-build-") as scratch:
                make(Path(scratch))
                for name in names:
                    write_whole(folder / name, Path(scratch, name).read_bytes())
    return folder


@contextmanager
def sealed(folder: Path, *names: str) -> Iterator[None]:
    """Delete these files, by default all, unless they are as the last such block left them."""

    def found() -> dict[str, str | None]:
        return source_checksums(folder, *(names or ["."]))

    seal = folder.with_name(f"{folder.name}.sha256")
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        intact = seal.is_file() and seal.read_bytes()
        if intact != cache_key(files := found()).encode():
            for name in files:
                (folder / name).unlink()
        yield
        if intact != (digest := cache_key(found()).encode()):
            write_whole(seal, digest)


def cache_key(*inputs: object) -> str:
    """Sixteen hex digits that stand for these JSON values."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def source_files(root: Path, *parts: str) -> dict[str, Path]:
    """By their path from the root: the parts that are files, and all that is in the others."""
    found = (path for part in parts for path in (root / part, *(root / part).rglob("*")))
    named = ((path.relative_to(root), path) for path in sorted(found) if path.is_file())
    return {name.as_posix(): path for name, path in named if not {*name.parts} & {*_NOT_SOURCES}}


def source_checksums(root: Path, *parts: str) -> dict[str, str | None]:
    return {name: checksum(path) for name, path in source_files(root, *parts).items()}
