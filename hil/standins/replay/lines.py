"""Reading a wire.log back."""

import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from hil.errors import InputError
from hil.files import read_text
from hil.wirelog import HEADER, MOST_BYTES

LINE = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z) (\S+) ([<>!*]) ?(.*)")
Value = TypeVar("Value")


class ReplayError(AssertionError):
    """The host no longer does what the log shows. No driver takes this for a fault of the rig."""


class SavedLine(NamedTuple):
    number: int  # in the file, from 1
    seconds: float  # since its first line
    device: str
    mark: str
    text: str

    def parsed(self, parse: Callable[[str], Value]) -> Value:
        try:
            return parse(self.text)
        except ValueError:
            raise ReplayError(f"line {self.number} of the log is damaged") from None


def read_lines(path: Path) -> list[SavedLine]:
    rows = read_text(path, limit=2 * MOST_BYTES).splitlines()
    if not rows or rows[0].strip() != HEADER:
        raise InputError(f"{path} is not a wire log: its first line must be {HEADER!r}")
    lines: list[SavedLine] = []
    start = None
    for number, row in enumerate(rows, 1):
        if row.startswith("#") or not row.strip():
            continue
        try:
            stamp, device, mark, text = LINE.findall(row)[0]
            at = datetime.fromisoformat(stamp)
        except (IndexError, ValueError):
            raise InputError(f"{path}, line {number}: not a line of a wire log") from None
        start = start or at
        lines.append(SavedLine(number, (at - start).total_seconds(), device, mark, text.rstrip()))
    return lines
