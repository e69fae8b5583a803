"""What the emulator predicts for a real board, so that the run can hold one against the other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from hil.bench.session.connection import Connection
from hil.bench.session.follower import Follower
from hil.bench.session.power import MODES, SETTLE_SECONDS
from hil.bench.session.preflight import WINDOWS, Preflight
from hil.bench.session.workload import Workload
from hil.emulators.machine import Machine
from hil.errors import HilError
from hil.link.replies import WindowReply
from hil.meters.checks import supply_volts
from hil.meters.profile import Profile
from hil.meters.trial import PHASES, Phase
from hil.results.record.prediction import EmulatedWindow, Prediction
from hil.rig import Station
from hil.wirelog import WireLog

STEADY_SECONDS = 0.1


def predict(station: Station, flight: Preflight, workload: Workload) -> Prediction:
    """Go on with the preflight's emulator. What fails here is left out, and fails nothing."""
    twin = Connection(replace(station, board=flight.board, log=WireLog()), lambda event: None)
    replies: list[WindowReply] = []
    with suppress(HilError):
        replies = _first_of_recording(twin, workload) if workload.tracks else flight.replies

    milliwatts: dict[Phase, float] = {}
    if station.meters:
        volts, clock_hz = supply_volts(station.meters[0]), station.target.clock_hz
        profile = station.entry.profile.at(clock_hz, volts)
        window = workload.dataset.test.one(workload.chosen[0])
        stream = partial(twin.client.stream, window, workload.period, paced=True)
        wait = partial(flight.board.clock.sleep, STEADY_SECONDS)
        for phase in PHASES:
            with suppress(HilError):  # such as a rate that the link cannot carry
                twin.client.set_mode(MODES[phase])
                flight.board.clock.sleep(SETTLE_SECONDS)
                action = stream if phase == "stream" else wait
                milliwatts[phase] = _amps(flight.board.machine, profile, action) * volts * 1e3
    return Prediction(
        emulator=flight.board.machine.name,
        windows=tuple(
            EmulatedWindow(cycles=reply.cycles.tolist(), result_cycles=reply.result_cycles)
            for reply in takewhile(lambda reply: reply.complete, replies)
        ),
        milliwatts=milliwatts,
    )


def _first_of_recording(twin: Connection, workload: Workload) -> list[WindowReply]:
    track, length = workload.tracks[0], workload.window
    follower = Follower(twin, workload.period, length, paced=False)
    parts = follower.follow(track.samples[: WINDOWS * length], None, calibrate=track.calibrate)
    return [part.reply for part in parts]


def _amps(machine: Machine, profile: Profile, action: Callable[[], object]) -> float:
    start, before = machine.now, profile.coulombs(machine.power_seconds())
    action()
    return (profile.coulombs(machine.power_seconds()) - before) / (machine.now - start)
