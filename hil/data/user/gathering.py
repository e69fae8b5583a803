"""One pass over the tables of a data set, which leaves its counts and what divides them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hil.arrays import Int32s, Ints
from hil.data.dataset import UNSCORED, Channel, Segments, Signal
from hil.data.faults import PlacedError, RowError, counting_from
from hil.data.user.file_names import FileNames
from hil.data.user.naming import Numbering
from hil.data.user.scaling import Counts
from hil.data.user.sidecar import Sidecar, to_add
from hil.data.user.skipping import Skipper
from hil.data.user.table import Block, Boundary, Names, Table
from hil.data.user.timing import Steps

MAX_CLASSES = 255


@dataclass(frozen=True)
class Gathered:
    # Every row, also those that are not scored. Subjects count from 1.
    segments: Segments
    classes: tuple[str, ...]
    subjects: tuple[str, ...]
    channels: tuple[Channel, ...]
    steps: Steps
    files: Ints  # the first row of each
    takes: Ints  # the rows before which a take ends within a file
    blanks: Ints  # the rows after a blank line, which may end a take too
    timed: bool  # all rows have a time of their own
    rate_hz: float | None  # as the sidecar or the first file states it
    window: int | None  # set if the rows are ready-cut windows


class Gatherer:
    def __init__(
        self, names: FileNames, sidecar: Sidecar, wanted: Signal | None, notes: list[str]
    ) -> None:
        self._names, self._sidecar, self._notes = names, sidecar, notes
        self._labels = Numbering("label", sidecar.classes, sidecar.ignore_labels)
        self._subjects = Numbering("subject")
        self._counts, self._steps = Counts(sidecar, wanted, notes), Steps()
        self._stretches: list[list[Ints]] = []  # the first row, label and subject of each
        self._marked: list[list[Ints]] = []  # rows and their marks
        self._places: list[tuple[int, Callable[[int], str]]] = []  # by each table's first row
        self._skipper, self._files = Skipper(), list[int]()  # the first row of each file
        self._rows, self._timed = 0, True
        self._last = UNSCORED, UNSCORED, False  # the last row's label and subject; was it void?
        self._sources: dict[str, str] = {}

    def place(self, row: int) -> str:
        """The file and the line, or the like, that a kept row came from."""
        file, row = bisect_right(self._files, row) - 1, self._skipper.as_read(int(row))
        first, place = self._places[bisect_right(self._places, row, key=lambda it: it[0]) - 1]
        return self._names.place(file, place(row - first))

    def gather(self, tables: Iterable[Table]) -> Gathered:
        """The tables hold the files of `names`, in their order."""
        windows, rate_hz, files_read = set(), self._sidecar.rate_hz, 0
        try:
            for table in tables:
                windows.add(table.window)
                if len(windows) > 1:
                    raise ValueError("ready-cut windows must be in all files, with one length")
                self._add_table(table)
                rate_hz, files_read = rate_hz or table.rate_hz, len(self._files)
        except (RowError, PlacedError):
            raise
        except ValueError as error:
            raise ValueError(self._names.place(files_read, str(error))) from error
        if not self._rows:
            raise ValueError("all of its rows are bad; run without skip_bad_rows to see why")
        firsts, label_codes, subject_codes = np.hstack(self._stretches)
        classes, labels = self._labels.finish(label_codes)
        if not 1 <= len(classes) <= MAX_CLASSES:
            raise ValueError(f"{len(classes):,} classes; 1 to {MAX_CLASSES} can be read")
        people, subjects = self._subjects.finish(subject_codes)
        channels, samples = self._counts.finish()
        segments = Segments(samples, np.diff(firsts, append=self._rows), labels, subjects + 1)
        rows, marks = np.hstack(self._marked)
        if self._skipper.count:
            self._notes.append(f"Bad rows that were skipped: {self._skipper.count:,}.")
        self._notes += [
            f"The {what} is read from {it}." for what, it in self._sources.items() if it
        ]
        return Gathered(
            segments=segments,
            classes=classes,
            subjects=people,
            channels=channels,
            steps=self._steps,
            files=np.array(self._files),
            takes=rows[marks == Boundary.TAKE],
            blanks=rows[marks == Boundary.BLANK],
            timed=self._timed,
            rate_hz=rate_hz,
            window=windows.pop(),
        )

    def _add_table(self, table: Table) -> None:
        self._counts.expect(table.units)
        self._places.append((self._rows + self._skipper.count, table.place))
        for whole in _placed(table):
            block, kept = whole, np.arange(len(whole.marks))
            if self._sidecar.skip_bad_rows and not table.window:
                block, kept = self._skipper.skip(whole, self._rows)
            new_file = whole.marks == Boundary.FILE
            files = len(self._files) - 1 + np.cumsum(new_file)
            self._files += list(self._rows + np.searchsorted(kept, np.flatnonzero(new_file)))
            if len(kept):
                with counting_from(self._rows):
                    self._add_block(table, block, files[kept])
            self._rows += len(kept)
        self._notes += table.notes

    def _add_block(self, table: Table, block: Block, files: Ints) -> None:
        label, subject = self._label_and_subject(block, files)
        last_label, last_subject, last_void = self._last
        scored = label != UNSCORED
        void = self._counts.add(block.values, scored)
        marks, seconds = block.marks, block.seconds
        if seconds is None:
            self._timed = False
            seconds = (self._rows + np.arange(len(marks))) / self._stated_rate(table)
        other = np.diff(subject, prepend=last_subject) != 0
        # With no time to say how much is missing, a skipped row ends a recording.
        ends = (marks == Boundary.SKIPPED) & (block.seconds is None)
        ends |= other | (marks >= Boundary.TAKE) | void | np.append(last_void, void[:-1])
        begins = ends | (np.diff(label, prepend=last_label) != 0)
        if table.window:
            begins[:: table.window] = True
        self._steps.add(seconds, ends, scored & ~begins)
        self._stretches.append(
            [self._rows + np.flatnonzero(begins), label[begins], subject[begins]]
        )
        self._marked.append([self._rows + np.flatnonzero(marks), marks[marks != Boundary.NOTHING]])
        self._last = label[-1], subject[-1], void[-1]

    def _label_and_subject(self, block: Block, files: Ints) -> tuple[Int32s, Int32s]:
        """Of each row: from its columns, or else from the name of its file."""
        names, labels, subjects = self._names, block.labels, block.subjects
        self._agree("class", "a column" if labels else names.label_source)
        in_name = "{subject} in the sidecar's files" * names.has_subject
        self._agree("subject", "a column" if subjects else in_name)
        own = names.files[files[0] : files[-1] + 1]
        labels = labels or Names(list(map(names.label, own)), files - files[0])
        subjects = subjects or Names(list(map(names.subject, own)), files - files[0])
        return self._labels.codes(labels), self._subjects.codes(subjects)

    def _agree(self, what: str, source: str) -> None:
        earlier = self._sources.setdefault(what, source)
        if earlier != source and not (earlier and source):
            raise ValueError(f"only some of the files say who the {what} is")
        if source not in earlier:
            self._sources[what] += f" or {source}"

    def _stated_rate(self, table: Table) -> float:
        if rate := table.rate_hz or self._sidecar.rate_hz:
            return rate
        raise ValueError(
            "its sample rate is unknown, since it has no time column; "
            f"for 50 samples per second, {to_add(rate_hz=50)}"
        )


def _placed(table: Table) -> Iterator[Block]:
    """A fault in reading counts its row in the table, not among the rows that are kept."""
    try:
        yield from table.blocks
    except RowError as error:
        raise ValueError(f"{table.place(error.row)}: {error}") from error
