"""What every file format is read into: rows of numbers, before they are checked and cut."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from hil.arrays import Array, Bools, Floats, Ints


class Boundary(IntEnum):
    """What lies between a row and the one before it."""

    NOTHING = 0
    SKIPPED = 1  # a bad row that was left out
    BLANK = 2  # a blank line, which may end a take
    TAKE = 3  # the end of a take
    FILE = 4


@dataclass(frozen=True)
class Names:
    """A column of text, as an index into its spellings, which are in the order they appear."""

    spellings: Sequence[str]
    codes: Ints

    def take(self, rows: Ints) -> "Names":
        left, codes = np.unique(self.codes[rows], return_inverse=True)
        return Names([self.spellings[code] for code in left], codes)


@dataclass(frozen=True)
class Block:
    """Some rows, at least one. Ready-cut windows are whole, and lie end to end."""

    values: Array  # (row, channel); integers or floats, as wide as their file has them
    marks: Ints  # before each row; a file's first row has Boundary.FILE
    labels: Names | None = None
    subjects: Names | None = None
    seconds: Floats | None = None

    def complete(self) -> Bools:
        """The rows that lack no number."""
        complete = np.asarray(np.isfinite(self.values).all(axis=1))
        return complete if self.seconds is None else complete & np.isfinite(self.seconds)

    def take(self, rows: Ints, marks: Ints) -> "Block":
        labels, subjects = (it and it.take(rows) for it in (self.labels, self.subjects))
        seconds = None if self.seconds is None else self.seconds[rows]
        return Block(self.values[rows], marks, labels, subjects, seconds)


@dataclass(frozen=True)
class Table:
    """The rows of one file, or of several small ones with the same columns."""

    units: dict[str, str]  # by channel name, in the order of the columns
    blocks: Iterable[Block]
    place: Callable[[int], str]  # a row as its user finds it in its file, such as "line 17"
    rate_hz: float | None = None
    window: int | None = None  # set if the rows are ready-cut windows
    notes: list[str] = field(default_factory=list)
