"""A built firmware image and the chip that it is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """All that a build depends on besides the engine."""

    isa: str  # the name of its instruction set, such as "avr" or "msp430"
    mcu: str  # the compiler's name for the chip
    flash_bytes: int  # usable, so without a boot loader
    ram_bytes: int
    clock_hz: int
    baud: int
    defines: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Image:
    target: Target
    elf: Path
    hex: Path
    build_hash: str  # what the firmware answers when asked who it is
    sha256: str  # of the flash contents
    flash_bytes: int
    static_ram_bytes: int
    engine_flash_bytes: int  # its code, tables, weights and helpers; 0 if standalone
    stack_bytes_needed: int = 0  # on the deepest path that hil.build.stack can follow
