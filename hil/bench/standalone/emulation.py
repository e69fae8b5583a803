"""The application on an emulator: its currents, and whether it sleeps and loses no sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from hil.arrays import Floats
from hil.bench.standalone.application import Application
from hil.bench.standalone.charge import Totals, inference_cycles
from hil.bench.standalone.device import FIRST_SAMPLE_S, EmulatedWearable, Played
from hil.bench.standalone.faults import NEVER_ASLEEP, sample_faults, setup_faults
from hil.bench.standalone.pins import Pins
from hil.bench.standalone.reference import ExpectedClasses, expected
from hil.build.elf import read_program
from hil.errors import FirmwareError
from hil.export.conversion import conversion_for
from hil.results.record.standalone import Emulation
from hil.rig import RigBoard

SETTLING_S = 5.0  # at rest, for the application to set itself up
AVERAGING_S = 16.0
PROFILING_S = 5.0  # of those, since counting cycles by address is slow
CHECKED_EVERY_S = 10.0  # in a longer run
RECORDED_S = 600.0  # recordings this long replace those seconds; in less, calibration would weigh
_BATCH_GAP = 0.5  # in sample periods: reads further apart belong to two wake-ups


@dataclass(frozen=True)
class Scenario:
    """What the emulated sensor feels, in g along the model's axes."""

    rate_hz: float
    rest: Floats  # one sample
    sample: Floats  # a little of each class, played in a loop while the currents are averaged
    recordings: Sequence[tuple[str, Floats]]  # each from a reset
    seconds: float = AVERAGING_S  # for which `sample` is played
    binds_rate: bool = True  # an application must not sample more slowly

    @property
    def least_hz(self) -> float:
        return self.rate_hz * self.binds_rate


def emulate(app: Application, entry: RigBoard, volts: float, motion: Scenario) -> Emulation:
    device = _started(app, entry, volts, motion.rest, motion.rate_hz)
    calibration = app.model.calibration if app.model else None
    device.run(SETTLING_S - 1 + (calibration.samples / motion.rate_hz if calibration else 0))
    before = device.totals()
    device.run(1.0)
    span, bus_rate, period = device.totals().since(before), None, None
    pins, faults = Pins(device.machine, device.sensor, device.chip, app.sensor.bus), []
    # Emulating a chip that never sleeps is slow, and a second of it says enough.
    if span.awake_seconds < NEVER_ASLEEP * span.now:
        before, bus_rate = _begin_average(device, motion)
        faults = _first_faults(device, motion, before.now + motion.seconds)
        span = device.finish_a_wake_up().since(before)
        period = _wake_period(device, span, motion.rate_hz)
    faults = faults or list(
        setup_faults(device, span, _inference_share(span, bus_rate), motion.least_hz)
    )
    faults += pins.faults()
    resistor_amps, uncounted = pins.resistor_amps(volts), tuple(pins.uncounted())
    played = [device.ending("the run's windows", span)]
    if not faults:
        played += [_whole(app, entry, volts, motion.rate_hz, *each) for each in motion.recordings]
    references = []
    if app.model:
        conversion = conversion_for(app.model, app.sensor, app.axes)
        still_steps = played[0].status.still_steps if played[0].status else None
        references = expected(app.model, conversion, [it.readings for it in played], still_steps)
    faults += sample_faults(app, played, references)

    averaged = slice(1, None) if sum(it.span.now for it in played[1:]) > RECORDED_S else slice(1)
    span = reduce(Totals.plus, (each.span for each in played[averaged]))
    profile = entry.profile
    amps = span.amps(profile.at(profile.clock_hz, volts), _inference_share(span, bus_rate))
    return Emulation(
        volts=volts,
        seconds=span.now,
        amps=amps | ({"pull resistors": resistor_amps} if resistor_amps else {}),
        uncounted=uncounted,
        skipped_share=_skipped_share(played[averaged], references[averaged]),
        clock_hz=round(span.cycles / span.awake_seconds, -4) if span.cycles else 0,
        wake_period_s=period,
        sensor_mode=device.sensor.mode,
        stack_bytes=device.machine.stack_bytes,
        samples=sum(len(each.readings) for each in played),
        lost_samples=sum(each.lost for each in played),
        recordings=len(played) - 1,
        compared=app.model is not None,
        faults=tuple(faults),
    )


def _started(
    app: Application, entry: RigBoard, volts: float, g: Floats, rate_hz: float
) -> EmulatedWearable:
    device = EmulatedWearable(app, entry, volts)
    device.play(g[:1], rate_hz)
    if not device.start():
        raise FirmwareError(
            f"the application read no sample from the emulated {app.sensor.label} in "
            f"{FIRST_SAMPLE_S:g} s; check --hil-sensor, and the pins in docs/rig.md"
        )
    return device


def _begin_average(device: EmulatedWearable, motion: Scenario) -> tuple[Totals, float | None]:
    """The totals at its start, and the cycles per second that are spent outside the model."""
    device.play(motion.sample, motion.rate_hz, loop=True)
    before = device.finish_a_wake_up()
    with device.machine.profile() as counts:
        device.run(PROFILING_S)
        profiled = device.finish_a_wake_up().since(before)
    model = inference_cycles(counts.cycles, read_program(device.app.image.elf).functions)
    return before, None if model is None else (profiled.cycles - model) / profiled.now


def _first_faults(device: EmulatedWearable, motion: Scenario, end: float) -> list[str]:
    """Run to this time, but no further than the first fault, which a long mean would hide."""
    while end - device.machine.now > 2 * CHECKED_EVERY_S:
        before = device.totals()
        device.run(CHECKED_EVERY_S)
        faults = setup_faults(device, device.totals().since(before), None, motion.least_hz)
        if found := [
            f"{fault}; seen {device.machine.now:,.0f} s after a reset" for fault in faults
        ]:
            return found
    device.run(max(end - device.machine.now, 0))
    return []


def _wake_period(device: EmulatedWearable, span: Totals, rate_hz: float) -> float | None:
    times = device.sensor.delivered_at[device.sensor.delivered_at > device.machine.now - span.now]
    wake_ups = 1 + int(np.count_nonzero(np.diff(times) > _BATCH_GAP / rate_hz))
    return span.now / wake_ups if len(times) else None


def _whole(
    app: Application, entry: RigBoard, volts: float, rate_hz: float, name: str, g: Floats
) -> Played:
    device = _started(app, entry, volts, g, rate_hz)
    device.play(g, rate_hz)
    before = device.totals()
    device.run(len(g) / device.sensor.true_rate_hz)
    return device.ending(name, device.finish_a_wake_up().since(before))


def _inference_share(span: Totals, bus_rate: float | None) -> float | None:
    if bus_rate is None or not span.cycles:
        return None
    return max(1 - bus_rate * span.now / span.cycles, 0)


def _skipped_share(played: Sequence[Played], references: Sequence[ExpectedClasses]) -> float:
    pairs = zip(played, references, strict=False)
    flags = [flag for each, it in pairs for flag in it.skipped[each.read_before_span :].tolist()]
    return sum(flags) / max(len(flags), 1)
