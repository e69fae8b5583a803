from dataclasses import replace

import numpy as np
import pytest

from hil.bench.models.study import published
from hil.bench.models.study.claims import _f1
from hil.bench.models.study.design import Design
from hil.bench.models.study.mlp import train_mlp
from hil.bench.models.study.page import SECTIONS
from hil.bench.models.study.q15 import q15_classes
from hil.bench.models.study.sections.section import spread
from hil.bench.models.study.study import Study
from hil.bench.models.study.trainings import Trainings
from hil.cli import main
from hil.data.generated import generate
from hil.figures import Source
from hil.model.file import model_text
from hil.model.training.recipe import OURS, PAPER
from tests.support.browser import NARROW, open_page, scrolls_sideways
from tests.support.kernels import motion, random_model
from tests.support.manual import hil_commands


@pytest.fixture(scope="module")
def data():
    return generate()


def test_the_quick_study_writes_every_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main([*hil_commands("paper.md")[-1], "--jobs=1"]) == 0
    with open_page(tmp_path / "reports" / "study.html", NARROW) as page:
        sections = page.locator("section").all()
        assert len(sections) == len(SECTIONS)
        assert all(each.locator("svg").count() and each.locator("td").count() for each in sections)
        notices = " ".join(page.locator(".notice").all_inner_texts())
        assert "Quick mode" in notices
        assert "do not compare" in notices
        assert set(page.locator(".source").all_inner_texts()) == {"emulated", "modelled"}
        verdicts = page.locator("table").first.locator(".badge").all_inner_texts()
        assert verdicts == ["not comparable"] * 23
        assert "nan" not in page.inner_text("body").split()
        assert not scrolls_sideways(page)


def test_the_cache_keeps_only_what_fits_the_request(data, tmp_path, monkeypatch):
    monkeypatch.setenv("HIL_CACHE", str(tmp_path))
    recipe = OURS.but(epochs=1)
    trainings, wanted = Trainings(data), [(recipe, 0), (recipe, 1), (recipe, 0)]
    assert trainings.missing(wanted) == wanted[:2]
    trainings.run(wanted[:2], 2)
    assert Trainings(data).missing(wanted) == []
    assert trainings.missing([(recipe.but(rate=0.5), 0)])
    assert Trainings(generate(1)).missing(wanted)

    from_a_worker = model_text(trainings.model(recipe, 1))
    (path,) = tmp_path.rglob("*-1.json")
    path.write_text("{")
    assert trainings.missing(wanted) == [(recipe, 1)]
    trainings.run([(recipe, 1)], 1)
    assert trainings.missing(wanted) == []
    assert model_text(trainings.model(recipe, 1)) == from_a_worker


def test_plain_q15_fails_only_where_the_state_passes_one():
    windows = motion(1, 200, 32, 3)
    bounded = random_model(2, 8, 3, lean=True)
    growing = replace(bounded, nu=0.9, bias_gate=bounded.bias_gate + 3)
    growing = replace(growing, peaks=bounded.peaks.model_copy(update={"state": (32,) * 8}))

    def agreement(model):
        found = q15_classes(model, windows)
        return {mode: np.mean(classes == found["FP32"]) for mode, classes in found.items()}

    assert min(agreement(bounded).values()) > 0.98
    found = agreement(growing)
    assert found.pop("plain Q15") < 0.9
    assert min(found.values()) > 0.98


def test_the_mlp_has_the_papers_size_and_learns(data):
    baseline = train_mlp(data, PAPER.but(epochs=15), 0)
    assert baseline.parameters == published.MLP_PARAMETERS
    assert baseline.f1 > 0.7


def test_energy_is_the_steps_at_the_active_current(data):
    study = Study(data, Design.for_a_quick_look())
    cycles = study.step(study.design.ours, "tuned", "msp430")
    energy = study.energy(cycles, "msp430")
    assert 1000 < cycles.value < 4000
    assert energy.value == pytest.approx(5.09 * 3.478 * 128 * cycles.value / 16e6, rel=1e-3)
    assert (cycles.source, energy.source) == (Source.EMULATED, Source.MODELLED)


def test_the_published_seeds_give_the_papers_headline():
    assert spread(published.STAGE_F1["quantised"]) == "0.853 ± 0.107"


def test_the_full_study_needs_real_data(tmp_path, capsys):
    assert main(["study", f"--out={tmp_path / 'study.html'}"]) == 4
    assert "hil data fetch" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rerun", "ours", "verdict"),
    [
        ([0.89, 0.89], [0.89, 0.99], "reproduced"),
        ([0.7, 0.95], [0.91, 0.92], "reproduced; beaten"),
        ([0.85, 0.86], [], "not reproduced"),
    ],
)
def test_a_claims_verdict_follows_from_the_figures(rerun, ours, verdict):
    assert _f1("", [0.9], rerun, ours).verdict == verdict
