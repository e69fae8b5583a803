"""The PPK2 as a meter: in series with another supply, or of what it supplies itself."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pydantic import Field

from hil.arrays import Floats
from hil.clock import Clock
from hil.errors import InstrumentError
from hil.meters.connections import on_failure
from hil.meters.meter import STATED_VOLTS, Finding, MeterInfo, Trace
from hil.meters.ppk2.kit import AMMETER, HIGHEST_VOLTS, LOWEST_VOLTS, Kit, Ppk2Settings
from hil.meters.ppk2.samples import RATE_HZ, WORD_BYTES, Decoder, SampleLosses
from hil.meters.settings import MeterSettings
from hil.meters.trial import format_amps
from hil.meters.wakeups import LONGEST_SECONDS, find_wakeups

READING_SAMPLES = RATE_HZ // 10
POLL_SECONDS = 0.003  # Linux holds 10 ms of the stream before the kit has to
CATCH_UP_SECONDS = 1.0
# Nordic's typical figures. The top range, from 50 mA, is the worse one.
STEP_AMPS, GAIN_ERROR, TOP_GAIN_ERROR, TOP_RANGE_AMPS = 0.2e-6, 0.10, 0.15, 0.05
DROP_VOLTS = 0.06  # over its shunt, where it changes range
VOLTS_ERROR = 0.02  # unconfirmed: Nordic states none
MOST_LOST = 0.001  # of a recording's samples


class Ppk2MeterSettings(MeterSettings, Ppk2Settings):
    # The rail's, if another supply feeds the board. Without it, the kit is the supply too.
    volts: float | None = Field(default=None, ge=LOWEST_VOLTS, le=HIGHEST_VOLTS + 0.25)

    def open(self, clock: Clock) -> "Ppk2":
        kit = Kit.share(self)
        with on_failure(kit.release):
            return Ppk2(kit, self, clock)


class Ppk2:
    def __init__(self, kit: Kit, settings: Ppk2MeterSettings, clock: Clock) -> None:
        self._kit, self._clock, self._stated = kit, clock, settings.volts
        self.retries = 0  # a recording that lost samples is counted as a trial taken again
        highest = settings.active_amps[1] if settings.active_amps else 0.0
        may_top = settings.measures == "board" or highest > TOP_RANGE_AMPS
        stated = [f"at {settings.volts:g} V as the rig file states"] if settings.volts else []
        self.info = MeterInfo(
            identity=kit.name,
            source=kit.source,
            measures=settings.measures,
            shunt_ohms=0.0,
            drop_volts=DROP_VOLTS,
            full_scale_amps=1.0,
            reading_seconds=READING_SAMPLES / RATE_HZ,
            lag_seconds=2 * POLL_SECONDS,
            offset_amps=STEP_AMPS,
            gain_error=(TOP_GAIN_ERROR if may_top else GAIN_ERROR) + MOST_LOST,
            volts_error=VOLTS_ERROR,
            step_amps=STEP_AMPS,
            stated_volts=settings.volts,
            note="; ".join([*stated, *kit.calibration.doubts]),
        )
        if settings.volts:  # until its switch is closed, the board has no power
            kit.set_up(AMMETER, min(settings.volts, HIGHEST_VOLTS))
            kit.switch(on=True)

    def volts(self) -> float | None:
        """It has no voltmeter. As the supply, it gives what it is set to while its output is on."""
        return None if self._stated else self._kit.volts * self._kit.is_on

    @contextmanager
    def record(self) -> Iterator[Trace]:
        recording = _Recording(self._kit, self._clock, self._stated or self._kit.volts)
        self._kit.send("start")
        try:
            with self._clock.every(POLL_SECONDS, recording.poll):
                yield recording.trace
            recording.finish()
        finally:
            self._kit.stop()

    def checks(self) -> list[Finding]:
        with self.record() as trace:
            self._clock.sleep(0.5)
        findings = [Finding(True, f"it sends {RATE_HZ:,} samples per second; the host keeps up")]
        if not trace.amps:
            remedy = "give it a USB port of its own, without a hub, and a less busy host"
            findings = [Finding(True, "the host lost some of its samples", remedy)]
        if self._stated:
            findings.append(STATED_VOLTS)
        return findings

    def close(self) -> None:
        self._kit.release()


class _Recording:
    def __init__(self, kit: Kit, clock: Clock, volts: float) -> None:
        self._kit, self._clock, self._volts = kit, clock, volts
        self._decoder, self._timeline = Decoder(kit.calibration, volts), SampleLosses()
        self._pending, self._bytes = bytearray(), 0
        self._first_parts: list[Floats] = []
        self.trace = Trace()

    def poll(self) -> None:
        data = self._kit.read()
        self._bytes += len(data)
        if self._bytes:
            self._timeline.arrived(self._bytes // WORD_BYTES, self._clock.now())
        self._pending += data
        while len(self._pending) >= (size := READING_SAMPLES * WORD_BYTES):
            self._add_reading(bytes(self._pending[:size]))
            del self._pending[:size]

    def finish(self) -> None:
        """A recording that lost too much is left empty, on which a trial is taken again."""
        end = self._clock.now() + CATCH_UP_SECONDS
        self.poll()
        while (not self._bytes or self._timeline.missing) and self._clock.now() < end:
            self._clock.sleep(POLL_SECONDS / 3)
            self.poll()
        if not self._bytes:
            raise InstrumentError(f"the {self._kit.name} sends no samples; replug it")
        lost, samples = max(self._decoder.skipped, self._timeline.missing), self._timeline.samples
        if lost:
            self._kit.log.failed(f"lost {lost:,} samples, and got {samples:,}")
        if lost > MOST_LOST * samples:
            self.trace.clear()
        elif self._decoder.is_overloaded:
            raise InstrumentError(f"the {self._kit.name} is overloaded; look for a short")
        elif self._first_parts:
            self.trace.wakeups = find_wakeups(np.concatenate(self._first_parts), RATE_HZ, STEP_AMPS)

    def _add_reading(self, data: bytes) -> None:
        amps = self._decoder.amps(data)
        seconds = (len(self.trace.amps) + 1) * READING_SAMPLES / RATE_HZ
        if seconds <= LONGEST_SECONDS:
            self._first_parts.append(amps)
        self.trace.add(self._timeline.start + seconds, float(amps.mean()), self._volts)
        self._kit.log.received(
            f"{len(amps):,} samples from {data[:8].hex()}: mean {format_amps(amps.mean())}, "
            f"{self._decoder.skipped} skipped so far"
        )
