"""All that the report knows of one board."""

from hil.budgets import Standing
from hil.results.comparison.changes import Change, Kind
from hil.results.comparison.judgement import Comparison
from hil.results.judging import comparisons_in
from hil.results.metrics.observed import Observed
from hil.results.record.folder import BoardRecord, RunRecord
from hil.results.summary import Results

TONES = (0, 2, 3, 5)  # none that could be taken for a failure's red


class BoardView(Observed):
    def __init__(self, results: Results, record: BoardRecord, comparison: Comparison) -> None:
        self.name, self.comparison = comparison.entry.board, comparison
        found = results.boards[self.name]
        assert found.info
        super().__init__(results.run, found.info, record)
        self.metrics = found.metrics
        self.tone = TONES[list(results.boards).index(self.name) % len(TONES)]  # in every chart

    def standing(self, name: str) -> tuple[Standing | None, str]:
        """A metric's verdict and its limit in words, also where another metric holds the limit."""
        metric = self.metrics[name]
        if name == "bit_exact_windows":
            passed = Standing.PASS if self.complete else None
            return Standing.FAIL if metric.value < self.windows else passed, "all"
        if name == "float_agreement_windows" and not metric.budget:
            verdict, limit = self.standing("float_disagreement_windows")
            return verdict, limit and f"{limit} differing"
        return metric.verdict, str(metric.budget or "")

    @property
    def moved(self) -> dict[str, Change]:
        """By metric, the changes since the baseline that are past their tolerance, worst first."""
        kinds = (Kind.REGRESSION, Kind.IMPROVEMENT)
        return {change.name: change for kind in kinds for change in self.comparison.of_kind(kind)}


def board_views(record: RunRecord, results: Results) -> list[BoardView]:
    compared = comparisons_in(results, record)
    opened = (name for name, found in results.boards.items() if found.info)
    return [BoardView(results, record.board(name), compared[name]) for name in opened]
