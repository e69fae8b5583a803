"""Trials as rows, for the terminal and the page alike."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from hil.bench.models.cost import COSTS
from hil.bench.models.search.goal import Goal
from hil.bench.models.search.space import shape
from hil.bench.models.search.trial import Evaluation
from hil.figures import Figure
from hil.model.assessment import format_detail
from hil.results.metrics.catalogue import label_of
from hil.terminal import table

TableRow = list[str | Figure]


def trial_rows(named: Mapping[str, Evaluation], base: Evaluation) -> list[TableRow]:
    """The headings first. Each gain is over `base`, which had the same folds and seeds."""
    rows: list[TableRow] = [["Model", "Macro F1", "Gain", *map(label_of, COSTS), *base.details]]
    for name, trial in named.items():
        gain = "" if trial is base else "{:+.3f} ± {:.3f}".format(*trial.gain_over(base))
        costs = [trial.cost[key] if trial.cost else "cannot run" for key in COSTS]
        details = [format_detail(trial.details[key]) for key in base.details]
        rows.append([name, "{:.3f} ± {:.3f}".format(*trial.estimate), gain, *costs, *details])
    return rows


def by_shape(trials: Sequence[Evaluation], goal: Goal) -> dict[str, Evaluation]:
    """One round's trials, cheapest first. The round's first trial is the base recipe."""
    return {
        shape(trial.recipe) + " (base)" * (trial is trials[0]): trial
        for trial in sorted(trials, key=goal.price)
    }


def trials_text(named: Mapping[str, Evaluation], base: Evaluation) -> str:
    """Narrow tables, of scores, cycles, other costs and further figures, to fit a terminal."""
    rows = trial_rows(named, base)
    cells = [[cell if isinstance(cell, str) else cell.amount for cell in row] for row in rows]
    parts = (
        table([[row[0], *row[first:end]] for row in cells], right=range(1, end))
        for first, end in pairwise((1, 3, 5, 3 + len(COSTS), len(cells[0])))
    )
    faults = [f"  {name} cannot run: {trial.fault}" for name, trial in named.items() if trial.fault]
    return "\n\n".join("\n".join(lines) for lines in (*parts, faults) if lines)
