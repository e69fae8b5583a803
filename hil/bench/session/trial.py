"""One power trial, of the test firmware or of the application, taken again while it is spoilt."""

from collections.abc import Callable, Sequence

from hil.errors import InstrumentError
from hil.meters import Meter, MeterInfo
from hil.meters.capture import Capture
from hil.meters.checks import require_plausible
from hil.meters.trial import Phase, Trial

TAKES = 6


class SpoiltError(Exception):
    """The trial would give a wrong figure."""


def take_trial(
    phase: Phase, meters: Sequence[Meter], attempt: Callable[[], tuple[Capture, int]]
) -> Trial:
    """`attempt` gives what the meters saw, and how many windows were streamed meanwhile."""
    retries_before = _retries(meters)
    for retakes in range(TAKES):
        try:
            captured, windows = attempt()
        except SpoiltError as error:
            cause = error
            continue
        trial = Trial(
            phase=phase,
            index=0,
            started_s=captured.start,
            seconds=captured.seconds,
            readings=captured.readings(),
            windows=windows,
            retries=_retries(meters) - retries_before + retakes,
        )
        require_plausible(trial, [meter.info for meter in meters])
        return trial
    raise InstrumentError(
        f"the {phase} power trial failed {TAKES} times; the last time, {cause}; "
        "check the connections, the host's load, and the reading_seconds of a described meter"
    )


def spoilt_by_gaps(meter: MeterInfo | None) -> None:
    if meter:
        raise SpoiltError(f"{meter.identity} left gaps in its readings")


def _retries(meters: Sequence[Meter]) -> int:
    return sum(meter.retries for meter in meters)
