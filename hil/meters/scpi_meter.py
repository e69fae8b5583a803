"""Any SCPI instrument as a meter, driven by its description."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pydantic import PositiveFloat, model_validator

from hil.clock import Clock
from hil.figures import Source
from hil.meters.connections import on_failure
from hil.meters.descriptions import CurrentRange, MeterCommands
from hil.meters.meter import STATED_VOLTS, Finding, MeterInfo, Trace
from hil.meters.scpi import Dialogue, ScpiSettings
from hil.meters.settings import MeterSettings

STAND_IN = "stand-in"  # in the identity of an instrument that is only software
SAMPLE_PERIOD = 0.02


class ScpiMeterSettings(MeterSettings, ScpiSettings):
    ROLE = "meter"

    range_amps: PositiveFloat  # fixed: changing range can open the circuit for a moment
    volts: PositiveFloat | None = None
    commands: MeterCommands

    @property
    def range(self) -> CurrentRange:
        ranges = {each.amps: each for each in self.commands.ranges}
        if self.range_amps not in ranges:
            raise ValueError(f"range_amps must be one of {', '.join(map(str, ranges))}")
        return ranges[self.range_amps]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _ = self.range
        if self.timeout_s < 2 * self.commands.reading_seconds:
            raise ValueError("timeout_s must be at least twice the time that a reading takes")
        if self.commands.read_volts is None and self.volts is None:
            raise ValueError("this meter reads only current: state the rail's `volts`")
        if self.commands.read_volts and self.volts:
            raise ValueError("this meter reads the voltage itself: remove `volts`")
        return self

    def open(self, clock: Clock) -> "ScpiMeter":
        return ScpiMeter(self, clock)


class ScpiMeter:
    def __init__(self, settings: ScpiMeterSettings, clock: Clock) -> None:
        self._commands, self._clock = settings.commands, clock
        self._talk = Dialogue(settings, range_amps=settings.range_amps)
        self._set_up_on = 0  # the connection on which the set-up was last sent
        self._dither = random.Random(0)
        identity = self._talk.instrument.identity
        self.info = MeterInfo(
            identity=f"{identity}, {settings.range_amps:g} A range",
            source=Source.MODELLED if STAND_IN in identity else Source.MEASURED,
            measures=settings.measures,
            shunt_ohms=settings.range.burden_ohms,
            full_scale_amps=settings.range_amps,
            reading_seconds=self._commands.reading_seconds,
            lag_seconds=SAMPLE_PERIOD,
            offset_amps=settings.range.offset_amps,
            gain_error=settings.range.gain_error,
            volts_error=self._commands.volts_error,
            stated_volts=settings.volts,
            note=f"at {settings.volts:g} V as the rig file states" if settings.volts else "",
        )
        with on_failure(self.close):
            self._set_up()

    @property
    def retries(self) -> int:
        return self._talk.retries

    def volts(self) -> float | None:
        query = self._commands.read_volts
        return self._talk.number(query) if query else None

    @contextmanager
    def record(self) -> Iterator[Trace]:
        trace, volts = Trace(), self.info.stated_volts or self.volts() or 0.0
        self._set_up()
        self._talk.order(self._commands.before_trial)

        def poll() -> None:
            # Readings have gaps. Starting each at a random phase keeps 50 Hz pulses out of step.
            self._clock.sleep(self._dither.uniform(0, SAMPLE_PERIOD))
            amps = self._talk.number(self._commands.read_amps)
            if not self._set_up():
                trace.add(self._clock.now(), amps, volts)

        with self._clock.every(0.001, poll):
            yield trace
        # In current limit, or on another function, readings look like ordinary numbers.
        self._talk.expect(self._commands.expects)

    def checks(self) -> list[Finding]:
        return [STATED_VOLTS] if self.info.stated_volts else []

    def close(self) -> None:
        self._talk.instrument.release()

    def _set_up(self) -> bool:
        """Set it up if the connection was lost since the last time: it may have restarted."""
        connection = self._talk.instrument.connections
        if connection == self._set_up_on:
            return False
        self._talk.set_up()
        self._set_up_on = connection
        return True
