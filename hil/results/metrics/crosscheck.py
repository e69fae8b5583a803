"""A real board beside its emulator and its current profile. A difference fails nothing."""

from collections.abc import Iterator, Mapping

import numpy as np

from hil.figures import Figure, Source
from hil.files import StrictModel
from hil.results.metrics.observed import Observed
from hil.results.record.facts import DataInfo
from hil.results.record.prediction import Prediction
from hil.results.record.rows import Rows


class Difference(StrictModel):
    place: str
    board_cycles: int
    emulator_cycles: int


class PowerBeside(StrictModel):
    board: Figure
    profile: Figure

    @property
    def percent(self) -> float | None:
        """How far the board lies above the profile; None if the meter gave only a bound."""
        if self.board.bound or not self.profile.value:
            return None
        return 100 * (self.board.value / self.profile.value - 1)


class Crosscheck(StrictModel):
    emulator: str
    board_source: Source  # a stand-in is an emulator too, and says nothing of silicon
    compared: int  # steps and classifier calls
    differing: int
    first_difference: Difference | None
    power: dict[str, PowerBeside]  # by metric

    @property
    def summary(self) -> str:
        board = "silicon" if self.board_source is Source.MEASURED else "stand-in"
        if not self.compared:
            return f"{board} and emulator were not compared, since no window ran on both"
        calls = f"{self.compared:,} engine calls"
        if (first := self.first_difference) is None:
            return f"{board} and emulator agree cycle for cycle in {calls}"
        return (
            f"{board} and emulator differ in {self.differing:,} of {calls}, first at "
            f"{first.place}: {first.board_cycles:,} cycles on the board and "
            f"{first.emulator_cycles:,} on the emulator"
        )


def crosscheck(prediction: Prediction, seen: Observed, figures: Mapping[str, Figure]) -> Crosscheck:
    calls = list(_calls(prediction, seen.data, seen.rows))
    differences = [call for call in calls if call.board_cycles != call.emulator_cycles]
    modelled = {f"power_{phase}_mw": value for phase, value in prediction.milliwatts.items()}
    return Crosscheck(
        emulator=prediction.emulator,
        board_source=seen.info.source,
        compared=len(calls),
        differing=len(differences),
        first_difference=next(iter(differences), None),
        power={
            name: PowerBeside(board=figures[name], profile=Figure(value, "mW", Source.MODELLED))
            for name, value in modelled.items()
            if name in figures
        },
    )


def _calls(prediction: Prediction, data: DataInfo, rows: Rows) -> Iterator[Difference]:
    for row, emulated in zip(rows, prediction.windows, strict=False):
        window, cycles = int(row["window"]), row["cycles"][: len(emulated.cycles)]
        for sample in np.flatnonzero(cycles).tolist():  # a sample that calibrates has none
            yield Difference(
                place=data.place(window, sample),
                board_cycles=int(cycles[sample]),
                emulator_cycles=emulated.cycles[sample],
            )
        if row["result_cycles"] or emulated.result_cycles:
            yield Difference(
                place=f"the classifier of {data.place(window, None)}",
                board_cycles=int(row["result_cycles"]),
                emulator_cycles=emulated.result_cycles,
            )
