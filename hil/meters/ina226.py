"""The INA226 current monitor (TI data sheet SBOS547) on a Linux I2C bus."""

from collections.abc import Iterator
from contextlib import contextmanager

from hil.clock import Clock
from hil.errors import InstrumentError
from hil.figures import Source
from hil.meters.i2c import RegisterBus
from hil.meters.meter import Finding, MeterInfo, Trace
from hil.meters.shunt_monitor import CONFIGURATION, ShuntMonitor, ShuntSettings
from hil.meters.zero import Zero, load_zero, zero_finding

SHUNT, BUS, MASK, MAKER = 0x01, 0x02, 0x06, 0xFE
SHUNT_STEP, BUS_STEP = 2.5e-6, 1.25e-3  # volts per bit
SHUNT_OFFSET, BUS_OFFSET, GAIN_ERROR = 10e-6, 7.5e-3, 0.001  # the sheet's maxima
BIAS_AMPS = 20e-6  # IN- draws up to this through the shunt (revision A); a zero removes it
BUS_INPUT_AMPS = 7e-6  # VBUS is 830 kΩ

READING_SECONDS = 128 * 1.1e-3
POLL_SECONDS = READING_SECONDS / 4


class Ina226Settings(ShuntSettings):
    def open(self, clock: Clock) -> "Ina226":
        with self.opening() as (bus, source):
            return Ina226(bus, self, clock, source, load_zero(self.place, self.shunt_ohms))


def swap(word: int) -> int:
    """For added drivers: TI's chips send the high byte first, an SMBus word the low byte."""
    return (word & 0xFF) << 8 | word >> 8


class Ina226(ShuntMonitor):
    """Current is worked out on the host: a supply dip silently zeroes the chip's own scale."""

    NAME, DIE = "INA226", 0x226
    MAKER_REGISTER, MODE_REGISTER, FLAGS_REGISTER = MAKER, CONFIGURATION, MASK
    WATCH_SHUNT = 0x4925  # 128 conversions of 1.1 ms: 7.04 periods of 50 Hz
    BUS_ONCE = 0x4322  # 4 conversions of 1.1 ms
    READY = 0x0008  # CVRF in MASK: set by a whole averaged result, cleared by reading MASK

    def __init__(
        self,
        bus: RegisterBus,
        settings: ShuntSettings,
        clock: Clock,
        source: Source,
        zero: Zero | None,
    ) -> None:
        super().__init__(bus, settings, clock)
        self.zero, ohms = zero, settings.shunt_ohms
        self.info = MeterInfo(
            identity=f"{self._name}, {ohms:g} Ω",
            source=source,
            measures=settings.measures,
            shunt_ohms=ohms,
            full_scale_amps=0x7FFF * SHUNT_STEP / ohms,
            reading_seconds=READING_SECONDS,
            lag_seconds=POLL_SECONDS,
            offset_amps=SHUNT_OFFSET / ohms + (0.0 if zero else BIAS_AMPS),
            gain_error=GAIN_ERROR,
            shunt_tolerance=settings.shunt_tolerance,
            volts_error=GAIN_ERROR + BUS_OFFSET / 3.0,  # no board here runs below 3 V
            step_amps=SHUNT_STEP / ohms,
            leak_amps=2 * BIAS_AMPS + BUS_INPUT_AMPS,
            note=f"zeroed {zero.date}" if zero else "not zeroed",
        )

    @contextmanager
    def record(self) -> Iterator[Trace]:
        trace, volts, registers = Trace(), self.volts(), self._registers
        finding = zero_finding(self.zero, volts, self.info.offset_amps)
        if not finding.ok:
            raise InstrumentError(f"{self._name}: {finding.text}; {finding.remedy}")

        def poll() -> None:
            if not registers.read(MASK) & self.READY:
                return
            code = registers.read(SHUNT, signed=True)
            if self._has_restarted():
                registers.write(CONFIGURATION, self.WATCH_SHUNT)
            else:
                trace.add(self._clock.now(), self._amps(code), volts)

        registers.write(CONFIGURATION, self.WATCH_SHUNT)
        with self._clock.every(POLL_SECONDS, poll):
            yield trace

    def checks(self) -> list[Finding]:
        return [zero_finding(self.zero, self.volts(), self.info.offset_amps)]

    def _bus_volts(self) -> float:
        return self._registers.read(BUS) * BUS_STEP

    def _amps(self, code: int) -> float:
        # The overflow flag is about the chip's arithmetic, and may stay clear when the ADC clips.
        if abs(code) >= 0x7FFF:
            raise self._overload(is_negative=code < 0)
        return code * self.info.step_amps - (self.zero.amps if self.zero else 0)
