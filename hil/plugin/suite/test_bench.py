"""The tests of every board. Each runs the stage that it needs, and shows what one check found.

They decide nothing: the verdict comes from the record, so leaving one out hides no fault.
"""

import pytest

from hil.bench.board_run import BoardRun


def _skip_for(reason: str) -> None:
    if reason:
        pytest.skip(reason)


def test_bit_exact(hil_board_run: BoardRun) -> None:
    """Every hidden state and output equals the integer reference's, and so every other chip's."""
    _skip_for(hil_board_run.check("bit_exact"))


def test_float_agreement(hil_board_run: BoardRun) -> None:
    """The board's class is the FP32 model's."""
    _skip_for(hil_board_run.check("float_agreement"))


def test_accuracy(hil_board_run: BoardRun) -> None:
    """The board's classes are better than chance, and meet their budget."""
    _skip_for(hil_board_run.check("accuracy"))


def test_warmup(hil_board_run: BoardRun) -> None:
    """How many samples a window takes to settle on its class."""
    _skip_for(hil_board_run.check("warmup"))


def test_reaction(hil_board_run: BoardRun) -> None:
    """On recordings: how soon the class follows a change, and how often it changes wrongly."""
    _skip_for(hil_board_run.check("reaction"))


def test_cycles(hil_board_run: BoardRun) -> None:
    """No step exceeds its budget, or the kernel's static bound."""
    _skip_for(hil_board_run.check("cycles"))


def test_idle_power(hil_board_run: BoardRun) -> None:
    """The board sleeps when it has nothing to do."""
    _skip_for(hil_board_run.check("idle_power"))


def test_stream_power(hil_board_run: BoardRun) -> None:
    _skip_for(hil_board_run.check("stream_power"))


def test_active_power(hil_board_run: BoardRun) -> None:
    _skip_for(hil_board_run.check("active_power"))


def test_energy(hil_board_run: BoardRun) -> None:
    _skip_for(hil_board_run.check("energy"))


def test_application(hil_board_run: BoardRun) -> None:
    """The standalone application sleeps, loses no sample, and gives the reference's classes."""
    _skip_for(hil_board_run.check("application"))


def test_battery_life(hil_board_run: BoardRun) -> None:
    """The standalone application's power, sensor included, and what a cell makes of it."""
    _skip_for(hil_board_run.check("battery_life"))


def test_flash(hil_board_run: BoardRun) -> None:
    _skip_for(hil_board_run.check("flash"))


def test_ram(hil_board_run: BoardRun) -> None:
    """Static data and the deepest stack of the stream."""
    _skip_for(hil_board_run.check("ram"))


def test_deadlines(hil_board_run: BoardRun) -> None:
    """By the board's own timer, each sample's work ends within the period."""
    _skip_for(hil_board_run.check("deadlines"))


def test_stability(hil_board_run: BoardRun) -> None:
    """The board neither restarted nor hung, even in a window that was then replayed."""
    _skip_for(hil_board_run.check("stability"))


def test_rig(hil_board_run: BoardRun) -> None:
    """The host kept the rate, and the link needed few retries."""
    _skip_for(hil_board_run.check("rig"))


def test_baseline(hil_board_run: BoardRun) -> None:
    """Nothing is worse than in the baseline. Runs with --hil-baseline, and every night."""
    _skip_for(hil_board_run.check_baseline())
