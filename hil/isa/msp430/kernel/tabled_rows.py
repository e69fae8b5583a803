"""Rows from tables, for the classifier and for a model too big to write out.

A table lists a row's signed digits, level by level: the values to add, then those to subtract.
Each list starts with a jump into an unrolled run that leaves just enough of it.
r12 reads the table.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from hil.compiler.plan.digits import AccumulatorOp, digit_levels, halving_steps
from hil.compiler.plan.plan import Row
from hil.compiler.tuned.bound import counted
from hil.compiler.tuned.pieces import STATE, apart, table
from hil.isa.msp430.kernel.rows import DOUBLE

REGISTERS = (12, 13, 14)
BIAS = -1  # stands for a short row's bias among the values


class Level(NamedTuple):
    """The accumulator is shifted, and then takes these words, counted from the state's first."""

    added: list[int]
    subtracted: list[int]


def long_levels(row: Row, words: Mapping[int, int]) -> list[Level]:
    """From the highest digit down, doubling in r15:r14. The bias is left out."""
    levels = digit_levels(row)
    return [_level(levels.get(at, ()), words) for at in range(max(levels, default=0), -1, -1)]


def short_levels(row: Row, words: Mapping[int, int]) -> list[Level]:
    """A row's halving steps, in r15."""
    groups: list[list[AccumulatorOp]] = [[]]
    for step in halving_steps(row):
        if step.action == "halve":
            groups += [[] for _ in range(step.argument)]
        else:
            groups[-1].append(AccumulatorOp("add", BIAS) if step.action == "bias" else step)
    return [_level(group, words) for group in groups]


def _level(steps: Iterable[AccumulatorOp], words: Mapping[int, int]) -> Level:
    level = Level([], [])
    for action, source in steps:
        (level.added if action == "add" else level.subtracted).append(words[source])
    return level


class DigitTables:
    """Some rows, by number, and the one subroutine that runs them."""

    def __init__(self, name: str, rows: Mapping[int, list[Level]], *, long: bool) -> None:
        self._label, self._rows, self._long = f".L{name}", rows, long
        levels = [level for row in rows.values() for level in row]
        self._runs = [max((len(level[side]) for level in levels), default=0) for side in (0, 1)]
        words = [0, *(word for level in levels for side in level for word in side)]
        self._lowest = min(words)
        self._digit_bytes = 8 if long else 6
        largest = max(2 * (max(words) - self._lowest), self._digit_bytes * max(self._runs) + 2)
        self._bytes = largest < 256  # then the loop is also short enough for a relative jump

    def cycles(self, number: int) -> int:
        """Of the subroutine on this row, with its call."""
        levels, long, far = self._rows[number], self._long, not self._bytes
        digits = sum(len(side) for level in levels for side in level)
        return 16 + long + far + len(levels) * (12 + long + 3 * far) + digits * (5 + long)

    def call(self, number: int) -> str:
        call = counted(f"call #{self._label}", self.cycles(number))
        return f"mov #{self._label}{number}, r12\n{call}"

    def subroutine(self) -> Iterator[str]:
        label, fetch = self._label, f"mov{'.b' * self._bytes} @r12+, r13"
        yield f"{label}:\nclr r15\n{'clr r14' * self._long}\n{'jmp ' if self._bytes else 'br #'}2f"
        yield f"1:\n{DOUBLE if self._long else 'rra r15'}"
        for action, carry, run in zip(("add", "sub"), ("adc", "sbc"), self._runs, strict=True):
            source = f"{STATE}{2 * self._lowest:+}(r13)"
            into = f"r14\n{carry} r15" if self._long else "r15"
            yield "add r13, pc"
            yield from [f"{fetch}\n{action} {source}, {into}"] * run
            yield fetch if action == "add" else f"2:\n{fetch}"
        yield "decd r13\n" + ("jhs 1b" if self._bytes else "jlo 3f\nbr #1b\n3:") + "\nret"
        directive = ".byte" if self._bytes else ".word"
        tables = (
            table(f"{label}{at}", self._entries(row), directive) for at, row in self._rows.items()
        )
        yield from apart(".rodata", (line for lines in tables for line in lines))

    def _entries(self, levels: list[Level]) -> Iterator[int]:
        """A level's first jump is stored two too long, so that zero can end the row."""
        for level in levels:
            for side, run, excess in zip(level, self._runs, (2, 0), strict=True):
                yield self._digit_bytes * (run - len(side)) + excess
                yield from (2 * (word - self._lowest) for word in side)
        yield 0
