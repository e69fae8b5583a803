"""The study's trainings, of the FastGRNN and of the MLP that it is compared with."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hil.bench.models.study import mlp
from hil.bench.models.workers import spread
from hil.errors import InputError
from hil.files import read_json, write_json
from hil.model.training.cache import TrainingCache
from hil.model.training.recipe import Recipe

SeededRecipe = tuple[Recipe, int]  # and its seed


class Trainings(TrainingCache):
    def baseline(self, recipe: Recipe, seed: int) -> mlp.Baseline:
        """Only its score is kept, so the test windows are part of the key."""
        test = self.dataset.test
        key = Path(mlp.__file__).read_bytes() + test.samples.tobytes() + test.labels.tobytes()
        path = self.path(recipe, seed).with_suffix(f".mlp-{hashlib.sha256(key).hexdigest()[:16]}")
        with suppress(InputError):
            return read_json(path, mlp.Baseline)
        write_json(path, found := mlp.train_mlp(self.dataset, recipe, seed))
        return found

    def missing(self, wanted: Iterable[SeededRecipe]) -> list[SeededRecipe]:
        return [job for job in dict.fromkeys(wanted) if not self.find(*job)]

    def run(self, jobs: list[SeededRecipe], processes: int) -> None:
        spread("Training", self._train, jobs, processes)

    def _train(self, job: SeededRecipe) -> None:
        self.model(*job)
