"""The classifier with 32-bit sums, from tables. It raises h where it lies, and then restores it."""

from collections.abc import Iterator

from hil.compiler.tuned.bound import counted
from hil.compiler.tuned.chip import Chip
from hil.compiler.tuned.pieces import STATE, Code, raised_bias, table
from hil.isa.msp430.kernel.tabled_rows import DigitTables, long_levels


def body(chip: Chip) -> Code:
    tables, flip = _tables(chip), counted("call #.Lflip", 10 + 8 * chip.plan.hidden)
    rows = sum(17 + tables.cycles(output) for output in range(len(chip.plan.head.rows)))
    yield f"""
        mov r12, r11
        mov #.Lhead0, r12
        mov #.Lbiases, r10
        {flip}
        {counted("call #.Lscores", 8 + rows)}
        {flip}"""


def subroutines(chip: Chip) -> Iterator[str]:
    """Each row's table starts where the one before it ends."""
    yield f"""
    .Lflip:
        mov #{2 * chip.plan.hidden}, r13
    1:
        xor #0x8000, {STATE}-2(r13)
        decd r13
        jnz 1b
        ret
    .Lscores:
        call #.Lhead
        add @r10+, r14
        addc @r10+, r15
        mov r14, 0(r11)
        mov r15, 2(r11)
        add #4, r11
        cmp #.Lbiases+{4 * len(chip.plan.head.rows)}, r10
        jne .Lscores
        ret"""
    biases = map(raised_bias, chip.plan.head.rows)
    yield from table(".Lbiases", (bias >> half & 0xFFFF for bias in biases for half in (0, 16)))
    yield from _tables(chip).subroutine()


def _tables(chip: Chip) -> DigitTables:
    rows = {output: long_levels(row, chip.words) for output, row in enumerate(chip.plan.head.rows)}
    return DigitTables("head", rows, long=True)
