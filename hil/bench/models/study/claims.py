"""Each of the paper's claims, with its figure, ours and a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hil.bench.models.study import published
from hil.bench.models.study.sections.section import spread
from hil.bench.models.study.study import Study
from hil.boards.catalogue import BUILT_IN
from hil.figures import Figure
from hil.model.training.recipe import Recipe
from hil.results.report.sections import paper

F1_SLACK = 0.02  # a mean this close to the published one reproduces it, however steady the seeds
FAILED_SEED = 0.1  # of F1, below the median seed
CYCLES_SLACK = 0.25  # as a share, for cycles and their ratios
RULES = (
    f"A score is reproduced if the paper's recipe comes within {F1_SLACK} of it, or within one "
    f"standard deviation over seeds. Cycles are reproduced within {CYCLES_SLACK:.0%}. A claim is "
    "beaten if our recipe is better with every seed."
)


class Claim(NamedTuple):
    text: str
    published: str
    rerun: str | Figure  # with the paper's recipe
    ours: str | Figure = ""
    reproduced: bool | None = None  # None if it takes hardware to tell
    beaten: bool = False

    @property
    def verdict(self) -> str:
        if self.reproduced is None:
            return "needs hardware"
        word = "reproduced" if self.reproduced else "not reproduced"
        return f"{word}; beaten" if self.beaten else word


def claims(study: Study) -> list[Claim]:
    return [*_accuracy(study), *_compression(study), *_chips(study)]


def _near(claimed: float, found: Sequence[float], slack: float = F1_SLACK) -> bool:
    deviation = np.std(found, ddof=1) if len(found) > 1 else 0
    return bool(abs(np.mean(found) - claimed) <= max(deviation, slack))


def _f1(
    text: str, claimed: Sequence[float], rerun: Sequence[float], ours: Sequence[float] = ()
) -> Claim:
    mean = float(np.mean(claimed))
    beaten = min(ours, default=0) > mean
    return Claim(text, spread(claimed), spread(rerun), spread(ours), _near(mean, rerun), beaten)


def _accuracy(study: Study) -> Iterator[Claim]:
    both = theirs, ours = study.scores(study.design.paper), study.scores(study.design.ours)
    rerun, mine = ([each.f1 for each in scores] for scores in both)
    claimed = published.STAGE_F1["quantised"]
    yield _f1("Macro F1 of the quantised model", claimed, rerun, mine)
    yield _f1("Macro F1 of the best seed", [max(claimed)], [max(rerun)], [max(mine)])
    stated, found, own = (f"worst {min(values):.3f}" for values in (claimed, rerun, mine))
    fails, ours_fails = (bool(min(f1) < np.median(f1) - FAILED_SEED) for f1 in (rerun, mine))
    yield Claim("One seed in five fails", stated, found, own, fails, not ours_fails)

    names = study.dataset.classes
    by_class = [np.nan_to_num(np.mean([each.class_f1 for each in it], axis=0)) for it in both]
    hardest = [f"{names[f1.argmin()]}, {f1.min():.3f}" for f1 in by_class]
    ((name, f1),) = published.CLASS_F1.items()
    same = names[by_class[0].argmin()] == name
    yield Claim("The hardest class", f"{name}, {f1}", hardest[0], hardest[1], same)

    mlp = [study.trainings.baseline(study.design.paper, seed).f1 for seed in study.design.seeds]
    yield _f1("Macro F1 of an MLP with 44 times the parameters", [published.MLP_F1], mlp)
    for text, limit, percentile in (
        ("Warm-up, median, in samples", paper.WARMUP_MEDIAN, 50),
        ("Warm-up, worst, in samples", published.WORST_WARMUP, 100),
    ):
        slow, quick = ([each.warmup(percentile) for each in scores] for scores in both)
        near = _near(limit, slow, limit / 10)
        yield Claim(text, str(limit), spread(slow, 1), spread(quick, 1), near, max(quick) < limit)

    total, fewest = len(study.dataset.test), [min(each.agreeing for each in it) for it in both]
    agreeing = [f"at least {count:,} of {total:,}" for count in fewest]
    yield Claim("Windows that agree with FP32", "all", agreeing[0], agreeing[1], fewest[0] == total)
    sizes = [2 * max(each.model.parameters for each in scores) for scores in (theirs, ours)]
    claimed_size = _published("weight_bytes", None)
    fits, smaller = sizes[0] <= claimed_size.value, sizes[1] < claimed_size.value
    yield Claim("Weights", claimed_size.amount, f"{sizes[0]:,} B", f"{sizes[1]:,} B", fits, smaller)


def _compression(study: Study) -> Iterator[Claim]:
    design = study.design
    for stage, recipe in design.stages.items():
        found = [each.float_f1 for each in study.scores(recipe)]
        yield _f1(f"Macro F1 in FP32, {stage}", published.STAGE_F1[stage], found)
    yield _best(study, "The best rank", published.CHOSEN_RANK, design.ranks)
    yield _best(study, "The best sparsity", published.CHOSEN_SPARSITY, design.sparsities)
    for mode in ("plain Q15", "calibrated Q15"):
        rerun, ours = (study.q15_f1(recipe)[mode] for recipe in (design.paper, design.ours))
        yield _f1(f"Macro F1 with {mode} activations", [published.Q15_F1[mode]], rerun, ours)


def _best(study: Study, text: str, chosen: float, recipes: Mapping[Any, Recipe]) -> Claim:
    f1 = {setting: float(np.mean(found)) for setting, found in study.swept_f1(recipes).items()}
    best = max(f1, key=f1.__getitem__)
    return Claim(text, str(chosen), f"{best}, with {f1[best]:.3f}", reproduced=best == str(chosen))


def _chips(study: Study) -> Iterator[Claim]:
    design = study.design
    for board in BUILT_IN:
        expf, tables = (study.step(design.paper, it, board) for it in ("float-expf", "float"))
        ours, step = study.step(design.ours, "tuned", board), _published("step_cycles_max", board)
        near, quicker = _alike(tables.value, step.value), ours.value < step.value
        yield Claim(f"A step on the {board}", step.amount, tables, ours, near, quicker)
        gain, claimed = expf.value / tables.value, published.TABLE_GAIN[board]
        text = f"Speed-up from tables on the {board}"
        yield Claim(text, f"{claimed}×", f"{gain:.2f}×, emulated", reproduced=_alike(gain, claimed))
    theirs = study.energy(study.step(design.paper, "float", "msp430"), "msp430")
    mine = study.energy(study.step(design.ours, "tuned", "msp430"), "msp430")
    energy = _published("energy_window_mj", "msp430").amount
    yield Claim("Energy per window on the msp430", energy, theirs, mine)
    for metric, state in (("power_active_mw", "Active"), ("power_idle_mw", "Idle")):
        amount = _published(metric, "msp430").amount
        yield Claim(f"{state} power of the msp430", amount, "an input of the current profile")


def _alike(found: float, claimed: float) -> bool:
    return abs(found / claimed - 1) <= CYCLES_SLACK


def _published(metric: str, board: str | None) -> paper.Published:
    return next(it for it in paper.PUBLISHED if (it.metric, it.board_type) == (metric, board))
