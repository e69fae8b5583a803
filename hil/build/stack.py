"""How deep an image's stack can grow, by following its machine code.

Jumps through tables, recursion and frames of variable size are not followed, so code that uses
them may need more. The emulators and the test firmware's painted stack catch that at run time.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from hil.build.elf import Program

INDIRECT = -1  # the callee of a call through a pointer
# The test firmware calls these through a pointer.
_TIMED = ("hil_model_reset", "hil_model_step", "hil_model_result", "hil_model_calibrate")


class Frame(NamedTuple):
    depth: int = 0
    copy: int = 0  # the depth that a register's copy of the stack pointer stands for
    copy_register: int | None = None


class StackEffect(NamedTuple):
    frame: Frame
    successors: tuple[int, ...]
    callee: int | None = None


class StackWalker(ABC):
    """An instruction set supplies what one instruction does; the search is here."""

    call_bytes: int  # of a return address
    status_bytes = 0  # what the chip pushes on an interrupt, besides the return address

    def __init__(self, program: Program) -> None:
        self.program = program
        self._depths = {INDIRECT: 0}

    @abstractmethod
    def handlers(self) -> set[int]:
        """The addresses of the interrupt handlers."""

    @abstractmethod
    def follow(self, at: int, frame: Frame) -> StackEffect:
        """The effect of the instruction at this address."""

    def stack_bytes(self) -> int:
        """The deepest path from main, and one interrupt on top of it. 0 without symbols."""
        functions = self.program.functions
        if "main" not in functions:
            return 0
        timed = [functions[name] for name in _TIMED if name in functions]
        self._depths[INDIRECT] = max(map(self._depth_of, timed), default=0)
        interrupts = [self._depth_of(at) + self.status_bytes for at in self.handlers()]
        return self._depth_of(functions["main"]) + max(interrupts, default=0)

    def _depth_of(self, entry: int) -> int:
        if entry not in self._depths:
            self._depths[entry] = 0  # ends a recursion
            self._depths[entry] = self.call_bytes + self._deepest(entry)
        return self._depths[entry]

    def _deepest(self, entry: int) -> int:
        deepest, seen, paths = 0, set(), [(entry, Frame())]
        while paths:
            at, frame = paths.pop()
            if at in seen or self.program.word(at) is None:
                continue
            seen.add(at)
            frame, successors, callee = self.follow(at, frame)
            deepest = max(deepest, frame.depth + (0 if callee is None else self._depth_of(callee)))
            paths += [(successor, frame) for successor in successors]
        return deepest


def signed(value: int, bits: int) -> int:
    """The low bits of the value, as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
