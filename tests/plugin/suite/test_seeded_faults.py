"""The suite fails for the right reason, and for no other, on firmware with a known fault."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from hil.compiler import make_engine
from hil.errors import FirmwareError
from hil.instruction_set import built_in_targets
from hil.model.file import load_model
from hil.paths import DEFAULT_MODEL, FIRMWARE
from hil.plugin.suite import test_bench as suite
from tests.support.tampering import open_tampered, values
from tests.support.toy_engine import SOURCE, toy_engine

BOARDS = pytest.mark.parametrize("board", ["msp430", "uno"])
POWER = {"test_idle_power", "test_stream_power"}


def failures(board_run):
    found = {}
    for name, test in vars(suite).items():
        try:
            if name.startswith("test_"):
                test(board_run)
        except pytest.skip.Exception:
            pass
        except FirmwareError as error:
            found[name] = str(error)
    return found


@BOARDS
def test_sound_firmware_fails_nothing(tmp_path, board):
    with open_tampered(tmp_path, board) as board_run:
        assert failures(board_run) == {}


@BOARDS
def test_one_wrong_weight(tmp_path, board):
    model = load_model(DEFAULT_MODEL)
    last = model.u[-1].copy()
    last.flat[np.flatnonzero(last)[0]] *= -1
    wrong = make_engine(replace(model, u=(*model.u[:-1], last)), "tuned", built_in_targets()[board])

    def engine(right):
        return replace(wrong, reference=right.reference)

    with open_tampered(tmp_path, board, engine=engine) as board_run:
        found = failures(board_run)
    assert set(found) - {"test_float_agreement"} == {"test_bit_exact"}

    window = board_run.record.windows()["window"][0]
    samples = board_run._workload.dataset.test.samples[window][None]
    expected, actual = (it.reference(samples).states[0] for it in (board_run._engine, wrong))
    sample = np.flatnonzero((expected != actual).any(axis=1))[0]
    assert f"first in window {window}, sample {sample}:" in found["test_bit_exact"]
    assert f"expected state {expected[sample].tolist()}" in found["test_bit_exact"]
    assert f"actual state   {actual[sample].tolist()}" in found["test_bit_exact"]
    assert "warmup_median_samples" not in values(board_run)


@BOARDS
def test_a_step_that_overruns_the_period(tmp_path, board):
    def engine(right):
        rename = "hil_model_step"
        files = {name: text.replace(rename, "quick_step") for name, text in right.files.items()}
        files["slow.c"] = """
            #include "hil_model.h"
            void quick_step(const int16_t *sample);
            void hil_model_step(const int16_t *sample) {
                for (volatile uint16_t turns = 40000; turns; turns--) {}
                quick_step(sample);
            }"""
        return replace(right, files=files)

    with open_tampered(tmp_path, board, engine=engine, windows=2) as board_run:
        found = failures(board_run)
    window = board_run.record.windows()["window"][0]
    over_ms = values(board_run)["work_cycles_max"] / 16_000 - 20
    overran = f"256 of 256 steps overran the period of 20 ms, by up to {over_ms:.1f} ms"
    assert overran in found["test_deadlines"]
    assert f"first in window {window}, sample 0" in found["test_deadlines"]
    misses = board_run.results().metrics["deadline_misses"]
    assert (misses.value, misses.bound, values(board_run)["retries"]) == (256, None, 0)
    assert "above its bound" in found["test_cycles"]
    assert values(board_run)["step_cycles_max"] > 320_000
    assert set(found) - {"test_flash", "test_energy"} == {"test_deadlines", "test_cycles"}


@BOARDS
def test_busy_waiting(tmp_path, board):
    firmware = shutil.copytree(FIRMWARE, tmp_path / "firmware", ignore=lambda *_: [".pio"])
    main = firmware / "src" / "main.c"
    awake, count = re.subn(r"link_sleep\(\);", "", main.read_text())
    assert count == 1
    main.write_text(awake)
    with open_tampered(tmp_path / "run", board, firmware=firmware, windows=2) as board_run:
        found = failures(board_run)
    assert "busy-waits instead of sleeping" in found["test_idle_power"]
    assert set(found) == POWER


def test_a_float_kernel_with_the_wrong_classes_fails_on_one_window(tmp_path):
    model = load_model(DEFAULT_MODEL)
    upside_down = replace(model, head=-model.head, head_bias=-model.head_bias)
    wrong = make_engine(upside_down, "float", built_in_targets()["uno"])
    tampered = open_tampered(
        tmp_path,
        "uno",
        engine=lambda right: replace(wrong, float_reference=right.float_reference),
        kernel="float",
        windows=1,
    )
    with tampered as board_run, pytest.raises(FirmwareError, match="no window agrees"):
        suite.test_float_agreement(board_run)


def test_a_wrong_classifier_behind_a_right_state(tmp_path):
    engine = toy_engine(
        source=SOURCE.replace("1000 - 300", "1000 - 301").replace("sample[0];", "0;")
    )
    with open_tampered(tmp_path, engine=lambda _: engine, windows=1) as board_run:
        assert re.search(
            r"sample 127: outputs \[.*\], expected \[", failures(board_run)["test_bit_exact"]
        )
