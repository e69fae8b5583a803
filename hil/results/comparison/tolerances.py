"""How much worse a figure may get before that is a regression."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from hil.budgets import Judged
from hil.files import StrictModel, read_toml, unknown
from hil.paths import project_file, user_path
from hil.results.metrics.catalogue import METRICS
from hil.results.metrics.metric import Tolerance

OWN_PERCENT = 1


class Tolerances(StrictModel):
    format: Literal[1] = 1
    tolerances: dict[str, Tolerance] = {}  # noqa: RUF012 (pydantic copies it)

    @model_validator(mode="after")
    def _name_metrics(self) -> Self:
        for name, tolerance in self.tolerances.items():
            if name not in METRICS and tolerance.better is None:
                raise ValueError(
                    f"{unknown('metric', name, list(METRICS))} "
                    '(a metric of your own needs better = "lower" or "higher")'
                )
        return self

    def of(self, name: str, metric: Judged) -> Tolerance:
        own = Tolerance(percent=OWN_PERCENT, better=_direction_of_budget(metric))
        default = METRICS[name].tolerance if name in METRICS else own
        chosen = self.tolerances.get(name, default)
        return chosen.model_copy(update={"better": chosen.better or default.better})


def load_tolerances(path: Path | None = None) -> Tolerances:
    """From the path, else HIL_TOLERANCES, else the project's tolerances.toml if it has one."""
    named = path or os.environ.get("HIL_TOLERANCES") or project_file("tolerances.toml")
    return read_toml(user_path(named), Tolerances) if named else Tolerances()


def _direction_of_budget(metric: Judged) -> Literal["lower", "higher"] | None:
    budget = metric.budget
    if budget is None or (budget.min is None) == (budget.max is None):
        return None
    return "lower" if budget.min is None else "higher"
