"""Figures from trials that are written out by hand."""

import pytest

from hil.budgets import Budget, Standing
from hil.figures import Source
from hil.meters import MeterInfo
from hil.meters.battery import Battery
from hil.meters.trial import Reading, Trial
from hil.results.metrics.power import power_figures

INFO = MeterInfo(
    identity="meter",
    source=Source.MEASURED,
    measures="chip",
    shunt_ohms=10,
    full_scale_amps=0.008,
    reading_seconds=0.1,
    offset_amps=1e-6,
    gain_error=0.001,
    shunt_tolerance=0.01,
    volts_error=0.002,
)
ACTIVE = [4.98e-3, 5.0e-3, 5.0e-3, 5.01e-3, 5.02e-3]


def figures(idle=10e-6, stream=110e-6, info=INFO, cycles_source=Source.MEASURED, **more):
    trials = [
        Trial(
            phase=phase,
            index=index,
            started_s=0,
            seconds=12.8,
            readings=(Reading(amps=amps, volts=3.0, seconds=12.8),),
            windows=4 * (phase == "stream"),
        )
        for index, active in enumerate(ACTIVE)
        for phase, amps in {"idle": idle, "stream": stream, "active": active}.items()
    ]
    timing = {"window_cycles": 320_000, "clock_hz": 16e6, "window_seconds": 2.56}
    return power_figures(trials, info, cycles_source=cycles_source, **timing, **more)


def test_power_is_the_median_with_offset_gain_shunt_spread_and_voltage_errors():
    power = figures()["power_active_mw"]
    assert power.value == pytest.approx(15)
    assert power.uncertainty == pytest.approx(3 * (0.001 + 0.005 + 0.05 + 0.02) + 0.03)
    verdicts = [Budget(max=limit).judge(power) for limit in (14.7, 15.1, 15.3)]
    assert verdicts == [Standing.FAIL, Standing.UNDECIDED, Standing.PASS]


def test_energy_is_given_for_inference_alone_and_for_the_whole_stream():
    found = figures(clock_uncertainty_hz=160e3)
    assert found["energy_window_mj"].value == pytest.approx(15 * 0.02)
    assert found["energy_window_mj"].uncertainty == pytest.approx(0.258 * 0.02 + 0.3 * 0.01)
    # 100 µA above idle for 12.8 s, drawn within the 10.24 s of four windows.
    assert found["power_stream_mw"].value == pytest.approx(0.135 * 3)
    assert found["energy_stream_window_mj"].value == pytest.approx(0.135 * 3 * 2.56)


@pytest.mark.parametrize(("cell_volts", "usable_volts"), [(3.7, 3.0), (1.5, 1.5)])
def test_battery_life_is_for_the_stated_cell(cell_volts, usable_volts):
    life = figures(battery=Battery(name="mine", capacity_mah=100, volts=cell_volts))
    assert life["battery_life_streaming_days"].value == pytest.approx(
        100 * usable_volts / 0.405 / 24
    )
    assert "mine (100 mAh" in life["battery_life_streaming_days"].note


@pytest.mark.parametrize("amps", [0.0, -0.5e-6, 0.6e-6])
def test_a_current_under_the_floor_is_a_bound_and_so_is_all_that_follows_from_it(amps):
    found = figures(idle=amps, stream=amps, battery=Battery())
    idle = found["power_idle_mw"]
    assert idle.amount.startswith("< ")
    assert idle.value >= (max(amps, 0) + 1e-6) * 3000
    assert found["energy_stream_window_mj"].bound == "upper"
    assert found["battery_life_streaming_days"].bound == "lower"


@pytest.mark.parametrize(("measures", "words"), [("chip", "chip alone"), ("board", "whole board")])
def test_every_figure_says_what_it_covers(measures, words):
    found = figures(info=INFO.model_copy(update={"measures": measures}), battery=Battery())
    assert len(found) == 6
    for name, figure in found.items():
        link = "link on" if "stream" in name or "battery" in name else "link silent"
        assert f"{words}, {link}; median of 5 trials" in figure.note


def test_energy_takes_the_weaker_source():
    found = figures(cycles_source=Source.EMULATED)
    assert found["power_active_mw"].source is Source.MEASURED
    assert found["energy_window_mj"].source is Source.EMULATED
