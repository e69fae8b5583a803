"""The emulator for a build target."""

from contextlib import suppress

from hil.build.image import Target
from hil.emulators.machine import Machine
from hil.errors import HilError
from hil.instruction_set import instruction_set


def open_machine(target: Target) -> Machine:
    return instruction_set(target.isa).emulator(target)


def preload(target: Target) -> None:
    """The first machine of a kind loads or compiles its core. A failure comes again at its use."""
    with suppress(HilError):
        open_machine(target)
