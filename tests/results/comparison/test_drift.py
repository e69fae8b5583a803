import numpy as np
import pytest

from hil.results.comparison.drift import find_drift
from hil.results.history import add_run, attach_baseline
from hil.results.judging import comparison
from hil.results.metrics.metric import Tolerance
from tests.support.runs import make_run, milliwatts


def drift_of(values, better="lower"):
    """Power with an uncertainty of 1 %, of which the scatter between nights is a small part."""
    return find_drift("power", list(values[:-1]), milliwatts(values[-1]), Tolerance(better=better))


def scatter(seed, nights, deviation):
    return 2 + np.random.default_rng(seed).normal(0, deviation, nights)


def test_a_drift_inside_the_uncertainty_is_caught():
    creep = np.linspace(0, 0.019, 30)
    assert sum(bool(drift_of(scatter(seed, 30, 0.002) + creep)) for seed in range(100)) >= 97


@pytest.mark.parametrize("deviation", [0.002, 0.01])
def test_scatter_is_seldom_taken_for_drift(deviation):
    assert sum(bool(drift_of(scatter(seed, 64, deviation))) for seed in range(1000)) <= 3


@pytest.mark.parametrize(
    "values",
    [
        [2] * 40,
        [2] * 15 + [2.015] * 15,  # one step, which the baseline allows
        [2] * 30 + [2.5],
        np.linspace(2, 1.9, 30),
        np.linspace(2, 2.001, 30),
        np.linspace(2, 2.1, 7),
        [*np.linspace(2, 2.1, 30), 2],  # mended tonight
    ],
)
def test_what_is_no_drift(values):
    assert drift_of(values) is None


def test_a_late_drift_and_a_falling_one_are_caught():
    assert drift_of([2.5] * 40 + list(np.linspace(2, 2.018, 10))).runs == 8
    assert drift_of(np.linspace(2, 1.9, 30), better="higher")


def test_a_new_baseline_forgives_only_a_drift_that_was_seen(tmp_path, hil):
    def night(number):
        run = make_run(tmp_path / f"{number}", {"step_cycles_max": 3400 + 5 * number}, night=number)
        attach_baseline(run, "msp430", None)
        add_run(run)
        found = comparison(run, "msp430")
        return found, hil("baseline", "accept", run, "-m", "nightly habit")

    for number in range(7):
        assert not night(number)[0].problems
    found, accepted = night(7)
    drift = "Step, worst: drifted by +30 cycles (+0.88 %) over 8 runs, to 3,435 cycles (measured)"
    assert found.problems == [drift]
    assert found.headline.startswith("1 slow drift, though within tolerance")
    assert f"Accepted: {drift}" in accepted
    assert not night(8)[0].problems
