"""The order of a step's and the classifier's work, which is the same on every chip."""

from dataclasses import replace

from hil.compiler.plan.plan import Gated, Row, Update, operands
from hil.compiler.tuned.chip import Chip, KernelPart
from hil.compiler.tuned.pieces import RAISE, Code, Write, stage


def cell_code(chip: Chip) -> Code:
    plan, operations = chip.plan, chip.plan.numbered
    rows = {value: row for value, row in operations.items() if isinstance(row, Row)}
    mixes = {source for row in rows.values() for source in operands(row)}
    # A unit follows its drive at once if no later drive needs the old state, and if it is small
    # enough to leave the mixes in their registers.
    units = {update.drive: update for update in plan.updates}
    reads_state = any(source < plan.hidden for at in units for source in operands(rows[at]))
    at_once = not (plan.wide or chip.tabled or reads_state)

    yield chip.cell_entry()
    for value, operation in operations.items():
        if isinstance(operation, Row):
            is_input = value < plan.first_result + plan.input_rows
            joined = at_once and value in units
            phase: KernelPart = "long rows" if plan.wide else "units" if joined else "short rows"
            yield chip.pool("input" if is_input else "tables" if value in chip.tabled else phase)
            yield stage("input" if is_input else "state_mix" if value in mixes else "drive", value)
            if value in chip.tabled:
                yield from chip.tabled_row(value)
            elif plan.wide or is_input:
                yield from chip.long_sum(chip.from_lowest(operation))
                yield from chip.result_of_sum(operation)
            else:
                yield from chip.short_row(operation)
            if joined:
                yield stage("activations", value)
                yield from chip.units.call(plan, units[value])
            else:
                yield Write(value)
        elif not at_once:
            yield from _gated(chip, value, operation, value in mixes)


def _gated(chip: Chip, value: int, operation: Gated, is_read: bool) -> Code:
    """An update leaves its result signed, and a product leaves it raised."""
    yield chip.pool("units")
    yield stage("activations", value)
    yield from chip.short_row(Row(((operation.source, 1),)))  # copies it to the accumulator
    yield from chip.units.call(chip.plan, operation)
    if isinstance(operation, Update):
        yield chip.subtract(RAISE) if is_read else ""
    elif operation.word is not None:
        yield chip.subtract(RAISE)
        yield chip.store(chip.accumulator, chip.home(operation.word))
    yield Write(value)


def head_code(chip: Chip) -> Code:
    plan, head = chip.plan, chip.plan.head
    yield stage("classifier", "rows")
    yield chip.head_entry
    if not head.short:
        yield from chip.long_head()
        return
    yield chip.pool("short head")
    first = plan.first_result + len(plan.operations) if head.h_shift else 0
    if head.h_shift:
        for unit in sorted({unit for row in head.rows for unit in operands(row)}):
            yield from chip.short_row(Row(((unit, 1),), shift=head.h_shift))
            yield Write(first + unit)
    for output, row in enumerate(head.rows):
        shifted = replace(row, terms=tuple((first + unit, weight) for unit, weight in row.terms))
        yield from chip.short_row(shifted)
        yield chip.store_score(output)
