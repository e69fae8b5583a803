"""From a user's files to a data set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hil.arrays import Ints
from hil.data.dataset import UNSCORED, Dataset, Signal, Windows
from hil.data.faults import RowError
from hil.data.listing import MAX_BYTES, File, check_size
from hil.data.user.copies import without_copies, without_overlap
from hil.data.user.file_names import FileNames
from hil.data.user.formats.reading import read_tables
from hil.data.user.gathering import Gathered, Gatherer
from hil.data.user.recordings import recordings_of
from hil.data.user.sidecar import Sidecar, to_add
from hil.data.user.spacing import Spaced, space
from hil.data.user.splitting import TEST, TRAIN, VALIDATION, Split, is_usable
from hil.data.user.timing import UNTIMED

DEFAULT_WINDOW = 128
MAX_WINDOW = 4096


def load_files(name: str, files: list[File], sidecar: Sidecar, wanted: Signal | None) -> Dataset:
    """With a model's signal, values are brought to its rate and counts, and cut to its length."""
    names = FileNames(files, sidecar.files, name)
    check_size(sum(file.size for file in names.files))
    notes = []
    if names.left_out:
        notes.append(f"Files left out: {len(names.left_out):,}, such as {names.left_out[0]}.")
    gatherer = Gatherer(names, sidecar, wanted, notes)
    rate = sidecar.rate_hz or (wanted.rate_hz if wanted else None)
    try:
        found = gatherer.gather(read_tables(names.files, files, sidecar, rate))
        notes.insert(0, f"Rows read: {len(found.segments.samples):,}; files: {len(names.files):,}.")
        found = replace(found, segments=without_copies(found, names.parts, gatherer.place, notes))
        spaced = space(found, sidecar, wanted.rate_hz if wanted else None, notes)
        window = _window(found, spaced, sidecar, wanted)
        _check_lengths(spaced, window, notes)
        if not wanted:  # a model may be tested on less than all, but never trained on a stray name
            _refuse_stray_names(found, spaced, window)
    except RowError as error:
        raise ValueError(f"{gatherer.place(error.row)}: {error}") from error
    train, validation, test = _cut(found, spaced, names, sidecar, window, notes)
    signal = Signal(channels=found.channels, rate_hz=spaced.rate_hz, window=window)
    told = tuple(dict.fromkeys(notes))
    return Dataset(
        name, "user", signal, found.classes, train, validation, test, found.subjects, told
    )


def _cut(
    found: Gathered,
    spaced: Spaced,
    names: FileNames,
    sidecar: Sidecar,
    window: int,
    notes: list[str],
) -> list[Windows]:
    stride = found.window or sidecar.stride or max(1, window // 2)
    if spaced.segments.samples.nbytes * window // stride > 4 * MAX_BYTES:
        raise ValueError(f"a stride of {stride} makes too many windows; raise it in the sidecar")
    split = Split(spaced, window, notes)
    split.make(found.subjects, sidecar, names.parts, whole=bool(found.window))
    order = TRAIN, VALIDATION, TEST
    parts = [split.segments.cut(window, stride, np.flatnonzero(split.parts == it)) for it in order]
    if found.window:
        return without_overlap(parts, notes) if split.within_subjects else parts
    files = [file.name for file in names.files]
    read = partial(recordings_of, split.segments, split.parts, spaced.breaks, spaced.files, files)
    return [replace(parts[part], read_recordings=partial(read, part)) for part in order]


def _window(found: Gathered, spaced: Spaced, sidecar: Sidecar, wanted: Signal | None) -> int:
    segments = spaced.segments
    lengths = segments.lengths[segments.labels != UNSCORED]
    # Gestures are logged in takes of one length, and each is meant as a window.
    usual = int(np.median(lengths)) if len(spaced.takes) >= len(lengths) > 1 else 0
    default = (
        min(DEFAULT_WINDOW, usual) if usual and np.mean(lengths == usual) > 0.7 else DEFAULT_WINDOW
    )
    window = found.window or sidecar.window or (wanted.window if wanted else default)
    if sidecar.window not in (None, window):
        raise ValueError(f"its windows have {window} samples, but {sidecar.window} in the sidecar")
    if window > MAX_WINDOW:
        raise ValueError(f"windows of {window:,} samples; at most {MAX_WINDOW:,} can be used")
    return window


def _check_lengths(spaced: Spaced, window: int, notes: list[str]) -> None:
    segments = spaced.segments
    scored = segments.lengths[segments.labels != UNSCORED]
    lost, total = scored[scored < window].sum(), scored.sum()
    if lost == total or (spaced.gaps and lost > total / 2):
        gaps = f" between its {spaced.gaps:,} gaps in time" if spaced.gaps else ""
        usual = int(np.median(np.repeat(scored, scored))) if total else 0
        shorter = f"; for shorter windows, {to_add(window=usual)}" if usual > 1 else ""
        remedy = UNTIMED if gaps else "the rows must be in the order in which they were recorded"
        raise ValueError(
            f"{'no stretch' if lost == total else 'hardly a stretch'} of one label and subject"
            f"{gaps} has the {window} samples of a window at {spaced.rate_hz:g} Hz; "
            f"{remedy}{shorter}"
        )
    if lost:
        notes.append(f"Samples in stretches too short for a window: {lost:,} of {total:,}.")


def _refuse_stray_names(found: Gathered, spaced: Spaced, window: int) -> None:
    segments = spaced.segments
    used, usable = segments.labels != UNSCORED, is_usable(segments, window)

    def refuse(what: str, names: Sequence[str], numbers: Ints) -> None:
        for at in np.flatnonzero(used & ~np.isin(numbers, numbers[usable]))[:1]:
            name = names[numbers[at]][:40]
            remedy = f"to leave it out, {to_add(ignore_labels=[name])}"
            remedy = remedy if what == "label" else "check the order and rate of its rows"
            raise RowError(
                spaced.rows[at],
                f"the {what} {name!r} never lasts the {window} samples of a window, so it may be "
                f"misspelt; {remedy}",
            )

    refuse("label", found.classes, segments.labels)
    refuse("subject", found.subjects, segments.subjects - 1)
