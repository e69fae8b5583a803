"""A plan's step as a loop that numba compiles. plan.py defines the arithmetic."""

import numpy as np

from hil.arrays import Array, Int16s, Ints
from hil.compiler.plan.plan import Curve, Plan, Row, Update
from hil.machine_code import cached

ROW, PRODUCT, UPDATE = range(3)
NONE = -1


def states_of(plan: Plan, counts: Int16s) -> Int16s:
    """From the counts (window, step, channel), the states (window, 1 + step, word)."""
    # A row: ROW, the end of its terms, bias, shift, highest result, NONE.
    # The others: PRODUCT or UPDATE, source, whether it is squashed, drive, gate offset, word.
    operations, terms, shared = [], list[tuple[int, int]](), plan.arithmetic
    for each in plan.operations:
        if isinstance(each, Row):
            terms += each.terms
            highest = (1 << each.bits - 1) - 1
            operations.append((ROW, len(terms), each.bias, each.shift, highest, NONE))
        else:
            kind = UPDATE if isinstance(each, Update) else PRODUCT
            word = NONE if each.word is None else each.word
            operations.append(
                (kind, each.source, each.squashed, each.drive, each.gate_offset, word)
            )
    tables = (
        np.array(operations, np.int64),
        np.array(terms, np.int64).reshape(-1, 2),
        _every_position(shared.candidate),
        _every_position(shared.gate),
    )
    target_shift = NONE if shared.target_shift is None else shared.target_shift
    cell = plan.hidden, int(plan.wide), shared.candidate_offset
    update = target_shift, shared.drift, shared.drift_shift, shared.state_limit
    states = np.zeros((len(counts), 1 + counts.shape[1], plan.state_words), np.int16)
    _run_steps(tables, cell, update, np.array(counts, np.int16, order="C"), states)
    return states


def _every_position(curve: Curve) -> Ints:
    """The curve's value at each position inside it, and then its last value."""
    entries = np.array(curve.values)
    entry, past = np.divmod(np.arange(curve.span), 1 << curve.bits)
    inside = entries[entry]
    if curve.interpolated:
        inside += np.diff(entries)[entry] * past + (1 << curve.bits - 1) >> curve.bits
    return np.append(inside, entries[-1])


@cached
def _run_steps(
    tables: tuple[Array, ...],
    cell: tuple[int, ...],
    update: tuple[int, ...],
    counts: Array,
    states: Array,
) -> None:
    """numba takes only arrays, numbers and tuples of them."""
    operations, terms, candidates, gates = tables
    hidden, wide, candidate_offset = cell
    target_shift, drift, drift_shift, state_limit = update
    windows, steps, channels = counts.shape
    values = np.zeros(hidden + channels + len(operations), np.int64)
    for window in range(windows):
        state = np.zeros(states.shape[2], np.int64)
        for step in range(steps):
            for unit in range(hidden):
                values[unit] = state[unit]
            for channel in range(channels):
                values[hidden + channel] = counts[window, step, channel]
            term = 0
            for at in range(len(operations)):
                kind, word = operations[at, 0], operations[at, 5]
                if kind == ROW:
                    result, highest = operations[at, 2], operations[at, 4]
                    while term < operations[at, 1]:
                        result += values[np.uint64(terms[term, 0])] * terms[term, 1]
                        term += 1
                    result = min(max(result >> operations[at, 3], -highest - 1), highest)
                else:
                    x = values[operations[at, 1]]
                    if operations[at, 2]:
                        x = candidates[min(max(x + candidate_offset, 0), len(candidates) - 1)]
                    position = operations[at, 4] - values[operations[at, 3]]
                    g = gates[min(max(position, 0), len(gates) - 1)]
                    if kind == PRODUCT:
                        result = g * x + 0x8000 >> 16
                    else:
                        target = 0 if target_shift == NONE else x >> target_shift
                        change = g * (target - state[word])
                        if wide:
                            change += state[word + hidden] + (drift * x >> drift_shift)
                            state[word + hidden] = change & 0xFFFF
                            result = state[word] + (change >> 16)
                            result = min(max(result, -state_limit), state_limit)
                        else:
                            result = state[word] + (change + 0x8000 >> 16)
                    if word != NONE:
                        state[word] = result
                values[hidden + channels + at] = result
            for word in range(len(state)):
                states[window, step + 1, word] = state[word]
