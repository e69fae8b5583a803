"""An Arduino Uno: optiboot, a reset whenever the port is opened, and a bridge that batches."""

import subprocess
from pathlib import Path

from hil.boards.uno import UNO
from hil.build.elf import read_program
from hil.errors import MissingToolError, RigError
from hil.isa.avr.emulator.chip import Avr
from hil.standins.board import StandInBoard
from hil.tools import require_program

OPTIBOOT = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders/optiboot/optiboot.c")
BOOT_ADDRESS = 0x7E00
RESONATOR_HZ = 16_048_000  # 0.3 % fast, within its tolerance
FIRST_SKETCH = bytes.fromhex("01e0 03bf 8895 fecf")  # sleeps for ever, since no new Uno is blank

# The package's own hex file overflows the boot section; without two loop optimisations it fits.
OPTIBOOT_OPTIONS = f"""
    -mmcu=atmega328p -DF_CPU=16000000L -DBAUD_RATE=115200 -DLED_START_FLASHES=3
    -Os -fno-inline-small-functions -fno-split-wide-types
    -fno-move-loop-invariants -fno-tree-scev-cprop -nostartfiles -nostdlib
    -Wl,--relax,--section-start=.text={BOOT_ADDRESS:#x},--section-start=.version=0x7ffe
""".split()


class UnoStandIn(StandInBoard):
    forward_seconds = 0.0041

    def __init__(self, folder: Path) -> None:
        chip = Avr(UNO.target.mcu, RESONATOR_HZ)
        chip.reset_address = BOOT_ADDRESS
        chip.program({0: FIRST_SKETCH, **read_program(_build_optiboot(folder)).segments})
        self.pulses_to_lose = 0  # so many openings of the port will not reset it
        super().__init__(UNO, chip, folder / UNO.name)

    def _watch_reset_line(self, port_opened: bool) -> None:
        if port_opened and self.pulses_to_lose:
            self.pulses_to_lose -= 1
        elif port_opened:
            self.reset()


def _build_optiboot(folder: Path) -> Path:
    compiler = require_program("avr-gcc", "gcc-avr avr-libc")
    if not OPTIBOOT.exists():
        raise MissingToolError("optiboot", "sudo apt-get install arduino-core-avr")
    elf = folder / "optiboot.elf"
    command = [compiler, *OPTIBOOT_OPTIONS, str(OPTIBOOT), "-o", str(elf)]
    built = subprocess.run(command, capture_output=True, text=True)
    if built.returncode:
        raise RigError(f"optiboot did not build:\n{built.stderr}")
    return elf
