"""A board beside its emulator. The board is an emulator too, so that its figures can be bent."""

from contextlib import contextmanager
from itertools import count

import pytest

from hil.paths import FIXTURES
from hil.results.record.facts import Stage
from hil.results.report import summary_html
from hil.rig import RigBoard
from tests.support.tampering import open_tampered


@pytest.fixture
def as_real(tmp_path, monkeypatch):
    @contextmanager
    def as_real(name="msp430", **options):
        with open_tampered(tmp_path, name, **options) as run:
            monkeypatch.setattr(RigBoard, "emulated", False)
            yield run

    return as_real


@pytest.mark.parametrize("name", ["msp430", "uno"])
def test_the_same_chip_agrees_in_cycles_and_in_power(as_real, name):
    with as_real(name) as run:
        run.run_stage(Stage.POWER)
        found = run.results().emulator
    assert found.summary == "stand-in and emulator agree cycle for cycle in 387 engine calls"
    assert found.power["power_active_mw"].percent == pytest.approx(0, abs=0.1)
    assert found.power["power_stream_mw"].percent == pytest.approx(0, abs=5)
    assert found.power["power_active_mw"].profile.source == "modelled"


def test_a_recording_is_compared_from_its_start_without_its_calibration(as_real):
    with as_real(model=FIXTURES / "wearable.json") as run:
        run.run_stage(Stage.STREAM)
        found = run.results().emulator
    assert (found.compared, found.differing) == (3 * 128 - 150, 0)


def test_a_difference_names_its_first_step_and_fails_nothing(as_real, tmp_path):
    with as_real() as run:
        run.flash()
        client, numbers = run._connection.client, count()
        stream = client.stream

        def on_other_silicon(*arguments, **options):
            reply = stream(*arguments, **options)
            reply.cycles[[5, 9]] -= next(numbers) == 1
            return reply

        client.stream = on_other_silicon
        run.run_stage(Stage.STREAM)
        found, window = run.results().emulator, run._workload.chosen[1]
        assert not run.findings("cycles") + run.findings("exact")
    first = found.first_difference
    assert (found.differing, first.place) == (2, f"window {window}, sample 5")
    assert first.board_cycles == first.emulator_cycles - 1
    assert f"differ in 2 of 387 engine calls, first at window {window}" in summary_html(tmp_path)


def test_an_emulated_board_is_not_compared_with_itself(tmp_path):
    with open_tampered(tmp_path, windows=1) as run:
        run.run_stage(Stage.STREAM)
        assert run.results().emulator is None
    assert "against emulator" not in summary_html(tmp_path)
