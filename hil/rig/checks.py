"""The doctor's checks of a board that has been found. None of them flashes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hil.boards.serial_board import SerialBoard
from hil.boards.serial_wire import SerialWire
from hil.boards.site import LocalSite
from hil.errors import HilError, RigError
from hil.meters import Finding, Meter
from hil.meters.checks import rail_volts, supply_volts
from hil.meters.ppk2.kit import Ppk2Settings
from hil.meters.trial import format_amps
from hil.rig.host import check_modem_manager, check_permission
from hil.rig.rig import RigBoard, baud_fault
from hil.serial_ports import StuckBridgeError

OVERVOLTAGE = 1.03  # a probe's regulator sits at the chip's maximum, give or take its tolerance


class Findings(list[Finding]):
    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """Keep a failure as a finding, so that one look shows everything that needs fixing."""
        try:
            yield
        except HilError as error:
            self.append(Finding(False, str(error)))

    @property
    def faults(self) -> list[str]:
        return ["; ".join(filter(None, (each.text, each.remedy))) for each in self if not each.ok]

    def summary(self, name: str) -> str:
        return f"{name} is not ready: " + "\nAlso: ".join(self.faults)


def check_port(entry: RigBoard, board: SerialBoard) -> Iterator[Finding]:
    port, revision = board.port, board.revision
    if fault := baud_fault(entry.target.baud, [revision]):
        raise RigError(fault)
    try:
        SerialWire(port.url, board.baud).close()
    except StuckBridgeError:
        if revision.resets_on_open:  # it is flashed through this very port
            raise
        text = f"{port.name} does not open (EIO), as when the program on the chip prints at boot"
        yield Finding(True, text, "a run fixes this by flashing a silent image first")
    text = f"{port.name} at {port.url}" if port.name != port.url else port.name
    yield Finding(True, f"{text}: revision {revision.name}, {board.baud} baud ({board.source})")
    if port.usb is None or not isinstance(board.site, LocalSite):
        return
    if board.flasher.driver == "rf2500":  # it talks to the USB device itself
        yield from check_permission("probe", port.usb.address)
    yield from check_modem_manager(port.url)


def check_limit(entry: RigBoard, meters: Sequence[Meter]) -> Iterator[Finding]:
    """A sleeping board shows nothing of a limit that would clip its power or brown it out."""
    if supply := entry.table.supply:
        spans = [meter.info.active_amps for meter in meters]
        spans = spans or [entry.profile.active_amps.get("chip")]
        highest = max((span[1] for span in spans if span), default=0)
        if supply.most_amps < highest:
            text = f"the board may draw {format_amps(highest)}, more than its supply allows"
            yield Finding(False, text, f"raise limit_amps to {highest:g} or more")


def check_cut_off(entry: RigBoard) -> Iterator[Finding]:
    table = entry.table
    has_ppk2 = any(isinstance(each, Ppk2Settings) for each in (*table.meter, table.supply))
    if has_ppk2 and not table.lines_isolated:
        text = "the PPK2 cuts the power when a run ends, and the probe then feeds the chip's pins"
        remedy = "isolate the probe's lines, or put 2.2 kΩ in the line to the chip's RX pin"
        yield Finding(True, text, remedy)


def idle_volts(entry: RigBoard, board: SerialBoard, meters: Sequence[Meter]) -> float:
    """The chip's rail while it sleeps, when no meter drops anything."""
    read = [supply_volts(meter) for meter in meters if meter.info.measures == "chip"]
    stated = entry.table.supply.volts if entry.table.supply else board.revision.probe_volts
    return max(read, default=stated)


def check_rail(entry: RigBoard, board: SerialBoard, meters: Sequence[Meter]) -> Finding:
    """The chip's own supply against its clock. A meter on the whole board sees another rail."""
    kind, clock_hz = entry.board_type, entry.target.clock_hz
    on_chip = [meter for meter in meters if meter.info.measures == "chip"]
    if on_chip:
        # Two meters are in series, so the lower one has both drops behind it.
        volts, basis = min(map(rail_volts, on_chip)), "at full load"
    elif entry.table.supply:
        volts, basis = entry.table.supply.volts, "as the supply is set"
    else:
        volts, basis = board.revision.probe_volts, "by design (no meter on it)"
    needed = kind.min_volts[clock_hz]
    text = f"the chip's rail is {volts:.2f} V {basis}; {clock_hz / 1e6:g} MHz needs {needed:g} V"
    if volts > kind.max_volts * OVERVOLTAGE:
        remedy = "lower the supply at once, or check which rail the meter is on"
        return Finding(False, f"{text}, and the maximum is {kind.max_volts:g} V", remedy)
    if round(volts, 2) >= needed:
        return Finding(True, text)
    slower = [hz for hz, lowest in kind.min_volts.items() if lowest <= volts]
    remedy = "raise the supply, or use a smaller shunt"
    return Finding(
        False, text, f"set clock_mhz = {max(slower) / 1e6:g}, or {remedy}" if slower else remedy
    )
