"""A run's report, as a function of its folder alone."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hil.data import FETCH_COMMAND
from hil.files import write_whole
from hil.meters.trial import format_amps
from hil.results.history.places import PAGE, history_of
from hil.results.judging import run_results, save_results
from hil.results.metrics.catalogue import METRICS
from hil.results.record.folder import LockedError, RunRecord
from hil.results.report import outcome
from hil.results.report.board_view import BoardView, board_views
from hil.results.report.links import link_to, report_link
from hil.results.report.page import render
from hil.results.report.sections import accuracy, continuous, paper, power, timing
from hil.results.summary import Results


def summary_html(run_dir: Path, results: Results | None = None) -> str:
    """The report with its styles, for pytest-html to put above its table of tests."""
    record = RunRecord(run_dir)
    return _render("embedded.html", record, results or run_results(record))


def title(results: Results) -> str:
    run = results.run
    return (
        f"{results.verdict.capitalize()}: {', '.join(run.boards)}, {run.started:%Y-%m-%d %H:%M %Z}"
    )


def rebuild(run_dir: Path) -> Path:
    """Write results.json and report.html anew, and return the page's path."""
    record, page = RunRecord(run_dir), run_dir / "report.html"
    record.info()  # refuses any other folder before a lock file is left in it
    try:
        with record.lock():
            write_whole(page, _render("rebuilt.html", record, save_results(record)))
    except LockedError:
        # A results.json would tell the history that the run is over.
        write_whole(page, _render("rebuilt.html", record, run_results(record), running=True))
    return page


def _render(template: str, record: RunRecord, results: Results, running: bool = False) -> str:
    boards = board_views(record, results)
    return render(
        template,
        title=title(results),
        results=results,
        run=results.run,
        running=running,
        boards=boards,
        outcome=outcome,
        checked_by=_metric_names(boards),
        tiles=[name for name, metric in METRICS.items() if metric.shown == "tile"],
        history_link=link_to(history_of(record.path) / PAGE, record.path),
        baseline_links={
            board.name: report_link(baseline.run, baseline.folder, record.path)
            for board in boards
            if (baseline := board.comparison.baseline)
        },
        wire_logs={
            name: link_to(log, record.path)
            for name in results.boards
            if (log := record.board(name).wire_log).exists()
        },
        format_amps=format_amps,
        fetch_command=FETCH_COMMAND,
        accuracy=accuracy,
        continuous=continuous,
        paper=paper,
        power=power,
        timing=timing,
    )


def _metric_names(boards: Sequence[BoardView]) -> Callable[..., list[str]]:
    """Gives the metrics that the named checks hold to a budget; for "own", the user's."""
    checks = {name: metric.check for name, metric in METRICS.items()}
    checks |= {name: "own" for board in boards for name in board.metrics if name not in METRICS}
    return lambda *wanted: [name for name, check in checks.items() if check in wanted]
