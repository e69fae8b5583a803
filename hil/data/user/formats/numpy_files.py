"""NumPy's .npz and .npy files: rows as in a CSV, or windows that are already cut."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from hil.arrays import Array
from hil.data.listing import File, check_size
from hil.data.user.formats.headings import (
    find_channels,
    listed_headings,
    split_headings,
    without_ignored,
)
from hil.data.user.sidecar import Sidecar, to_add
from hil.data.user.table import Block, Boundary, Names, Table
from hil.files import unknown

KEYS = ["samples", "labels", "subjects", "time", "channels", "rate_hz"]
_BLOCK_VALUES = 1 << 16
Arrays = Mapping[str, Array]


def read_numpy(file: File, sidecar: Sidecar) -> Table:
    with file.binary() as stream:
        try:
            loaded = np.load(stream)
            if isinstance(loaded, np.ndarray):
                arrays = {"samples": loaded}
            else:
                check_size(sum(entry.file_size for entry in loaded.zip.infolist()))
                arrays = dict(loaded)
        except MemoryError as error:  # np.load makes room for whatever shape a header states
            raise ValueError(f"it is damaged or too large: {error}") from error
        except ValueError as error:
            if "pickle" not in str(error):
                raise ValueError(f"it cannot be read: {error}") from error
            raise ValueError(
                "it is not a NumPy file, or it holds Python objects, which are never unpickled; "
                "save each array with .astype(str) or .astype(float)"
            ) from error
    return table_of(arrays, sidecar)


def table_of(arrays: Arrays, sidecar: Sidecar) -> Table:
    _check(arrays)
    shape = arrays["samples"].shape
    window = shape[1] if len(shape) == 3 else None
    own = arrays["channels"].astype(str).tolist() if "channels" in arrays else []
    headings = sidecar.columns or own or listed_headings(sidecar)
    if len(headings) != shape[-1]:
        names = "xyz" if shape[-1] == 3 else [f"c{at + 1}" for at in range(min(shape[-1], 64))]
        raise ValueError(
            f"its {shape[-1]} channels need names and units; "
            f"correct and {to_add(columns=[f'{name} (g)' for name in names])}"
        )
    channels = find_channels(without_ignored(split_headings(headings), sidecar), sidecar)
    rate = float(arrays["rate_hz"]) if "rate_hz" in arrays else None
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"rate_hz gives {rate:g} Hz")

    def place(row: int) -> str:
        return f"window {row // window}, sample {row % window}" if window else f"row {row}"

    blocks = _blocks(arrays, [channel.index for channel in channels], window or 1)
    return Table({it.name: it.unit for it in channels}, blocks, place, rate, window)


def _check(arrays: Arrays) -> None:
    for key in (key for key, array in arrays.items() if not isinstance(array, np.ndarray)):
        raise ValueError(f"{key} is not a NumPy array")
    # A misspelt `subjects` would otherwise put one person on both sides of the split.
    for key in set(arrays) - set(KEYS):
        raise ValueError(unknown("array", key, KEYS))
    if "samples" not in arrays:
        raise ValueError("it has no array called 'samples'")
    whole = arrays["samples"].shape
    if len(whole) not in (2, 3) or min(whole) < 1:
        raise ValueError(
            f"samples has shape {whole}; expected (row, channel) or (window, sample, channel)"
        )
    for key in ("samples", "time", "rate_hz"):
        if key in arrays and arrays[key].dtype.kind not in "iuf":
            raise ValueError(f"{key} holds {arrays[key].dtype}, not real numbers")
    for key in ("labels", "subjects", "channels"):
        if key in arrays and arrays[key].dtype.kind == "V":
            raise ValueError(f"{key} holds records, not numbers or strings")
    shapes = dict.fromkeys(("labels", "subjects"), whole[:1])
    shapes |= {"time": whole[:-1], "channels": whole[-1:], "rate_hz": ()}
    for key, shape in shapes.items():
        if key in arrays and arrays[key].shape != shape:
            raise ValueError(
                f"{key} has shape {arrays[key].shape}; expected {shape}, since samples has "
                f"{whole} with the channels last"
            )


def _blocks(arrays: Arrays, columns: list[int], rows_each: int) -> Iterator[Block]:
    def names(column: Array) -> Names:
        _, firsts, codes = np.unique(column, return_index=True, return_inverse=True)
        firsts, codes = np.unique(firsts[codes], return_inverse=True)  # in the file's order
        return Names(column[firsts].astype(str).tolist(), codes.repeat(rows_each))

    length = _BLOCK_VALUES // math.prod(arrays["samples"].shape[1:]) + 1
    for at in range(0, len(arrays["samples"]), length):
        piece = {key: arrays[key][at : at + length] for key in KEYS[:4] if key in arrays}
        values = piece["samples"][..., columns].reshape(-1, len(columns))
        marks = np.full(len(values), Boundary.NOTHING)
        marks[0] = Boundary.NOTHING if at else Boundary.FILE
        yield Block(
            values,
            marks,
            labels=names(piece["labels"]) if "labels" in piece else None,
            subjects=names(piece["subjects"]) if "subjects" in piece else None,
            seconds=piece["time"].ravel().astype(np.float64) if "time" in piece else None,
        )
