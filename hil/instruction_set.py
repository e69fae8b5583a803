"""All that the harness needs of an instruction set, and where to find each set.

A set is a folder of hil/isa whose `INSTRUCTION_SET` implements this interface, and a port of the
same name in firmware/ports. Its methods import what they need when they are called, so that
looking a set up costs nothing.
"""

from __future__ import annotations

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from hil.errors import InputError
from hil.files import unknown

if TYPE_CHECKING:
    from hil.boards.board_type import BoardType
    from hil.build.elf import Program
    from hil.build.image import Target
    from hil.build.stack import StackWalker
    from hil.compiler.tuned.chip import Chip
    from hil.emulators.machine import Machine
    from hil.standins.board import StandInBoard

_PACKAGE = "hil.isa"
TOOLS = ".pio/tools"  # in a project that is being built; TOOLS/firmware is the firmware folder
RUNTIME_LIBRARY = f"{TOOLS}/runtime.a"  # of firmware/runtime and the port's runtime/


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    """Commands and flags, as words without spaces. Paths are relative to the project."""

    c: Sequence[str]  # also assembles
    cxx: Sequence[str]
    link: Sequence[str]
    archive: Sequence[str]
    chip_flags: Sequence[str]  # for C, C++ and assembly
    cxx_flags: Sequence[str] = ()
    link_flags: Sequence[str]
    program_link_flags: Sequence[str] = ()  # added to link a whole program
    engine_link_flags: Sequence[str] = ()  # added to link an engine alone, without start-up code
    libraries: Sequence[str] = (RUNTIME_LIBRARY,)  # last on the linker's command line
    # Each appears as TOOLS/NAME, which keeps the user's paths out of all commands.
    tools: Mapping[str, Path] = field(default_factory=dict)
    header_folders: Sequence[Path]  # the compiler's own, which its version stands for


class InstructionSet(ABC):
    name: ClassVar[str]  # of its folders, and `Target.isa`
    targets: ClassVar[Mapping[str, Target]]  # by built-in board; `hil export` takes the first

    elf_machine: ClassVar[str]  # as pyelftools names it
    # The linker's addresses that may be flash and RAM. This leaves out EEPROM, fuses and the like.
    flash_addresses: ClassVar[range]
    ram_addresses: ClassVar[range]
    ram_offset: ClassVar[int] = 0  # what the linker adds to the chip's own RAM addresses
    chip_section: ClassVar[str | None] = None  # where the linker notes the chip's name

    # For exported C. The conditions are for the preprocessor's #if.
    chip_condition: ClassVar[str]  # the compiler builds for this set
    kernel_condition: ClassVar[str] = "0"  # the tuned kernel suits the chip and the compiler
    chip_header: ClassVar[str | None] = None  # declares the registers that `start_up` uses
    start_up: ClassVar[str | None] = None  # the statement that a bare-metal main must start with

    @abstractmethod
    def tool_versions(self) -> dict[str, str]:
        """Of the compiler and its libraries. Raises MissingToolError."""

    @abstractmethod
    def toolchain(self, target: Target) -> Toolchain: ...

    @abstractmethod
    def stack_walker(self, program: Program) -> StackWalker: ...

    def kernel_generator(self) -> type[Chip]:
        """What writes the tuned kernel."""
        raise InputError(f"there is no tuned kernel for {self.name}; use the portable kernel")

    def emulator(self, target: Target) -> Machine:
        raise InputError(
            f"there is no emulator for the {target.mcu}; name a real board in a rig file"
        )

    def board_types(self) -> Sequence[BoardType]:
        """One for each of `targets`."""
        return ()

    def stand_ins(self) -> Mapping[str, Callable[[Path], StandInBoard]]:
        """For `hil emulate`, by board name. Each is given the folder to serve from."""
        return {}


def instruction_sets() -> list[InstructionSet]:
    folders = pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__, f"{_PACKAGE}.")
    names = sorted(folder.name for folder in folders if folder.ispkg)
    return [importlib.import_module(name).INSTRUCTION_SET for name in names]


def instruction_set(name: str) -> InstructionSet:
    known = {isa.name: isa for isa in instruction_sets()}
    if name not in known:
        raise InputError(unknown("instruction set", name, list(known)))
    return known[name]


def built_in_targets() -> dict[str, Target]:
    """By board name."""
    return {name: target for isa in instruction_sets() for name, target in isa.targets.items()}
