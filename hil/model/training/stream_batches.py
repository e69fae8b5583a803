"""Batches for a model that is never reset.

Each column of the batch is an endless stream, which goes on from one batch to the next. It is made
of short pieces from any recording, in random order, so the model cannot learn the order in which
the classes were recorded, and must be able to leave any class for any other. Some pieces start with
a lead-in, the samples that really came before their stretch, so it sees true transitions too.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from hil.arrays import Float32s, Floats, Int16s, Ints
from hil.data.dataset import UNSCORED, Recording, Signal, holding
from hil.model.axes import random_turns
from hil.model.continuous_scores import run_edges
from hil.model.resting import Worn
from hil.model.stream import Stream
from hil.model.training.batches import FEWEST_BATCHES, Batches
from hil.model.training.calibrating import fit_calibration
from hil.model.training.gradient import compiled
from hil.model.training.recipe import Recipe

_FEWEST_STEPS = 16  # in a batch; the gradient reaches no further back
_LOSS_STRIDE = 2  # neighbouring steps say the same
_GRACE_STEPS = 2  # after a jump, these are not scored: a guess so early would be a false change
_SHORTEST_PIECE = 0.2  # of the longest
_PEAK_WINDOWS = 8  # long enough for the slowest units to fill


class _Pieces(NamedTuple):
    """Each input is `of_motion @ motion + of_posture @ posture + offset`."""

    starts: Ints  # rows
    strides: Floats  # rows from one step to the next
    steps: Ints
    of_motion: Floats
    of_posture: Floats
    offsets: Floats


class StreamBatches(Batches):
    def __init__(
        self,
        recordings: Sequence[Recording],
        signal: Signal,
        classes: Sequence[str],
        recipe: Recipe,
    ) -> None:
        samples = np.concatenate([recording.samples for recording in recordings])
        steps = max(signal.window // recipe.samples_per_step, _FEWEST_STEPS)
        super().__init__(samples, signal, recipe, steps)
        self._window = steps * recipe.samples_per_step  # the data's, unless that is very short
        calibration, worn = None, [Worn(None, recording) for recording in recordings]
        if recipe.resting_class is not None:
            calibration, posture, worn = fit_calibration(recordings, signal, classes, recipe)
            self.mean = self._to_counts(posture)
        self.stream = Stream(calibration=calibration, margin=recipe.margin)

        # For each recording: its first row, and the level that is subtracted from it.
        self._edges = np.cumsum([0, *map(len, recordings)])
        self._calibrated = np.array([rest is not None for rest, _ in worn])
        scales = signal.counts_per_unit
        self._levels = np.array(
            [self.mean if rest is None else rest.mean(axis=0) / scales for rest, _ in worn]
        )
        # For each row: a slow part that is the posture, and the motion about it.
        parts = np.split(self._values, self._edges[1:-1])
        self._posture = np.concatenate([uniform_filter1d(x, self._window, axis=0) for x in parts])
        self._motion = self._step_means() - self._posture
        self._labels = np.concatenate([recording.labels for recording in recordings])
        # For each stretch. Every class is drawn equally often, as macro F1 weighs them.
        edges = np.union1d(run_edges(self._labels), self._edges)
        scored = self._labels[edges[:-1]] != UNSCORED
        self._firsts, self._lengths = edges[:-1][scored], np.diff(edges)[scored]
        labels = self._labels[self._firsts]
        self._chances = self._lengths / np.bincount(labels, self._lengths)[labels]
        self._chances /= self._chances.sum()

        per_batch = self._window * recipe.batch
        self.count = max(2 * int(self._lengths.sum()) // per_batch, FEWEST_BATCHES)
        counted = np.arange(1, steps + 1)[:, None] % _LOSS_STRIDE == 0
        self._shares = np.asarray(counted / (counted.sum() * recipe.batch), np.float32)

    def epoch(self, random: np.random.Generator) -> Iterator[None]:
        tape = self.tape
        steps, channels, columns = tape.inputs.shape
        inputs = np.empty((columns, self.count * steps, channels), np.float32)
        labels = np.empty(inputs.shape[:2], np.int64)
        pieces = self._draw(random, labels.size)
        played = inputs.reshape(-1, channels), labels.ravel()
        _play(self._motion, self._posture, self._labels, pieces, *played)
        for first in range(0, self.count * steps, steps):
            tape.carry_state()
            tape.inputs[:] = inputs[:, first : first + steps].transpose(1, 2, 0)
            tape.labels[:] = labels[:, first : first + steps].T
            np.multiply(self._shares, tape.labels != UNSCORED, out=tape.shares)
            yield

    def typical(self) -> Int16s:
        offsets = np.repeat(self._levels - self.mean, np.diff(self._edges), axis=0)
        counts = np.rint((self._values - offsets) * self._signal.counts_per_unit)
        length = _PEAK_WINDOWS * self._window
        shape = -(-len(counts) // length), length, counts.shape[1]
        return np.resize(counts.clip(-32_768, 32_767).astype(np.int16), shape)

    def _draw(self, random: np.random.Generator, wanted_steps: int) -> _Pieces:
        """Enough pieces to fill this many steps."""
        recipe, window = self._recipe, self._window
        shortest = np.minimum(self._lengths, _SHORTEST_PIECE * recipe.piece * window)
        least_steps = np.maximum(shortest // (recipe.samples_per_step * recipe.tempo), 1)
        count = int(wanted_steps / (least_steps @ self._chances)) + 1
        stretches = random.choice(len(self._firsts), count, p=self._chances)
        firsts, room = self._firsts[stretches], self._lengths[stretches]
        owners = holding(self._edges, firsts)
        longest = random.uniform(_SHORTEST_PIECE, 1, count) * recipe.piece * window
        lengths = np.clip(longest.astype(np.int64), 1, room)
        led = random.random(count) < recipe.led_share
        firsts = firsts + ~led * random.integers(0, room - lengths + 1)
        lead_ins = (led * random.random(count) * recipe.lead_in * window).astype(np.int64)
        starts = np.maximum(firsts - lead_ins, self._edges[owners])
        strides = recipe.samples_per_step * recipe.tempo ** random.uniform(-1, 1, count)
        steps = np.maximum((firsts + lengths - starts) // strides, 1).astype(np.int64)
        used = slice(np.searchsorted(np.cumsum(steps), wanted_steps) + 1)
        maps = self._distort(random, firsts[used], lengths[used], owners[used])
        return _Pieces(starts[used], strides[used], steps[used], *maps)

    def _distort(
        self, random: np.random.Generator, firsts: Ints, lengths: Ints, owners: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """The sensor sits askew from the start, which calibration sees, and then slips a little."""
        recipe, calibrated = self._recipe, self._calibrated[owners]
        mountings = random_turns(random, self._signal, calibrated * recipe.mounting_degrees)
        mountings /= self.std[:, None]
        turns = mountings @ self._tilts(random, self._moments(firsts, lengths)[1])
        powers = random.uniform(-1, 1, (2, len(owners), 1, 1))
        posture_gains = recipe.posture_gain ** (powers[0] * calibrated[:, None, None])
        offsets = -np.einsum("pij,pj->pi", mountings * posture_gains, self._levels[owners])
        return turns * recipe.gain ** powers[1], turns * posture_gains, offsets


@compiled
def _play(
    motion: Floats, posture: Floats, truth: Ints, pieces: _Pieces, inputs: Float32s, labels: Ints
) -> None:
    """Fill (step, channel) inputs and their labels with the pieces, end to end and over again."""
    starts, strides, steps, of_motion, of_posture, offsets = pieces
    piece = taken = 0
    for step in range(len(labels)):
        if taken == steps[piece]:
            piece, taken = (piece + 1) % len(steps), 0
        row = starts[piece] + int(taken * strides[piece])
        for i in range(inputs.shape[1]):
            total = offsets[piece, i]
            for j in range(inputs.shape[1]):
                total += of_motion[piece, i, j] * motion[row, j]
                total += of_posture[piece, i, j] * posture[row, j]
            inputs[step, i] = total
        labels[step] = truth[row] if taken >= _GRACE_STEPS else UNSCORED
        taken += 1
