"""Putting a board through the idle, stream and active phases while its meters record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from hil.bench.session.streamer import Streamed
from hil.bench.session.trial import SpoiltError, spoilt_by_gaps, take_trial
from hil.clock import Clock
from hil.link.client import Client, Mode, NoReplyError
from hil.meters import Meter
from hil.meters.capture import Capture, capture
from hil.meters.checks import require_agreement
from hil.meters.trial import PHASES, Phase, Trial

TRIALS = 5
TRIAL_SECONDS = 10.0
FEWEST_READINGS = 3
SETTLE_SECONDS = 0.05  # for the board's last reply to leave, and the rail's capacitors to follow
MODES = {"idle": Mode.IDLE, "stream": Mode.STREAM, "active": Mode.ACTIVE}


class _TooSlowError(Exception):
    """The firmware cannot stream at the sample rate, so it has no streaming power."""


def check_wiring(client: Client, meters: Sequence[Meter], clock: Clock) -> list[Trial]:
    """A short active and idle trial, which fail on a reversed, bypassed or misstated shunt.

    A plausible active current that does not fall when idle may be the firmware's doing, so it
    raises nothing here: `sleep_fault` finds it in the trials that are returned.
    """
    trials = []
    phases: tuple[Phase, ...] = ("active", "idle") if meters else ()
    for phase in phases:
        trials.append(_Taker(client, meters, clock, 0.0, None).take(phase))
        require_agreement(trials[-1:], [meter.info for meter in meters])
    return trials


def run_trials(
    client: Client,
    meters: Sequence[Meter],
    clock: Clock,
    stream_window: Callable[[], Streamed],
    *,
    done: Sequence[Trial] = (),
    count: int = TRIALS,
    seconds: float = TRIAL_SECONDS,
) -> Iterator[Trial]:
    """Yield the trials that `done` lacks. The phases take turns, so drift touches all alike."""
    taker, trials = _Taker(client, meters, clock, seconds, stream_window), list(done)
    origin = clock.now() - max((trial.started_s + trial.seconds for trial in done), default=0.0)
    taken, keeps_up = {(trial.index, trial.phase) for trial in done}, True
    for index, phase in product(range(count), PHASES):
        if (index, phase) in taken or (phase == "stream" and not keeps_up):
            continue
        try:
            trial = taker.take(phase)
        except _TooSlowError:
            keeps_up = False
            continue
        place = {"index": index, "started_s": trial.started_s - origin}
        trials.append(trial.model_copy(update=place))
        yield trials[-1]
    for phase in PHASES:
        if alike := [trial for trial in trials if trial.phase == phase]:
            require_agreement(alike, [meter.info for meter in meters])


@dataclass(frozen=True)
class _Taker:
    client: Client
    meters: Sequence[Meter]
    clock: Clock
    seconds: float
    stream_window: Callable[[], Streamed] | None

    def take(self, phase: Phase) -> Trial:
        """It leaves the board ready to stream."""
        return take_trial(phase, self.meters, lambda: self._attempt(phase))

    def _attempt(self, phase: Phase) -> tuple[Capture, int]:
        slowest = max(meter.info.reading_seconds for meter in self.meters)
        seconds = max(self.seconds, FEWEST_READINGS * slowest)
        self._enter(MODES[phase], f"before the {phase} phase")
        self.clock.sleep(SETTLE_SECONDS)
        with capture(self.meters, self.clock) as captured:
            windows = self._stream(captured.start + seconds) if phase == "stream" else 0
            # After a stream, wait for the reading that holds its last pulses.
            self.clock.sleep(1.5 * slowest if windows else seconds)
        self._enter(Mode.STREAM, f"during the {phase} phase")
        # A steady current may be read in part, but a stream's charge is summed over all of it.
        spoilt_by_gaps(captured.meter_with_gaps(0 if windows else captured.seconds / 2, slowest))
        return captured, windows

    def _stream(self, until: float) -> int:
        assert self.stream_window is not None
        windows = 0
        while self.clock.now() < until:
            streamed = self.stream_window()
            if not streamed.paced:
                raise _TooSlowError
            if streamed.attempts > 1:  # its charge would be counted as one window's
                raise SpoiltError("a window had to be replayed")
            windows += 1
        return windows

    def _enter(self, mode: Mode, when: str) -> None:
        if self.client.set_mode(mode).restarted:
            raise NoReplyError(  # on which a Connection records the restart, and tries again
                f"the board restarted {when} of the power trials; if it does so only with the "
                "meter in the lead, the drop across the shunt browns it out"
            )
