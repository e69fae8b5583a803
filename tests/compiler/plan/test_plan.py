"""Plans: their digits, their ranges, and how near they stay to FP32."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hil.compiler.plan import make_plan, run_plan
from hil.compiler.plan.digits import halving_steps, signed_digits
from hil.compiler.plan.plan import Row
from hil.compiler.plan.ranges import fits_16_bits, overflows
from hil.data import load_dataset
from hil.errors import InputError
from hil.model.file import load_model
from hil.model.float_reference import float_classes, float_logits
from hil.model.importers import import_model
from hil.paths import DEFAULT_MODEL
from tests.support.kernels import (
    GATED_CELLS,
    any_model,
    gated_model,
    motion,
    ordeal,
    random_model,
    with_short_head,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
rows = st.builds(
    lambda weights, bias, shift: Row(
        tuple((n, w) for n, w in enumerate(weights) if w), bias, shift
    ),
    st.lists(st.integers(-300, 300), min_size=4, max_size=4),
    st.integers(-(2**16), 2**16),
    st.integers(7, 12),
)


@seeded
@given(st.integers(-(2**17), 2**17))
def test_signed_digits_sum_to_the_number_and_are_never_neighbours(number):
    digits = signed_digits(number)
    assert sum(sign << exponent for exponent, sign in digits) == number
    assert (np.diff([exponent for exponent, _ in digits]) > 1).all()


@seeded
@given(rows, st.lists(st.sampled_from([-9000, -1, 0, 4321, 9000]), min_size=4, max_size=4))
def test_a_row_that_is_said_to_fit_16_bits_is_exact_in_them(row, values):
    def wrapped(number):
        return (number + 0x8000) % 0x10000 - 0x8000

    fits, total = fits_16_bits(row, [9000] * 4), 0
    for action, argument in halving_steps(row):
        if action == "halve":
            total >>= argument
        else:
            total += argument if action == "bias" else values[argument] * (action == "add" or -1)
        total = wrapped(total) if fits else total
    assert total == sum(values[n] * weight for n, weight in row.terms) + row.bias >> row.shift


def test_a_partial_sum_past_16_bits_is_found_although_the_result_is_small():
    row = Row(tuple((source, 1) for source in range(4)), shift=8)
    assert fits_16_bits(row, [8000] * 4)
    assert not fits_16_bits(row, [9000] * 4)


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        ({"state_limit": 32_767}, "difference"),
        ({"drift": 1 << 17}, "drift"),
        ({"h_limit": 100}, "h"),
        ({"candidate_offset": 40_000}, "candidate position 12"),
    ],
)
def test_range_analysis_names_what_could_wrap(change, claim):
    plan = make_plan(random_model(0, 4, 2, lean=False, keep=1))
    assert overflows(plan) == []
    changed = replace(plan, arithmetic=replace(plan.arithmetic, **change))
    assert claim in [failed.name for failed in overflows(changed)]


@pytest.mark.parametrize("cell", GATED_CELLS)
@pytest.mark.parametrize("seed", range(3))
def test_a_gru_or_lstm_stays_near_fp32_and_within_its_limits(cell, seed):
    model, windows = gated_model(cell, seed, 6, 3), motion(9, 50, 32, 3)
    plan = make_plan(model)
    error = run_plan(plan, windows).outputs / plan.head.logit_scale - float_logits(model, windows)
    assert np.median(np.abs(error)) < 0.005
    states = np.abs(run_plan(plan, ordeal(seed, 2000, 3)).states[..., :-6].astype(int))
    assert states[..., :6].max() <= plan.arithmetic.h_limit
    assert states.max() <= plan.arithmetic.state_limit


@pytest.mark.parametrize("cell", ["fastgrnn", "gru"])
def test_a_head_of_powers_of_two_takes_16_bits_and_stays_near_fp32(cell):
    model = gated_model(cell, 4, 12, 4) if cell == "gru" else random_model(4, 12, 4, lean=True)
    model, windows = with_short_head(model), motion(9, 50, 32, 4)
    plan = make_plan(model)
    error = run_plan(plan, windows).outputs / plan.head.logit_scale - float_logits(model, windows)
    assert plan.head.short
    assert np.median(np.abs(error)) < 0.005


@pytest.mark.parametrize("lean", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_any_input_leaves_the_state_within_its_limit(seed, lean):
    plan = make_plan(any_model(seed, lean=lean))
    states = run_plan(plan, ordeal(seed, 200, plan.channels)).states[..., : plan.hidden]
    assert 0 < np.abs(states).max() <= plan.arithmetic.state_limit


@pytest.mark.parametrize("lean", [True, False])
@pytest.mark.parametrize("ranks", [(None, None), (2, 5)])
def test_logits_stay_near_fp32(lean, ranks):
    model = random_model(4, 12, 4, lean=lean, ranks=ranks)
    plan, windows = make_plan(model), motion(9, 50, 32, 4)
    error = run_plan(plan, windows).outputs / plan.head.logit_scale - float_logits(model, windows)
    assert plan.wide != lean
    assert np.median(np.abs(error)) < 0.005


def test_weights_up_to_four_keep_a_model_lean():
    model = random_model(4, 6, 2, lean=True, ranks=(1, 2), keep=1)
    model.u[1][0], model.u[0][0, 0] = (4, -3.5), -4
    assert not make_plan(model).wide


def test_a_large_input_peak_gets_a_wide_plan_and_an_absurd_one_is_refused():
    model = random_model(4, 6, 2, lean=True)

    def peaking_at(peak):
        peaks = model.peaks.model_copy(update={"input": (peak, 1.0)})
        return replace(model, peaks=peaks)

    assert make_plan(peaking_at(100.0)).wide
    with pytest.raises(InputError, match="too large for 16-bit"):
        make_plan(peaking_at(1e12))


def test_a_model_past_16_bit_arithmetic_is_refused():
    model = random_model(0, 4, 2, lean=False)
    with pytest.raises(InputError, match="too large for 16-bit"):
        make_plan(replace(model, bias_gate=model.bias_gate + 1e6))


def test_a_model_with_the_peaks_of_another_is_refused():
    model, other = (random_model(0, hidden, 2, lean=False) for hidden in (4, 5))
    with pytest.raises(InputError, match="peaks do not match"):
        make_plan(replace(model, peaks=other.peaks))


def agreement(model, windows):
    classes = run_plan(make_plan(model), windows).outputs.argmax(axis=1)
    return (classes == float_classes(model, windows)).sum()


def test_the_shipped_model_agrees_with_fp32(hapt_path):
    assert agreement(load_model(DEFAULT_MODEL), load_dataset(hapt_path).test.samples) >= 3_396


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", ["seed0.pt", "gru.pt"])
def test_the_papers_checkpoints_agree_with_fp32(checkpoint, hapt_path, paper_model_path):
    data, folder = load_dataset(hapt_path), paper_model_path
    model = import_model(folder / checkpoint, folder / "normalisation.json", data)
    assert agreement(model, data.test.samples) >= 3_389
