"""Arithmetic for any model: 32-bit sums, interpolated tables and a 32-bit state that saturates."""

from dataclasses import replace
from math import ceil, floor, log2

import numpy as np

from hil.compiler.plan.builder import MIX_HEADROOM, Builder, Terms, TooLargeError, largest
from hil.compiler.plan.curves import interpolated_curve
from hil.compiler.plan.plan import GATE_BITS, Arithmetic, Update
from hil.model.cells import Lstm, sigmoid
from hil.model.model import Model
from hil.model.peaks import peaks_of

DRIVE_BITS = range(11, 5, -1)  # fraction bits to try; fewer suit biases that lie far apart
_STATE_HEADROOM = 1.25
_FULL_SCALE = 32700  # leaves room for rounding below 2**15
_TANH_REACH, _GATE_REACH = 6, 12  # beyond these, 16-bit values no longer change
_DRIFT_BITS = 12
_LSTM_H_SCALE = 12_000  # a finer h would leave fewer bits for U's weights


class WideBuilder(Builder):
    def __init__(
        self, model: Model, drive_bits: int, arithmetic: Arithmetic, scale: float, offset: float
    ) -> None:
        self._drive_scale = 1 << drive_bits
        super().__init__(model, arithmetic, scale, offset)

    def mix(self, weights: Terms, peak: float, bias: float = 0.0) -> int:
        """It gets the scale at which its peak, with headroom, fills 16 bits."""
        # A mix that the training data never stirred must still follow its largest weight.
        scale = _FULL_SCALE / (MIX_HEADROOM * (max(peak, largest(weights)) or 1.0))
        while True:
            try:
                return self.add(self.finest(weights, bias, scale), scale)
            except TooLargeError:
                scale /= 2

    def drive(self, weights: Terms, bias: float) -> int:
        return self.add(self.finest(weights, bias, self._drive_scale), self._drive_scale)

    def gate_offset(self, lead: float) -> int:
        return round((_GATE_REACH + float(lead)) * self._drive_scale)


class BlendingBuilder(WideBuilder):
    """For h' = (ζ g + ν) tanh + (1 − g) h. A GRU has ζ = 1 and ν = 0."""

    def __init__(self, model: Model, drive_bits: int, zeta: float = 1.0, nu: float = 0.0) -> None:
        peak = _STATE_HEADROOM * max(*peaks_of(model).state, zeta + nu, 1e-3)
        scale = _FULL_SCALE / (peak + max(zeta, nu))
        target = max(zeta * scale, 1.0)  # in state counts; ν needs the table even if ζ is 0
        target_shift = floor(log2(_FULL_SCALE / target))
        amplitude = target * 2**target_shift
        step = nu * scale * 2**GATE_BITS  # what tanh = 1 adds to h:f
        for drift_shift in range(GATE_BITS):
            drift = round(step * 2**drift_shift / amplitude)
            if drift >> _DRIFT_BITS:
                # An error in ν adds up over a window and one in ζ does not, so ζ is rounded.
                amplitude = step * 2**drift_shift / drift
                break
        arithmetic = replace(
            _arithmetic(amplitude, drive_bits, ceil(peak * scale)),
            target_shift=target_shift,
            drift=drift,
            drift_shift=drift_shift if drift else 0,
        )
        # h is the floor of h:f, so half a count low.
        super().__init__(model, drive_bits, arithmetic, scale, 0.5)


class LstmBuilder(WideBuilder):
    """For c' = (1 − g) c + x, where x and h are products with a tanh."""

    def __init__(self, model: Lstm, drive_bits: int) -> None:
        peak = _STATE_HEADROOM * max(*peaks_of(model).state, 1.0) + 1
        one_count = _LSTM_H_SCALE / 2**GATE_BITS  # of the drift, in c's counts per unit
        drift = min(max(floor(_FULL_SCALE / peak / one_count), 1), 1 << 14)
        self._c_scale = drift * one_count
        arithmetic = replace(
            _arithmetic(_LSTM_H_SCALE, drive_bits, _LSTM_H_SCALE),
            state_limit=_FULL_SCALE - ceil(self._c_scale),
            target_shift=None,
            drift=drift,
        )
        super().__init__(model, drive_bits, arithmetic, _LSTM_H_SCALE, 0.0)

    def accumulate(self, unit: int, source: int, drive: int) -> int:
        """c' = sigmoid(drive) c + source"""
        update = Update(source, False, drive, self.gate_offset(0.0), len(self.h) + unit)
        return self.add(update, self._c_scale)


def _arithmetic(amplitude: float, drive_bits: int, limit: int) -> Arithmetic:
    return Arithmetic(
        wide=True,
        candidate=interpolated_curve(np.tanh, amplitude, _TANH_REACH, 4, drive_bits),
        candidate_offset=_TANH_REACH << drive_bits,
        gate=interpolated_curve(sigmoid, 1 << GATE_BITS, _GATE_REACH, 3, drive_bits),
        h_limit=limit,
        state_limit=limit,
    )
