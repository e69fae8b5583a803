"""The arrays of an .npz file, read a few rows at a time."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from hil.data.zips import ZIP_FAULTS


@dataclass(frozen=True)
class Member:
    path: Path
    name: str  # in the archive
    start: int  # of its data
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]

    def whole(self) -> NDArray[Any]:
        with _opened(self.path) as archive, archive.open(self.name) as file:
            return npy.read_array(file)

    def pieces(self, length: int) -> Iterator[NDArray[Any]]:
        """Along the first axis."""
        return (self._scattered_rows if self.fortran_order else self._rows)(length)

    def _rows(self, length: int) -> Iterator[NDArray[Any]]:
        row_bytes = self.dtype.itemsize * math.prod(self.shape[1:])
        with _opened(self.path) as archive, archive.open(self.name) as file:
            file.read(self.start)
            while data := file.read(length * row_bytes):
                yield np.frombuffer(data, self.dtype).reshape(-1, *self.shape[1:])

    def _scattered_rows(self, length: int) -> Iterator[NDArray[Any]]:
        """Stored by column, as pandas gives them. An archive is slow to seek in, so unpack it."""
        with (
            _opened(self.path) as archive,
            archive.open(self.name) as file,
            TemporaryFile() as copy,
        ):
            shutil.copyfileobj(file, copy)
            copy.flush()
            for at in range(0, self.shape[0], length):
                # Mapped anew each time, which lets go of the pages read so far.
                whole = np.memmap(copy, self.dtype, "r", self.start, self.shape, "F")
                yield np.array(whole[at : at + length], order="C")


def list_members(path: Path, max_bytes: int) -> dict[str, Member]:
    """By the names that they were saved under."""
    with _opened(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > max_bytes:
            raise ValueError(f"its arrays unpack to more than {max_bytes:,} bytes")
        if damaged := archive.testzip():  # now, or the damage would pass for a fault in a row
            raise ValueError(f"{damaged} in it is damaged")
        return {_key(entry): _member(path, archive, entry) for entry in archive.infolist()}


def _key(entry: zipfile.ZipInfo) -> str:
    return entry.filename.removesuffix(".npy")


def _member(path: Path, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    with archive.open(entry) as file:
        try:
            short = npy.read_magic(file) == (1, 0)
            header = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(file)
        except ValueError as error:
            raise ValueError(f"{_key(entry)} is not a NumPy array: {error}") from error
        member = Member(path, entry.filename, file.tell(), *header)
    if member.dtype.hasobject:
        raise ValueError(
            f"{_key(entry)} holds Python objects, which are never unpickled; "
            "save it with .astype(str) or .astype(float)"
        )
    if entry.file_size - member.start != member.dtype.itemsize * math.prod(member.shape):
        raise ValueError(f"{_key(entry)} is damaged: its size is not that of {member.shape}")
    return member


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except ZIP_FAULTS as error:
        raise ValueError(f"not a readable .npz file: {error}") from error
