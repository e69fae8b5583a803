"""Train and compress a model. The test part of the data is never read."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from hil.arrays import Array, Floats
from hil.data.dataset import Dataset
from hil.model.cells import FastGrnn
from hil.model.float_reference import float_classes
from hil.model.peaks import peaks_of, with_peaks
from hil.model.scores import macro_f1
from hil.model.training.batches import Batches
from hil.model.training.compression import within_reach
from hil.model.training.optimiser import Optimiser
from hil.model.training.parameters import Parts, first_parts, multiply_out
from hil.model.training.recipe import Recipe
from hil.model.training.stream_batches import StreamBatches
from hil.model.training.window_batches import WindowBatches

_NOISE_SLICES = 1024


def train(
    dataset: Dataset, recipe: Recipe, seed: int, on_epoch: Callable[[], object] = lambda: None
) -> FastGrnn:
    """`on_epoch` is called `recipe.dense_epochs + recipe.epochs` times."""
    trainer = _Trainer(dataset, recipe, seed, on_epoch)
    shape = len(dataset.signal.channels), len(dataset.classes)
    parts = first_parts(recipe, *shape, trainer.random)
    # Matrices this small gain nothing from threads, whose number would change the sums' order.
    with threadpool_limits(1):
        if recipe.dense_epochs:
            parts = trainer.run(parts, recipe.uncompressed(recipe.dense_epochs))
        model = with_peaks(trainer.model(trainer.run(parts, recipe)), trainer.batches.typical())
    return replace(model, peaks=within_reach(peaks_of(model))) if recipe.terms else model


class _Trainer:
    def __init__(
        self, dataset: Dataset, recipe: Recipe, seed: int, on_epoch: Callable[[], object]
    ) -> None:
        self._dataset, self._recipe, self._on_epoch = dataset, recipe, on_epoch
        self.random = np.random.default_rng(seed)
        self._seed = seed
        self.batches = _batches(dataset, recipe)
        shape = _NOISE_SLICES + len(self.batches.tape.inputs), recipe.hidden, recipe.batch
        self._noise = self.random.standard_normal(shape, np.float32) * recipe.noise

    def run(self, start: Parts, recipe: Recipe) -> Parts:
        """One run of the optimiser; gives the compressed weights of the epoch to keep."""
        optimiser = Optimiser(start, recipe, recipe.epochs * self.batches.count)
        best, best_score = optimiser.weights, -1.0
        for epoch in range(1, recipe.epochs + 1):
            done = epoch / recipe.epochs
            optimiser.begin_epoch(done)
            for _ in self.batches.epoch(self.random):
                noise = self._noise[self.random.integers(_NOISE_SLICES) :]
                optimiser.step(self.batches.tape.gradient(optimiser.dense, recipe.smoothing, noise))
            if recipe.keep == "best" and done >= recipe.compressed_after:
                score = self._validate(optimiser.weights)
                if score > best_score:
                    best, best_score = start.like(optimiser.weights.flatten()), score
            self._on_epoch()
        return best

    def _validate(self, parts: Parts) -> float:
        windows = self._dataset.validation
        predicted = float_classes(self.model(parts), windows.samples)
        return macro_f1(windows.labels, predicted, len(self._dataset.classes))

    def model(self, parts: Parts) -> FastGrnn:
        zeta, nu = _short(multiply_out(parts, self._recipe.contractive).mix).tolist()
        return FastGrnn(
            signal=self._dataset.signal,
            classes=self._dataset.classes,
            mean=_short(self.batches.mean),
            std=_short(self.batches.std),
            w=tuple(map(_short, parts.w)),
            u=tuple(map(_short, parts.u)),
            bias_gate=_short(parts.biases[0]),
            bias_update=_short(parts.biases[1]),
            zeta=zeta,
            nu=nu,
            head=_short(parts.head),
            head_bias=_short(parts.head_bias),
            samples_per_step=self._recipe.samples_per_step,
            stream=self.batches.stream,
            origin={"data": self._dataset.name, "seed": self._seed},
        )


def _batches(dataset: Dataset, recipe: Recipe) -> Batches:
    if not recipe.continuous:
        return WindowBatches([dataset.train, dataset.validation], dataset.signal, recipe)
    recordings = dataset.train.recordings + dataset.validation.recordings
    return StreamBatches(recordings, dataset.signal, dataset.classes, recipe)


def _short(values: Array) -> Floats:
    """To the seven digits that FP32 holds, so that the file is not padded with noise."""
    return np.array([float(f"{value:.7g}") for value in values.flat]).reshape(values.shape)
