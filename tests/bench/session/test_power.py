"""Power trials on a load of known charge, and on both emulated boards."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hil.bench.session.power import check_wiring, run_trials
from hil.bench.session.trial import TAKES
from hil.build.builder import build_image
from hil.errors import RigError
from hil.figures import Source
from hil.link.client import Client, NoReplyError
from hil.results.metrics.power import power_figures, sleep_fault
from hil.rig import load_rig, open_station
from tests.support.meters import plug_ina226
from tests.support.power import WINDOW_SECONDS, Load
from tests.support.toy_engine import toy_engine, toy_window


def take(load, meters, **options):
    return list(run_trials(load, meters, load.clock, load.stream_window, **options))


def figures(trials, meter):
    timing = {"window_cycles": 512_000, "clock_hz": 16e6, "window_seconds": WINDOW_SECONDS}
    return power_figures(trials, meter.info, cycles_source=Source.EMULATED, **timing)


def test_five_trials_of_ten_seconds_take_turns():
    load = Load()
    trials = take(load, [meter := load.meter()])
    assert [trial.phase for trial in trials] == ["idle", "stream", "active"] * 5
    assert min(trial.seconds for trial in trials) >= 10 - 1e-9
    found = figures(trials, meter)
    assert found["power_idle_mw"].value == pytest.approx(0.33)
    assert found["power_active_mw"].value == pytest.approx(16.5)
    assert found["power_stream_mw"].value == pytest.approx(load.stream_amps * 3300, rel=0.002)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(pause=st.floats(0, 1.5), slowness=st.floats(0.9, 1.1))
def test_neither_the_hosts_pauses_nor_the_meters_clock_move_streaming_power(pause, slowness):
    load = Load(idle=0, pause=pause)
    meter = load.meter(slowness=slowness)
    power = figures(take(load, [meter], count=1), meter)["power_stream_mw"]
    assert power.value == pytest.approx(load.stream_amps * 3300, rel=0.006)


def test_a_trial_with_a_replayed_window_is_retaken_and_counted():
    load = Load(idle=0)
    load.mishaps = [{}, {"attempts": 2}]
    trials = take(load, [meter := load.meter()], count=1)
    assert [trial.retries for trial in trials] == [0, 1, 0]
    power = figures(trials, meter)["power_stream_mw"]
    assert power.value == pytest.approx(load.stream_amps * 3300, rel=0.005)


def test_i2c_nacks_are_counted_and_change_no_figure(monkeypatch, tmp_path):
    outcomes = []
    for nack_rate in (0, 0.05):
        load = Load()
        adapter, table = plug_ina226(monkeypatch, tmp_path, load.clock, load.coulombs)
        meter, adapter.nack_rate = table.open(load.clock), nack_rate
        trials = take(load, [meter], count=2)
        assert sum(trial.retries for trial in trials) == adapter.nacks >= nack_rate * 1000
        outcomes.append(figures(trials, meter))
    assert outcomes[0] == outcomes[1]


def test_endless_replays_are_a_rig_fault():
    load = Load()
    load.mishaps = [{"attempts": 2}] * TAKES
    with pytest.raises(RigError, match=r"stream power trial failed.*replayed"):
        take(load, [load.meter()], count=1)


def test_a_stream_trial_with_a_gap_in_its_readings_is_retaken():
    load = Load(idle=0)
    meter, stream_window = load.meter(), load.stream_window

    def stalled_once():
        load.stream_window, timers, load.clock.timers = stream_window, load.clock.timers, []
        streamed = stream_window()
        timers[0][0], load.clock.timers = load.clock.now(), timers
        return streamed

    load.stream_window = stalled_once
    trials = list(run_trials(load, [meter], load.clock, lambda: load.stream_window(), count=1))
    assert [trial.retries for trial in trials] == [0, 1, 0]


def test_firmware_that_cannot_keep_the_rate_has_no_streaming_power():
    load = Load()
    load.mishaps = [{"paced": False, "attempts": 2}]
    found = figures(take(load, [meter := load.meter()], count=2, seconds=1), meter)
    assert set(found) == {"power_idle_mw", "power_active_mw", "energy_window_mj"}


def test_resuming_takes_only_what_is_missing_on_the_same_time_line():
    first, second = Load(), Load()
    done = take(first, [first.meter()], count=2, seconds=1)[:4]
    rest = take(second, [second.meter()], count=2, seconds=1, done=done)
    assert [(trial.index, trial.phase) for trial in rest] == [(1, "stream"), (1, "active")]
    assert rest[0].started_s >= done[-1].started_s + done[-1].seconds


@pytest.mark.parametrize(
    ("true_ohms", "cause"),
    [(-10, "reversed"), (0.01, "bypassed"), (14.4, "larger than stated"), (100, "overloaded")],
)
def test_bad_wiring_is_a_rig_fault(true_ohms, cause):
    load = Load()
    with pytest.raises(RigError, match=cause):
        check_wiring(load, [load.meter(true_ohms)], load.clock)


def test_a_board_fed_through_a_probe_line_is_a_rig_fault():
    load = Load(idle=-200e-6)
    with pytest.raises(RigError, match="probe line feeds"):
        check_wiring(load, [load.meter()], load.clock)


@pytest.mark.parametrize(("idle", "sleeps"), [(100e-6, True), (4.9e-3, False)])
def test_busy_waiting_is_the_firmwares_fault(idle, sleeps):
    load = Load(idle=idle)
    trials = check_wiring(load, [meter := load.meter()], load.clock)
    assert (sleep_fault(trials, meter.info) is None) == sleeps


def test_a_restart_is_not_passed_over():
    load = Load()
    load.restarted = True
    with pytest.raises(NoReplyError, match="restarted"):
        check_wiring(load, [load.meter()], load.clock)


def test_two_meters_that_agree_within_their_errors_pass():
    load = Load()
    trials = take(load, [load.meter(), load.meter(10.08, slowness=1.07)], count=1)
    assert {len(trial.readings) for trial in trials} == {2}


@pytest.mark.parametrize(
    ("flaw", "what"), [({"true_ohms": 11}, "active current"), ({"volts": 3.47}, "voltage")]
)
def test_two_meters_that_disagree_are_a_rig_fault(flaw, what):
    load = Load()
    with pytest.raises(RigError, match=f"disagree on the {what}"):
        check_wiring(load, [load.meter(), load.meter(**flaw)], load.clock)


@pytest.mark.parametrize(("name", "asleep"), [("msp430", "lpm3"), ("uno", "idle")])
def test_modelled_figures_equal_the_emulators_own_charge(name, asleep):
    with open_station(load_rig(None), name) as station:
        board, (meter,) = station.board, station.meters
        profile = station.board_type.profile_at(station.target.clock_hz)
        board.flash(build_image(toy_engine(), station.target))
        client, window, extra = Client(board), toy_window(128, turns=200), []
        idle = profile.states[asleep].amps

        def above_idle():
            return profile.coulombs(board.machine.power_seconds()) - idle * board.clock.now()

        def stream_window():
            before = above_idle()
            assert client.stream(window, 0.02, paced=True).complete
            extra.append(above_idle() - before)
            return Load(pause=0).stream_window()

        stream_window()
        trials = list(run_trials(client, [meter], board.clock, stream_window, count=1, seconds=0.4))
    found, millivolts = figures(trials, meter), profile.volts * 1e3
    assert {figure.source for figure in found.values()} == {Source.MODELLED}
    active = profile.states["active"].amps * millivolts
    assert found["power_active_mw"].value == pytest.approx(active, rel=0.001)
    stream = (idle + extra[-1] / WINDOW_SECONDS) * millivolts
    assert abs(found["power_stream_mw"].value - stream) < found["power_stream_mw"].uncertainty
    assert found["power_idle_mw"].bound == ("upper" if name == "msp430" else None)
