"""From a user's file to a data set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hil.arrays import Ints
from hil.data.dataset import Dataset, Signal
from hil.data.faults import RowError
from hil.data.recordings.gathering import Gathered, gather
from hil.data.recordings.naming import IGNORED
from hil.data.recordings.npz_file import read_npz
from hil.data.recordings.recording import Recording
from hil.data.recordings.sidecar import Sidecar, read_sidecar
from hil.data.recordings.splitting import cut_parts, is_usable
from hil.errors import InputError

DEFAULT_WINDOW = 128
MAX_WINDOW = 4096
MAX_BYTES = 1 << 30


def load_recording(path: Path, model_signal: Signal | None = None) -> Dataset:
    """With a model's signal, values are rounded straight to its counts and cut to its length."""
    sidecar = read_sidecar(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES:,} bytes")
        if path.suffix.lower() == ".npz":
            recording = read_npz(path, sidecar, MAX_BYTES)
        else:
            from hil.data.recordings.csv_file import read_csv  # polars is slow to import

            recording = read_csv(path, sidecar)
        try:
            return _cut(path.name, recording, sidecar, model_signal)
        except RowError as error:
            raise ValueError(f"{recording.place(error.row)}: {error}") from error
    except ValueError as error:
        message = str(error)
        if "sidecar" in message:
            message += f" (the sidecar is {path.name}.toml)"
        raise InputError(f"{path}: {message}") from error


def _cut(name: str, recording: Recording, sidecar: Sidecar, wanted: Signal | None) -> Dataset:
    window = _window(recording, sidecar, wanted)
    found = gather(recording, sidecar, wanted)
    segments = found.segments
    stride = None if recording.window else sidecar.stride or max(1, window // 2)
    if stride and segments.samples.nbytes * window // stride > 4 * MAX_BYTES:
        raise ValueError(f"a stride of {stride} makes too many windows; raise it in the sidecar")
    if not is_usable(segments, window).any():
        raise ValueError(
            f"no stretch of one label and subject has the {window} rows of a window; "
            "keep the rows in recording order, or set a shorter window in the sidecar"
        )
    if not wanted:  # a model may be benched on less than all, but never trained with a stray name
        _refuse_stray_names(found, window)
    signal = Signal(channels=found.channels, rate_hz=found.rate_hz, window=window)
    parts = cut_parts(segments, found.subjects, sidecar, window, stride)
    return Dataset(name, "user", signal, found.classes, *parts)


def _refuse_stray_names(found: Gathered, window: int) -> None:
    segments = found.segments
    used, usable = segments.labels != IGNORED, is_usable(segments, window)

    def refuse(what: str, names: Sequence[str], numbers: Ints, remedy: str) -> None:
        for at in np.flatnonzero(used & ~np.isin(numbers, numbers[usable]))[:1]:
            raise RowError(
                segments.firsts[at],
                f"the {what} {names[numbers[at]][:40]!r} never lasts the {window} rows "
                f"of a window; correct it, or {remedy}",
            )

    refuse("label", found.classes, segments.labels, "list it under ignore_labels in the sidecar")
    refuse("subject", found.subjects, segments.subjects - 1, "check the order and rate of its rows")


def _window(recording: Recording, sidecar: Sidecar, wanted: Signal | None) -> int:
    window = recording.window or sidecar.window or (wanted.window if wanted else DEFAULT_WINDOW)
    if sidecar.window not in (None, window):
        raise ValueError(f"its windows have {window} samples, but {sidecar.window} in the sidecar")
    if window > MAX_WINDOW:
        raise ValueError(f"windows of {window:,} samples; at most {MAX_WINDOW:,} can be used")
    return window
