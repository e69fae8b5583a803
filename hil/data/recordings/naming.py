"""From the labels and subjects that a file spells out to numbers."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from hil.arrays import Int32s, Ints
from hil.data.faults import RowError
from hil.data.matching import plain
from hil.data.recordings.recording import Names

IGNORED = -1
MISSING = ("", "nan", "na", "n/a", "#n/a")


def _in_order(name: str) -> list[str | int]:
    """A sort key that puts s2 before s10, and −1 before 0."""
    if re.fullmatch(r"-?\d{1,18}", name):
        return ["", int(name)]
    parts = re.split(r"(\d{1,18})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


class Numbering:
    """One number for all spellings of a name: in the given order, else in sorted order."""

    def __init__(self, what: str, order: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self._what, self._listed = what, bool(order)
        self._names = list(order)
        self._codes = {plain(name): code for code, name in enumerate(order)}
        if len(self._codes) < len(order):
            raise ValueError(f"a {what} is listed twice in the sidecar")
        self._codes |= dict.fromkeys(map(plain, ignore), IGNORED)

    def codes(self, names: Names) -> Int32s:
        """A code for each row. The first spelling of a name is the one that is kept."""
        keys = [plain(spelling) for spelling in names.spellings]
        for index, (key, spelling) in enumerate(zip(keys, names.spellings, strict=True)):
            if key in self._codes:
                continue
            if self._listed or key in MISSING:
                row = int(np.argmax(names.codes == index))
                raise RowError(row, self._refusal(key, spelling))
            self._codes[key] = len(self._names)
            self._names.append(unicodedata.normalize("NFC", spelling))
        return np.array([self._codes[key] for key in keys], np.int32)[names.codes]

    def finish(self, codes: Ints) -> tuple[tuple[str, ...], Ints]:
        """Once all are known: the names in their order, and the number for each of these codes."""
        order = list(range(len(self._names)))
        if not self._listed:
            order.sort(key=lambda code: _in_order(plain(self._names[code])))
        numbers = np.append(np.argsort(order), IGNORED)  # last, where IGNORED points
        return tuple(self._names[code] for code in order), numbers[codes]

    def _refusal(self, key: str, spelling: str) -> str:
        fault = "is missing" if key in MISSING else "is not among the sidecar's classes"
        hint = "; ignore_labels in the sidecar leaves such rows out" * (self._what == "label")
        return f"the {self._what} {fault} ({spelling[:40]!r}){hint}"
