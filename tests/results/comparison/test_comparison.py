import shutil

import pytest

from hil.budgets import Budget, Judged
from hil.errors import InputError
from hil.figures import Figure, Source
from hil.options import Options
from hil.results.comparison.changes import Kind
from hil.results.history import attach_baseline, check_baseline
from hil.results.judging import comparison
from hil.results.record.folder import RunRecord
from tests.support.runs import DATA, METER, make_run, milliwatts


@pytest.fixture
def compare(tmp_path):
    def run(before=None, after=None, **changed):
        old, new = make_run(tmp_path / "old", before), make_run(tmp_path / "new", after, **changed)
        attach_baseline(new, "msp430", old)
        return comparison(new, "msp430")

    return run


def own(value, unit="ms", **limits):
    return Judged.of(Figure(value, unit, Source.MEASURED), Budget(**limits) if limits else None)


@pytest.mark.parametrize(
    ("name", "before", "after", "kind"),
    [
        ("float_agreement_windows", 3397, 3396, Kind.REGRESSION),
        ("float_agreement_windows", 3397, 3398, Kind.IMPROVEMENT),
        ("bit_exact_windows", 3399, 3398, Kind.REGRESSION),
        ("deadline_misses", 0, 1, Kind.REGRESSION),
        ("step_cycles_max", 3400, 3400, Kind.SAME),
        ("step_cycles_max", 3400, 3434, Kind.WITHIN),
        ("step_cycles_max", 3400, 3435, Kind.REGRESSION),
        ("step_cycles_max", 3400, 3365, Kind.IMPROVEMENT),
        ("flash_bytes", 6000, 6061, Kind.REGRESSION),
        ("clock_mhz", 16, 16 + 1e-14, Kind.SAME),
        ("macro_f1", 0.95, 0.948, Kind.WITHIN),
        ("macro_f1", 0.95, 0.947, Kind.REGRESSION),
        ("host_jitter_p99_ms", 0.5, 3, Kind.UNJUDGED),
        ("power_stream_mw", milliwatts(2), milliwatts(2.019), Kind.WITHIN),
        ("power_stream_mw", milliwatts(2), milliwatts(2.021), Kind.REGRESSION),
        ("power_stream_mw", milliwatts(2), milliwatts(2.04, 0.05), Kind.WITHIN),
        ("power_stream_mw", milliwatts(2), None, Kind.REGRESSION),
        ("host_jitter_p99_ms", 0.5, None, Kind.MISSING),
        ("wake-up", own(5, max=9), None, Kind.REGRESSION),
        ("wake-up", own(5, max=9), own(6), Kind.REGRESSION),
        ("power_stream_mw", None, milliwatts(2), Kind.NEW),
        ("power_idle_mw", milliwatts(0.1, bound="upper"), milliwatts(0.2), Kind.REGRESSION),
        ("power_idle_mw", milliwatts(0.1, bound="upper"), milliwatts(0.05), Kind.WITHIN),
        ("power_idle_mw", milliwatts(0.05), milliwatts(0.2, bound="upper"), Kind.WITHIN),
        ("power_idle_mw", milliwatts(0.5), milliwatts(0.2, bound="upper"), Kind.IMPROVEMENT),
        ("wake-up", own(5, max=9), own(6, max=9), Kind.REGRESSION),
        ("wake-up", own(5, min=1), own(6, min=1), Kind.IMPROVEMENT),
        ("wake-up", own(-5, max=9), own(-4.99, max=9), Kind.WITHIN),
        ("wake-up", own(5), own(6), Kind.UNJUDGED),
        ("wake-up", own(5, max=9), own(5000, "µs", max=9000), Kind.REGRESSION),
    ],
)
def test_each_change_gets_its_verdict(compare, name, before, after, kind):
    found = compare({name: before}, {name: after})
    assert {change.name: change.kind for change in found.changes}[name] is kind
    assert found.fails == (kind is Kind.REGRESSION)


def test_a_regression_says_how_much_and_from_where(compare):
    found = compare(after={"step_cycles_max": 3570}, run={"kernel": "portable"})
    assert found.headline == f"1 regression against {found.baseline.run}"
    assert found.problems == [
        "Step, worst: 3,400 cycles (measured) to 3,570 cycles (measured), "
        "+170 cycles (+5.0 %); the tolerance is 34 cycles"
    ]
    assert found.notes == ["kernel: tuned to portable"]


def test_a_figure_that_the_baseline_lacks_is_in_the_headline(compare):
    assert "1 figure not in the baseline" in compare(before={"power_stream_mw": None}).headline


def test_a_figure_of_a_stage_that_did_not_finish_is_not_checked(compare):
    found = compare(after={"power_stream_mw": None}, complete=False)
    assert [change.name for change in found.of_kind(Kind.MISSING)] == ["power_stream_mw"]


def test_the_largest_regressions_come_first(compare):
    found = compare(after={"step_cycles_mean": 3100, "step_cycles_max": 6800, "macro_f1": None})
    names = [change.name for change in found.regressions]
    assert names == ["macro_f1", "step_cycles_max", "step_cycles_mean"]


def test_of_a_partial_run_only_static_figures_are_judged(compare):
    grown = Figure(7000, "B", Source.STATIC)
    found = compare(after={"bit_exact_windows": 12, "flash_bytes": grown}, complete=False)
    assert [change.name for change in found.regressions] == ["flash_bytes"]
    assert found.headline.startswith("Only partly compared")


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"board": {"source": Source.EMULATED}}, r"source \(measured against emulated\)"),
        ({"board": {"identity": {"port": "usb:9"}}}, "board .*usb:1234 against .*usb:9"),
        ({"board": {"clock_hz": 8_000_000}}, r"clock \(16 MHz against 8 MHz\)"),
        ({"board": {"baud": 115200}}, "link"),
        ({"board": {"meters": ()}}, "meter"),
        ({"board": {"meters": (METER.model_copy(update={"shunt_ohms": 1}),)}}, "10 Ω against 1 Ω"),
        ({"run": {"data": DATA.model_copy(update={"sha256": "e" * 64})}}, "data"),
        ({"run": {"data": DATA.model_copy(update={"windows": 20})}}, "3,399 .* against 20"),
        ({"run": {"pace": "burst"}}, "pace"),
    ],
)
def test_a_baseline_of_another_kind_is_refused(compare, changed, named):
    with pytest.raises(InputError, match=f"not comparable.*{named}"):
        compare(**changed)


def test_renamed_data_is_the_same_data(compare):
    assert compare(run={"data": DATA.model_copy(update={"name": "copy"})}).conclusive


@pytest.mark.parametrize(
    ("flawed", "named"),
    [
        ({"complete": False}, "partial"),
        ({"complete": False, "fault": "firmware"}, "partial"),
        ({"interrupted": True}, "partial"),
        ({"killed": True}, "not finished"),
        ({"fault": "rig"}, "rig fault"),
        ({"boards": ("uno",)}, "unknown board 'msp430'"),
    ],
)
def test_a_baseline_is_a_complete_run_of_that_board(tmp_path, flawed, named):
    with pytest.raises(InputError, match=named):
        attach_baseline(make_run(tmp_path / "new"), "msp430", make_run(tmp_path / "old", **flawed))


def test_most_faults_of_a_baseline_show_before_any_board_is_opened(tmp_path):
    old = make_run(tmp_path / "old", boards=("uno", "msp430"), fault="rig")
    run = RunRecord(old).info().model_copy(update={"options": Options(baseline=old)})
    with pytest.raises(InputError, match="msp430: it had a rig fault"):
        check_baseline(run)
    check_baseline(run.model_copy(update={"boards": ("uno",)}))
    with pytest.raises(InputError, match=r"pace \(realtime against burst\)"):
        check_baseline(run.model_copy(update={"boards": ("uno",), "pace": "burst"}))


def test_a_run_is_not_its_own_baseline(tmp_path):
    run = make_run(tmp_path / "run")
    with pytest.raises(InputError, match="this very run"):
        attach_baseline(run, "msp430", run)


def test_the_verdict_needs_only_the_runs_folder(compare, tmp_path):
    first = compare(after={"step_cycles_max": 3500})
    shutil.rmtree(tmp_path / "old")
    (tmp_path / "tolerances.toml").write_text("tolerances.step_cycles_max.percent = 50")
    for explicit in (None, tmp_path / "old"):  # as on a resume
        attach_baseline(tmp_path / "new", "msp430", explicit)
        assert comparison(tmp_path / "new", "msp430").problems == first.problems != []


def test_tolerances_are_settable(compare, tmp_path):
    (tmp_path / "tolerances.toml").write_text(
        "[tolerances]\nstep_cycles_max = { percent = 10 }\nstep_cycles_mean = { amount = 0 }\n"
        'hits = { better = "higher", amount = 2 }\ndeadline_misses = { better = "neither" }\n'
    )
    after = {"step_cycles_max": 3700, "step_cycles_mean": 3001, "deadline_misses": 4}
    found = compare({"hits": own(10)}, after | {"hits": own(7)})
    assert {change.name for change in found.regressions} == {"step_cycles_mean", "hits"}


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("step_cycle_max = { percent = 1 }", "did you mean 'step_cycles_max'"),
        ("step_cycles_max = { percnt = 1 }", "did you mean 'percent'"),
        ("step_cycles_max = { percent = -1 }", "greater than or equal to 0"),
        ("step_cycles_max = { percent = nan }", "finite"),
    ],
)
def test_bad_tolerances_are_named(compare, tmp_path, monkeypatch, line, named):
    (tmp_path / "mine.toml").write_text(f"[tolerances]\n{line}")
    monkeypatch.setenv("HIL_TOLERANCES", "mine.toml")
    with pytest.raises(InputError, match=f"mine.toml.*{named}"):
        compare()
