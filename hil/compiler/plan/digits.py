"""Dot products as shifts and adds."""

from collections import defaultdict
from itertools import pairwise
from typing import Literal, NamedTuple

from hil.compiler.plan.plan import Row


class AccumulatorOp(NamedTuple):
    """One operation on an accumulator that starts at zero."""

    action: Literal["add", "sub", "bias", "halve"]
    argument: int  # the source, the bias, or how many times to halve


def signed_digits(number: int) -> list[tuple[int, int]]:
    """The fewest (exponent, ±1) whose powers of two sum to the number, lowest first."""
    digits = []
    exponent = 0
    while number:
        if number & 1:
            sign = 2 - (number & 3)
            digits.append((exponent, sign))
            number -= sign
        number >>= 1
        exponent += 1
    return digits


def digit_levels(row: Row) -> dict[int, list[AccumulatorOp]]:
    """The adds and subtractions that belong to each power of two, the adds first."""
    levels = defaultdict(list)
    for source, weight in row.terms:
        for exponent, sign in signed_digits(weight):
            levels[exponent].append(AccumulatorOp("add" if sign > 0 else "sub", source))
    return {exponent: sorted(steps) for exponent, steps in levels.items()}


def halving_steps(row: Row) -> list[AccumulatorOp]:
    """The row from its lowest digit up, halving as it goes. Digits above one are repeated adds.

    Nested floors equal one floor, so the result is exact although the low bits are dropped early.
    """
    levels = digit_levels(row)
    for level in [level for level in levels if level > row.shift]:
        repeated = levels.pop(level) * (1 << level - row.shift)
        levels[row.shift] = sorted(levels.get(row.shift, []) + repeated)
    lowest = min(levels, default=row.shift)
    if bias := row.bias >> lowest:
        level = min(lowest + (bias & -bias).bit_length() - 1, row.shift)
        levels[level] = [AccumulatorOp("bias", row.bias >> level), *levels.get(level, [])]
    steps = list(levels.get(lowest, []))
    for below, level in pairwise(sorted({*levels, row.shift})):
        steps += [AccumulatorOp("halve", level - below), *levels.get(level, [])]
    return steps
