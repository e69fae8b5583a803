"""What a chip's generator supplies.

The longer methods are functions in the modules beside a generator, which its class only lists.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Protocol

from hil.compiler.plan.plan import Gated, Plan, Row, operands
from hil.compiler.plan.ranges import may_saturate, value_peaks
from hil.compiler.tuned.bound import Exit
from hil.compiler.tuned.pieces import Code, Pool, raised_bias

KernelPart = Literal["input", "short rows", "long rows", "tables", "units", "short head"]


class Units(Protocol):
    """A module that writes the products and updates, with their curves, for one kind of plan."""

    @property
    def REGISTERS(self) -> Sequence[int]: ...  # noqa: N802

    def call(self, plan: Plan, operation: Gated) -> Code:
        """For the operation's source in the accumulator, which takes its result."""

    def subroutines(self, plan: Plan) -> Iterator[str]:
        """What the calls share, tables included."""


class Chip(ABC):
    lean_units: ClassVar[Units]
    wide_units: ClassVar[Units]
    registers: ClassVar[Sequence[int]]  # for values, the cheapest to take first
    working_registers: ClassVar[Mapping[KernelPart, Sequence[int]]]  # of each kind of row
    accumulator: ClassVar[int]  # where an operation leaves its result
    memory_operands: ClassVar[bool]  # whether arithmetic can read memory without a load
    firmware_bytes: ClassVar[int]  # flash to leave for the test firmware and the engine's C
    call: ClassVar[str]  # the instruction that calls the function {}
    ret: ClassVar[str]  # and the one that returns
    head_entry: ClassVar[str] = ""  # what hil_model_result does first

    def __init__(self, plan: Plan, tabled: int) -> None:
        """The last `tabled` rows take their weights from tables."""
        self.plan = plan
        self.units = self.wide_units if plan.wide else self.lean_units
        self._peaks = value_peaks(plan)
        rows = [(value, row) for value, row in plan.numbered.items() if isinstance(row, Row)]
        self.tabled = dict(rows[len(rows) - tabled :])
        # Tabled rows find their values in memory: h in the state, and the others just before it.
        read = {source for row in self.tabled.values() for source in operands(row)}
        pinned = sorted(source for source in read if source >= plan.first_result)
        self.words_before_state = len(pinned)
        self.words = {unit: unit for unit in range(plan.hidden)}
        self.words |= {value: word for word, value in enumerate(pinned, -len(pinned))}

    def raised_by_load(self, value: int) -> bool:
        """Whether the value lies in memory signed, but is read by long rows."""
        return (0 if self.plan.wide else self.plan.hidden) <= value < self.plan.first_result

    def pool(self, phase: KernelPart) -> Pool:
        """The registers that the phase's own code leaves alone."""
        taken = self.units.REGISTERS if phase == "units" else self.working_registers[phase]
        return Pool([number for number in self.registers if number not in taken])

    @staticmethod
    def from_lowest(row: Row) -> Row:
        """The row for raised sources, whose sum counts from the lowest result that it can give."""
        return replace(row, bias=raised_bias(row) + (1 << row.bits - 1 + row.shift))

    def result_of_sum(self, row: Row) -> Iterator[str]:
        """From the 32-bit sum of `from_lowest(row)`. In a wide plan the result stays raised."""
        yield from self.narrow(row, may_saturate(row, self._peaks))
        yield "" if self.plan.wide else self.subtract(1 << row.bits - 1)

    @abstractmethod
    def home(self, value: int) -> str:
        """The address of a count, or of a value in `words`."""

    @abstractmethod
    def slot(self, number: int) -> str:
        """The address of a word of scratch memory."""

    @abstractmethod
    def operands(self, register: int) -> tuple[str, ...]: ...

    @abstractmethod
    def load(self, register: int, address: str, raised: bool) -> str: ...

    @abstractmethod
    def store(self, register: int, address: str) -> str: ...

    @abstractmethod
    def move(self, source: int, destination: int) -> str: ...

    @staticmethod
    @abstractmethod
    def short_row(row: Row) -> Code:
        """A row in one 16-bit accumulator."""

    @staticmethod
    @abstractmethod
    def long_sum(row: Row) -> Code:
        """The 32-bit sum of raised sources, with the bias as it is."""

    @abstractmethod
    def tabled_row(self, value: int) -> Code:
        """One of `tabled`, up to its result."""

    @abstractmethod
    def table_subroutine(self) -> Iterator[str]:
        """What the tabled rows share."""

    @staticmethod
    @abstractmethod
    def narrow(row: Row, saturates: bool) -> Iterator[str]:
        """Saturate and shift a 32-bit sum that counts from the lowest that the row can give."""

    @abstractmethod
    def subtract(self, constant: int) -> str:
        """From the accumulator."""

    @abstractmethod
    def cell_entry(self) -> str:
        """What the cell does before its first row."""

    @abstractmethod
    def long_head(self) -> Code:
        """The body of hil_model_result for a head with 32-bit sums."""

    @abstractmethod
    def head_subroutine(self) -> Iterator[str]:
        """What `long_head` calls."""

    @abstractmethod
    def store_score(self, output: int) -> str:
        """Widen the accumulator into hil_model_result's outputs, which are written in order."""

    @staticmethod
    @abstractmethod
    def pool_samples(plan: Plan) -> Iterator[str]:
        """Before the cell. It returns from hil_model_step unless the sample completes a step."""

    @staticmethod
    @abstractmethod
    def decide_class(plan: Plan) -> Iterator[str]:
        """After the cell of a continuous plan."""

    def scratch(self, slots: int) -> str:
        """Static memory for the slots, unless they are on the stack."""
        return ""

    @abstractmethod
    def frame(self, used: set[int], slots: int) -> tuple[list[str], list[str]]:
        """How a C function that uses these registers and slots begins, and how it returns."""

    @staticmethod
    @abstractmethod
    def exits(mnemonic: str, operands: str) -> Sequence[Exit]:
        """The ways in which an instruction can end, with the data sheet's cycles."""

    @staticmethod
    @abstractmethod
    def instruction_bytes(mnemonic: str, operands: str) -> int: ...
