"""What the report says of made-up records whose figures are known."""

import html
import re

import numpy as np
import pytest

from hil.budgets import Budget
from hil.cli import main
from hil.figures import Figure, Source
from hil.meters.wakeups import Wakeups
from hil.results.history import attach_baseline
from hil.results.judging import run_results
from hil.results.record.facts import Event, EventKind, OwnMetric
from hil.results.record.folder import RunRecord
from hil.results.report import rebuild, summary_html, title
from hil.results.report.board_view import board_views
from hil.results.report.sections import accuracy, power, timing
from hil.results.summary import load_results
from tests.support.records import failed, make_record, make_rows
from tests.support.runs import METER


def said(folder, section=None):
    """The words of the first screen, or of one section."""
    page = summary_html(folder).partition("</style>\n<main")[2]
    part = page.partition(f'<h2 id="{section}"')[2] if section else page
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part.partition("<h2")[0])).split())


def view(folder):
    return board_views(RunRecord(folder), run_results(RunRecord(folder)))[0]


@pytest.mark.parametrize(
    ("how", "word"),
    [
        ({}, "Passed"),
        ({"tests": [failed("a", fault="rig"), failed("b")], "exit_code": 1}, "Failed"),
        ({"tests": [failed("a", fault="rig")], "exit_code": 6}, "Rig fault"),
        ({"tests": [failed("a", fault="regression")], "exit_code": 7}, "Regression"),
        ({"tests": [failed("a", fault="undecided")], "exit_code": 8}, "Undecided"),
        ({"tests": [failed("a")], "exit_code": 2}, "Failed"),
        ({"exit_code": 2}, "Partial"),
        ({"exit_code": 3}, "Internal error"),
        ({"board": {"budgets": {"flash_bytes": Budget(max=1)}}}, "Failed"),
        ({"killed": True}, "Unfinished"),
        ({"data": {"windows": 21}}, "Partial"),
    ],
)
def test_only_a_whole_run_with_nothing_against_it_has_passed(tmp_path, how, word):
    results = run_results(RunRecord(make_record(tmp_path, **how)))
    assert title(results) == f"{word}: msp430, 2026-03-01 22:00 UTC"


def test_the_first_screen_gives_boards_data_and_baseline(tmp_path):
    real = said(make_record(tmp_path / "a"))
    assert "msp430 on real hardware" in real
    assert "HAPT , all 20 test windows" in real
    assert "No baseline" in real
    assert "No regression" not in real
    made_up = {"kind": "generated", "name": "generated motion", "total_windows": 540}
    folder = make_record(tmp_path / "b", board={"source": Source.EMULATED}, data=made_up)
    assert "msp430 emulated. No figure here comes from a physical board" in said(folder)
    assert re.search("20 of 540 test windows.* made up .* hil data fetch", said(folder))
    assert not said(folder, "paper")


def test_a_regression_is_on_the_first_screen(tmp_path):
    slower = make_rows()
    slower["cycles"][7, 3] = 4127
    baseline, folder = make_record(tmp_path / "a"), make_record(tmp_path / "b", slower)
    attach_baseline(folder, "msp430", baseline)
    assert re.search(r"1 regression against .* Step, worst \+1,000 cycles", said(folder))
    assert "3,127 cycles measured → 4,127 cycles measured" in said(folder, "baseline")


def test_failures_with_one_cause_are_told_once(tmp_path):
    tests = [
        failed("test_a[x]", "Rig fault: the port is gone\nplug it in"),
        failed(
            "test_b[x]", "Rig fault: as in test_a[x]: the port is gone", cause="the port is gone"
        ),
        failed("test_own", "def test_own():\n>   assert led\nE   assert False\n\nown.py:2"),
    ]
    screen = said(make_record(tmp_path, tests=tests, exit_code=1))
    assert "test_a[x] failed Rig fault: the port is gone plug" in screen
    assert "test_b" not in screen
    assert "test_own failed assert False" in screen


def test_a_killed_run_shows_what_had_already_gone_wrong(tmp_path):
    rows = make_rows()
    rows["misses"][4], rows["checksums"][5, 9] = 3, 1
    screen = said(make_record(tmp_path, rows, data={"windows": 99}, killed=True, trials=0))
    assert "20 of 99 windows on msp430" in screen
    assert "Deadline misses (deadline_misses) = 3 samples (measured) misses its budget" in screen
    assert "Bit-exact 19 of 20 measured fail: needs all" in screen
    assert "1 of 99 windows differ from the reference" in screen


@pytest.mark.parametrize("windows", [0, 1])
@pytest.mark.parametrize("trials", [0, 1, 2, 3])
def test_a_run_cut_off_at_any_stage_has_a_report(tmp_path, windows, trials):
    how = {"boards": ("a", "b"), "data": {"windows": 9}, "trials": trials, "killed": True}
    make_record(tmp_path, make_rows(windows), **how)
    (tmp_path / "b/board.json").unlink()
    assert f"{windows} of 9 windows on a, 0 of 9 windows on b" in said(tmp_path)
    assert "a measured" in said(tmp_path, "provenance")
    (tmp_path / "a/board.json").unlink()
    assert "a was never opened. b was never opened" in said(tmp_path)


def test_no_peak_is_lost_in_a_long_run(tmp_path):
    rows = make_rows(1000)
    rows["cycles"][777, 5], rows["worst_work_cycles"][777], rows["misses"][777] = 4e5, 5e5, 1
    dropped = Event(kind=EventKind.MISS, window=40, detail="in an attempt that was not kept")
    board = view(make_record(tmp_path, rows, events=[dropped]))
    bars, *rules = timing.distribution(board).marks
    assert (sum(bars.y), bars.y[-1]) == (128_000, 1)
    assert [rule.x for rule in rules] == [400_000, 4000, 320_000]
    band, mean, *_ = timing.course(board).marks
    assert (min(band.low), max(band.high), mean.y[0]) == (3000, 400_000, 3063.5)
    missed = timing.headroom(board).marks[-1]
    assert (missed.x, list(missed.y)) == (pytest.approx([40, 777], abs=3), [8000, 500_000])


def test_burst_pace_claims_no_deadline(tmp_path):
    rows = make_rows()
    rows["send_gaps"] = np.nan
    words = said(make_record(tmp_path, rows, run={"pace": "burst"}), "timing")
    assert "no claim about the deadline" in words
    assert "320,000" not in words
    assert timing.jitter(view(tmp_path)) is None


def test_the_trace_marks_its_phases_and_never_goes_under_the_floor(tmp_path):
    board = view(make_record(tmp_path, trials=3))
    marks = power.trace(board, board.trials).marks
    assert [(m.name, m.start) for m in marks[:3]] == [("idle", 0), ("stream", 10.5), ("active", 21)]
    line, floor = marks[3:]
    assert (np.nanmin(line.y), np.nanmax(line.y)) == (floor.y, 16.5)
    assert re.search(r"Power, idle < [\d.]+ mW measured", said(tmp_path, "power"))


def test_wrong_classes_are_counted_and_each_disagreement_has_its_margin(tmp_path):
    rows = make_rows()
    rows["outputs"][[2, 4]] = rows["expected_outputs"][[2, 4]] = 0, 1
    rows["float_margin"][[2, 4]] = 0.004, 0.25
    words = said(make_record(tmp_path, rows), "accuracy")
    assert "0 walk 8 2 0.889 1 sit · 10 0.909" in words
    assert "Margin 4 walk walk sit 0.25 2 walk walk sit 0.004" in words


def test_the_warmup_curve_rises_where_windows_settle(tmp_path):
    rows = make_rows()
    rows["expected_classes"][:5, :3] ^= 1
    settled, right, _ = accuracy.warmup(view(make_record(tmp_path, rows))).marks
    assert list(settled.y[:5]) == list(right.y[:5]) == [75, 75, 75, 100, 100]


def test_a_mismatch_shows_the_state_where_it_first_diverged(tmp_path):
    first = Event(kind=EventKind.MISMATCH, window=3, sample=17, detail="state checksum")
    states = {"expected_state": (5, -6, 7), "actual_state": (5, -9, 7)}
    events = [first, first.model_copy(update=states), first.model_copy(update={"window": 8})]
    words = said(make_record(tmp_path, events=events), "accuracy")
    assert re.search("in window 3, sample 17 .* 0 5 5 1 -6 -9 2 7 7 Next: window 8", words)
    assert re.findall(r'"differs"><small>(\d)', summary_html(tmp_path)) == ["1"]


def test_memory_retries_own_metrics_and_provenance(tmp_path):
    retry = Event(kind=EventKind.LINK, window=2, detail="a reply was lost", bad_frames=3)
    record = RunRecord(make_record(tmp_path, events=[retry], run={"dirty": True}))
    own = OwnMetric(name="wake", figure=Figure(7, "µs", Source.MEASURED), budget={"max": 5})
    record.board("msp430").own_metrics.append(own)
    assert re.search("6,000 of 16,384 B.* 200 of 512 B", said(tmp_path, "memory"))
    assert re.search("3 frames .* 1 × link retry window 2 a reply was", said(tmp_path, "link"))
    assert "wake 7 µs measured fail: needs ≤ 5" in said(tmp_path, "own")
    facts = ("pytest -m hil", f"{'c' * 40} , dirty", "m" * 64, "d" * 64, "usb:1234", METER.identity)
    assert [fact for fact in facts if fact not in said(tmp_path, "provenance")] == []


def test_a_modelled_figure_never_passes_for_measured_beside_the_papers(tmp_path):
    meter = METER.model_copy(update={"source": Source.MODELLED})
    make_record(tmp_path, board={"source": Source.EMULATED, "meters": (meter,)})
    words = said(tmp_path, "paper")
    assert "208,000 cycles 13.0 ms per sample 3,127 cycles emulated 66.5× less" in words
    assert re.search(r"31.5 mJ .* mJ modelled 77.7× less, as modelled", words)
    assert "mW measured" not in words


def test_the_paper_is_not_compared_with_a_subset_or_a_whole_board(tmp_path):
    meter = METER.model_copy(update={"measures": "board"})
    make_record(tmp_path, board={"meters": (meter,)}, data={"total_windows": 3399})
    words = said(tmp_path, "paper")
    assert (words.count("not all windows"), words.count("ours is the whole board")) == (3, 3)


@pytest.mark.parametrize("classes", [6, 255])
def test_a_run_in_which_everything_differs_stays_under_3_mb(tmp_path, classes):
    rows = make_rows(4000, classes)
    rows["float_class"] = (rows["label"] + 1) % classes
    names = tuple(f"{number} {'long name ' * 20}" for number in range(classes))
    page = rebuild(make_record(tmp_path, rows, boards=("a", "b"), data={"classes": names}))
    assert page.stat().st_size < 1_000_000
    assert "These are the 3,500 widest" in page.read_text()


def test_hil_report_rebuilds_the_same_page_from_the_records(tmp_path):
    assert main(["report", str(make_record(tmp_path, killed=True))]) == 0
    assert load_results(tmp_path).run.partial
    page = (tmp_path / "report.html").read_text()
    (tmp_path / "results.json").write_text("{ cut sh")
    assert rebuild(tmp_path).read_text() == page


def test_a_run_that_goes_on_gets_a_page_but_no_results(tmp_path):
    with RunRecord(make_record(tmp_path, killed=True)).lock():
        assert "still going" in rebuild(tmp_path).read_text()
    assert not (tmp_path / "results.json").exists()


def test_another_folder_is_refused_and_left_alone(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 4
    assert "is not a run's folder" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_fast_meters_wake_ups_are_drawn_once_for_each_phase_that_has_them(tmp_path):
    assert "Single wake-ups" not in said(make_record(tmp_path / "slow"), "power")
    record = RunRecord(make_record(tmp_path / "fast")).board("msp430")
    trials, wakeups = (
        record.trials.read(),
        Wakeups(seconds=(0, 0.01, 0.012, 0.05), amps=(0, 2e-3, 8e-6)),
    )
    record.trials.path.unlink()
    for trial in trials:
        seen = {"wakeups": wakeups if trial.phase == "stream" else None}
        readings = (trial.readings[0].model_copy(update=seen),)
        record.trials.append(trial.model_copy(update={"readings": readings}))
    board = view(tmp_path / "fast")
    (chart,) = power.wakeups(board, board.trials)
    assert chart.marks[0].x.tolist() == [0, 10, 10, 12, 12, 50]
    assert chart.marks[0].y.tolist() == pytest.approx([1, 1, 2000, 2000, 8, 8])  # 0 is on the floor
    assert "Single wake-ups, stream phase" in said(tmp_path / "fast", "power")
