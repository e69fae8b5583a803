import numpy as np
import pytest

from hil.errors import FirmwareError, InputError
from hil.figures import Figure, Source
from hil.results.record.facts import Stage
from hil.testing import NO_CLASS, Board
from tests.support.tampering import open_tampered, values
from tests.support.toy_engine import SOURCE, continuous_engine, toy_engine, toy_window


@pytest.fixture
def board_run(tmp_path):
    with open_tampered(tmp_path, windows=1) as board_run:
        yield board_run


def test_a_window_gives_what_the_suite_records(board_run):
    board_run.run_stage(Stage.STREAM)
    (row,) = board_run.record.windows()
    board = Board(board_run.lend("test"))
    reply = board.stream(board_run.windows().samples[0].tolist())
    np.testing.assert_array_equal(reply.cycles, row["cycles"])
    assert (reply.label, reply.deadline_misses) == (row["float_class"], 0)


def test_another_engine_and_its_faults_stay_within_the_test(board_run):
    board = Board(board_run.lend("test"))
    board.flash(toy_engine())
    assert board.stream(toy_window(turns=50_000, length=4)).deadline_misses == 4
    board.flash(toy_engine(source=SOURCE.replace(">> 1", ">> 2")))
    with pytest.raises(FirmwareError, match="mismatch at sample 1"):
        board.stream(toy_window())
    board_run.run_stage(Stage.STREAM)
    assert (values(board_run)["bit_exact_windows"], values(board_run)["deadline_misses"]) == (1, 0)


@pytest.mark.parametrize(
    "window", [[1, 2, 3], [[1, 2]], [[0.5, 0, 0]], [[40_000, 0, 0]], [[np.nan, 0, 0]]]
)
def test_only_raw_counts_are_streamed(board_run, window):
    board = Board(board_run.lend("test"))
    with pytest.raises(InputError, match="a window"):
        board.stream(window)


def test_a_number_worked_out_from_modelled_power_is_modelled(board_run):
    board = Board(board_run.lend("test"))
    board.record("before", 1)
    with board.power() as power:
        board.wait(1)
    board.record("after", power.mw.value * 2, "mW")
    sources = {name: metric.source for name, metric in board_run.results().metrics.items()}
    assert (sources["before"], sources["after"]) == ("emulated", "modelled")


def test_a_figure_is_not_given_another_unit(board_run):
    board = Board(board_run.lend("test"))
    with pytest.raises(InputError, match="is in mW"):
        board.record("mine", Figure(5, "mW", Source.MODELLED), "W")


def test_a_power_block_inside_another_is_no_fault_of_the_rig(board_run):
    board = Board(board_run.lend("test"))
    with board.power():
        with pytest.raises(InputError, match="inside another"), board.power():
            pass
        board.wait(1)


def test_a_metric_over_its_budget_is_kept_and_fails(board_run):
    board = Board(board_run.lend("test"))
    with pytest.raises(FirmwareError, match=r"mine = 3 s .* budget of ≤ 2"):
        board.record("mine", 3, "s", max=2)
    assert board_run.results().metrics["mine"].verdict == "fail"


@pytest.mark.parametrize(("name", "value"), [("macro_f1", 1), ("<b>", 1), ("mine", np.inf)])
def test_a_metric_that_cannot_be_kept_is_refused(board_run, name, value):
    board = Board(board_run.lend("test"))
    with pytest.raises(InputError):
        board.record(name, value)
    assert board_run.record.own_metrics.read() == []


def test_a_reply_has_the_class_at_each_sample(board_run):
    board, samples = Board(board_run.lend("test")), toy_window(300, turns=0)
    reply = board.stream(samples[:5])
    assert reply.classes.tolist() == [NO_CLASS] * 4 + [reply.label]
    first, second = (board.stream(samples[at : at + 128]).label for at in (0, 128))
    held = board.stream_recording(samples).classes
    assert held.tolist() == [NO_CLASS] * 127 + [first] * 128 + [second] * 45

    board.flash(continuous_engine())
    true = (samples[:, 2] >> 8 & 3).tolist()
    assert board.stream(samples).classes.tolist() == true
    assert board.stream_recording(samples, calibrate=False).classes.tolist() == true
    for last_resting in (0, 1):
        samples[19, 2] = last_resting
        reply = board.stream_recording(samples)
        assert reply.classes.tolist() == [NO_CLASS] * 20 + true[20:]
        assert (reply.label, reply.calibration_refused) == (true[-1], bool(last_resting))
