"""Faults of the rig that look like the firmware's, and the reverse."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from hil.errors import FirmwareError, RigError
from hil.isa.avr.emulator.chip import Avr
from hil.meters.ina226 import Ina226
from hil.plugin.suite import test_bench as suite
from hil.results.record.facts import EventKind, Stage
from tests.support.faults import NOTHING, FaultyBoard
from tests.support.tampering import open_tampered, values
from tests.support.toy_engine import SOURCE, toy_engine

SPIN = "(uint16_t)sample[0]; turns"


def kinds(board_run):
    return [event.kind for event in board_run.record.events.read()]


class HeldUp(FaultyBoard):
    """The host sends on time, but USB keeps part of the first window back for 0.4 s."""

    has_held = False

    def exchange(self, frames, **timing):
        if len(frames) <= 2 or self.has_held:
            return self._board.exchange(frames, **timing)
        self.has_held, machine = True, self._board.machine

        def send_late(frames, at):
            del machine.line.send
            machine.line.send(frames, np.where((at > at[20]) & (at < at[40]), at[40], at))

        machine.line.send = send_late
        return self._board.exchange(frames, **timing)


def test_usb_lateness_is_reported_apart_from_deadline_misses(tmp_path):
    with open_tampered(tmp_path, "uno", board=HeldUp, windows=2) as board_run:
        board_run.run_stage(Stage.STREAM)
    late, on_time = board_run.record.windows()["slowest_reply"]
    assert on_time < 0.005
    assert late == pytest.approx(0.382, 0.01)
    assert values(board_run)["reply_delay_max_ms"] == round(1e3 * float(late), 3)
    assert values(board_run)["deadline_misses"] == 0


def test_samples_that_usb_bunches_are_no_miss_of_a_step_that_keeps_the_period(tmp_path):
    engine = toy_engine(source=SOURCE.replace(SPIN, "8000; turns"))
    with open_tampered(
        tmp_path, "uno", board=HeldUp, engine=lambda _: engine, windows=1
    ) as board_run:
        board_run.run_stage(Stage.STREAM)
    assert 100_000 < values(board_run)["work_cycles_max"] < 320_000
    assert values(board_run)["deadline_misses"] == 0
    assert kinds(board_run) == [EventKind.PACING]


def test_a_host_that_is_busy_for_a_minute_does_not_lose_the_night(tmp_path):
    def busy_host(board):
        end = board.clock.now() + 60
        return FaultyBoard(board, ("stall" if board.clock.now() < end else None for _ in count()))

    with open_tampered(tmp_path, board=busy_host, windows=1) as board_run:
        board_run.run_stage(Stage.STREAM)
    assert board_run.results().complete


def test_an_image_that_hangs_as_it_starts_is_the_firmwares_fault(tmp_path):
    stuck = 'struct Stuck { Stuck() { for (;;) asm volatile (""); } } stuck;'
    engine = replace(toy_engine(), files={"toy.c": SOURCE, "stuck.cpp": stuck})
    with (
        open_tampered(tmp_path, engine=lambda _: engine) as board_run,
        pytest.raises(FirmwareError, match="hangs as it starts"),
    ):
        board_run.flash()


def test_a_sound_image_that_never_answers_points_at_the_jumpers(tmp_path):
    class Unwired(FaultyBoard):
        def exchange(self, frames, **timing):
            self._board.clock.sleep(timing["timeout"])
            return NOTHING

    with (
        open_tampered(tmp_path, board=Unwired) as board_run,
        pytest.raises(RigError, match="RXD and TXD jumpers"),
    ):
        board_run.flash()


def test_a_meter_on_another_load_is_a_rig_fault_before_any_window(tmp_path, monkeypatch):
    monkeypatch.setattr(Ina226, "_amps", lambda *_: 0.005)
    with (
        open_tampered(tmp_path, board=FaultyBoard) as board_run,
        pytest.raises(RigError, match="on another load"),
    ):
        board_run.run_stage(Stage.STREAM)
    assert not len(board_run.record.windows())


def test_a_meters_fault_is_retried_as_one_and_hides_no_restart(tmp_path, monkeypatch):
    def overload_as_the_board_restarts(meter, code):
        monkeypatch.undo()
        board_run._station.board.machine.reset()
        return meter._amps(0x7FFF)

    monkeypatch.setattr(Ina226, "_amps", overload_as_the_board_restarts)
    with open_tampered(tmp_path, board=FaultyBoard) as board_run:
        board_run.flash()
    assert kinds(board_run) == [EventKind.METER, EventKind.RESET]


def restarting(board_run, times):
    """The board restarts in its next few spells of stepping without pause."""
    client, left = board_run._connection.client, iter(range(times))
    set_mode = client.set_mode

    def set_mode_and_restart(mode):
        status = set_mode(mode)
        if mode == "active" and next(left, None) is not None:
            board_run._station.board.reset()
        return status

    client.set_mode = set_mode_and_restart


def test_a_restart_in_a_power_trial_is_on_record_and_costs_no_figure(tmp_path):
    with open_tampered(tmp_path, windows=1) as board_run:
        board_run.run_stage(Stage.STREAM)
        restarting(board_run, 1)
        board_run.run_stage(Stage.POWER)
        assert "power_active_mw" in values(board_run)
        with pytest.raises(FirmwareError, match="restarted unasked"):
            suite.test_stability(board_run)


def test_a_resume_does_not_erase_restarts_that_ended_the_power_trials(tmp_path):
    with open_tampered(tmp_path, windows=1) as board_run:
        board_run.run_stage(Stage.STREAM)
        restarting(board_run, 99)
        with pytest.raises(FirmwareError, match="browns it out"):
            board_run.run_stage(Stage.POWER)
    with open_tampered(tmp_path, windows=1) as board_run:
        board_run.run_stage(Stage.POWER)
    assert values(board_run)["board_resets"] == 3


def test_trials_from_before_a_zero_do_not_get_its_smaller_error(tmp_path):
    with open_tampered(tmp_path, windows=1) as board_run:
        board_run.run_stage(Stage.POWER)
    with open_tampered(tmp_path, windows=1) as board_run:
        assert len(board_run.record.trials.read()) == 3
        unzeroed = board_run._info.meters[0].model_copy(update={"offset_amps": 21e-6})
        board_run.record.save_info(board_run._info.model_copy(update={"meters": (unzeroed,)}))
    with open_tampered(tmp_path, windows=1) as board_run:
        assert not board_run.record.trials.read()
        assert len(board_run.record.windows()) == 1


def test_a_resumed_run_still_sets_the_deadline_by_the_boards_true_clock(tmp_path):
    def slow_resonator(board):
        return type(board)(board.target, Avr("atmega328p", 15_800_000, baud=board.baud))

    deadlines = []
    for _ in range(2):
        with open_tampered(tmp_path, "uno", board=slow_resonator, windows=1) as board_run:
            board_run._station.meters.clear()  # the modelled one is on the replaced emulator
            board_run.flash()
            deadlines.append(board_run._connection.client._clock_hz)
    assert deadlines == pytest.approx([15.8e6] * 2, rel=0.002)
