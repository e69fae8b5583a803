"""One board's stage: the application on an emulator, and then on the hardware."""

from contextlib import suppress

import numpy as np

from hil.bench.session.connection import Connection
from hil.bench.session.workload import Workload
from hil.bench.standalone.application import Application, sensor_off_image
from hil.bench.standalone.emulation import AVERAGING_S, Scenario, emulate
from hil.bench.standalone.hardware import run_on_hardware
from hil.data import balanced_rows
from hil.errors import EmulatorLimitError, HilError, InputError
from hil.export.chips import has_application
from hil.export.conversion import counts_per_g
from hil.export.sensors import sensor_named
from hil.results.record.folder import BoardRecord
from hil.results.record.standalone import Standalone

SAMPLE_WINDOWS = 6
OWN_SECONDS = 1320.0  # for a user's application: at 50 Hz, a 16-bit count of samples has wrapped
SENSOR_OFF_S = 3.0  # for that image to start the sensor and stop it
UPRIGHT = np.array([[1.0, 0.0, 0.0]])


def measure_application(
    app: Application, connection: Connection, workload: Workload, record: BoardRecord
) -> None:
    entry, before = connection.station.entry, record.standalone()
    if before and before.image_sha256 != app.image.sha256:
        raise InputError("cannot resume: the application changed since the run began")
    if before and (before.trials or (before.emulation and before.emulation.faults)):
        return  # a resume neither repeats power trials nor withdraws a fault
    kind, cell = entry.board_type, entry.battery
    direct = min(kind.min_volts.values()) <= cell.volts <= kind.max_volts
    volts = cell.volts if direct else entry.profile.volts
    unchecked = _not_compared(app, entry.emulated)
    try:
        emulation = emulate(app, entry, volts, _motion(app, workload))
    except EmulatorLimitError as limit:
        if entry.emulated:
            raise
        emulation = None
        unchecked.append(f"the application's sleep and samples on an emulator: {limit}")
    if emulation and entry.emulated:
        unchecked += [f"the application's power: it leaves out {it}" for it in emulation.uncounted]
    seen = Standalone(
        origin=app.origin,
        sensor=app.sensor.label,
        image_sha256=app.image.sha256,
        flash_bytes=app.image.flash_bytes,
        static_ram_bytes=app.image.static_ram_bytes,
        emulated=entry.emulated,
        cell_feeds_chip=direct,
        emulation=emulation,
        unchecked=tuple(unchecked),
    )
    record.save_standalone(seen)
    if entry.emulated or (emulation and emulation.faults):
        return
    try:
        connection.flash_other(app.image)
        trials = run_on_hardware(connection.station, app, emulation)
        record.save_standalone(seen.model_copy(update={"trials": tuple(trials)}))
    except BaseException:
        with suppress(HilError):
            power_sensor_down(connection)
        raise
    power_sensor_down(connection)


def power_sensor_down(connection: Connection) -> None:
    """A sensor keeps its settings when the chip is flashed, and it is behind the meter."""
    entry = connection.station.entry
    if entry.sensor and not entry.emulated and has_application(entry.target.mcu):
        connection.flash_other(sensor_off_image(entry.target, sensor_named(entry.sensor.type)))
        connection.station.board.clock.sleep(SENSOR_OFF_S)


def _not_compared(app: Application, emulated: bool) -> list[str]:
    what = "the application's classes" + ", and its readings on the board" * (not emulated)
    why = "holds another model than this run's" if app.has_status else "has no status line"
    return [] if app.model else [f"{what}: {app.origin} {why}"]


def _motion(app: Application, workload: Workload) -> Scenario:
    signal, test = workload.dataset.signal, workload.dataset.test
    scale = counts_per_g(signal)
    seconds = OWN_SECONDS if app.is_own else AVERAGING_S
    if scale is None:  # the user's application, in a run on other signals
        return Scenario(signal.rate_hz, UPRIGHT, UPRIGHT, (), seconds, binds_rate=False)
    model = app.model
    per_unit = [channel.counts_per_unit for channel in signal.channels]
    rest = model.mean[None] * per_unit / scale if model and model.calibration else UPRIGHT
    windows = test.take(balanced_rows(test.labels, min(SAMPLE_WINDOWS, len(test.labels)))).samples
    recordings = [(track.name, track.samples / scale) for track in workload.tracks]
    return Scenario(signal.rate_hz, rest, windows.reshape(-1, 3) / scale, recordings, seconds)
