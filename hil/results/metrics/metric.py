"""What the catalogue says of a metric."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from pydantic import NonNegativeFloat

from hil.figures import Figure, Source
from hil.files import StrictModel
from hil.options import StreamKind


class Tolerance(StrictModel):
    """How much worse than the baseline's a figure may be."""

    percent: NonNegativeFloat = 0  # of the baseline's value
    amount: NonNegativeFloat = 0  # in the metric's unit
    better: Literal["lower", "higher", "neither"] | None = None

    def allowance(self, before: Figure, after: Figure) -> float:
        # Both came from one meter and shunt, whose errors they share, so the two do not add.
        doubt = max(before.uncertainty or 0, after.uncertainty or 0)
        return max(abs(before.value) * self.percent / 100, self.amount, doubt)

    @property
    def worse(self) -> int:
        """The sign of a change for the worse, or 0 if no change is."""
        return {"lower": 1, "higher": -1}.get(self.better or "", 0)


@dataclass(frozen=True)
class Metric:
    label: str
    unit: str
    check: str  # the suite's test that holds it to its budget
    tolerance: Tolerance  # unless the user sets another
    _: KW_ONLY
    source: Source | None = None  # None for the board's or the meter's
    cumulative: bool = False  # a count or a worst case, which more streaming can only raise
    has_rule: bool = False  # in judging/checks.py, so its check can pass with no budget
    # A trend is charted in the history; a tile is that, and on the report's first screen too.
    shown: Literal["table", "trend", "tile"] = "table"
    absent: str = "this kind of run does not give it"  # why a finished stage may lack the figure
    stream: StreamKind | None = None  # the only kind of run that gives it

    def why_absent(self, stream: StreamKind) -> str:
        other = self.stream not in (None, stream)
        return f"only --hil-stream {self.stream} gives it" if other else self.absent
