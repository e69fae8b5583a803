"""Comparisons and trends for a terminal or a log, and comparisons as Markdown."""

import re
from collections.abc import Sequence
from math import inf

from hil.results.comparison.changes import Change, Kind, describe_difference
from hil.results.comparison.entry import Entry
from hil.results.comparison.judgement import Comparison
from hil.results.history.trends import Course, Series
from hil.terminal import printable, table

BARS = "▁▂▃▄▅▆▇█"
SPARK_WIDTH = 30
CHANGE_HEADINGS = ("Metric", "Before", "After", "Source", "Change", "Verdict")


def comparison_text(comparison: Comparison, *, everything: bool = False) -> str:
    lines = [comparison.entry.title, comparison.headline, *_remarks(comparison, everything)]
    lines = [printable(line) for line in lines]
    if rows := [_row(change) for change in _shown(comparison, everything)]:
        lines += ["", *table([CHANGE_HEADINGS, *rows], right=(1, 2))]
    return "\n".join(lines)


def comparison_markdown(comparison: Comparison, *, everything: bool = False) -> str:
    lines = [f"### {_escape(comparison.entry.title)}", "", f"**{_escape(comparison.headline)}**"]
    if changes := _shown(comparison, everything):
        lines += ["", f"| {' | '.join(CHANGE_HEADINGS)} |", "|---|--:|--:|---|--:|---|"]
    for change in changes:
        *cells, verdict = map(_escape, _row(change))
        verdict = f"**{verdict}**" if change.kind is Kind.REGRESSION else verdict
        lines.append(f"| {' | '.join(cells)} | {verdict} |")
    if remarks := _remarks(comparison, everything):
        lines += ["", *(f"- {_escape(remark)}" for remark in remarks)]
    return "\n".join(lines)


def series_text(series: Series, names: Sequence[str]) -> str:
    standing = series.standing
    last = f"Last complete run: {standing.entry.status}. {standing.headline}"
    lines = [standing.entry.title, last, *standing.problems]
    headings = ("Metric", "First", "Last", "Source", "Change", f"Runs: {len(series.entries)}")
    rows = [_course_row(series.course(name)) for name in names if name in series.names]
    return "\n".join([*map(printable, lines), "", *table([headings, *rows], right=(1, 2))])


def runs_text(entries: Sequence[Entry]) -> str:
    rows = [
        (e.run, e.board, e.setup.source if e.setup else "", e.kernel, e.revision, e.status)
        for e in entries
    ]
    return "\n".join(table([("Run", "Board", "Source", "Kernel", "Commit", "Status"), *rows]))


def _shown(comparison: Comparison, everything: bool) -> list[Change]:
    return [change for change in comparison.changes if everything or change.kind != Kind.SAME]


def _remarks(comparison: Comparison, everything: bool) -> list[str]:
    remarks = [str(drift) for drift in comparison.drifts]
    remarks += [f"Changed {note}" for note in comparison.notes]
    if not everything and (same := comparison.of_kind(Kind.SAME)):
        remarks.append(f"Figures that are the same: {len(same)} of {len(comparison.changes)}")
    return remarks


def _row(change: Change) -> tuple[str, ...]:
    both = (change.before, change.after)
    sources = " to ".join(dict.fromkeys(figure.source for figure in both if figure))
    amounts = (figure.amount if figure else "none" for figure in both)
    return (change.label, *amounts, sources, change.difference, change.kind)


def _course_row(course: Course) -> tuple[str, ...]:
    first, last = course.known[0], course.known[-1]
    bounded = first.bound or last.bound
    moved = "" if bounded else describe_difference(first.value, last.value, last.unit)
    return (course.label, first.amount, last.amount, last.source, moved, _spark(course))


def _spark(course: Course) -> str:
    values = [figure.value for figure in course.known]
    low, step = min(values), inf if course.flat else (max(values) - min(values)) / (len(BARS) - 1)
    shown = course.figures[-SPARK_WIDTH:]
    return "".join(BARS[round((each.value - low) / step)] if each else " " for each in shown)


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]", r"\\\g<0>", printable(text))
