"""Whatever the rig does, a run ends in the right figures or in a failure that says whose it is."""

import errno
import os
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np
import pytest

from hil.build.builder import build_image
from hil.errors import FirmwareError, RigError
from hil.plugin.suite import test_bench as suite
from hil.results.record.facts import EventKind, Stage
from tests.support.faults import STREAM_FAULTS, FaultyBoard
from tests.support.tampering import open_tampered, values
from tests.support.toy_engine import toy_engine

OBSERVED = ["window", "outputs", "checksums", "cycles", "missed", "misses", "result_cycles"]
# Figures of the rig, and those that depend on when an interrupt happened to come.
MAY_MOVE = {"retries", "link_errors", "board_resets", "board_hangs", "clock_mhz"}
MAY_MOVE |= {"work_cycles_max", "ram_bytes", "reply_delay_max_ms"}


def stream(folder, name="msp430", **settings):
    with open_tampered(folder, name, **settings) as board_run:
        board_run.run_stage(Stage.STREAM)
    return board_run


def assert_same_figures(board_run, clean):
    for field in OBSERVED:
        np.testing.assert_array_equal(
            board_run.record.windows()[field], clean.record.windows()[field]
        )
    ours, theirs = values(board_run), values(clean)
    assert {n: ours[n] for n in ours.keys() - MAY_MOVE} == {
        n: theirs[n] for n in theirs.keys() - MAY_MOVE
    }


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return stream(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("fault", STREAM_FAULTS)
def test_a_fault_costs_a_counted_retry_and_no_figure(tmp_path, clean, fault):
    board_run = stream(
        tmp_path, board=partial(FaultyBoard, faults=[None, fault, None, fault], seed=1)
    )
    assert_same_figures(board_run, clean)
    found = values(board_run)
    assert 1 <= found["retries"] <= 2
    assert found["board_resets"] == (2 if fault == "reset" else 0)
    assert found["board_hangs"] == (2 if fault == "hang" else 0)


@pytest.mark.parametrize("fault", ["reset", "hang"])
def test_a_replay_does_not_erase_a_crash(tmp_path, fault):
    board_run = stream(tmp_path, board=partial(FaultyBoard, faults=[fault]))
    window = board_run.record.windows()["window"][0]
    with pytest.raises(FirmwareError, match=f"first in window {window}: the board"):
        suite.test_stability(board_run)


@pytest.mark.parametrize(
    ("fault", "error"),
    [("stall", RigError), ("unplug", RigError), ("reset", FirmwareError), ("hang", FirmwareError)],
)
def test_a_fault_that_stays_ends_the_run_and_keeps_what_came_before(tmp_path, fault, error):
    faults = [None, None, *repeat(fault, 100)]
    with open_tampered(tmp_path, board=partial(FaultyBoard, faults=faults)) as board_run:
        with pytest.raises(error, match="failed 8 times"):
            board_run.run_stage(Stage.STREAM)
        assert values(board_run)["windows"] == 2
        assert not board_run.results().complete


def test_too_many_retries_are_a_rig_fault(tmp_path):
    board_run = stream(tmp_path, board=partial(FaultyBoard, faults=["stall", "stall", None] * 4))
    with pytest.raises(RigError, match=r"(?s)Retries .* = 8 .*the host sent a sample"):
        suite.test_rig(board_run)


def once(statement):
    """A toy engine that does this at the tenth step after it boots, and never again."""
    engine = toy_engine()
    marker = "void hil_model_step(const int16_t *sample) {\n"
    spin = "for (volatile uint16_t turns = (uint16_t)sample[0]; turns; turns--) {}"
    extra = f"static uint8_t steps; if (steps < 99 && ++steps == 10) {{ {statement} }}"
    source = engine.files["toy.c"].replace(spin, extra)
    assert marker in source
    assert extra in source
    return lambda _: replace(engine, files={"toy.c": source})


@pytest.mark.parametrize(
    ("statement", "test", "words"),
    [
        ("hil_model_state[3] ^= 4;", suite.test_bit_exact, "sample 9: state checksum"),
        (
            "for (volatile uint32_t n = 0; n < 20000; n++) {}",
            suite.test_deadlines,
            "(?s)1 of 512 steps overran .* sample 9",
        ),
    ],
)
def test_a_replay_does_not_erase_what_the_firmware_did(tmp_path, statement, test, words):
    with open_tampered(
        tmp_path, board=partial(FaultyBoard, faults=["stall"], seed=0), engine=once(statement)
    ) as board_run:
        board_run._connection.flash(board_run._image)
        board_run._done["checks"] = None  # the wiring check would use up the one bad step
        board_run.run_stage(Stage.STREAM)
    rows = board_run.record.windows()
    assert (rows["checksums"] == rows["expected_checksums"]).all()
    assert not rows["misses"].any()
    with pytest.raises(FirmwareError, match=words):
        test(board_run)


@pytest.mark.parametrize("fault", ["fails", "lies"])
def test_flashing_is_tried_again_but_not_for_ever(tmp_path, clean, fault):
    def holding_another_image(flashes):
        def wrap(board):
            board.flash(build_image(toy_engine(), board.target))
            return FaultyBoard(board, flashes=flashes)

        return wrap

    board_run = stream(tmp_path / "twice", board=holding_another_image([fault] * 2))
    assert_same_figures(board_run, clean)
    assert [event.kind for event in board_run.record.events.read()] == [EventKind.FLASH] * 2
    words = "gave up" if fault == "fails" else "the board runs build"
    with pytest.raises(RigError, match=f"flashing failed 3 times: .*{words}"):
        stream(tmp_path / "always", board=holding_another_image(repeat(fault)))


def test_a_full_disk_is_a_rig_fault_and_the_run_goes_on_afterwards(tmp_path, clean, monkeypatch):
    write, row_bytes = os.pwrite, clean.record.windows().dtype.itemsize
    limit = (clean.record.path / "windows.npy").stat().st_size - int(1.5 * row_bytes)

    def write_what_fits(descriptor, data, offset):
        if offset >= limit:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, data[: limit - offset], offset)

    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", write_what_fits)
        with pytest.raises(RigError, match=r"No space left"):
            stream(tmp_path)
    assert len(np.load(tmp_path / "msp430" / "windows.npy")) == 2
    assert_same_figures(stream(tmp_path), clean)


@pytest.mark.slow
@pytest.mark.parametrize("pace", ["realtime", "burst"])
@pytest.mark.parametrize("name", ["msp430", "uno"])
def test_a_thousand_faults_give_no_wrong_figure(tmp_path, name, pace):
    random = np.random.default_rng(7)
    # Up to four in a row, then an attempt that is left alone.
    bursts = (random.choice(STREAM_FAULTS, random.integers(2, 5)).tolist() for _ in range(500))
    faults = [fault for burst in bursts for fault in [*burst, None]]
    settings = {"windows": 500, "pace": pace}
    clean = stream(tmp_path / "clean", name, **settings)
    faulty = partial(FaultyBoard, faults=faults, chatter=0.03, seed=7)
    board_run = stream(tmp_path / "faulty", name, board=faulty, **settings)

    injected, found = board_run._station.board.injected, values(board_run)
    assert injected.total() >= 1000
    assert min(injected[fault] for fault in STREAM_FAULTS) >= 50
    assert_same_figures(board_run, clean)
    assert (found["board_resets"], found["board_hangs"]) == (injected["reset"], injected["hang"])
    assert found["retries"] >= injected["reset"] + injected["hang"] + injected["unplug"]
