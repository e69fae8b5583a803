"""The classifier with 32-bit sums. Y points to the outputs.

Winograd's identity takes two terms with one product: a·v + b·w = (a + w)(b + v) − a·b − v·w.
The a·b are the same for every class, and the v·w go into the bias.
"""

from collections.abc import Iterator

from hil.compiler.plan.plan import Plan, Row
from hil.compiler.tuned.chip import Chip
from hil.compiler.tuned.pieces import RAISE, STATE, Code, raised_bias
from hil.isa.avr.kernel import tabled_rows
from hil.isa.avr.kernel.rows import SUM, Y_REACH, add_constant, load_address, load_constant

_STORE = "".join(f"st Y+, {register}\n" for register in SUM)
_MOST_PAIRS = 150  # keeps the subroutine within reach of RCALL; a larger head runs from tables
_FEW_PAIRS = 64  # more would take flash in which the step's rows gain more


def body(chip: Chip) -> Code:
    plan = chip.plan
    if not _is_paired(chip):
        for output, row in enumerate(plan.head.rows):
            raised = Row(row.terms, raised_bias(row))
            yield from tabled_rows.tabled_sum(chip, ".Lhead", output, raised)
            yield _STORE
        return
    yield f"{load_address(30, STATE)}\nclr r6"
    yield from _paired_sum(plan, Row(()))
    yield "movw r2, r22\nmovw r4, r24"
    for row in plan.head.rows:
        yield from _paired_sum(plan, row)
        yield f"sub r22, r2\nsbc r23, r3\nsbc r24, r4\nsbc r25, r5\n{_STORE}"


def subroutine(chip: Chip) -> Iterator[str]:
    if not _is_paired(chip):
        yield from tabled_rows.subroutine(".Lhead")
        return
    middle = "add r23, r0\nadc r24, r1\nadc r25, r6"
    yield f"""
    .Lpair:
        mul r18, r20
        movw r26, r0
        mul r19, r21
        add r22, r26
        adc r23, r27
        adc r24, r0
        adc r25, r1
        mul r18, r21
        {middle}
        mul r19, r20
        {middle}
        ret"""


def _is_paired(chip: Chip) -> bool:
    plan = chip.plan
    largest = max((abs(weight) for row in plan.head.rows for _, weight in row.terms), default=0)
    if plan.arithmetic.h_limit + largest >= RAISE:  # a + w must fit 16 bits
        return False
    pairs = (len(plan.head.rows) + 1) * -(-plan.hidden // 2)
    return 2 * plan.hidden <= Y_REACH and pairs <= (_FEW_PAIRS if chip.tabled else _MOST_PAIRS)


def _paired_sum(plan: Plan, row: Row) -> Iterator[str]:
    """Of raised h. A last unit without a partner is paired with itself, at a weight of zero."""
    weights = row.weights(plan.hidden + 1)
    firsts = range(0, plan.hidden, 2)
    yield load_constant(22, raised_bias(row) - sum(weights[a] * weights[a + 1] for a in firsts), 4)
    for a in firsts:
        b = min(a + 1, plan.hidden - 1)
        for pair, unit, other in (18, a, weights[a + 1]), (20, b, weights[a]):
            yield f"ldd r{pair}, Z+{2 * unit}\nldd r{pair + 1}, Z+{2 * unit + 1}"
            yield add_constant(pair, RAISE + other)
        yield "rcall .Lpair"
