"""The application on a real board: confirming that it works there, and power trials.

Its image has already passed on an emulator, so most of what goes wrong here is the rig's fault.
"""

import numpy as np

from hil.arrays import Floats
from hil.bench.session.trial import spoilt_by_gaps, take_trial
from hil.bench.standalone.application import Application
from hil.bench.standalone.status import ApplicationState, Status, ask_status
from hil.errors import FirmwareError, InstrumentError, RigError
from hil.export.conversion import conversion_for
from hil.meters.capture import Capture, capture
from hil.meters.checks import require_agreement
from hil.meters.trial import Trial, format_amps
from hil.model.model import Model
from hil.results.record.standalone import Emulation
from hil.rig import Station

TRIALS = 3
WAKE_UPS_PER_TRIAL = 60
TRIAL_SECONDS = (10.0, 300.0)  # at least and at most
START_SECONDS = 5.0  # for an application that has no status line to set itself up
RATE_ERROR = 0.12  # a LIS3DH's clock may be 10 % off
GRAVITY_ERROR = 0.2  # in g: both sensors' offsets and gain errors together
LEAST_SHARE = 0.5  # of the modelled current: less means that the meter misses part of the device
WIRING = "see docs/rig.md, Wiring a sensor"


def run_on_hardware(station: Station, app: Application, emulation: Emulation | None) -> list[Trial]:
    """The board has just been flashed with the application."""
    clock = station.board.clock
    first = _await_classifying(station, app) if app.has_status else None
    if first is None:
        clock.sleep(START_SECONDS)
    period = (emulation.wake_period_s if emulation else None) or 0.0
    seconds = float(np.clip(WAKE_UPS_PER_TRIAL * period, *TRIAL_SECONDS))
    trials = [_trial(station, index, seconds) for index in range(TRIALS if station.meters else 0)]
    if first:
        clock.sleep(0 if trials else seconds)
        _require_every_sample(first, _status(station, app), app)
    if trials:
        require_agreement(trials, [it.info for it in station.meters], one_pulse=period / seconds)
    if trials and emulation:
        _require_whole_device(station, trials, sum(emulation.amps.values()))
    origin = trials[0].started_s if trials else 0.0
    return [each.model_copy(update={"started_s": each.started_s - origin}) for each in trials]


def _status(station: Station, app: Application) -> Status:
    status, label = ask_status(station.wire), app.sensor.label
    if status is None:
        station.require_power()
        raise RigError(
            "the application does not answer on the serial port; check the RXD and TXD jumpers"
        )
    if app.build not in (None, status.build):
        raise RigError("the board runs another build of the application than was just flashed")
    if status.identity in (0x00, 0xFF):
        raise RigError(f"the application finds no {label} on {app.sensor.bus.upper()}; {WIRING}")
    if status.identity != app.sensor.identity:
        raise RigError(
            f"the sensor's WHO_AM_I register reads {status.identity:#04x}, and that of a real "
            f"{label} reads {app.sensor.identity:#04x}; the module carries another chip"
        )
    if status.restarts or status.state == ApplicationState.NO_SENSOR:
        raise RigError(f"the {label} stopped giving samples; check its supply, and {WIRING}")
    return status


def _await_classifying(station: Station, app: Application) -> Status:
    clock = station.board.clock
    clock.sleep(1.0)
    status = _status(station, app)
    deadline = clock.now() + 60
    while status.state != ApplicationState.CLASSIFYING or not status.samples:
        if status.refusals >= 2 or clock.now() > deadline:
            _require_gravity(status, app)
            raise RigError(_why_refused(status, app))
        clock.sleep(1.0)
        status = _status(station, app)
    _require_gravity(status, app)
    return status


def _felt(status: Status, app: Application, model: Model) -> Floats:
    counts = np.array([status.x, status.y, status.z], np.int16)
    return conversion_for(model, app.sensor, app.axes).acceleration(counts)


def _require_gravity(status: Status, app: Application) -> None:
    if app.model and abs((g := np.linalg.norm(_felt(status, app, app.model))) - 1) > GRAVITY_ERROR:
        raise RigError(
            f"the {app.sensor.label} reads {g:.2f} g, where a sensor at rest reads 1 g; "
            "keep the rig still, or replace the sensor"
        )


def _why_refused(status: Status, app: Application) -> str:
    text = "the application refuses to calibrate, so it would never classify"
    if app.model:
        wanted = app.axes.turned_to(_felt(status, app, app.model), app.model.mean)
        if wanted != app.axes:
            return f'{text}: for the way that the sensor lies, set axes = "{wanted}"'
    return f"{text}: keep the sensor still, and mounted as on a resting wearer"


def _require_every_sample(first: Status, last: Status, app: Application) -> None:
    if last.overflows:
        raise FirmwareError(
            f"the application drops samples: the {app.sensor.label}'s FIFO overflowed "
            f"{last.overflows:,} times" + "; is INT1 wired?" * (app.sensor.bus == "spi")
        )
    if last.state != ApplicationState.CLASSIFYING or last.samples <= first.samples:
        raise FirmwareError("the application restarted or stopped during the power trials")
    if last.skipped:
        raise RigError(
            "the sensor was moved, after which the application skips steps while it is still; "
            "keep the rig still, or its power would be too low"
        )
    if app.model:
        taken, due = last.samples - first.samples, (last.at - first.at) * app.model.signal.rate_hz
        if abs(taken / due - 1) > RATE_ERROR:
            raise FirmwareError(
                f"the application took {taken:,} samples in {last.at - first.at:.1f} s, where "
                f"{due:,.0f} were due: it drops samples, or restarted"
            )


def _trial(station: Station, index: int, seconds: float) -> Trial:
    clock, meters = station.board.clock, station.meters

    def attempt() -> tuple[Capture, int]:
        with capture(meters, clock) as captured:
            clock.sleep(seconds)
        spoilt_by_gaps(captured.meter_with_gaps())  # they may hide pulses of charge
        return captured, 0

    clock.sleep(0.1)  # for a status line to leave the board
    return take_trial("standalone", meters, attempt).model_copy(update={"index": index})


def _require_whole_device(station: Station, trials: list[Trial], modelled_amps: float) -> None:
    amps = max(trial.readings[0].amps for trial in trials)
    if amps + station.meters[0].info.floor_amps < LEAST_SHARE * modelled_amps:
        raise InstrumentError(
            f"the meter reads {format_amps(amps)}, but the data sheets give "
            f"{format_amps(modelled_amps)} for chip and sensor: feed both from behind the meter"
        )
