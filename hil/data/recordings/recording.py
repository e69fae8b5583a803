"""A user's file as rows of numbers, before it is checked and cut."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hil.arrays import Floats, Int32s
from hil.data.dataset import Reals


@dataclass(frozen=True)
class Names:
    """A column of text, as an index into its distinct spellings, in the order they appear."""

    spellings: Sequence[str]
    codes: Int32s


@dataclass(frozen=True)
class Block:
    """Some rows, at least one. Ready-cut windows are whole, and lie end to end."""

    values: Reals  # (row, channel)
    labels: Names
    subjects: Names | None
    seconds: Floats | None


@dataclass(frozen=True)
class Recording:
    units: dict[str, str]  # by channel name, in the order of the columns
    blocks: Iterator[Block]  # read as they are asked for
    place: Callable[[int], str]  # a row as its user finds it, such as "line 17"
    rate_hz: float | None = None
    window: int | None = None  # set if the rows are ready-cut windows
