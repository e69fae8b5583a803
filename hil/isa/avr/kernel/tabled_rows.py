"""Rows from tables of weights, for a model too big to write out. X reads values and Z weights."""

from collections.abc import Iterator

from hil.compiler.plan.plan import Row
from hil.compiler.tuned.bound import counted
from hil.compiler.tuned.chip import Chip
from hil.compiler.tuned.pieces import STATE, Code, apart, table
from hil.isa.avr.kernel.rows import FLASH, SPARE, SUM, ZERO, add_into, load_address, load_constant

REGISTERS = (16, 18, 20, 22, 26, 30)
_TERM_CYCLES = 36
_LONGEST_GAP = 1  # of zero weights inside a run; skipping more is quicker


def cell_row(chip: Chip, value: int) -> Code:
    row = chip.tabled[value]
    yield from tabled_sum(chip, ".Lrow", value, chip.from_lowest(row))
    yield from chip.result_of_sum(row)


def cell_subroutine(chip: Chip) -> Iterator[str]:
    return subroutine(".Lrow")


def tabled_sum(chip: Chip, routine: str, number: int, row: Row) -> Code:
    """As `long_sum`, of values in the chip's words. Each run of neighbours takes one call."""
    label = f"{routine}{number}"
    runs: list[dict[int, int]] = []
    for word, weight in sorted((chip.words[source], weight) for source, weight in row.terms):
        last = max(runs[-1]) if runs else word
        fits = runs and word - min(runs[-1]) < 0x7F and word - last <= _LONGEST_GAP + 1
        if not fits or last < 0 <= word:
            runs.append({})
        runs[-1][word] = weight
    spans = [range(min(run), max(run) + 1) for run in runs]
    weights = (run.get(word, 0) for run, span in zip(runs, spans, strict=True) for word in span)
    yield from apart(FLASH, table(label, weights))
    yield f"{load_constant(22, row.bias, 4)}clr {ZERO}\n{load_address(30, label)}"
    for span in spans:
        yield load_address(26, f"{STATE}{2 * span.start:+}")
        # The top bit says that the words are signed, and must be raised.
        signed = span.start >= 0 or not chip.plan.wide
        yield f"ldi {SPARE}, {len(span) - 1 + 0x80 * signed}"
        yield counted(f"call {routine}", 11 + _TERM_CYCLES * len(span))


def subroutine(label: str) -> Iterator[str]:
    """r20 is one less than the number of terms."""
    yield f"""
    {label}:
        bst {SPARE}, 7
        andi {SPARE}, 0x7F
    1:
        ld r16, X+
        ld r17, X+
        brtc 2f
        subi r17, 0x80
    2:
        lpm r18, Z+
        lpm r19, Z+
        mul r18, r16
        {add_into(SUM, "r0", "r1")}
        mul r18, r17
        {add_into(SUM[1:], "r0", "r1")}
        mulsu r19, r16
        sbc r25, {ZERO}
        {add_into(SUM[1:], "r0", "r1")}
        mulsu r19, r17
        {add_into(SUM[2:], "r0", "r1")}
        dec {SPARE}
        brpl 1b
        ret"""
