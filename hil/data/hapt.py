"""HAPT's accelerometer recordings, whole and cut into the paper's windows."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from hil.arrays import Array, Floats
from hil.data.dataset import (
    UNSCORED,
    Channel,
    Dataset,
    Recording,
    Segments,
    Signal,
    Windows,
    digest_recordings,
)
from hil.data.listing import ZIP_FAULTS, File, list_files
from hil.errors import InputError
from hil.files import write_whole
from hil.paths import cache_dir

TERMS = (
    "Its terms prohibit commercial use and require this citation: Reyes-Ortiz, Oneto, Samà, Parra "
    'and Anguita, "Transition-Aware Human Activity Recognition Using Smartphones", Neurocomputing, '
    "2015."
)
COUNTS_PER_G = 720  # every recorded value is a multiple of 1/720 g
SIGNAL = Signal(
    channels=tuple(
        Channel(name=f"acc_{axis}", unit="g", counts_per_unit=COUNTS_PER_G) for axis in "xyz"
    ),
    rate_hz=50,
    window=128,
)
STRIDE = 64
CLASSES = ("walking", "walking_upstairs", "walking_downstairs", "sitting", "standing", "laying")
SUBJECTS = (range(1, 18), range(18, 22), range(22, 31))  # train, validation, test
# SHA-256 of the windows as little-endian int16, and their number in each class.
PUBLISHED = {
    range(1, 22): (
        "72867f7f08045e8309225a11c0ecbd7c9c4c6b18c3558c4aed5fcaff095c6c7b",
        [1197, 1056, 954, 1185, 1327, 1293],
    ),
    range(22, 31): (
        "2de6f9245b12a3efbcde8fd278852ffbfd307b34de420926c3a5ab3ef6a7554a",
        [525, 488, 453, 616, 652, 665],
    ),
}
RECORDINGS_DIGEST = "beca7145bdc0c66fc278af593c42cc57b58be9f96864c233e85938e6f9fa7e62"
STANDING = CLASSES.index("standing")
HAPT_FILE = re.compile(r"acc_exp\d\d_user\d\d\.txt$")
_FIRST_FILE = "acc_exp01_user01.txt"
DAMAGE = (*ZIP_FAULTS, KeyError, ValueError, OverflowError)  # of a zip, table or cache file

Raw = Mapping[str, File]  # the files of the folder RawData, by name
Tables = Mapping[str, Any]  # the rows of labels.txt as "labels", and each recording's counts


def load_hapt(path: Path, called: str = "") -> Dataset:
    """HAPT from a zip or a folder."""
    parts = cut_by_subject(_segments(_tables(path, called)), partial(_recordings, path.absolute()))
    return Dataset("HAPT", "hapt", SIGNAL, CLASSES, *parts)


def is_cached(path: Path) -> bool:
    """Whether this zip has been read as HAPT before, which spares unpacking it to see."""
    return path.suffix.lower() == ".zip" and path.is_file() and _cache_file(path).exists()


def cut_by_subject(
    segments: Segments, read_recordings: Callable[[range], list[Recording]]
) -> tuple[Windows, Windows, Windows]:
    """The train, validation and test parts."""
    train, validation, test = (
        replace(_windows_of(segments, own), read_recordings=partial(read_recordings, own))
        for own in SUBJECTS
    )
    return train, validation, test


def _windows_of(segments: Segments, subjects: range) -> Windows:
    return segments.cut(SIGNAL.window, STRIDE, np.flatnonzero(np.isin(segments.subjects, subjects)))


def _tables(path: Path, called: str = "") -> Tables:
    """They get into the cache only once their windows have been held to the published digests."""
    try:
        cached = _cache_file(path)
        with suppress(FileNotFoundError, *DAMAGE), cached.open("rb") as file:
            return dict(np.load(file))  # the zip's CRCs catch a damaged cache
        with list_files(path) as files:
            tables, packed = _read_tables(_raw_folder(files)), io.BytesIO()
        _check(_segments(tables))
        np.savez(packed, **tables)
        write_whole(cached, packed.getvalue())
    except DAMAGE as error:
        raise InputError(f"{called or path}: not a sound copy of HAPT: {error}") from error
    return tables


def _cache_file(path: Path) -> Path:
    """Its name changes whenever the file, or a file in the folder, does."""
    files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    stats = [(info.st_ino, info.st_size, info.st_ctime_ns) for info in map(Path.stat, files)]
    return cache_dir("hapt") / f"{hashlib.sha256(repr(stats).encode()).hexdigest()[:32]}.npz"


def _raw_folder(files: list[File]) -> Raw:
    """HAPT is published as a zip in a zip, and users unpack either, both or neither."""
    for first in (file.name for file in files if file.name.endswith(_FIRST_FILE)):
        folder = first.removesuffix(_FIRST_FILE)
        return {it.name.removeprefix(folder): it for it in files if it.name.startswith(folder)}
    raise ValueError(f"it holds no RawData folder with {_FIRST_FILE}")


def _read_table(raw: Raw, name: str) -> Floats:
    if name not in raw:
        raise ValueError(f"{name} is missing")
    try:
        with raw[name].text() as file:
            return np.loadtxt(file, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _read_tables(raw: Raw) -> Tables:
    tables: dict[str, Array] = {"labels": _read_table(raw, "labels.txt").astype(np.int64)}
    for name, _, _ in _experiments(tables["labels"]):
        tables[name] = np.rint(_read_table(raw, f"{name}.txt") * COUNTS_PER_G).astype(np.int16)
    return tables


def _experiments(labels: Array) -> Iterator[tuple[str, int, list[list[int]]]]:
    """Each file's name and subject, and the class, start and end of its stretches."""
    for (experiment, subject), own in groupby(labels.tolist(), lambda row: row[:2]):
        # HAPT counts rows from 1 and the paper from 0; figures compare only if we follow it.
        # Higher activities are the transitions between postures.
        stretches = [[n - 1, start, end + 1] for *_, n, start, end in own if 1 <= n <= len(CLASSES)]
        yield f"acc_exp{experiment:02}_user{subject:02}", subject, stretches


def _segments(tables: Tables) -> Segments:
    pieces, labels, subjects = [], [], []
    for name, subject, stretches in _experiments(tables["labels"]):
        for label, start, end in stretches:
            pieces.append(tables[name][start:end])
            labels.append(label)
            subjects.append(subject)
    lengths = [len(piece) for piece in pieces]
    return Segments(np.concatenate(pieces), *map(np.array, (lengths, labels, subjects)))


def _recordings(path: Path, subjects: range) -> list[Recording]:
    """Each file from its first standing sample. Experiment 21 has none, and is left out."""
    tables, recordings = _tables(path), []
    for name, subject, stretches in _experiments(tables["labels"]):
        labels = np.full(len(tables[name]), UNSCORED)
        for label, start, end in stretches:
            labels[start:end] = label
        for first in np.flatnonzero(labels == STANDING)[:1]:
            recordings.append(Recording(name, subject, tables[name][first:], labels[first:]))
    if (digest := digest_recordings(recordings)) != RECORDINGS_DIGEST:
        raise InputError(
            f"{path}: not a sound copy of HAPT: its recordings differ "
            f"(digest {digest[:12]}; expected {RECORDINGS_DIGEST[:12]})"
        )
    return [it for it in recordings if it.subject in subjects]


def _check(segments: Segments) -> None:
    for subjects, (digest, counts) in PUBLISHED.items():
        windows = _windows_of(segments, subjects)
        found = np.bincount(windows.labels, minlength=len(CLASSES)).tolist()
        if (windows.digest(), found) != (digest, counts):
            raise ValueError(
                f"the windows of subjects {subjects[0]}-{subjects[-1]} differ "
                f"(digest {windows.digest()[:12]}, {found} by class; expected {digest[:12]}, "
                f"{counts})"
            )
