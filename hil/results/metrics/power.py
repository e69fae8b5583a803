"""Power and energy from recorded trials, by the first of a board's meters."""

from collections.abc import Sequence
from statistics import median

from hil.figures import Figure, Source, weakest
from hil.meters import MeterInfo
from hil.meters.battery import STREAMING_LIFE, Battery
from hil.meters.trial import Current, Reading, Trial, estimate, format_amps

CLEARLY_BELOW = 0.95  # a sleeping chip takes about 15 % off a whole Uno's current
LINK = {"idle": "link silent", "active": "link silent", "stream": "link on"}


def power_figures(
    trials: Sequence[Trial],
    info: MeterInfo,
    *,
    window_cycles: float,
    clock_hz: float,
    window_seconds: float,
    cycles_source: Source,
    clock_uncertainty_hz: float = 0.0,
    battery: Battery | None = None,
) -> dict[str, Figure]:
    """The figures that these trials allow; `window_cycles` covers all steps and the result."""
    idle, active, stream = (_of(trials, phase) for phase in ("idle", "active", "stream"))
    figures = {}
    if idle:
        figures["power_idle_mw"] = _power(idle, median_current(idle, info), info)
    if active:
        power = figures["power_active_mw"] = _power(active, median_current(active, info), info)
        seconds = Figure(
            window_cycles / clock_hz,
            "s",
            cycles_source,
            uncertainty=window_cycles / clock_hz * clock_uncertainty_hz / clock_hz,
        )
        what = f"inference alone: {window_cycles:,.0f} cycles at {clock_hz / 1e6:.3f} MHz"
        figures["energy_window_mj"] = _energy(power, seconds, what)
    if idle and stream:
        readings = [trial.readings[0] for trial in stream]
        busy = [trial.windows * window_seconds for trial in stream]
        current = _without_pauses(readings, busy, median_current(idle, info).amps, info)
        power = figures["power_stream_mw"] = _power(stream, current, info)
        figures["energy_stream_window_mj"] = _energy(
            power,
            Figure(window_seconds, "s", power.source),
            f"inference, link and sleep over {window_seconds:g} s",
        )
        if battery:
            figures[STREAMING_LIFE] = _streaming_life(power, median_volts(stream), battery)
    return figures


def sleep_fault(trials: Sequence[Trial], info: MeterInfo) -> str | None:
    """How these trials show a board that does not sleep, whatever its budget allows."""
    idle, active = _of(trials, "idle"), _of(trials, "active")
    if not idle or not active:
        return None
    asleep, awake = median_current(idle, info).amps, median_current(active, info).amps
    if asleep < CLEARLY_BELOW * awake - info.step_amps:  # offset and gain are common to both
        return None
    return (
        f"the {info.measures} draws {format_amps(asleep)} when idle and {format_amps(awake)} when "
        "active, as if the firmware busy-waits instead of sleeping"
    )


def block_figures(
    reading: Reading, seconds: float, idle_amps: float, info: MeterInfo
) -> tuple[Figure, Figure]:
    """Mean power and energy of `seconds` within a reading, the rest of which was spent idle."""
    current = _without_pauses([reading], [seconds], idle_amps, info)
    power = milliwatts(current, reading.volts, info, f"one block of {seconds:.3g} s")
    return power, _energy(power, Figure(seconds, "s", power.source), "")


def _of(trials: Sequence[Trial], phase: str) -> list[Trial]:
    return [trial for trial in trials if trial.phase == phase]


def median_current(trials: Sequence[Trial], info: MeterInfo) -> Current:
    return estimate([trial.readings[0].amps for trial in trials], info)


def median_volts(trials: Sequence[Trial]) -> float:
    return median(trial.readings[0].volts for trial in trials)


def _without_pauses(
    readings: Sequence[Reading], busy_seconds: Sequence[float], idle_amps: float, info: MeterInfo
) -> Current:
    """The current had the charge above idle been drawn within the busy time alone."""
    stretches = [each.seconds / busy for each, busy in zip(readings, busy_seconds, strict=True)]
    amps = [
        idle_amps + (reading.amps - idle_amps) * stretch
        for reading, stretch in zip(readings, stretches, strict=True)
    ]
    current = estimate(amps, info)
    span_doubt = info.lag_seconds / min(reading.seconds for reading in readings)
    error = abs(current.amps - idle_amps) * span_doubt + info.step_amps * abs(max(stretches) - 1)
    return Current(current.amps, current.error + error)


def _power(trials: Sequence[Trial], current: Current, info: MeterInfo) -> Figure:
    count = f"median of {len(trials)} trials" if len(trials) > 1 else "one trial"
    shortest = min(trial.seconds for trial in trials)
    method = f"{LINK[trials[0].phase]}; {count} of {shortest:.3g} s"
    return milliwatts(current, median_volts(trials), info, method)


def milliwatts(current: Current, volts: float, info: MeterInfo, method: str) -> Figure:
    notes = [f"{'chip alone' if info.measures == 'chip' else 'whole board'}, {method}", info.note]
    if current.amps < info.floor_amps:
        amps = max(max(current.amps, 0) + current.error, info.floor_amps)
        notes.insert(1, f"under the meter's floor of {format_amps(info.floor_amps)}")
        value, error, bound = amps * volts * 1e3 * (1 + info.volts_error), None, "upper"
    else:
        value, bound = current.amps * volts * 1e3, None
        error = current.error * volts * 1e3 + value * info.volts_error
    return Figure(value, "mW", info.source, error, bound, "; ".join(filter(None, notes)))


def _energy(power: Figure, time: Figure, what: str) -> Figure:
    error = None
    if power.uncertainty is not None:
        error = power.uncertainty * time.value + power.value * (time.uncertainty or 0)
    source = weakest(power.source, time.source)
    note = "; ".join(filter(None, (what, power.note)))
    return Figure(power.value * time.value, "mJ", source, error, power.bound, note)


def _streaming_life(power: Figure, rail_volts: float, cell: Battery) -> Figure:
    """What format 1 called battery life. Its stored runs and budgets keep that meaning."""
    # A cell above the rail loses the excess in a regulator; one below it needs a converter.
    days = cell.capacity_mah * min(cell.volts, rail_volts) / power.value / 24
    error = power.uncertainty and days * power.uncertainty / power.value
    note = (
        f"streaming on {cell.name} ({cell.capacity_mah:g} mAh, {cell.volts:g} V), without "
        f"self-discharge, sensor or converter loss; {power.note}"
    )
    return Figure(days, "days", power.source, error, "lower" if power.bound else None, note)
