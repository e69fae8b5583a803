"""The tuned kernel for the AVR: shifts and adds for short weights, MUL for long ones.

A register here is a pair, known by its low half. r25:r24 is the accumulator, and r23:r22 the low
word of a long sum. Scratch words are static, since the stack has no quick addressing.
"""

from collections.abc import Sequence
from typing import ClassVar

from hil.compiler.tuned.bound import Exit
from hil.compiler.tuned.chip import Chip, KernelPart, Units
from hil.compiler.tuned.pieces import STATE, variable
from hil.isa.avr.kernel import head, lean_unit, rows, sample, tabled_rows, wide_unit
from hil.isa.avr.kernel.rows import SCRATCH, Y_REACH

_CALLER_SAVED, _CALLEE_SAVED = (18, 26, 20, 22, 30), (*range(2, 18, 2), 28)
_ARGUMENT = 28  # Y keeps a function's pointer
_CYCLES = {"lpm": 3} | dict.fromkeys(
    ("mul", "mulsu", "ld", "ldd", "lds", "st", "sts", "push", "pop", "adiw", "sbiw"), 2
)
_WORKING: dict[KernelPart, Sequence[int]] = {
    "input": (_ARGUMENT, *rows.LONG_REGISTERS),
    "long rows": rows.LONG_REGISTERS,
    "short rows": (),
    "short head": (_ARGUMENT,),
    "tables": tabled_rows.REGISTERS,
}


class AvrGenerator(Chip):
    accumulator = 24
    registers = (*_CALLER_SAVED, *_CALLEE_SAVED)
    working_registers = _WORKING
    lean_units: ClassVar[Units] = lean_unit
    wide_units: ClassVar[Units] = wide_unit
    memory_operands = False
    firmware_bytes = 5_400
    head_entry = f"movw r{_ARGUMENT}, r24"
    short_row, long_sum = staticmethod(rows.short_row), staticmethod(rows.long_sum)
    narrow = staticmethod(rows.narrow)
    tabled_row, table_subroutine = tabled_rows.cell_row, tabled_rows.cell_subroutine
    long_head, head_subroutine = head.body, head.subroutine
    pool_samples, decide_class = staticmethod(sample.pool), staticmethod(sample.decide)
    call, ret = "call {}", "ret"

    def home(self, value: int) -> str:
        if value in self.words:
            return f"{STATE}{2 * self.words[value]:+}"
        return f"Y+{2 * (value - self.plan.hidden)}"

    def slot(self, number: int) -> str:
        return f"{SCRATCH}+{2 * number}"

    def operands(self, register: int) -> tuple[str, ...]:
        return f"r{register}", f"r{register + 1}"

    def load(self, register: int, address: str, raised: bool) -> str:
        load = "ldd" if address.startswith("Y") else "lds"
        if load == "ldd" and (beyond := int(address.removeprefix("Y+")) - Y_REACH) >= 0:
            there, back = (rows.add_constant(_ARGUMENT, way * Y_REACH) for way in (1, -1))
            return f"{there}\n{self.load(register, f'Y+{beyond}', raised)}\n{back}"
        low, high = self.operands(register)
        if not raised:
            return f"{load} {low}, {address}\n{load} {high}, {address}+1"
        # Only the upper registers take a constant.
        upper = high if register >= 16 else rows.SPARE
        code = f"{load} {low}, {address}\n{load} {upper}, {address}+1\nsubi {upper}, 0x80"
        return code + f"\nmov {high}, {upper}" * (upper != high)

    def store(self, register: int, address: str) -> str:
        return f"sts {address}, r{register}\nsts {address}+1, r{register + 1}"

    def move(self, source: int, destination: int) -> str:
        return f"movw r{destination}, r{source}"

    def subtract(self, constant: int) -> str:
        return rows.add_constant(24, -constant)

    def cell_entry(self) -> str:
        return f"movw r{_ARGUMENT}, r24\nclr {rows.ZERO}"

    def store_score(self, output: int) -> str:
        return "st Y+, r24\nst Y+, r25\nlsl r25\nsbc r25, r25\nst Y+, r25\nst Y+, r25"

    def scratch(self, slots: int) -> str:
        return variable(SCRATCH, 2 * slots) if slots else ""

    def frame(self, used: set[int], slots: int) -> tuple[list[str], list[str]]:
        pairs = {number & ~1 for number in used}
        saved = [pair + half for pair in _CALLEE_SAVED if pair in pairs for half in range(2)]
        enter = [f"push r{number}" for number in saved]
        return enter, [*(f"pop r{number}" for number in reversed(saved)), "clr r1", "ret"]

    @staticmethod
    def exits(mnemonic: str, operands: str) -> Sequence[Exit]:
        """The instruction set manual's cycles, for the forms that the generator writes."""
        match mnemonic:
            case "ret":  # 4, but one more where the program counter has three bytes
                return [Exit(5, 0)]
            case "call":  # likewise
                return [Exit(5, 1, operands)]
            case "rcall":
                return [Exit(4, 1, operands)]
            case "rjmp" | "jmp":
                return [Exit(2 if mnemonic == "rjmp" else 3, 0, operands)]
            case "sbrc" | "sbrs":  # over one word
                return [Exit(1), Exit(2, 2)]
        if mnemonic.startswith("br"):
            return [Exit(1), Exit(2, 0, operands)]
        return [Exit(_CYCLES.get(mnemonic, 1))]

    @staticmethod
    def instruction_bytes(mnemonic: str, operands: str) -> int:
        return 4 if mnemonic in ("lds", "sts", "call", "jmp") else 2
