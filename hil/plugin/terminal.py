"""The header and the closing table."""

import io
import os
from collections.abc import Callable

import pytest
from rich import box
from rich.console import Console
from rich.markup import escape
from rich.table import Table
from rich.text import Text

from hil.bench.inputs import Inputs
from hil.budgets import Judged, Standing
from hil.data import FETCH_COMMAND
from hil.plugin.ending import Ender
from hil.results.judging import comparisons_in
from hil.results.metrics.catalogue import METRICS, label_of
from hil.results.record.facts import RunInfo
from hil.results.summary import Results
from hil.terminal import printable

MOST_FINDINGS = 10
TONES = {"pass": "green", "fail": "red", "undecided": "yellow"}
STYLES = {Standing.PASS: "green", Standing.FAIL: "bold red", Standing.UNDECIDED: "bold yellow"}


class Terminal:
    def __init__(self, inputs: Inputs, ender: Ender) -> None:
        self._inputs = inputs
        self._ender = ender

    def pytest_report_header(self) -> list[str]:
        run, rig = self._ender.record.info(), self._inputs.rig
        where = f"of {rig.path}" if rig.path else "emulated, since there is no rig file"
        engine = f"{run.model.name}, {run.kernel} kernel" if run.model else run.kernel
        return [
            f"hil boards: {', '.join(run.boards)} ({where})",
            f"hil engine: {engine}, {run.pace} pace",
            f"hil {_data_line(run)}",
            *(f"hil data: {printable(note)}" for note in run.data.notes),
        ]

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        results, say = self._ender.results, terminalreporter.write_line
        if not self._ender.kept:
            say("hil: no test used a board, so no run was kept")
            return
        folder = os.path.relpath(self._ender.record.path)
        terminalreporter.section("hil")
        if results:
            if any(board.metrics for board in results.boards.values()):
                text = io.StringIO()
                # Wide enough that no figure is folded away from its source.
                console = Console(file=text, force_terminal=terminalreporter.hasmarkup, width=500)
                console.print(_table(results))
                terminalreporter.write(text.getvalue())
            say(_data_line(results.run))
            compared = comparisons_in(results, self._ender.record)
            for board, result in results.boards.items():
                say(f"{board}: {compared[board].summary}")
                if result.emulator:
                    say(f"{board}: {printable(result.emulator.summary)}")
                for left in result.not_checked:
                    say(f"{board}: not checked: {left}")
        if (self._ender.record.path / "report.html").exists():
            say(f"report: {folder}/report.html")
        for trouble in self._ender.troubles:
            say(trouble, red=True)
        if results:
            _say_verdict(results, say)


def _say_verdict(results: Results, say: Callable[..., None]) -> None:
    if results.resume:
        say(f"to do what is left: {results.resume}")
    verdict = results.verdict
    say(f"verdict: {verdict} (exit code {verdict.exit_code})", **{TONES[verdict.tone]: True})
    for finding in results.findings[:MOST_FINDINGS]:
        say(f"  {printable(finding.headline)}")


def _data_line(run: RunInfo) -> str:
    data = run.data
    size = f"{data.extent} at {data.rate_hz:g} Hz"
    if data.kind == "generated":
        return f"data: generated motion, {size}; run `{FETCH_COMMAND}` to get HAPT"
    return f"data: {data.name}, {size}"


def _table(results: Results) -> Table:
    table = Table("", *map(escape, results.boards), box=box.SIMPLE_HEAD, show_edge=False)
    boards = results.boards.values()
    present = dict.fromkeys(name for board in boards for name in board.metrics)
    for name in [*(n for n in METRICS if n in present), *(n for n in present if n not in METRICS)]:
        table.add_row(Text(label_of(name)), *(_cell(board.metrics.get(name)) for board in boards))
    return table


def _cell(metric: Judged | None) -> Text:
    if metric is None:
        return Text("-")
    cell = Text.assemble(
        (metric.amount, STYLES[metric.verdict] if metric.verdict else ""),
        (f" ({metric.source})", "dim"),
    )
    if metric.verdict in (Standing.FAIL, Standing.UNDECIDED):
        cell.append(f" {metric.verdict.upper()}: {metric.budget}", STYLES[metric.verdict])
    return cell
