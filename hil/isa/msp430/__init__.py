"""The MSP430 without a hardware multiplier, as in the G2553."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from hil.build.image import Target
from hil.build.targets import MSP430
from hil.instruction_set import InstructionSet
from hil.isa.msp430.toolchain import commands, versions

if TYPE_CHECKING:
    from hil.boards.board_type import BoardType
    from hil.build.elf import Program
    from hil.build.stack import StackWalker
    from hil.compiler.tuned.chip import Chip
    from hil.emulators.machine import Machine
    from hil.standins.board import StandInBoard


class Msp430Set(InstructionSet):
    name = "msp430"
    targets: ClassVar[Mapping[str, Target]] = {"msp430": MSP430}

    elf_machine = "EM_MSP430"
    flash_addresses = range(0x1000, 0x10000)  # from the information memory
    ram_addresses = range(0x0200, 0x4200)  # as in memory.ld, so that an overflow is counted whole

    chip_condition = "defined(__MSP430__)"
    # The old mspgcc passes arguments in other registers, and the large model has longer calls.
    kernel_condition = (
        "defined(__MSP430__) && !defined(__MSPGCC__) && !defined(__MSP430X_LARGE__)"
        " && !defined(__TI_COMPILER_VERSION__)"
    )
    chip_header = "msp430.h"
    start_up = "WDTCTL = WDTPW | WDTHOLD;"

    tool_versions, toolchain = staticmethod(versions), staticmethod(commands)

    def stack_walker(self, program: Program) -> StackWalker:
        from hil.isa.msp430.stack import Msp430Walker

        return Msp430Walker(program)

    def kernel_generator(self) -> type[Chip]:
        from hil.isa.msp430.kernel import Msp430Generator

        return Msp430Generator

    def emulator(self, target: Target) -> Machine:
        if target.mcu != MSP430.mcu:
            return super().emulator(target)
        from hil.isa.msp430.emulator.chip import Msp430

        return Msp430(baud=target.baud)

    def board_types(self) -> Sequence[BoardType]:
        from hil.boards import msp430

        return [msp430.MSP430]

    def stand_ins(self) -> Mapping[str, Callable[[Path], StandInBoard]]:
        from hil.isa.msp430.launchpad_stand_in import LaunchPadStandIn

        return {"msp430": LaunchPadStandIn}


INSTRUCTION_SET = Msp430Set()
