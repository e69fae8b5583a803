"""Recordings as NumPy arrays: rows as in a CSV, or windows that are already cut."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.data.recordings.headings import find_channels, listed_headings, split_headings
from hil.data.recordings.npz_members import Member, list_members
from hil.data.recordings.recording import Block, Names, Recording
from hil.data.recordings.sidecar import Sidecar
from hil.files import unknown

KEYS = ["samples", "labels", "subjects", "time", "channels", "rate_hz"]
_BLOCK_VALUES = 1 << 16


def read_npz(path: Path, sidecar: Sidecar, max_bytes: int) -> Recording:
    arrays = list_members(path, max_bytes)
    _check(arrays)
    shape = arrays["samples"].shape
    window = shape[1] if len(shape) == 3 else None
    listed = listed_headings(sidecar)
    headings = arrays["channels"].whole().astype(str).tolist() if "channels" in arrays else listed
    named = split_headings(headings)
    if len(named) != shape[-1]:
        raise ValueError(
            f"name its {shape[-1]} channels, in an array such as "
            "channels=['acc_x (g)', ...] or in the sidecar"
        )
    channels = find_channels(named, sidecar)

    def place(row: int) -> str:
        return f"window {row // window}, sample {row % window}" if window else f"row {row}"

    return Recording(
        units={channel.name: channel.unit for channel in channels},
        blocks=_blocks(arrays, [channel.index for channel in channels], window or 1),
        place=place,
        rate_hz=float(arrays["rate_hz"].whole()) if "rate_hz" in arrays else None,
        window=window,
    )


def _check(arrays: dict[str, Member]) -> None:
    # A misspelt `subjects` would otherwise put one person on both sides of the split.
    for key in set(arrays) - set(KEYS):
        raise ValueError(unknown("array", key, KEYS))
    for key in {"samples", "labels"} - set(arrays):
        raise ValueError(f"it has no array called {key!r}")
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


def _blocks(arrays: dict[str, Member], columns: list[int], rows_each: int) -> Iterator[Block]:
    def names(column: NDArray[Any]) -> Names:
        _, firsts, codes = np.unique(column, return_index=True, return_inverse=True)
        firsts, codes = np.unique(firsts[codes], return_inverse=True)  # in the file's order
        return Names(column[firsts].astype(str).tolist(), codes.astype(np.int32).repeat(rows_each))

    length = _BLOCK_VALUES // math.prod(arrays["samples"].shape[1:]) + 1
    keys = [key for key in ("samples", "labels", "subjects", "time") if key in arrays]
    for pieces in zip(*(arrays[key].pieces(length) for key in keys), strict=True):
        piece = dict(zip(keys, pieces, strict=True))
        yield Block(
            values=piece["samples"][..., columns].reshape(-1, len(columns)),
            labels=names(piece["labels"]),
            subjects=names(piece["subjects"]) if "subjects" in piece else None,
            seconds=piece["time"].ravel().astype(np.float64) if "time" in piece else None,
        )
