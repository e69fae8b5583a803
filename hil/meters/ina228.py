"""The INA228 charge monitor (TI data sheet SLYS021) on a Linux I2C bus.

The chip sums every conversion into its charge register. Readings are differences of that sum, so
no pulse is missed, even while the host stalls.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from hil.clock import Clock
from hil.errors import InstrumentError
from hil.figures import Source
from hil.meters.i2c import RegisterBus
from hil.meters.meter import Finding, MeterInfo, Trace
from hil.meters.shunt_monitor import CONFIGURATION, ShuntMonitor, ShuntSettings

ADC_CONFIG, SHUNT_CAL, VSHUNT, VBUS, CHARGE, DIAG_ALRT = 0x1, 0x2, 0x4, 0x5, 0xA, 0xB
SOVL, SUVL, MANUFACTURER_ID = 0xC, 0xD, 0x3E
RSTACC = 0x4000  # in CONFIGURATION: clears the sums
ALATCH, SHNTOL, SHNTUL, CNVRF, MEMSTAT = 0x8000, 0x40, 0x20, 0x02, 0x01  # in DIAG_ALRT

SHUNT_STEP, BUS_STEP, LIMIT_STEP = 312.5e-9, 195.3125e-6, 5e-6  # volts per bit
UNITY_CAL = 4096  # makes one bit of CHARGE one step of the shunt voltage for one second
LIMIT = 0x7F00  # just under full scale
# The sheet's maxima. Its 1 % for the charge includes the chip's oscillator.
SHUNT_OFFSET, BUS_OFFSET, CHARGE_ERROR, BUS_GAIN_ERROR = 1e-6, 2.5e-3, 0.01, 0.0005
BIAS_AMPS, BUS_INPUT_AMPS, INPUT_OHMS = 2.5e-9, 7e-6, 92e3

MEAN_SECONDS = 128 * 1052e-6  # what VSHUNT is the mean of
READING_SECONDS, POLL_SECONDS = 0.2, 0.05
# The sum is timed by the host, so one that took longer to read is not used. Two such doubts of
# half this are the timing error of a 10 s trial.
SLOWEST_READ_SECONDS, TIMING_ERROR = 0.02, 0.002
DARK_SECONDS = 3 * READING_SECONDS  # a gap that Trace.dark_seconds is sure to see


class Ina228Settings(ShuntSettings):
    def open(self, clock: Clock) -> "Ina228":
        with self.opening() as (bus, source):
            return Ina228(bus, self, clock, source)


class _Readings:
    """Cuts a growing charge, read at uneven times, into readings of equal length."""

    def __init__(self, trace: Trace, volts: float, not_before: float) -> None:
        self._trace, self._volts, self._not_before = trace, volts, not_before
        self._last: tuple[float, float] | None = None
        self._edge = (0.0, 0.0)  # time and charge at the end of the last reading

    def add(self, seconds: float, coulombs: float) -> None:
        if seconds < self._not_before:
            return
        if self._last is None:
            self._last = self._edge = seconds, coulombs
        while (end := self._edge[0] + READING_SECONDS) <= seconds:
            since, before = self._last
            charge = before + (coulombs - before) * (end - since) / (seconds - since)
            self._trace.add(end, (charge - self._edge[1]) / READING_SECONDS, self._volts)
            self._edge = end, charge
        self._last = seconds, coulombs


class _Means:
    """The charge in the chip's mean results, which its sum must hold too.

    TI states the sum's error only at full scale. At 20 µA through 10 Ω one conversion adds less
    than a bit of it, so a chip that dropped the fractions would read no current at all.
    """

    def __init__(self, start: float) -> None:
        self._start, self._is_uncounted = start, False
        self.bits = 0.0  # of CHARGE; means that the host misses are left out

    def add(self, code: int, is_ready: bool) -> None:
        """The flag is read after the code, so a code counts only once no newer one can be meant."""
        if self._is_uncounted and not is_ready:
            self.bits += code * MEAN_SECONDS
        self._is_uncounted = is_ready

    def exceed(self, summed: int, now: float) -> bool:
        slack = SHUNT_OFFSET / SHUNT_STEP * (now - self._start) + 1
        return abs(self.bits) * (1 - CHARGE_ERROR) > abs(summed) + slack


class Ina228(ShuntMonitor):
    NAME, DIE = "INA228", 0x228
    MAKER_REGISTER, MODE_REGISTER, FLAGS_REGISTER = MANUFACTURER_ID, ADC_CONFIG, DIAG_ALRT
    WATCH_SHUNT = 0xAB6C  # conversions of 1,052 µs; VSHUNT is the mean of 128, but each is summed
    BUS_ONCE = 0x1B69  # 4 such conversions
    READY = CNVRF

    def __init__(
        self, bus: RegisterBus, settings: ShuntSettings, clock: Clock, source: Source
    ) -> None:
        super().__init__(bus, settings, clock)
        if not self._registers.read(DIAG_ALRT) & MEMSTAT:
            raise InstrumentError(f"the {self._name} has lost its factory trim; replace it")
        ohms = settings.shunt_ohms
        self.info = MeterInfo(
            identity=f"{self._name}, {ohms:g} Ω",
            source=source,
            measures=settings.measures,
            shunt_ohms=ohms,
            full_scale_amps=LIMIT * LIMIT_STEP / ohms,
            reading_seconds=READING_SECONDS,
            lag_seconds=POLL_SECONDS,
            offset_amps=SHUNT_OFFSET / ohms + BIAS_AMPS,
            gain_error=CHARGE_ERROR + TIMING_ERROR + ohms / INPUT_OHMS,
            shunt_tolerance=settings.shunt_tolerance,
            volts_error=BUS_GAIN_ERROR + BUS_OFFSET / 3.0,
            step_amps=SHUNT_STEP / ohms / READING_SECONDS,
            leak_amps=BUS_INPUT_AMPS,
        )

    @contextmanager
    def record(self) -> Iterator[Trace]:
        trace, volts, now = Trace(), self.volts(), self._clock.now
        self._start()
        readings, means = _Readings(trace, volts, now()), _Means(now())

        def poll() -> None:
            nonlocal readings, means
            mean = self._registers.read(VSHUNT, 3, signed=True) >> 4
            before = now()
            code = self._registers.read(CHARGE, 5, signed=True)
            after = now()
            if (flags := self._registers.read(DIAG_ALRT)) & (SHNTOL | SHNTUL):
                raise self._overload(is_negative=not flags & SHNTOL)
            if self._has_restarted():
                self._start()
                readings, means = _Readings(trace, volts, now() + DARK_SECONDS), _Means(now())
                return
            means.add(mean, bool(flags & CNVRF))
            if means.exceed(code, after):
                raise InstrumentError(
                    f"the {self._name} sums only {code / means.bits:.0%} of the charge that its "
                    "own conversions show; use a larger shunt or another meter"
                )
            if after - before <= SLOWEST_READ_SECONDS:
                readings.add((before + after) / 2, code * SHUNT_STEP / self.info.shunt_ohms)

        poll()
        with self._clock.every(POLL_SECONDS, poll):
            yield trace
        poll()

    def checks(self) -> list[Finding]:
        """Reading the sum needs a kind of transfer that not every adapter has."""
        self._registers.read(CHARGE, 5)
        return [Finding(True, "it sums the charge on the chip, and needs no zero")]

    def _start(self) -> None:
        for register, value in (
            (SHUNT_CAL, UNITY_CAL),
            # One clipped conversion would vanish in the sum, so the chip latches a flag for it.
            (SOVL, LIMIT),
            (SUVL, 0x10000 - LIMIT),
            (DIAG_ALRT, ALATCH),
            (CONFIGURATION, RSTACC),
            (CONFIGURATION, 0),  # the sheet does not say that RSTACC clears itself
            (ADC_CONFIG, self.WATCH_SHUNT),
        ):
            self._registers.write(register, value)
        self._registers.read(DIAG_ALRT)  # clears the flags of earlier conversions

    def _bus_volts(self) -> float:
        return (self._registers.read(VBUS, 3) >> 4) * BUS_STEP
