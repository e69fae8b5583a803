"""The integer reference: what every integer kernel must do, bit for bit."""

import numpy as np

from hil.arrays import Int16s, Int32s
from hil.compiler.plan.plan import Head, Plan
from hil.engine import Trajectory
from hil.model.stream import at_each_sample, smoothed_classes


def run_plan(plan: Plan, samples: Int16s, rest: Int16s | None = None) -> Trajectory:
    """For (window, sample, channel) counts, after a calibration on each window's `rest`."""
    from hil.compiler.plan.interpreter import states_of  # numba takes a while to import

    windows, length, channels = samples.shape
    per_step, calibration = plan.sampling.samples_per_step, plan.sampling.calibration
    steps, counts, refused = length // per_step, samples, None
    if plan.sampling.pooled:
        pools = samples[:, : steps * per_step].reshape(windows, steps, per_step, channels)
        means = (pools.sum(axis=2, dtype=np.int64) + per_step // 2) // per_step
        if calibration and rest is not None:
            offsets, refused = calibration.measure(rest)
            means -= offsets[:, None]
        counts = means.clip(-0x8000, 0x7FFF)
    states = states_of(plan, counts)
    scores = _scores(plan.head, states[..., : plan.hidden])
    if plan.sampling.continuous:
        classes = smoothed_classes(scores[:, 1:], plan.margin)
    else:
        classes = scores.argmax(axis=-1)
    return Trajectory(
        at_each_sample(states, length, per_step),
        scores[:, -1].copy(),
        at_each_sample(classes, length, per_step),
        refused,
    )


def _scores(head: Head, h: Int16s) -> Int32s:
    """Doubles hold the sums exactly, and multiply far quicker than integers."""
    weights = np.array([row.weights(h.shape[-1]) for row in head.rows], np.float64).T
    biases, shifts = np.array([(row.bias, row.shift) for row in head.rows], np.int32).T
    flat = h.reshape(-1, h.shape[-1])
    sums = np.empty((len(flat), len(head.rows)), np.int32)
    for start in range(0, len(flat), 4096):
        part = slice(start, start + 4096)
        sums[part] = (flat[part] >> head.h_shift) @ weights + biases
    return np.asarray(sums >> shifts).reshape(*h.shape[:-1], len(head.rows))
