"""What surrounds the cell of a model for endless streams: calibration and smoothing.

The FP32 and the integer reference share both.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hil.arrays import Array, Bools, Floats, Int16s, Ints
from hil.data.dataset import Signal
from hil.engine import NO_CLASS
from hil.files import StrictModel

Limit = Annotated[float, Field(gt=0, le=1e9)]
MOTION_UNITS = 128  # a deviation is counted in this many parts of its channel's `max_motion`


class CountLimits(NamedTuple):
    """A calibration with each channel's levels in the whole counts that the chip compares."""

    samples: int
    posture: Ints  # the model's mean
    max_offset: Ints
    max_motion: Ints

    @property
    def motion_gains(self) -> Ints:
        """MOTION_UNITS / max_motion in 65,536ths, which saves the chip a division."""
        return (MOTION_UNITS << 16) // self.max_motion

    @property
    def jolts(self) -> Ints:
        """One sample further than this from the first is motion in itself."""
        return np.minimum(8 * self.max_motion, 0xFFFF)

    def measure(self, rest: Int16s) -> tuple[Ints, Bools]:
        """From (window, sample, channel) counts: the offsets in counts, and which are refused.

        This is the chip's own arithmetic. A refused window's offsets are zero.
        """
        counts = rest[:, : self.samples].astype(np.int64)
        means = (counts.sum(axis=1, keepdims=True) + self.samples // 2) // self.samples
        # The variance is the mean square about the first sample, less the square of that mean.
        distances = np.abs(counts - counts[:, :1])
        squares = ((distances * self.motion_gains >> 16) ** 2).sum(axis=(1, 2))
        of_mean = np.abs(means - counts[:, :1]) * self.motion_gains >> 16
        allowed = MOTION_UNITS**2 + (of_mean**2).sum(axis=(1, 2))
        jolted = (distances > self.jolts).any(axis=(1, 2)) | (squares >= 2**31)
        moved = jolted | (squares // self.samples > allowed)
        offsets = means[:, 0] - self.posture
        refused = moved | (np.abs(offsets) > self.max_offset).any(axis=1)
        return offsets * ~refused[:, None], refused


class Calibration(StrictModel):
    """The wearer rests for some samples, and their mean takes the place of the model's.

    The difference between the two is the wearer's offset, which is zero without a calibration.
    Limits are per channel, in the channel's unit.
    """

    samples: int = Field(ge=1, le=1000)
    resting_class: str
    max_offset: tuple[Limit, ...]  # beyond this, the sensor is mounted the wrong way
    # The wearer moved if the sum over the channels of variance / max_motion² exceeds 1.
    max_motion: tuple[Limit, ...]

    def in_counts(self, signal: Signal, mean: Floats) -> CountLimits:
        scale = signal.counts_per_unit
        levels = np.rint(np.array([mean, self.max_offset, self.max_motion]) * scale)
        whole = levels.clip([[-32_767], [1], [1]], 32_767).astype(np.int64)
        return CountLimits(self.samples, *whole)

    def measure(self, signal: Signal, mean: Floats, rest: Int16s) -> tuple[Ints, Bools]:
        return self.in_counts(signal, mean).measure(rest)


class Stream(StrictModel):
    """The model was trained to run without resets."""

    calibration: Calibration | None = None
    # The reported class changes to the best one only if that scores more than this many logits
    # above it. The first step after a reset reports its own best class.
    margin: float = Field(default=0.0, ge=0, le=1000)


def smoothed_classes(scores: Array, margin: float) -> Ints:
    """From (window, step, class) scores, the class (window, 1 + step) from the reset onwards."""
    classes = np.full((len(scores), 1 + scores.shape[1]), NO_CLASS)
    for row, window in zip(classes, scores, strict=True):
        beaten = window.max(axis=1, keepdims=True).astype(np.float64) - window > margin
        reported = [NO_CLASS]
        for best, lost in zip(window.argmax(axis=1).tolist(), beaten.tolist(), strict=True):
            last = reported[-1]
            reported.append(best if last == NO_CLASS or lost[last] else last)
        row[:] = reported
    return classes


def at_each_sample(by_step: Array, samples: int, per_step: int) -> Array:
    """From (window, 1 + step, ...) values, the first from before any step, to (window, sample)."""
    return by_step[:, np.arange(1, samples + 1) // per_step]
