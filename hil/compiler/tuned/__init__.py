"""The tuned kernel: a plan written out as one chip's assembly, with its worst case in cycles."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

from hil.build.image import Target
from hil.compiler.c_text import BANNER
from hil.compiler.plan.plan import Plan, Row
from hil.compiler.tuned.allocation import allocate
from hil.compiler.tuned.bound import worst_cycles
from hil.compiler.tuned.chip import Chip
from hil.compiler.tuned.pieces import (
    BUFFER,
    CELL,
    RESULT,
    STATE,
    STEP,
    function_start,
    registers_named,
    stage,
    variable,
)
from hil.compiler.tuned.schedule import cell_code, head_code
from hil.instruction_set import instruction_set

_ENTRY_BYTES = {".byte": 1, ".word": 2}
_CALIBRATION_BYTES = 1_200  # its C, with the library's division and multiplication


def kernel_files(plan: Plan, target: Target) -> tuple[dict[str, str], int]:
    """The source of the step and the classifier, and the most cycles that a step can take."""
    generator = instruction_set(target.isa).kernel_generator()
    lines = _quickest_that_fits(generator, plan, target)
    text = "".join(f"{'' if line.endswith(':') else '    '}{line}\n" for line in lines)
    return {"model_step.S": f"{BANNER}\n{text}"}, worst_cycles(lines, STEP, generator.exits)


def _quickest_that_fits(generator: type[Chip], plan: Plan, target: Target) -> list[str]:
    """Written-out rows are quicker than tabled ones, and several times larger."""
    room = target.flash_bytes - generator.firmware_bytes
    room -= _CALIBRATION_BYTES * bool(plan.sampling.calibration)
    rows = sum(isinstance(operation, Row) for operation in plan.operations) - plan.input_rows

    @cache
    def assembly(tabled: int) -> list[str]:
        return _assembly(generator(plan, tabled))

    def fits(tabled: int) -> bool:
        return _flash_bytes(assembly(tabled), generator) <= room

    if fits(0):
        return assembly(0)
    if not fits(rows):
        return assembly(rows)  # if the chip has no room for it, the build says by how much
    return assembly(bisect_left(range(rows), True, lo=1, key=fits))


def _assembly(chip: Chip) -> list[str]:
    plan, sampling = chip.plan, chip.plan.sampling
    wrapped = sampling.pooled or sampling.continuous
    cell, cell_slots = allocate(cell_code(chip), chip, raising=True)
    head, head_slots = allocate(head_code(chip), chip, raising=False)
    subroutines = list(chip.units.subroutines(plan))
    if chip.tabled:
        subroutines += [stage("matrices", "tables"), *chip.table_subroutine()]
    head_subroutine = [] if plan.head.short else list(chip.head_subroutine())
    buffer = max(2 * plan.channels, 4 * len(plan.head.rows) * sampling.continuous)
    source = [
        variable(STATE, 2 * plan.state_words, before=2 * chip.words_before_state),
        variable(BUFFER, buffer) if wrapped else "",
        chip.scratch(max(cell_slots, head_slots)),
        *(_around_cell(chip) if wrapped else ()),
        *_function(chip, CELL if wrapped else STEP, cell, cell_slots, subroutines),
        *_function(chip, RESULT, head, head_slots, head_subroutine),
    ]
    return [line.strip() for line in "\n".join(source).splitlines() if line.strip()]


def _around_cell(chip: Chip) -> Iterator[str]:
    """hil_model_step, as hil/compiler/c/model_sample.h has it in C."""
    plan = chip.plan
    yield function_start(STEP)
    if plan.sampling.pooled:
        yield from chip.pool_samples(plan)
    yield chip.call.format(CELL)
    if plan.sampling.continuous:
        yield from chip.decide_class(plan)
    yield chip.ret


def _function(chip: Chip, name: str, body: list[str], slots: int, called: list[str]) -> list[str]:
    """The body as a C function, and then its subroutines."""
    enter, leave = chip.frame(registers_named([*body, *called]), slots)
    kind = "classifier" if name == RESULT else "entry"
    start, end = stage(kind, name), stage(kind, f"{name}_return")
    return [function_start(name), start, *enter, *body, end, *leave, *called]


def _flash_bytes(lines: list[str], generator: type[Chip]) -> int:
    size = 0
    for line in lines:
        mnemonic, _, operands = line.partition(" ")
        if mnemonic in _ENTRY_BYTES:
            size += _ENTRY_BYTES[mnemonic] * (operands.count(",") + 1)
        elif not line.startswith(".") and not line.endswith(":"):
            size += generator.instruction_bytes(mnemonic, operands)
    return size
