"""The model in FP32, as it was trained: what the integer model is judged against.

`samples` are (window, sample, channel) counts; a window may be a whole recording. For a model that
calibrates, `rest` holds the samples on which each window's wearer was calibrated.
"""

from collections.abc import Iterator

import numpy as np

from hil.arrays import Float32s, Int16s, Ints
from hil.model.model import Model
from hil.model.stream import at_each_sample, smoothed_classes

_BATCH = 1024  # windows; keeps a step's arrays in the cache and memory flat


def cell_inputs(model: Model, samples: Int16s, rest: Int16s | None = None) -> Float32s:
    """x (window, step, channel). Samples after the last whole step are left out."""
    windows, length, channels = samples.shape
    steps = length // model.samples_per_step
    whole = samples[:, : steps * model.samples_per_step]
    counts = whole.reshape(windows, steps, model.samples_per_step, channels).mean(axis=2)
    if rest is not None and model.calibration:
        offsets, _ = model.calibration.measure(model.signal, model.mean, rest)
        counts -= offsets[:, None]
    return np.asarray((counts / model.signal.counts_per_unit - model.mean) / model.std, np.float32)


def float_steps(model: Model, samples: Int16s, rest: Int16s | None = None) -> Iterator[Float32s]:
    """The state (window, word) after each step; its first words are h.

    The next step starts from the yielded array, so a caller may round it in place.
    """
    advance = model.advance()
    # Windows lie along the last axis, where NumPy's loops are long.
    state = np.zeros((model.vectors * model.hidden, len(samples)), np.float32)
    for x in cell_inputs(model, samples, rest).transpose(1, 2, 0).copy():
        state = advance(x, state)
        yield state.T


def float_logits(model: Model, samples: Int16s, rest: Int16s | None = None) -> Float32s:
    """The scores (window, class) after the last sample."""
    return np.concatenate([scores[:, -1].copy() for scores in _scores(model, samples, rest)])


def float_classes(model: Model, samples: Int16s) -> Ints:
    """The class of each window: that with the first largest score at its end."""
    return np.asarray(float_logits(model, samples).argmax(axis=-1), np.int64)


def float_sample_classes(model: Model, samples: Int16s, rest: Int16s | None = None) -> Ints:
    """The class (window, sample) that the model reports after each sample, smoothing included."""
    scores = np.concatenate(list(_scores(model, samples, rest)))
    if model.stream:
        classes = smoothed_classes(scores[:, 1:], model.stream.margin)
    else:
        classes = scores.argmax(axis=-1)
    return at_each_sample(classes, samples.shape[1], model.samples_per_step)


def _scores(model: Model, samples: Int16s, rest: Int16s | None) -> Iterator[Float32s]:
    """Batches of (window, 1 + step, class), which start with the scores of the reset state."""
    head, bias = model.head.astype(np.float32), model.head_bias.astype(np.float32)[:, None]
    steps = samples.shape[1] // model.samples_per_step
    for start in range(0, max(len(samples), 1), _BATCH):
        rows = slice(start, start + _BATCH)
        scores = np.zeros((1 + steps, len(head), len(samples[rows])), np.float32)
        states = float_steps(model, samples[rows], None if rest is None else rest[rows])
        for step, state in enumerate(states, 1):
            scores[step] = head @ state.T[: model.hidden]
        yield (scores + bias).transpose(2, 0, 1)
