"""What tables and short weights save on the chips."""

from dataclasses import replace

import numpy as np

from hil.bench.models.study import published
from hil.bench.models.study.sections.section import OURS, PAPERS, PUBLISHED, Section, spread
from hil.bench.models.study.study import Study
from hil.boards.catalogue import BUILT_IN
from hil.figures import Figure
from hil.results.report.axis import Axis
from hil.results.report.chart import Chart
from hil.results.report.marks import Bars, Dots, Guide, Mark
from hil.results.report.sections import paper

_KERNELS = {"float-expf": "float, expf", "float": "float, tables", "tuned": "tuned, tables"}


def tables(study: Study) -> Section:
    windows = study.timed_windows
    charts, rows = [], list[list[str | Figure]]()
    for board in BUILT_IN:
        steps = [study.step(study.design.paper, kernel, board) for kernel in _KERNELS]
        cycles = [step.value for step in steps]
        theirs = {each.metric: each for each in paper.PUBLISHED if each.board_type == board}
        step, energy = theirs["step_cycles_max"], theirs.get("energy_window_mj")
        for name, own in zip(_KERNELS.values(), steps, strict=True):
            gain = f"{cycles[0] / own.value:.2f}×"
            rows.append([f"{board}: {name}", own, study.energy(own, board), gain])
        amounts = step.amount, energy.amount if energy else "", f"{published.TABLE_GAIN[board]}×"
        rows.append([f"{board}: float, tables, {PUBLISHED}", *amounts])
        bars = Bars(PAPERS, range(len(cycles)), cycles, tone=1, tips=[f"{n:,}" for n in cycles])
        axes = Axis.of_names(list(_KERNELS.values())), Axis("cycles", low=1000, log=True)
        marks: list[Mark] = [bars, Guide(f"{PUBLISHED}: float, tables", y=step.value)]
        charts.append(Chart(f"Mean step on {board} (emulated)", *axes, marks))
    return Section(
        "Tables against expf",
        f"Seed 0 of the paper's recipe, built with each kernel and streamed {len(windows)} windows "
        f"of {windows.shape[1]} samples. Energy is a window's steps at the chip's active current. "
        + published.WITHDRAWN,
        charts,
        ["", "mean step", "energy per window", "faster than expf"],
        rows,
    )


def precisions(study: Study) -> Section:
    recipes = {f"{OURS}, {name}": recipe for name, recipe in study.design.precisions.items()}
    recipes[f"{PAPERS}, 16 bits"] = study.design.paper
    dots: dict[str, list[Mark]] = {board: [] for board in BUILT_IN}
    rows = []
    for tone, (name, recipe) in zip((2, 0, 3, 1), recipes.items(), strict=True):
        f1 = [each.f1 for each in study.sweep_scores(recipe)]
        row: list[str | Figure] = [name, spread(f1)]
        for board in BUILT_IN:
            steps = [study.step(recipe, "tuned", board, seed) for seed in study.design.sweep_seeds]
            cycles = [step.value for step in steps]
            dots[board].append(Dots(name, cycles, f1, tone=tone))
            row.append(replace(steps[0], value=round(np.mean(cycles))))
        rows.append(row)
    axes = Axis("cycles per step", low=0), Axis("macro F1", high=1)
    return Section(
        "Weight precision",
        "Cell weights as sums of signed powers of two or with 16 bits: the integer model's F1 "
        "against the tuned kernel's mean step, with a dot for each seed. The paper has no such "
        "experiment.",
        [Chart(f"On {board} (cycles emulated)", *axes, dots[board]) for board in BUILT_IN],
        ["", "macro F1", *BUILT_IN],
        rows,
    )
