"""Training recipes on each fold, scoring them on what it holds out, and building them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from pydantic import BaseModel, ConfigDict

from hil.arrays import Int16s
from hil.bench.models.cost import Cost, model_cost, timed_windows
from hil.bench.models.search.trial import Evaluation
from hil.bench.models.workers import spread
from hil.boards.catalogue import board_type
from hil.data.dataset import Dataset, digest_recordings
from hil.errors import FirmwareError, InputError
from hil.files import read_json, write_json
from hil.model.assessment import assess
from hil.model.float_reference import float_sample_classes
from hil.model.training.cache import TrainingCache
from hil.model.training.folds import FOLDS, folds
from hil.model.training.recipe import Recipe

_TIMED_WINDOWS = 24


class _Scores(BaseModel):
    """What the cache keeps of an assessment."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    subjects: list[int]
    confusions: list[list[list[int]]]
    details: dict[str, float]


class _Job(NamedTuple):
    fold: TrainingCache
    recipe: Recipe
    seed: int
    variants: bool
    board: str | None  # to build for


class CrossValidation:
    def __init__(self, data: Dataset, continuous: bool, board: str, processes: int) -> None:
        datasets, self._by_subject = folds(data, continuous)
        self._folds = [TrainingCache(each) for each in datasets]
        self._board, self._processes = board, processes
        self._windows = timed_windows(data, _TIMED_WINDOWS)

    def method(self, seeds: int) -> str:
        """For the reader of the figures."""
        held_out = "subjects" if self._by_subject else "data"
        caveat = (
            "There are too few subjects to hold out, so the same person, or even the same take, "
            "was trained on and scored. Expect lower scores on new recordings. "
        )
        return (
            f"Scores are in FP32, from {seeds * FOLDS} trainings that each held out a third of the "
            f"{held_out}; the test part was not used. {'' if self._by_subject else caveat}"
            f"Costs are on the {self._board}: cycles are emulated and energy is modelled. "
            "A gain is over the base recipe, and ± is one standard error."
        )

    def run(
        self, title: str, recipes: Sequence[Recipe], seeds: int = 1, variants: bool = False
    ) -> list[Evaluation]:
        """Each recipe is trained `seeds` times on each fold, each time with a new seed."""
        count = seeds * FOLDS
        jobs = [
            _Job(self._folds[seed % FOLDS], recipe, seed, variants, None if seed else self._board)
            for recipe, seed in product(recipes, range(count))
        ]
        results = spread(title, partial(_work, self._windows), jobs, self._processes)
        return [_trial(each, results[n * count :][:count]) for n, each in enumerate(recipes)]


def _work(windows: Int16s, job: _Job) -> tuple[_Scores, Cost | str]:
    """The second result is the cost, or the reason that there is none."""
    scores, model = _scores(job), job.fold.model(job.recipe, job.seed)
    try:
        return scores, model_cost(model, board_type(job.board), windows) if job.board else ""
    except (FirmwareError, InputError) as error:
        return scores, str(error)


def _scores(job: _Job) -> _Scores:
    held = job.fold.dataset.test
    key = digest_recordings(held.recordings) if job.recipe.continuous else held.digest()
    key = f"{key[:16]}-{crc32(held.labels.tobytes() + held.subjects.tobytes())}-{job.variants:d}"
    path = job.fold.path(job.recipe, job.seed).with_suffix(f".scores-{key}")
    with suppress(InputError):
        return read_json(path, _Scores)
    model = job.fold.model(job.recipe, job.seed)
    found = assess(model, held, partial(float_sample_classes, model), job.variants)
    scores = _Scores(
        subjects=found.subjects.tolist(),
        confusions=found.confusions.tolist(),
        details=found.details,
    )
    write_json(path, scores)
    return scores


def _trial(recipe: Recipe, results: Sequence[tuple[_Scores, Cost | str]]) -> Evaluation:
    scores, cost = [each for each, _ in results], results[0][1]
    trainings = np.repeat(np.arange(len(scores)), [len(each.subjects) for each in scores])
    subjects = np.concatenate([each.subjects for each in scores])
    return Evaluation(
        recipe,
        confusions=np.concatenate([each.confusions for each in scores]),
        # A subject who is in several folds counts once for each.
        subjects=subjects * FOLDS + trainings % FOLDS,
        trainings=trainings,
        details={
            key: float(np.mean([s.details[key] for s in scores])) for key in scores[0].details
        },
        cost=None if isinstance(cost, str) else cost,
        fault=cost if isinstance(cost, str) else "",
    )
