"""What `hil train` prints about a new model: its scores on the test part, and its costs."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from hil.arrays import Int16s, Ints
from hil.bench.models.cost import COSTS, Cost, model_cost, timed_windows
from hil.boards.catalogue import BUILT_IN, board_type
from hil.compiler.plan import make_plan, run_plan
from hil.data.dataset import Dataset
from hil.errors import HilError
from hil.model.assessment import Assessment, assess, f1_by_class, format_detail, pooled_f1
from hil.model.float_reference import float_sample_classes
from hil.model.model import Model
from hil.model.scores import untested_remark
from hil.results.metrics.catalogue import label_of
from hil.terminal import printable, table

_TIMED_WINDOWS = 24
_MOST_SUBJECTS = 30  # that are listed; with more, the worst


def summary(model: Model, data: Dataset) -> Iterator[str]:
    """Line by line."""
    windows = timed_windows(data, _TIMED_WINDOWS)
    with ThreadPoolExecutor() as builders:  # the compilers run while the model is scored
        costs = {
            name: builders.submit(model_cost, model, board_type(name), windows) for name in BUILT_IN
        }
        yield from _scores(model, data)
        yield ""
        yield f"The tuned kernel on {len(windows)} training windows:"
        yield from _costs(costs)


def _scores(model: Model, data: Dataset) -> Iterator[str]:
    plan = make_plan(model)

    def in_integers(samples: Int16s, rest: Int16s | None) -> Ints:
        return np.asarray(run_plan(plan, samples, rest).classes)

    found = assess(model, data.test, in_integers)
    exact = assess(model, data.test, partial(float_sample_classes, model), variants=False)
    unit, name = ("samples", "Continuous F1") if model.stream else ("windows", "Macro F1")
    count, kind = (
        (len(data.test.recordings), "recordings") if model.stream else (len(data.test), unit)
    )
    yield ""
    yield printable(f"The integer model on the {count:,} test {kind} of {data.name}:")
    agreeing = int((found.reported == exact.reported).sum())
    yield from table(
        [
            (name, f"{pooled_f1(found.confusions):.4f}"),
            (f"{name} in FP32", f"{pooled_f1(exact.confusions):.4f}"),
            ("Same class as FP32", f"{agreeing:,} of {len(found.reported):,} {unit}"),
            *((key, format_detail(value)) for key, value in found.details.items()),
        ]
    )
    remarks = [untested_remark(found.confusions.sum(axis=0), model.classes), *found.remarks]
    yield from (printable(f"  Note: {remark}") for remark in remarks if remark)
    names = [*model.classes, "no class"]
    yield ""
    yield from table(
        [("Class", unit.title(), "F1", "Most often taken for"), *_classes(found, names)], (1, 2)
    )
    yield ""
    yield from table(
        [("Subject", unit.title(), "F1", "Most common error"), *_subjects(found, names, data)],
        (1, 2),
    )
    if len(found.subjects) > _MOST_SUBJECTS:
        yield f"  These are the worst {_MOST_SUBJECTS} of {len(found.subjects):,} subjects."
    yield ""
    yield "Do not choose between models by these test scores: `hil search` does that fairly."


def _classes(found: Assessment, names: list[str]) -> Iterator[tuple[str, ...]]:
    matrix = found.confusions.sum(axis=0)
    for label, f1 in enumerate(f1_by_class(matrix)):
        count, errors = matrix[label].sum(), _errors(matrix)[label]
        error = f"{names[errors.argmax()]} ({errors.max() / count:.1%})" if errors.any() else ""
        yield names[label], f"{count:,}", f"{f1:.3f}" if count else "not tested", error


def _subjects(found: Assessment, names: list[str], data: Dataset) -> Iterator[tuple[str, ...]]:
    """A subject's F1 is the mean over the classes that the subject has."""
    scores = [f1_by_class(each)[each[:-1].any(axis=1)].mean() for each in found.confusions]
    for row in np.sort(np.argsort(scores)[:_MOST_SUBJECTS]):
        matrix = found.confusions[row]
        errors = _errors(matrix)
        true, said = np.unravel_index(errors.argmax(), errors.shape)
        share = errors.max() / max(matrix[true].sum(), 1)
        error = f"{share:.0%} of {names[true]} taken for {names[said]}" if errors.any() else ""
        yield (
            data.subject_name(found.subjects[row]),
            f"{matrix.sum():,}",
            f"{scores[row]:.3f}",
            error,
        )


def _errors(matrix: Ints) -> Ints:
    return matrix - np.diag(matrix.diagonal())


def _costs(costs: Mapping[str, Future[Cost]]) -> Iterator[str]:
    """A chip that cannot be built for, or that the model does not fit, gets the reason instead."""
    columns, faults = [], []
    for name, cost in costs.items():
        try:
            columns.append([name, *(str(cost.result()[key]) for key in COSTS)])
        except HilError as error:
            faults.append(f"  {name}: no figures: {error}")
    if columns:
        rows = zip(["Board", *map(label_of, COSTS)], *columns, strict=True)
        yield from table(list(rows), right=range(1, 1 + len(columns)))
    yield from faults
