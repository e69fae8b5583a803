"""Range analysis: the proof that no input, for however long, can wrap a value of a plan.

It is an induction. Counts may be any int16 and each state word anything within the state limit;
from that follow the extremes of every sum, and that the next state is within the limit again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hil.compiler.plan.digits import digit_levels, halving_steps
from hil.compiler.plan.plan import (
    GATE_BITS,
    Arithmetic,
    Curve,
    Gated,
    Operation,
    Plan,
    Row,
    Update,
)

COUNT_PEAK = 1 << 15
_DOUBLINGS = 2  # a digit further above a row's shift would take too many adds
LargestValues = Sequence[int]  # the largest magnitude of each value


class Range(NamedTuple):
    low: int
    high: int

    @classmethod
    def signed(cls, bits: int) -> "Range":
        return cls(-(1 << bits - 1), (1 << bits - 1) - 1)

    @property
    def peak(self) -> int:
        return max(-self.low, self.high)

    def within(self, other: "Range") -> bool:
        return other.low <= self.low and self.high <= other.high


INT16, INT32, UINT16 = Range.signed(16), Range.signed(32), Range(0, 0xFFFF)


class RangeClaim(NamedTuple):
    """A value, its extremes over all inputs, and what its register holds."""

    name: str
    reach: Range
    room: Range


def sum_range(row: Row, peaks: LargestValues) -> Range:
    """Holds the row's sum, and each partial sum that starts from the bias."""
    swing = sum(abs(weight) * peaks[source] for source, weight in row.terms)
    return Range(row.bias - swing, row.bias + swing)


def _shifted_range(row: Row, peaks: LargestValues) -> Range:
    return Range(*(end >> row.shift for end in sum_range(row, peaks)))


def may_saturate(row: Row, peaks: LargestValues) -> bool:
    return not _shifted_range(row, peaks).within(Range.signed(row.bits))


def result_range(row: Row, peaks: LargestValues) -> Range:
    low, high = Range.signed(row.bits)
    return Range(*(min(max(end, low), high) for end in _shifted_range(row, peaks)))


def fits_32_bits(row: Row, peaks: LargestValues) -> bool:
    return all(claim.reach.within(claim.room) for claim in _row_claims("", row, peaks))


def fits_16_bits(row: Row, peaks: LargestValues) -> bool:
    """Whether one 16-bit register can run the row's halving steps, with no saturation.

    Adds may wrap on the way, since they wrap back; only a value that is halved must be true.
    """
    if may_saturate(row, peaks) or max(digit_levels(row), default=0) > row.shift + _DOUBLINGS:
        return False
    weights: dict[int, int] = defaultdict(int)
    bias = halvings = 0
    for action, argument in halving_steps(row):
        if action == "halve":
            so_far = Row(tuple(weights.items()), bias, halvings)
            if may_saturate(so_far, peaks):
                return False
            halvings += argument
        elif action == "bias":
            bias = argument << halvings
        else:
            weights[argument] += (1 if action == "add" else -1) << halvings
    return True


def result_peak(operation: Operation, shared: Arithmetic, peaks: LargestValues) -> int:
    if isinstance(operation, Row):
        return result_range(operation, peaks).peak
    if isinstance(operation, Update):
        return shared.state_limit
    return _operand_range(operation, shared, peaks).peak  # a gate is below one


def value_peaks(plan: Plan) -> list[int]:
    peaks = [plan.arithmetic.h_limit] * plan.hidden + [COUNT_PEAK] * plan.channels
    for operation in plan.operations:
        peaks.append(result_peak(operation, plan.arithmetic, peaks))
    return peaks


def claims(plan: Plan) -> Iterator[RangeClaim]:
    peaks, shared = value_peaks(plan), plan.arithmetic
    yield from _curve_claims(shared)
    for value, operation in plan.numbered.items():
        if isinstance(operation, Row):
            yield from _row_claims(f"row {value}", operation, peaks)
            continue
        yield from _position_claims(value, operation, plan, peaks)
        operand = _operand_range(operation, shared, peaks)
        if isinstance(operation, Update):
            yield from _update_claims(shared, operand)
        if operation.word is not None and operation.word < plan.hidden:
            yield RangeClaim("h", Range(-peaks[value], peaks[value]), Range(-peaks[0], peaks[0]))
    shifted = [-(-shared.h_limit >> plan.head.h_shift)] * plan.hidden
    for number, row in enumerate(plan.head.rows):
        yield from _row_claims(f"logit {number}", row, shifted)


def overflows(plan: Plan) -> list[RangeClaim]:
    """The claims that fail. A plan with any is never used."""
    return [claim for claim in claims(plan) if not claim.reach.within(claim.room)]


def _row_claims(name: str, row: Row, peaks: LargestValues) -> Iterator[RangeClaim]:
    weights = [0, *(weight for _, weight in row.terms)]
    yield RangeClaim(f"{name}: weights", Range(min(weights), max(weights)), Range(-0x7FFF, 0x7FFF))
    low, high = sum_range(row, peaks)
    # Kernels add half the result's range, so that one unsigned comparison finds both excesses.
    yield RangeClaim(f"{name}: sum", Range(low, high + (1 << row.shift + row.bits - 1)), INT32)


def _position_room(plan: Plan, curve: Curve) -> Range:
    """Positions that, taken modulo 65,536, seem inside the table only if they are.

    Lean kernels also double a position, and tell by its sign which end it lies beyond.
    """
    return Range(curve.span - 0x10000, 0xFFFF) if plan.wide else Range.signed(15)


def _operand_range(operation: Gated, shared: Arithmetic, peaks: LargestValues) -> Range:
    if operation.squashed:
        return Range(min(shared.candidate.values), max(shared.candidate.values))
    return Range(-peaks[operation.source], peaks[operation.source])


def _position_claims(
    value: int, operation: Gated, plan: Plan, peaks: LargestValues
) -> Iterator[RangeClaim]:
    def drive(number: int) -> Range:
        row = plan.operations[number - plan.first_result]
        return result_range(row, peaks) if isinstance(row, Row) else INT16

    shared, offset = plan.arithmetic, operation.gate_offset
    if operation.squashed:
        reach = Range(*(end + shared.candidate_offset for end in drive(operation.source)))
        yield RangeClaim(
            f"candidate position {value}", reach, _position_room(plan, shared.candidate)
        )
    low, high = drive(operation.drive)
    reach = Range(offset - high, offset - low)
    yield RangeClaim(f"gate position {value}", reach, _position_room(plan, shared.gate))
    yield RangeClaim(f"gate offset {value}", Range(offset, offset), INT16)


def _curve_claims(shared: Arithmetic) -> Iterator[RangeClaim]:
    for name, curve, room in ("candidate", shared.candidate, INT16), ("gate", shared.gate, UINT16):
        yield RangeClaim(name, Range(min(curve.values), max(curve.values)), room)
        rises = [b - a for a, b in zip(curve.values, curve.values[1:], strict=False)]
        yield RangeClaim(f"{name} rise", Range(min(rises), max(rises)), Range(0, 0x3FFF))


def _update_claims(shared: Arithmetic, operand: Range) -> Iterator[RangeClaim]:
    limit, shift = shared.state_limit, shared.target_shift
    target = Range(*(0 if shift is None else end >> shift for end in operand))
    yield RangeClaim("difference", Range(target.low - limit, target.high + limit), INT16)
    # With g below one, h moves towards the target and never past it.
    between = Range(min(target.low, -limit), max(target.high, limit))
    if not shared.wide:
        # A mantissa is nearly 2, and multiplies the difference before the exponent divides it.
        twice = Range(2 * (target.low - limit), 2 * (target.high + limit))
        yield RangeClaim("difference times mantissa", twice, INT16)
        yield RangeClaim("state", between, Range(-limit, limit))
        return
    drift = operand.peak * shared.drift
    yield RangeClaim("drift", Range(-drift, drift), INT32)
    swing = (drift >> shared.drift_shift) + 1
    state = Range((between.low << GATE_BITS) - swing, (between.high + 1 << GATE_BITS) + swing)
    yield RangeClaim("state before its clamp", state, INT32)
