"""A board as a user's test sees it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
import pytest
from numpy.typing import ArrayLike

from hil.arrays import Int16s, Int32s, Ints
from hil.bench.board_run import NO_METER, Loan
from hil.bench.session.expected import REFUSED, expect_recordings, expect_windows, trajectory
from hil.bench.session.follower import Follower
from hil.bench.session.streamer import Streamer
from hil.budgets import Budget, Judged
from hil.build.builder import build_image
from hil.engine import NO_CLASS, Engine
from hil.errors import FirmwareError, InputError
from hil.figures import Figure, Source, weakest
from hil.files import explained
from hil.results.judging.limits import budget_findings
from hil.results.metrics.catalogue import METRICS
from hil.results.record.facts import Event, EventKind, OwnMetric
from hil.results.verdict import raise_gravest
from hil.testing.power import Power, measure


@dataclass(frozen=True)
class Reply:
    """What the board made of one window or recording."""

    cycles: Ints  # of each sample's step
    outputs: Int32s  # after a window's last sample; empty for a recording
    deadline_misses: int
    classes: Ints  # at each sample, the last one that the board gave; NO_CLASS before the first
    calibration_refused: bool = False

    @property
    def label(self) -> int:
        """The class at the end: of a window, the first of the largest outputs."""
        return int(self.outputs.argmax() if len(self.outputs) else self.classes[-1])


class Board:
    def __init__(self, loan: Loan) -> None:
        self._connection, self._engine, signal, self._add_metric = loan
        self._station = station = self._connection.station
        self.name: str = station.name
        self.isa: str = station.target.isa
        self.clock_hz: int = station.target.clock_hz
        self.source: Source = station.board.source
        self._period = 1 / signal.rate_hz
        self._window = signal.window
        self._weakest_read = self.source
        self._measuring = False

    def flash(self, engine: Engine) -> None:
        """Build the test firmware around another engine and run that, for this test alone."""
        with self._watching():
            self._connection.flash(build_image(engine, self._station.target))
        self._engine = engine

    def stream(self, window: ArrayLike) -> Reply:
        """Reset the engine, and send (sample, channel) counts at the data's rate.

        Fails if the board restarts, hangs or differs from the engine's reference.
        """
        samples = self._counts(window, "a window")
        self._preflight(samples)
        path = trajectory(self._engine, samples[None])
        expected = expect_windows(self._engine, path)[0] if path else None
        with self._watching() as misses:
            streamer = Streamer(self._connection, self._period, paced=True)
            reply = streamer.stream(samples, None, expected).reply
        assert reply.outputs is not None
        classes = reply.classes
        if not self._engine.continuous:
            classes = np.append(np.full(len(samples) - 1, NO_CLASS), reply.outputs.argmax())
        most = max([reply.misses, *(event.count for event in misses)])
        return Reply(reply.cycles, reply.outputs, most, classes)

    def stream_recording(self, recording: ArrayLike, *, calibrate: bool = True) -> Reply:
        """As `stream`, but of any length, and as a worn device would take it.

        A continuous engine is reset once, and calibrates on the first samples if it can. Any other
        is reset at each window, and its class is held.
        """
        samples = self._counts(recording, "a recording")
        self._preflight(samples)
        expected = expect_recordings(self._engine, [samples], self._window, calibrate=calibrate)
        follower = Follower(self._connection, self._period, self._window, paced=True)
        with self._watching() as misses:
            parts = follower.follow(
                samples, expected[0] if expected else None, calibrate=calibrate, numbered_from=0
            )
            replies = [part.reply for part in parts]
        counts = [reply.misses for reply in replies]
        for event in misses:
            counts[event.window or 0] = max(counts[event.window or 0], event.count)
        resting = self._engine.calibration_samples * calibrate
        returned = np.concatenate([reply.checksums for reply in replies])[:resting]
        return Reply(
            cycles=np.concatenate([reply.cycles for reply in replies]),
            outputs=np.zeros(0, np.int32),
            deadline_misses=sum(counts),
            classes=np.concatenate([reply.classes for reply in replies]),
            calibration_refused=REFUSED in returned,
        )

    def wait(self, seconds: float) -> None:
        """Leave the board asleep. Unlike time.sleep, this moves an emulator's clock too."""
        self._station.board.clock.sleep(seconds)

    @contextmanager
    def power(self) -> Iterator[Power]:
        """Measure the block. The test skips if the rig declares no meter."""
        station = self._station
        if not station.meters:
            pytest.skip(NO_METER.format(station.name))
        if self._measuring:
            raise InputError("one power() block cannot lie inside another: there is one meter")
        self._measuring = True
        try:
            with measure(station.meters, station.board.clock) as power:
                yield power
        finally:
            self._measuring = False
        self._weakest_read = weakest(self._weakest_read, power.mw.source)

    def record(
        self,
        name: str,
        value: Figure | float,
        unit: str = "",
        *,
        min: float | None = None,
        max: float | None = None,
    ) -> None:
        """Put a metric into the report and the history, and fail if it is outside min and max.

        A Figure keeps its unit and source; a number gets the weakest source read in this test.
        """
        if name in METRICS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(
                f"{name!r} cannot name a metric: use a-z, 0-9 and _, and no built-in metric's name"
            )
        if isinstance(value, Figure):
            if unit not in ("", value.unit):
                raise InputError(f"{name} is in {value.unit}, and is not converted to {unit}")
            figure = replace(value, value=float(value.value))
        else:
            figure = Figure(float(value), unit, self._weakest_read)
        if not isfinite(figure.value):
            raise InputError(f"the metric {name} is {figure.value}")
        with explained(f"the budget of {name}"):
            budget = None if min is None and max is None else Budget(min=min, max=max)
        self._add_metric(OwnMetric(name=name, figure=figure, budget=budget))
        raise_gravest(budget_findings({name: Judged.of(figure, budget)}))

    def _counts(self, samples: ArrayLike, what: str) -> Int16s:
        given = np.asarray(samples)
        if given.ndim != 2 or not given.size or given.shape[1] != self._engine.channels:
            raise InputError(
                f"{what} has the shape (samples, {self._engine.channels}), not {given.shape}"
            )
        with np.errstate(invalid="ignore"):
            counts = given.astype(np.int16)
        if not np.array_equal(counts, given):
            raise InputError(f"{what} holds raw counts: whole numbers from -32768 to 32767")
        return counts

    def _preflight(self, samples: Int16s) -> None:
        if isinstance(reason := self._connection.preflight(samples[None, : self._window]), str):
            warnings.warn(reason, stacklevel=3)

    @contextmanager
    def _watching(self) -> Iterator[list[Event]]:
        """Gives the misses in the block, and fails on any other fault of the firmware."""
        with self._connection.diverting() as events, self._connection.blaming():
            yield events
        for event in events:
            if event.kind is not EventKind.MISS:
                sample = (event.window or 0) * self._window + (event.sample or 0)
                at = "" if event.sample is None else f" at sample {sample}"
                raise FirmwareError(f"{event.kind}{at}: {event.detail}")
