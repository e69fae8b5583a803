"""Leaving out the rows that lack a number, where the sidecar asks for it."""

from bisect import bisect_right

import numpy as np

from hil.arrays import Ints
from hil.data.user.table import Block, Boundary


class Skipper:
    def __init__(self) -> None:
        self._before: list[int] = []  # for each skipped row, the kept row that follows it
        self._mark = 0  # of the rows that were skipped at the end of the last block

    @property
    def count(self) -> int:
        return len(self._before)

    def as_read(self, row: int) -> int:
        """A kept row's number among all rows."""
        return row + bisect_right(self._before, row)

    def skip(self, block: Block, first_row: int) -> tuple[Block, Ints]:
        """The rows that are left, and which they are. Each takes over the marks before it."""
        good = block.complete()
        kept = np.flatnonzero(good)
        follower = np.searchsorted(kept, np.arange(len(good)))
        marks = np.zeros(len(kept) + 1, np.int64)
        marks[0] = self._mark
        np.maximum.at(marks, follower, np.maximum(block.marks, ~good * Boundary.SKIPPED))
        self._before += (first_row + follower[~good]).tolist()
        self._mark = marks[-1]
        return block.take(kept, marks[:-1]), kept
