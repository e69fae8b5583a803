"""Putting a plan's operations together from a model's real numbers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

import numpy as np

from hil.arrays import Floats
from hil.compiler.plan.plan import Arithmetic, Operation, Product, Row, Update
from hil.compiler.plan.ranges import COUNT_PEAK, fits_32_bits, result_peak
from hil.model.model import Model
from hil.model.peaks import peaks_of

MIX_HEADROOM = 1.5  # a mix saturates at no less than this many times its peak
MAX_SHIFT = 14
Terms = dict[int, float]  # the real weight of each value


class TooLargeError(Exception):
    """The model's numbers do not fit at the precision that was tried."""


def terms(values: Iterable[int], matrix: Floats) -> list[Terms]:
    """For each row of a matrix whose columns meet these values."""
    numbers = list(values)
    return [dict(zip(numbers, row, strict=True)) for row in matrix.tolist()]


class Values:
    """What each value of a plan stands for: (integer + offset) / scale, up to a peak."""

    def __init__(self, scales: list[float], offsets: list[float], peaks: list[int]) -> None:
        self.scales, self.offsets, self.peaks = scales, offsets, peaks

    def rounded(self, weights: Terms, bias: float, scale: float, shift: int, bits: int) -> Row:
        """The row nearest to scale × (weights · values + bias), whether or not it fits."""
        gains = ((value, weights[value] * scale / self.scales[value]) for value in sorted(weights))
        whole = [(value, round(gain * 2.0**shift)) for value, gain in gains]
        constant = bias * scale * 2.0**shift + sum(self.offsets[at] * n for at, n in whole)
        kept = tuple((value, weight) for value, weight in whole if weight)
        return Row(kept, round(constant) + (1 << shift >> 1), shift, bits)

    def finest(
        self, weights: Terms, bias: float, scale: float, bits: int = 16, weight_bits: int = 15
    ) -> Row:
        """The row with as many weight bits as a 32-bit sum allows."""
        # Kernels look for saturation in the sum's upper half, hence the least shift.
        for shift in range(MAX_SHIFT, 15 - bits, -1):
            row = self.rounded(weights, bias, scale, shift, bits)
            largest = max((abs(weight) for _, weight in row.terms), default=0)
            if largest.bit_length() <= weight_bits and fits_32_bits(row, self.peaks):
                return shortened(row)
        raise TooLargeError


class Builder(Values, ABC):
    """The operations that cells.py describes a cell with. Each method gives a value's number.

    A *mix* is a row that other rows or a product read. A *drive* is a row that a curve reads.
    """

    def __init__(
        self, model: Model, arithmetic: Arithmetic, h_scale: float, h_offset: float
    ) -> None:
        counts = model.signal.counts_per_unit
        super().__init__(
            [h_scale] * model.hidden + (counts * model.std).tolist(),
            [h_offset] * model.hidden + (-counts * model.mean).tolist(),
            [arithmetic.h_limit] * model.hidden + [COUNT_PEAK] * len(counts),
        )
        self.arithmetic = arithmetic
        self.operations: list[Operation] = []
        self.h = range(model.hidden)
        peaks = peaks_of(model)
        # A dense W gets a first factor that only standardises, so that W itself stays as trained.
        w = model.w if len(model.w) == 2 else (np.eye(len(counts)), *model.w)
        inputs = range(model.hidden, len(self.scales))
        self.w_x = self._through(inputs, w, peaks.input_mix or peaks.input, self.input_mix)
        self.input_rows = len(self.operations)
        self.u_h = self._through(self.h, model.u, peaks.state_mix, self.mix)

    def input_mix(self, weights: Terms, peak: float) -> int:
        """Of the sample's counts."""
        return self.mix(weights, peak)

    @abstractmethod
    def mix(self, weights: Terms, peak: float) -> int: ...

    @abstractmethod
    def drive(self, weights: Terms, bias: float) -> int: ...

    @abstractmethod
    def gate_offset(self, lead: float) -> int:
        """The offset with which a gate is sigmoid(lead − drive)."""

    def product(self, source: int, drive: int, *, tanh: bool, word: int | None = None) -> int:
        """sigmoid(−drive) × the source, or × its tanh, which has the scale of h."""
        product = Product(source, tanh, drive, self.gate_offset(0.0), word)
        return self.add(product, self.scales[0 if tanh else source])

    def update(self, word: int, source: int, drive: int, lead: float = 0.0) -> int:
        """Moves h towards the source's tanh by the share sigmoid(lead − drive)."""
        return self.add(Update(source, True, drive, self.gate_offset(lead), word), self.scales[0])

    def add(self, operation: Operation, scale: float, offset: float = 0.0) -> int:
        self.operations.append(operation)
        self.peaks.append(result_peak(operation, self.arithmetic, self.peaks))
        self.scales.append(scale)
        self.offsets.append(offset)
        return len(self.scales) - 1

    def _through(
        self,
        values: range,
        factors: tuple[Floats, ...],
        peaks: tuple[float, ...],
        mix: Callable[[Terms, float], int],
    ) -> list[Terms]:
        """The last factor's rows. Mixes that feed no unit, or that nothing feeds, are left out."""
        if len(factors) == 1:
            return terms(values, factors[0])
        first, last = factors
        used = first.any(axis=1) & last.any(axis=0)
        mixes = map(mix, terms(values, first[used]), np.array(peaks)[used].tolist())
        return terms(mixes, last[:, used])


def largest(weights: Terms) -> float:
    return max(map(abs, weights.values()))


def shortened(row: Row) -> Row:
    """The same results from smaller weights, if all of them end in zeros."""
    zeros = ((weight & -weight).bit_length() - 1 for _, weight in row.terms)
    spare = min([row.shift + row.bits - 16, *zeros])
    shorter = tuple((source, weight >> spare) for source, weight in row.terms)
    return Row(shorter, row.bias >> spare, row.shift - spare, row.bits)
