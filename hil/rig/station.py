"""A board with its meters and power, locked, checked and ready to be flashed."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from hil.boards.board import BoardDriver
from hil.boards.board_type import BoardType
from hil.boards.serial_board import SerialBoard
from hil.boards.site import LocalSite, Site
from hil.build.image import Target
from hil.clock import WallClock
from hil.errors import RigError
from hil.figures import Source
from hil.link.logged import LoggedWire
from hil.link.wire import Wire
from hil.meters import Finding, Meter
from hil.meters.checks import check_meter
from hil.meters.drivers import open_meter
from hil.meters.modelled import modelled_meter
from hil.rig.checks import Findings, check_cut_off, check_limit, check_port, check_rail, idle_volts
from hil.rig.host import check_usb_instruments
from hil.rig.locks import locked
from hil.rig.power import PowerSwitch
from hil.rig.rig import Rig, RigBoard
from hil.rig.sensor import check_sensor
from hil.rig.wiring import identify, make_board, port_name, visit
from hil.serial_ports import Port, patiently
from hil.wirelog import DeviceLog, WireLog


@dataclass(frozen=True)
class Station:
    entry: RigBoard
    board: BoardDriver
    meters: list[Meter]
    power: PowerSwitch | None = None
    tools: Mapping[str, str] = field(default_factory=dict)  # versions, for a run's provenance
    log: WireLog = field(default_factory=WireLog)

    @property
    def wire(self) -> Wire:
        """The board's serial line, logged."""
        return LoggedWire(self.board, DeviceLog("serial", log=self.log))

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def board_type(self) -> BoardType:
        return self.entry.board_type

    @property
    def target(self) -> Target:
        return self.entry.target

    @property
    def retries(self) -> int:
        """Transfers that its meters and its supply have repeated so far."""
        return sum(device.retries for device in (*self.meters, self.power) if device)

    def require_power(self) -> None:
        if self.power:
            self.power.require_output()

    def recover(self) -> str:
        """Restart a board that is stuck, as thoroughly as the rig allows, and say how."""
        how = "reset"
        if self.power and self.power.can_cycle:
            self.board.close()
            self.power.cycle(self.meters)
            how = "power cycle"
        self.board.reset()
        return how


@contextmanager
def open_station(rig: Rig, name: str, wire_log: Path | None = None) -> Iterator[Station]:
    """The traffic around each fault is kept in the file `wire_log`."""
    entry, findings, log = rig.board(name), Findings(), WireLog(wire_log)
    with ExitStack() as held:
        try:
            with log.listening():
                station = bring_up(entry, rig.lock_wait_s, held, findings)
            if station is None or findings.faults:
                raise RigError(findings.summary(name))
        except RigError as error:
            log.fault(str(error), final=True)
            raise
        log.follow(station.board.clock.now)
        yield replace(station, log=log)


def bring_up(entry: RigBoard, wait_s: float, held: ExitStack, findings: Findings) -> Station | None:
    """What `hil doctor` and every run start with. It goes on past a fault wherever that is safe."""
    if not entry.emulated:
        return _bring_up_hardware(entry, wait_s, held, findings)
    board = held.enter_context(closing(entry.board_type.emulator(entry.target)))
    meter = modelled_meter(entry.profile, board.clock, board.machine.power_seconds)
    findings.append(Finding(True, f"runs on {board.machine.name}, with modelled power"))
    return Station(entry, board, [meter])


def lock_keys(entry: RigBoard) -> list[str]:
    table = entry.table
    channel = [table.supply.output_name] if table.supply else []
    return [port_name(entry), *(meter.lock_key for meter in table.meter), *channel]


def _bring_up_hardware(
    entry: RigBoard, wait_s: float, held: ExitStack, findings: Findings
) -> Station | None:
    keys = lock_keys(entry)
    held.enter_context(locked(keys, wait_s))
    site = held.enter_context(visit(entry, wait_s))

    findings += check_usb_instruments(entry)
    meters = []  # before the power, since setting up an SMU's range can move its current limit
    profile = entry.profile
    for settings in entry.table.meter:
        with findings.noting_faults():
            meters.append(held.enter_context(closing(open_meter(settings, WallClock(), profile))))

    power = PowerSwitch(entry, site)
    board: SerialBoard | None = None
    tools, is_fed = {}, entry.table.supply is None
    with findings.noting_faults():
        port = _find_unpowered(site, power)
        if port and isinstance(site, LocalSite):  # another rig file may spell it another way
            held.enter_context(locked({port.lock_key} - {*keys}, wait_s))
        held.callback(power.close)
        if not findings.faults:
            findings += power.switch_on(identify(entry, port))
            is_fed = not findings.faults
        port = port or (site.find() if findings.faults else patiently(site.find))
        board = held.enter_context(closing(make_board(entry, site, port)))
    if board:
        with findings.noting_faults():
            findings += check_port(entry, board)
        with findings.noting_faults():
            tools["flasher"] = board.flasher.check(site, board.port)
            findings.append(Finding(True, f"flashed by {tools['flasher']}", board.flasher.advice))
            if is_fed:
                board.flasher.try_probe(site, board.port)

    if not is_fed:  # asked for a voltage, some SMUs go on with whatever they were last set to
        return None
    for meter in meters:
        if board and board.source is not Source.MEASURED:
            meter.info = meter.info.model_copy(update={"source": Source.MODELLED})
        with findings.noting_faults():
            findings += check_meter(meter)
    findings += check_cut_off(entry)
    findings += check_limit(entry, meters)
    if not entry.table.meter:
        findings.append(Finding(True, "no meter, so the power tests skip"))
    if board is None:
        return None
    with findings.noting_faults():
        findings.append(check_rail(entry, board, meters))
        if entry.sensor:
            volts = idle_volts(entry, board, meters)
            findings += check_sensor(entry.sensor, volts, [meter.info for meter in meters])
    return Station(entry, board, meters, power, tools)


def _find_unpowered(site: Site, power: PowerSwitch) -> Port | None:
    """A port that is fed from the switched power only appears once that is on."""
    try:
        return site.find()
    except RigError:
        if not power.is_switched:
            raise
    return None
