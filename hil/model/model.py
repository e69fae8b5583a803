"""What every model has, whichever cell it is built on. cells.py has the cells.

For each step:

    x      = (counts / counts_per_unit − mean) / std
    h      = the cell's next state, from W x and U h
    logits = head h + head_bias
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from hil.arrays import Float32s, Floats
from hil.data.dataset import Signal
from hil.files import StrictModel
from hil.model.stream import Calibration, Stream

# From x (channel, window) and the state (word, window) to the next state, in FP32.
Advance = Callable[[Float32s, Float32s], Float32s]
Magnitudes = tuple[Annotated[float, Field(ge=0, le=1e12)], ...]


class Peaks(StrictModel):
    """The largest magnitude that each value reached on the training data."""

    input: Magnitudes  # standardised x
    input_mix: Magnitudes  # w[0] x; empty if W is dense
    state: Magnitudes  # h, and then an LSTM's c
    state_mix: Magnitudes  # u[0] h; empty if U is dense


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    cell: ClassVar[str]  # its name in the model file
    vectors: ClassVar[int] = 1  # in the state, of which h is the first

    signal: Signal
    classes: tuple[str, ...]
    mean: Floats  # per channel, in the channel's unit
    std: Floats
    # One dense matrix or two low-rank factors, in the order in which they meet the vector:
    # W x is w[1] @ (w[0] @ x).
    w: tuple[Floats, ...]
    u: tuple[Floats, ...]
    head: Floats  # (class, unit)
    head_bias: Floats
    samples_per_step: int = 1  # the cell steps once, on the mean of this many samples
    stream: Stream | None = None  # None if it was trained on windows that start from a reset
    peaks: Peaks | None = None  # None only until `with_peaks` has measured them
    origin: Mapping[str, str | int | float] = field(default_factory=dict)

    @property
    def hidden(self) -> int:
        return int(self.head.shape[1])

    @property
    def calibration(self) -> Calibration | None:
        return self.stream.calibration if self.stream else None

    @property
    def parameters(self) -> int:
        """The number of non-zero parameters."""
        parts = (*self.w, *self.u, *self.cell_parameters(), self.head, self.head_bias)
        return int(np.count_nonzero(np.concatenate(parts, axis=None)))

    @abstractmethod
    def cell_parameters(self) -> tuple[Floats, ...]:
        """Those beside W and U."""

    @abstractmethod
    def advance(self) -> Advance: ...
