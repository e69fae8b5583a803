"""The options of `hil search`, checked before any long work."""

import argparse
import tomllib
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from hil.cli.arguments import add_data_argument, add_jobs_argument, check_output
from hil.cli.recipe_options import add_recipe_arguments, option
from hil.errors import InputError

if TYPE_CHECKING:
    from hil.bench.models.search.goal import Goal
    from hil.model.training.recipe import Recipe

# For each metric that can be limited: its option, and the words that follow the number.
_LIMITS = {
    "sample_cycles_mean": ("max_cycles", "cycles per sample, classifier included"),
    "step_cycles_max": ("max_step_cycles", "cycles in the worst step"),
    "energy_window_mj": ("max_energy", "mJ per window"),
    "engine_flash_bytes": ("max_flash", "bytes of flash for the engine"),
}
_OPTIONS = {metric: name for metric, (name, _) in _LIMITS.items()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE", help="the model file to write")
    add("--page", type=Path, metavar="FILE", help="default: beside the model, as FILE.html")
    add_data_argument(parser)
    add(
        "--board",
        default="msp430",
        metavar="TYPE",
        help="the board to optimise for; default: msp430",
    )
    add(
        "--seeds",
        type=int,
        metavar="N",
        help="full trainings per fold; default: 1, or 3 to compare",
    )
    add_jobs_argument(parser)
    goal = parser.add_argument_group("the goal (give at least one)").add_argument
    for name, text in _LIMITS.values():
        goal(option(name), type=float, metavar="N", help=f"at most this many {text}")
    goal("--min-f1", type=float, metavar="F1", help="the cheapest model with this macro F1")
    goal(
        "--compare",
        nargs="*",
        metavar="CHANGE",
        help="do not search: score the recipe, and each change such as 'epochs=320, gain=1'",
    )
    add_recipe_arguments(parser, ("ours", "wearable"), "settings that the search must keep")


def checked_goal(arguments: argparse.Namespace) -> "Goal | None":
    """None to compare."""
    from hil.bench.models.search.goal import Goal

    for name in "seeds", "min_f1", *_OPTIONS.values():
        if (value := getattr(arguments, name)) is not None and not (value > 0 and isfinite(value)):
            raise InputError(f"{option(name)} must be a number above 0, not {value:g}")
    if (arguments.min_f1 or 0) > 1:
        raise InputError(f"--min-f1 must be at most 1, not {arguments.min_f1:g}")
    limits = {key: most for key, name in _OPTIONS.items() if (most := getattr(arguments, name))}
    if arguments.compare is not None:
        if limits or arguments.min_f1 or arguments.out or arguments.page:
            raise InputError("--compare only prints a table; it takes no goal, --out or --page")
        return None
    if not (limits or arguments.min_f1):
        options = ", ".join(map(option, _OPTIONS.values()))
        raise InputError(f"give a goal: {options} or --min-f1")
    if not arguments.out:
        raise InputError("name the model file to write with --out FILE")
    check_output(arguments.out, arguments.data)
    arguments.page = arguments.page or arguments.out.with_suffix(".html")
    check_output(arguments.page, arguments.data, "--page")
    if arguments.page.resolve() == arguments.out.resolve():
        raise InputError(f"the page would overwrite the model, {arguments.out}; set --page")
    return Goal(limits, arguments.min_f1)


def changed_recipe(base: "Recipe", change: str) -> "Recipe":
    from hil.files import explained

    try:
        settings = tomllib.loads(f"change = {{{change}}}")["change"]
    except tomllib.TOMLDecodeError:
        raise InputError(f"{change!r} is not of the form 'setting=value, setting=value'") from None
    with explained(change):
        recipe = base.but(**settings)
    if (recipe.continuous, recipe.keep) != (base.continuous, base.keep):
        raise InputError(
            f"{change}: `continuous` and `keep` need other folds, so cannot be compared"
        )
    return recipe


def goal_in_words(goal: "Goal", board: str) -> str:
    wishes = [f"a macro F1 of at least {goal.min_f1:g}"] if goal.min_f1 else []
    wishes += [f"at most {most:,g} {_LIMITS[name][1]}" for name, most in goal.limits.items()]
    best = "cheapest" if goal.min_f1 else "most accurate"
    return f"the {best} model on the {board} with {' and '.join(wishes)}"
