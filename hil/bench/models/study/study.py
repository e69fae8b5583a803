"""What the sections of the page draw on."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hil.arrays import Int16s
from hil.bench.models.cost import energy, model_cost
from hil.bench.models.study.design import Design
from hil.bench.models.study.q15 import q15_classes
from hil.bench.models.study.scoring import Score, score
from hil.bench.models.study.trainings import Trainings
from hil.boards.catalogue import board_type
from hil.data import balanced_rows
from hil.data.dataset import Dataset
from hil.figures import Figure
from hil.model.scores import macro_f1
from hil.model.training.recipe import Recipe

_QUICK_SAMPLES = 4


class Study:
    def __init__(self, dataset: Dataset, design: Design) -> None:
        self.dataset, self.design = dataset, design
        self.trainings = Trainings(dataset)
        self.score = cache(self._score)
        self.step = cache(self._step)
        self.q15_f1 = cache(self._q15_f1)

    def scores(self, recipe: Recipe) -> list[Score]:
        return [self.score(recipe, seed) for seed in self.design.seeds]

    def sweep_scores(self, recipe: Recipe) -> list[Score]:
        return [self.score(recipe, seed) for seed in self.design.sweep_seeds]

    def swept_f1(self, recipes: Mapping[Any, Recipe]) -> dict[str, list[float]]:
        """In FP32, by setting, for each seed."""
        return {
            str(setting): [each.float_f1 for each in self.sweep_scores(recipe)]
            for setting, recipe in recipes.items()
        }

    @property
    def timed_windows(self) -> Int16s:
        """One test window of each class. Software float is too slow to emulate on many."""
        test = self.dataset.test
        windows = test.samples[balanced_rows(test.labels, len(self.dataset.classes))]
        return windows[:, :_QUICK_SAMPLES] if self.design.quick else windows

    def energy(self, step: Figure, board: str) -> Figure:
        """Of a window's steps, without the classifier, as the paper counts it."""
        return energy(step.value * self.dataset.signal.window, board_type(board))

    def _score(self, recipe: Recipe, seed: int) -> Score:
        return score(self.trainings.model(recipe, seed), self.dataset.test)

    def _step(self, recipe: Recipe, kernel: str, board: str, seed: int = 0) -> Figure:
        """The mean step's cycles."""
        model = self.trainings.model(recipe, seed)
        return model_cost(model, board_type(board), self.timed_windows, kernel)["step_cycles_mean"]

    def _q15_f1(self, recipe: Recipe) -> dict[str, list[float]]:
        """By quantisation mode, for each seed."""
        test, found = self.dataset.test, dict[str, list[float]]()
        for each in self.scores(recipe):
            for mode, predicted in q15_classes(each.model, test.samples).items():
                f1 = macro_f1(test.labels, predicted, len(self.dataset.classes))
                found.setdefault(mode, []).append(f1)
        return found
