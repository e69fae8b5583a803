"""HAPT's accelerometer recordings, cut into the paper's windows."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hil.arrays import Floats, Int16s
from hil.data.dataset import Channel, Dataset, Segments, Signal, Windows
from hil.data.zips import ZIP_FAULTS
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
DAMAGE = (*ZIP_FAULTS, KeyError, ValueError, OverflowError)  # of a zip, table or cache file

Entry = Path | zipfile.Path


def load_hapt(path: Path, called: str = "") -> Dataset:
    """HAPT from a zip or a folder. Only windows with the published digests get into the cache."""
    try:
        # A zip is known by its own stamp, so a warm load need not unpack a nested one.
        stamped = path if path.is_file() else _raw_folder(path)
        cached = cache_dir("hapt") / f"{_stamp(stamped if isinstance(stamped, Path) else path)}.npz"
        segments = _read_cached(cached)
        if segments is None:
            segments = _read_segments(_raw_folder(path))
            _check(segments)
            packed = io.BytesIO()
            np.savez(packed, **vars(segments))
            write_whole(cached, packed.getvalue())
    except DAMAGE as error:
        raise InputError(f"{called or path}: not a sound copy of HAPT: {error}") from error
    return Dataset("HAPT", "hapt", SIGNAL, CLASSES, *cut_by_subject(segments))


def _stamp(path: Path) -> str:
    """Changes whenever the file, or a file in the folder, does."""
    files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    stats = [(info.st_ino, info.st_size, info.st_ctime_ns) for info in map(Path.stat, files)]
    return hashlib.sha256(repr(stats).encode()).hexdigest()[:32]


def _read_cached(cached: Path) -> Segments | None:
    try:
        with cached.open("rb") as file:
            return Segments(**np.load(file))  # the zip's CRCs catch a damaged cache
    except (FileNotFoundError, *DAMAGE):
        return None


def cut_by_subject(segments: Segments) -> Iterator[Windows]:
    """The train, validation and test windows."""
    for subjects in SUBJECTS:
        rows = np.flatnonzero(np.isin(segments.subjects, subjects))
        yield segments.cut(SIGNAL.window, STRIDE, rows)


def _raw_folder(path: Path) -> Entry:
    for folder in _raw_folders(path if path.is_dir() else zipfile.Path(path), depth=3):
        return folder
    raise ValueError("it holds no RawData folder with labels.txt and acc_exp01_user01.txt")


def _raw_folders(folder: Entry, depth: int) -> Iterator[Entry]:
    """HAPT is published as a zip in a zip, and users unpack either, both or neither."""
    if (folder / "labels.txt").is_file() and (folder / "acc_exp01_user01.txt").is_file():
        yield folder
    entries: list[Entry] = [*folder.iterdir()] if depth else []
    for entry in sorted(entries, key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _raw_folders(entry, depth - 1)
        elif entry.name.lower().endswith(".zip"):
            # Seeking in a compressed member would unpack it anew each time.
            inner = entry if isinstance(entry, Path) else io.BytesIO(entry.read_bytes())
            yield from _raw_folders(zipfile.Path(inner), depth - 1)


def _read_table(entry: Entry) -> Floats:
    try:
        with entry.open(encoding="utf-8-sig") as file:
            return np.loadtxt(file, ndmin=2)
    except FileNotFoundError as error:
        raise ValueError(f"{entry.name} is missing") from error
    except ValueError as error:
        raise ValueError(f"{entry.name}: {error}") from error


def _read_segments(raw: Entry) -> Segments:
    rows = _read_table(raw / "labels.txt").astype(np.int64)
    recordings: dict[int, Int16s] = {}
    pieces, labels, subjects = [], [], []
    for experiment, subject, activity, start, end in rows.tolist():
        if not 1 <= activity <= len(CLASSES):
            continue  # a transition between postures
        if experiment not in recordings:
            g = _read_table(raw / f"acc_exp{experiment:02}_user{subject:02}.txt")
            recordings[experiment] = np.rint(g * COUNTS_PER_G).astype(np.int16)
        # HAPT counts rows from 1 and the paper from 0; figures compare only if we follow it.
        pieces.append(recordings[experiment][start : end + 1])
        labels.append(activity - 1)
        subjects.append(subject)
    lengths = [len(piece) for piece in pieces]
    return Segments(np.concatenate(pieces), *map(np.array, (lengths, labels, subjects)))


def _check(segments: Segments) -> None:
    for subjects, (digest, counts) in PUBLISHED.items():
        rows = np.flatnonzero(np.isin(segments.subjects, subjects))
        windows = segments.cut(SIGNAL.window, STRIDE, rows)
        found = np.bincount(windows.labels, minlength=len(CLASSES)).tolist()
        if (windows.digest(), found) != (digest, counts):
            raise ValueError(
                f"the windows of subjects {subjects[0]}-{subjects[-1]} differ "
                f"(digest {windows.digest()[:12]}, {found} by class; expected {digest[:12]}, "
                f"{counts})"
            )
