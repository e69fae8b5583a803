"""`hil train`: train and compress a model."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_data_argument, check_output, require_training
from hil.cli.recipe_options import add_recipe_arguments, changes_of, recipe_of, with_origin
from hil.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_data_argument(parser)
    add_recipe_arguments(parser, ("ours", "paper", "wearable"), "changes to the recipe")


def run(arguments: argparse.Namespace) -> None:
    require_training()
    from itertools import count

    from hil.bench.models.summary import summary
    from hil.bench.progress import progress
    from hil.data import load_dataset
    from hil.model.file import save_model
    from hil.model.training.train import train
    from hil.terminal import printable

    if arguments.seed < 0:
        raise InputError(f"--seed must be 0 or more, not {arguments.seed}")
    changes = changes_of(arguments)
    recipe_of(arguments.recipe, changes)
    check_output(arguments.out, arguments.data)
    data = load_dataset(arguments.data, required=True)
    recipe = recipe_of(arguments.recipe, changes, data)
    for note in data.notes:
        print(printable(note))
    with progress("Epochs", recipe.dense_epochs + recipe.epochs) as reached:
        epochs = count(1)
        model = train(data, recipe, arguments.seed, lambda: reached(next(epochs)))
    save_model(with_origin(model, arguments.recipe, changes), arguments.out)
    print(f"Wrote {arguments.out}: {model.hidden} units, {model.parameters:,} non-zero parameters")
    if recipe.continuous and not model.calibration:
        print("It does not calibrate to its wearer; --resting-class NAME turns that on.")
    for line in summary(model, data):
        print(line)
