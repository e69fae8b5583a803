"""Whether a meter suits its board, and whether its readings can be believed."""

from collections.abc import Sequence
from statistics import median

from hil.errors import InstrumentError
from hil.meters.meter import Finding, Meter, MeterInfo
from hil.meters.trial import Trial, estimate, format_amps

HEADROOM = 0.9  # nearer to full scale, peaks clip unseen inside an average
MAX_DROP = 0.05  # of the supply voltage
COARSEST = 0.05  # floor, as a fraction of the lowest plausible active current


def check_meter(meter: Meter) -> list[Finding]:
    """The findings of `hil doctor` for an open meter."""
    info = meter.info
    findings = [Finding(True, f"{info.identity} ({info.source}, {info.measures})")]
    if info.active_amps:
        low, high = info.active_amps
        span = f"resolves {format_amps(info.floor_amps)} to {format_amps(info.full_scale_amps)}"
        text = f"{span}; expected when active: {format_amps(low)} to {format_amps(high)}"
        if high > HEADROOM * info.full_scale_amps:
            remedy = "use a smaller shunt or a higher range, or state the meter's active_amps"
            findings.append(Finding(False, text, remedy))
        elif info.floor_amps > COARSEST * low:
            findings.append(Finding(False, text, "use a larger shunt or a lower range"))
        else:
            findings.append(Finding(True, text))
        volts, drop = supply_volts(meter), info.drop_at(high)
        text = f"{volts:.3f} V ahead of the meter, which drops up to {drop * 1e3:.0f} mV"
        if volts < 1:
            remedy = "power the board, and wire the meter's voltage input ahead of the shunt"
            findings.append(Finding(False, text, remedy))
        elif drop > MAX_DROP * volts:
            findings.append(Finding(False, text, "use a smaller shunt or a higher range"))
        else:
            findings.append(Finding(True, text))
    return findings + meter.checks()


def rail_volts(meter: Meter) -> float:
    """The board's own rail at its highest plausible current."""
    highest = meter.info.active_amps[1] if meter.info.active_amps else 0.0
    return supply_volts(meter) - meter.info.drop_at(highest)


def supply_volts(meter: Meter) -> float:
    return meter.volts() or meter.info.stated_volts or 0.0


def require_plausible(trial: Trial, infos: Sequence[MeterInfo]) -> None:
    """Only what no firmware can cause is blamed on the rig: one that never sleeps passes."""
    for reading, info in zip(trial.readings, infos, strict=True):
        seen = f"{info.identity} reads {format_amps(reading.amps)} in the {trial.phase} phase"
        low, high = info.active_amps or (info.floor_amps, info.full_scale_amps)
        if trial.phase == "active" and (cause := _implausible(reading.amps, low, high, info)):
            span = f"{format_amps(low)} to {format_amps(high)}"
            raise InstrumentError(
                f"{seen}, where {span} is plausible for the {info.measures}: {cause}"
            )
        if reading.amps < -2 * info.floor_amps:
            raise InstrumentError(
                f"{seen}: a probe line feeds the board, or the meter's zero is wrong"
            )
        if reading.volts < 1:
            raise InstrumentError(
                f"{seen}, at {reading.volts:.2f} V: its voltage input is off the rail"
            )


def _implausible(amps: float, low: float, high: float, info: MeterInfo) -> str | None:
    if amps < -2 * info.floor_amps:
        return "the shunt is reversed; swap the meter's two leads"
    if amps < low:
        return (
            "the shunt is bypassed (a jumper left in, USB power, a probe line feeding the chip), "
            "on another rail, or smaller than the rig file says"
        )
    if amps > HEADROOM * info.full_scale_amps:
        return "that is too near full scale; use a smaller shunt or a higher range"
    if amps > high:
        return "more is behind the shunt (an LED, the probe), or it is larger than stated"
    return None


def require_agreement(
    trials: Sequence[Trial], infos: Sequence[MeterInfo], one_pulse: float = 0.0
) -> None:
    """The medians of these trials of one phase must agree within two meters' errors.

    `one_pulse` is the share of the charge in one wake-up, which only one meter may have seen.
    """
    if len(infos) < 2:
        return
    first, second = infos
    views = list(zip(*(trial.readings for trial in trials), strict=True))
    one, other = (
        estimate([reading.amps for reading in view], info)
        for view, info in zip(views, infos, strict=True)
    )
    allowed = one.error + other.error + max(first.leak_amps, second.leak_amps)
    allowed += abs(one.amps) * one_pulse
    if trials[0].phase == "stream":  # each sees a different share of the pauses at its ends
        spans = [median(reading.seconds for reading in view) for view in views]
        ends = first.reading_seconds + second.reading_seconds + abs(spans[0] - spans[1])
        allowed += abs(one.amps) * ends / trials[0].seconds
    if abs(one.amps - other.amps) > allowed:
        raise InstrumentError(
            f"the meters disagree on the {trials[0].phase} current: {first.identity} reads "
            f"{format_amps(one.amps)} and {second.identity} reads {format_amps(other.amps)}, "
            f"but their errors explain only {format_amps(allowed)}; check the shunt's value "
            "and that both are in series in the same lead"
        )
    volts = [median(reading.volts for reading in view) for view in views]
    allowed = sum(max(volts) * info.volts_error + info.drop_at(one.amps) for info in infos)
    if abs(volts[0] - volts[1]) > allowed:
        raise InstrumentError(
            f"the meters disagree on the voltage: {first.identity} gives {volts[0]:.3f} V and "
            f"{second.identity} {volts[1]:.3f} V; check it with a voltmeter, and any stated `volts`"
        )
