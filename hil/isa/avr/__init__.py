"""The 8-bit AVR, as in the Arduino Uno."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from hil.build.image import Target
from hil.build.targets import UNO
from hil.instruction_set import InstructionSet
from hil.isa.avr.toolchain import commands, versions

if TYPE_CHECKING:
    from hil.boards.board_type import BoardType
    from hil.build.elf import Program
    from hil.build.stack import StackWalker
    from hil.compiler.tuned.chip import Chip
    from hil.emulators.machine import Machine
    from hil.standins.board import StandInBoard


class AvrSet(InstructionSet):
    name = "avr"
    targets: ClassVar[Mapping[str, Target]] = {"uno": UNO}

    elf_machine = "EM_AVR"
    flash_addresses = range(0x80_0000)
    ram_addresses = range(0x80_0000, 0x81_0000)  # EEPROM and fuses follow
    ram_offset = ram_addresses.start
    chip_section = ".note.gnu.avr.deviceinfo"

    chip_condition = "defined(__AVR__)"
    kernel_condition = (
        "defined(__AVR_HAVE_MUL__) && defined(__AVR_HAVE_JMP_CALL__) && __AVR_ARCH__ < 100"
    )

    tool_versions, toolchain = staticmethod(versions), staticmethod(commands)

    def stack_walker(self, program: Program) -> StackWalker:
        from hil.isa.avr.stack import AvrWalker

        return AvrWalker(program)

    def kernel_generator(self) -> type[Chip]:
        from hil.isa.avr.kernel import AvrGenerator

        return AvrGenerator

    def emulator(self, target: Target) -> Machine:
        from hil.isa.avr.emulator.chip import Avr

        return Avr(target.mcu, target.clock_hz, baud=target.baud)

    def board_types(self) -> Sequence[BoardType]:
        from hil.boards import uno

        return [uno.UNO]

    def stand_ins(self) -> Mapping[str, Callable[[Path], StandInBoard]]:
        from hil.isa.avr.uno_stand_in import UnoStandIn

        return {"uno": UnoStandIn}


INSTRUCTION_SET = AvrSet()
