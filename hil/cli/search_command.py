"""`hil search`: the best model for a budget, or what a change to a recipe gains."""

import argparse
import shlex
from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

from hil.cli.arguments import require_training
from hil.cli.recipe_options import SETTINGS, changes_of, option, recipe_of, with_origin
from hil.cli.search_options import add_arguments, changed_recipe, checked_goal, goal_in_words
from hil.errors import HilError

if TYPE_CHECKING:
    from hil.bench.models.search.crossvalidation import CrossValidation
    from hil.bench.models.search.goal import Goal
    from hil.data.dataset import Dataset
    from hil.model.training.recipe import Recipe


__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> None:
    require_training()

    from hil.bench.models.search.crossvalidation import CrossValidation
    from hil.boards.catalogue import board_type
    from hil.data import load_dataset
    from hil.terminal import printable

    goal = checked_goal(arguments)
    board_type(arguments.board)
    data = load_dataset(arguments.data, required=True)
    base = recipe_of(arguments.recipe, changes_of(arguments), data)
    changed = {change: changed_recipe(base, change) for change in arguments.compare or ()}
    for note in data.notes:
        print(printable(note))
    validation = CrossValidation(data, base.continuous, arguments.board, arguments.jobs)
    if goal:
        _search(arguments, data, base, goal, validation)
    else:
        _compare({arguments.recipe: base} | changed, arguments.seeds or 3, validation)


def _compare(recipes: Mapping[str, "Recipe"], seeds: int, validation: "CrossValidation") -> None:
    from hil.bench.models.search.tables import trials_text

    trials = validation.run("Trainings", list(recipes.values()), seeds, variants=True)
    named = dict(zip(recipes, trials, strict=True))
    print(f"\n{trials_text(named, trials[0])}\n\n{fill(validation.method(seeds), 100)}")


def _search(
    arguments: argparse.Namespace,
    data: "Dataset",
    base: "Recipe",
    goal: "Goal",
    validation: "CrossValidation",
) -> None:
    from hil.bench.models.cost import COSTS
    from hil.bench.models.search.choice import choose, why_none
    from hil.bench.models.search.halving import search
    from hil.bench.models.search.page import search_html
    from hil.bench.models.search.space import Space, shape
    from hil.bench.models.search.tables import by_shape, trials_text
    from hil.data.hapt import TERMS
    from hil.files import write_whole
    from hil.model.file import save_model
    from hil.results.metrics.catalogue import label_of

    seeds, fixed = arguments.seeds or 1, changes_of(arguments)
    wish = goal_in_words(goal, arguments.board)
    print(f"Searching for {wish}.")
    rounds = search(validation, Space(base, fixed, data.signal), base, goal, seeds)
    finalists = trials_text(by_shape(rounds[-1], goal), rounds[-1][0])
    print(f"\n{finalists}\n\n{fill(validation.method(seeds), 100)}\n")
    command = reason = ""
    if choice := choose(data, rounds[-1], goal, arguments.board):
        plain, best = recipe_of(arguments.recipe, {}, data), choice.trial.recipe
        changes = {
            key: getattr(best, key) for key in SETTINGS if getattr(best, key) != getattr(plain, key)
        }
        save_model(with_origin(choice.model, arguments.recipe, changes), arguments.out)
        command = _train_command(arguments, changes)
        print(f"Wrote {arguments.out}: {shape(best)}")
        print(*(f"  {label_of(name)}: {choice.cost[name]}" for name in COSTS), sep="\n")
        if doubt := goal.doubt(choice.trial):
            print(fill(doubt, 100))
        print(f"To train it again, and see its scores on the test part:\n  {command}")
    else:
        reason = why_none(rounds[-1], goal)
    facts = {"data": data.name, "wish": wish, "out": arguments.out, "command": command}
    facts |= {"method": validation.method(seeds), "terms": TERMS * (data.kind == "hapt")}
    write_whole(arguments.page, search_html(rounds, goal, choice, reason=reason, **facts))
    print(f"Wrote {arguments.page}")
    if not choice:
        raise HilError(f"no model met the goal, so {arguments.out} was not written. {reason}")


def _train_command(arguments: argparse.Namespace, changes: Mapping[str, Any]) -> str:
    given = {"data": arguments.data, "recipe": arguments.recipe, **changes, "out": arguments.out}
    words = [f"{option(name)}={value}" for name, value in given.items() if value is not None]
    return shlex.join(["hil", "train", *words])
