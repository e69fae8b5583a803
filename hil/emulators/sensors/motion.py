"""What a sensor feels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hil.errors import InputError

AT_REST = (0.0, 0.0, 1.0)
SAMPLE_BYTES = 6


class Coding(NamedTuple):
    """How a sensor's present settings turn g into bytes."""

    counts_per_g: float
    steps: tuple[int, int, int]  # of each axis, in counts; 0 for one that is off
    dtype: str


class Motion:
    """A recording that moves on only when the sensor converts, so on the sensor's own clock."""

    def __init__(self, g: ArrayLike, rate_hz: float, loop: bool = False) -> None:
        self._g = np.asarray(g, float)
        if self._g.shape[1:] != (3,) or not self._g.size or not np.isfinite(self._g).all():
            raise InputError("a sensor plays finite accelerations in the shape (samples, 3)")
        self._rate_hz, self._loop = rate_hz, loop
        self._position = 0.0
        self._coded: dict[Coding, bytes] = {}

    def convert(self, count: int, rate_hz: float, coding: Coding) -> tuple[list[int], bytes]:
        """The rows and the bytes of the next conversions. The last row is held."""
        coded = self._coded.get(coding) or self._coded.setdefault(coding, self._code(coding))
        start, stride, length = self._position, self._rate_hz / rate_hz, len(self._g)
        self._position += count * stride
        if stride == 1 and start + count <= length:
            row = int(start)
            return [*range(row, row + count)], coded[6 * row : 6 * (row + count)]
        rows = [math.floor(start + index * stride + 1e-9) for index in range(count)]
        places = (row % length if self._loop else min(row, length - 1) for row in rows)
        return rows, b"".join(coded[6 * place : 6 * place + 6] for place in places)

    def _code(self, coding: Coding) -> bytes:
        steps = np.array(coding.steps)
        whole = np.maximum(steps, 1)
        counts = np.rint(self._g * coding.counts_per_g / whole) * steps
        return bytes(np.clip(counts, -32768, 32768 - whole).astype(coding.dtype).tobytes())
