"""Looking a rig over, and zeroing its meters, without flashing anything."""

from collections.abc import Callable
from contextlib import ExitStack

from hil.build.toolchain import tool_versions
from hil.errors import RigError
from hil.meters import Finding
from hil.meters.calibration import calibrate_zero
from hil.meters.ina226 import Ina226Settings
from hil.rig.checks import Findings
from hil.rig.host import check_word_size
from hil.rig.rig import RigBoard
from hil.rig.station import bring_up

# A person is watching, and would rather hear at once that a run is going on.
LOCK_WAIT_S = 2.0


def examine(entry: RigBoard) -> Findings:
    findings = Findings(check_word_size())
    with findings.noting_faults():
        versions = tool_versions(entry.target.isa).items()
        findings.append(Finding(True, "built by " + ", ".join(map(" ".join, versions))))
    with findings.noting_faults(), ExitStack() as held:
        bring_up(entry, LOCK_WAIT_S, held, findings)
    return findings


def shunt_meters(entry: RigBoard) -> list[Ina226Settings]:
    return [meter for meter in entry.table.meter if isinstance(meter, Ina226Settings)]


def zero_meters(entry: RigBoard, confirm: Callable[[str], object]) -> None:
    """With the board locked and powered. Other faults may stand: an outdated zero is one."""
    with ExitStack() as held:
        findings = Findings()
        if bring_up(entry, LOCK_WAIT_S, held, findings) is None:
            raise RigError(findings.summary(entry.name))
        for meter in shunt_meters(entry):
            calibrate_zero(meter, confirm)
