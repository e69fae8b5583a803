"""The tuned kernel for the MSP430, which has no multiplier: weights are shifts and adds.

r15 is the accumulator, and r14 the low word of a long sum. Scratch words are on the stack.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from hil.compiler.plan.digits import halving_steps
from hil.compiler.plan.plan import Plan, Row
from hil.compiler.tuned.bound import Exit
from hil.compiler.tuned.chip import Chip, KernelPart, Units
from hil.compiler.tuned.pieces import STATE, Code, stage
from hil.isa.msp430.kernel import head, lean_unit, rows, sample, tabled_rows, wide_unit
from hil.isa.msp430.kernel.tabled_rows import BIAS, DigitTables, long_levels, short_levels

_CALLER_SAVED, _CALLEE_SAVED = (11, 12, 13, 14), range(4, 11)
_ARGUMENT = 12
_GENERATED = {f"#{constant}" for constant in (0, 1, 2, 4, 8, -1)}
_WORKING: dict[KernelPart, Sequence[int]] = {
    "input": (_ARGUMENT, 14),
    "long rows": (14,),
    "short rows": (),
    "short head": (_ARGUMENT,),
    "tables": tabled_rows.REGISTERS,
}


class Msp430Generator(Chip):
    accumulator = 15
    registers = (*_CALLER_SAVED, *_CALLEE_SAVED)
    working_registers = _WORKING
    lean_units: ClassVar[Units] = lean_unit
    wide_units: ClassVar[Units] = wide_unit
    memory_operands = True
    firmware_bytes = 4_000
    short_row, long_sum = staticmethod(rows.short_row), staticmethod(rows.long_sum)
    narrow = staticmethod(rows.narrow)
    long_head, head_subroutine = head.body, head.subroutines
    pool_samples, decide_class = staticmethod(sample.pool), staticmethod(sample.decide)
    call, ret = "call #{}", "ret"

    def __init__(self, plan: Plan, tabled: int) -> None:
        super().__init__(plan, tabled)
        if plan.wide:
            levels = {at: long_levels(row, self.words) for at, row in self.tabled.items()}
        else:
            # A short row adds its bias between two halvings, so that gets a word like a value.
            self.words_before_state += bool(tabled)
            words = self.words | {BIAS: -self.words_before_state}
            levels = {at: short_levels(row, words) for at, row in self.tabled.items()}
        self._tables = DigitTables("row", levels, long=plan.wide)
        # Tabled rows share the few ways from a long sum to a result, since flash is short.
        long_rows = self.tabled.values() if plan.wide else ()
        self._endings = sorted({self._ending(row) for row in long_rows})

    def _ending(self, row: Row) -> str:
        return "\n".join(self.result_of_sum(row))

    def raised_by_load(self, value: int) -> bool:
        """A wide plan's state is raised where it lies, so that rows can add it from there."""
        return self.plan.hidden <= value < self.plan.first_result

    def home(self, value: int) -> str:
        if value in self.words:
            return f"&{STATE}{2 * self.words[value]:+}"
        offset = 2 * (value - self.plan.hidden)
        return f"{offset}(r{_ARGUMENT})" if offset else f"@r{_ARGUMENT}"

    def slot(self, number: int) -> str:
        return f"{2 * number}(r1)"

    def operands(self, register: int) -> tuple[str, ...]:
        return (f"r{register}",)

    def load(self, register: int, address: str, raised: bool) -> str:
        return f"mov {address}, r{register}" + f"\nxor #0x8000, r{register}" * raised

    def store(self, register: int, address: str) -> str:
        return f"mov r{register}, {address}"

    def move(self, source: int, destination: int) -> str:
        return f"mov r{source}, r{destination}"

    def subtract(self, constant: int) -> str:
        return f"sub {rows.immediate(constant)}, r15"

    def tabled_row(self, value: int) -> Code:
        row = self.tabled[value]
        if self.plan.wide:
            yield self._tables.call(value)
            yield rows.add_long(self.from_lowest(row).bias)
            yield f"call #.Lending{self._endings.index(self._ending(row))}"
            return
        for action, bias in halving_steps(row):
            if action == "bias":
                yield f"mov {rows.immediate(bias)}, &{STATE}-{2 * self.words_before_state}"
        yield self._tables.call(value)

    def table_subroutine(self) -> Iterator[str]:
        yield from self._tables.subroutine()
        yield stage("drive", "endings") * bool(self._endings)
        yield from (f".Lending{at}:\n{code}\nret" for at, code in enumerate(self._endings))

    def cell_entry(self) -> str:
        raising = (f"xor r15, {self.home(unit)}" for unit in range(self.plan.hidden))
        return "\n".join(["mov #0x8000, r15", *raising]) if self.plan.wide else ""

    def store_score(self, output: int) -> str:
        low, high = (f"{4 * output + half}(r{_ARGUMENT})" for half in (0, 2))
        return f"mov r15, {low}\nrla r15\nsubc r15, r15\ninv r15\nmov r15, {high}"

    def frame(self, used: set[int], slots: int) -> tuple[list[str], list[str]]:
        saved = sorted(used.intersection(_CALLEE_SAVED))
        enter = [f"push r{number}" for number in saved]
        leave = [*(f"pop r{number}" for number in reversed(saved)), "ret"]
        if slots:
            return [*enter, f"sub #{2 * slots}, r1"], [f"add #{2 * slots}, r1", *leave]
        return enter, leave

    @staticmethod
    def exits(mnemonic: str, operands: str) -> Sequence[Exit]:
        """The family guide's cycles, for the forms that the generator writes."""
        match mnemonic:
            case "ret":
                return [Exit(3, 0)]
            case "call":
                return [Exit(5, 1, operands.removeprefix("#"))]
            case "add" if operands.endswith("pc"):
                return [Exit(2, 0, computed=True)]
            case "push" | "pop":
                return [Exit(3 if mnemonic == "push" else 2)]
            case "jmp":
                return [Exit(2, 0, operands)]
        if mnemonic.startswith("j"):
            return [Exit(2), Exit(2, 0, operands)]
        source, _, destination = operands.rpartition(", ")
        return [Exit(1 + _fetch_cycles(source) + 3 * bool(_fetch_cycles(destination)))]

    @staticmethod
    def instruction_bytes(mnemonic: str, operands: str) -> int:
        in_words = [part for part in operands.split(", ") if not part.startswith("@")]
        return 2 + 2 * sum(map(bool, map(_fetch_cycles, in_words)))


def _fetch_cycles(operand: str) -> int:
    if operand.startswith(("#", "@")):
        return int(operand not in _GENERATED)
    return 2 if operand.startswith("&") or operand.endswith(")") else 0
