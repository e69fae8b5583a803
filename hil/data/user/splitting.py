"""Which samples train, validate and test, so that none is in two of the parts."""

from collections.abc import Sequence

import numpy as np

from hil.arrays import Bools, Ints
from hil.data.dataset import UNSCORED, Segments, holding
from hil.data.matching import positions
from hil.data.user.sidecar import Sidecar
from hil.data.user.spacing import Spaced

TRAIN, VALIDATION, TEST = range(3)
_NAMES = {TEST: "test", VALIDATION: "validation"}
_NO_PART = -1
HELD_OUT = 0.2  # the share of the test part, and of the validation part


def is_usable(segments: Segments, window: int) -> Bools:
    """Segments too short for a window must not count towards the shares of the parts."""
    return np.asarray((segments.labels != UNSCORED) & (segments.lengths >= window))


class Split:
    """A part takes what the user chose; else whole subjects, whole takes, or each class's end."""

    def __init__(self, spaced: Spaced, window: int, notes: list[str]) -> None:
        self.segments, self._spaced, self._notes = spaced.segments, spaced, notes
        self._usable = is_usable(self.segments, window)
        self.parts = np.where(self._usable, TRAIN, _NO_PART)  # of each segment
        self.within_subjects = False

    def make(
        self, subjects: Sequence[str], sidecar: Sidecar, folders: Sequence[int] | None, whole: bool
    ) -> None:
        """`folders` has the part of each file. With `whole`, no segment is divided."""
        if sidecar.test_only:
            self.parts[self._usable] = TEST
            return
        open_parts = self._by_name(subjects, sidecar)
        if folders and len(open_parts) == len(_NAMES):
            self._give(True, np.array(folders)[holding(self._spaced.files, self.segments.firsts)])
            open_parts = [part for part in open_parts if part not in folders]
            for part in _NAMES.keys() - open_parts:
                self._note(part, "the file or folder that is named for it")
        open_parts = self._hold_out(self.segments.subjects, self._usable, open_parts, "subjects")
        self.within_subjects = bool(open_parts)
        by_label = self._by_take(open_parts)
        for part in sorted({part for parts in by_label.values() for part in parts}, reverse=True):
            self._note(part, "the end of each class that has too few subjects and takes")
        self._by_time(by_label, whole)

    def _by_name(self, subjects: Sequence[str], sidecar: Sidecar) -> list[int]:
        named = {TEST: sidecar.test_subjects, VALIDATION: sidecar.validation_subjects}
        test, validation = (positions("subject", it, subjects, "it") for it in named.values())
        if set(test) & set(validation):
            raise ValueError("the sidecar has a subject both for validation and for the test")
        for part, chosen in ((TEST, test), (VALIDATION, validation)):
            if chosen:
                self._give(np.isin(self.segments.subjects - 1, chosen), part)
                self._note(part, "the subjects that the sidecar names")
        return [part for part, names in named.items() if not names]

    def _by_take(self, open_parts: list[int]) -> dict[int, list[int]]:
        """Returns the parts that each label still lacks, if some of it is left to divide."""
        labels, takes = self.segments.labels, holding(self._spaced.takes, self.segments.firsts)
        free = self.parts == TRAIN
        present = np.unique(labels[free]).tolist()
        pure = len(np.unique(takes[free] * 256 + labels[free])) == len(np.unique(takes[free]))
        # In one file, a stray blank line or two would make parts of any size.
        least = 3 if len(self._spaced.files) == 1 else 0
        lacking: dict[int, list[int]] = {}
        for group in [[label] for label in present] if pure else [present]:
            own, left = free & np.isin(labels, group), open_parts
            if len(np.unique(takes[own])) >= least:
                left = self._hold_out(takes, own, open_parts, "takes" + " of each class" * pure)
            lacking |= dict.fromkeys(labels[own & (self.parts == TRAIN)].tolist(), left)
        return lacking

    def _hold_out(self, owners: Ints, among: Bools, parts: list[int], what: str) -> list[int]:
        """Give each part some owners, as long as one is left to train. Returns the other parts."""
        share, left = max(1, round(HELD_OUT * len(np.unique(owners[among])))), []
        for part in parts:
            # The last ones, so that data which is added later never puts trained data in the test.
            free = np.unique(owners[among & (self.parts == TRAIN)])
            if (count := min(share, len(free) - 1)) > 0:
                self._give(among & np.isin(owners, free[-count:]), part)
                self._note(part, f"whole {what}")
            else:
                left.append(part)
        return left

    def _by_time(self, lacking: dict[int, list[int]], whole: bool) -> None:
        segments, borders = self.segments, {}
        ends = segments.firsts + segments.lengths
        for label, parts in lacking.items():
            own = np.flatnonzero((self.parts == TRAIN) & (segments.labels == label))
            so_far = np.cumsum(segments.lengths[own])
            ranks = so_far[-1] - round(HELD_OUT * so_far[-1]) * np.arange(1, len(parts) + 1)
            holders = np.searchsorted(so_far, ranks)
            borders[label] = ends[own[holders]] - (so_far[holders] - ranks)
        if borders and not whole:
            self.segments = segments.broken_at(np.concatenate(list(borders.values())))
            self.parts = self.parts[holding(segments.firsts, self.segments.firsts)]
        # A ready-cut window stays whole, and goes where its middle lies.
        middles = self.segments.firsts + self.segments.lengths // 2
        for label, parts in lacking.items():
            for part, border in zip(parts, borders[label], strict=True):
                self._give((self.segments.labels == label) & (middles >= border), part)

    def _give(self, chosen: Bools | bool, part: Ints | int) -> None:
        self.parts = np.where(chosen & (self.parts == TRAIN), part, self.parts)

    def _note(self, part: int, what: str) -> None:
        self._notes.append(f"The {_NAMES[part]} part is {what}.")
