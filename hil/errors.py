"""Failures that users see as one message, each kind with its own exit code."""

import traceback
from typing import ClassVar, Literal

Fault = Literal["firmware", "rig", "input", "regression", "undecided", "internal"]


class HilError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""

    exit_code: ClassVar[int] = 1
    fault: ClassVar[Fault] = "firmware"
    heading: ClassVar[str] = "Firmware fault"


class FirmwareError(HilError):
    """The image under test is at fault: it did not build, crashed, hung or missed a budget."""


class InputError(HilError):
    """A file, option or data set that the user gave cannot be used."""

    exit_code, fault, heading = 4, "input", "Bad input"  # pytest's code for a usage error


class MissingToolError(HilError):
    """A program or extra is not installed."""

    exit_code, fault, heading = 4, "input", "Missing tool"

    def __init__(self, tool: str, install: str) -> None:
        super().__init__(tool, install)  # so that a worker process can send it back

    def __str__(self) -> str:
        return "{} is not installed; install it with: {}".format(*self.args)


class RigError(HilError):
    """The rig is at fault (host, cable, probe, meter), so nothing is known about the firmware."""

    exit_code, fault, heading = 6, "rig", "Rig fault"  # the first code that pytest does not use


class InstrumentError(RigError):
    """A meter or supply, or its wiring, is at fault, so restarting the board would not help."""


class RegressionError(HilError):
    """A figure is worse than the baseline's by more than its tolerance."""

    exit_code, fault, heading = 7, "regression", "Regression"


class UndecidedError(HilError):
    """A limit could not be judged, so it is neither met nor missed."""

    exit_code, fault, heading = 8, "undecided", "Undecided"


class EmulatorLimitError(UndecidedError):
    """The image uses a part of the chip that the emulator lacks, which is no fault of the image."""

    heading = "Limit of the emulator"


class InternalError(HilError):
    """The harness itself crashed, which says nothing about the firmware or the rig."""

    exit_code, fault, heading = 3, "internal", "Internal error"  # pytest's code for its own

    @classmethod
    def of(cls, error: BaseException) -> "InternalError":
        trace = "".join(traceback.format_exception(error, limit=-8))
        return cls(f"a bug in fastgrnn-hil; please report it: {error!r}\n{trace}")
