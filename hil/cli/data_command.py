"""`hil data`: download HAPT, or describe a data set."""

import argparse

from hil.cli.arguments import add_data_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    fetch = actions.add_parser("fetch", help="download HAPT, which then is the default data")
    fetch.add_argument("--url", help="a mirror of the published archive")
    show = actions.add_parser("show", help="check a data set and describe its windows")
    add_data_argument(show, "path", nargs="?")
    show.add_argument(
        "--model", help="show it as a run reads it for this model: a file, or wearable"
    )


def run(arguments: argparse.Namespace) -> None:
    from hil.data import load_for_model
    from hil.data.description import describe
    from hil.data.fetch import URL, fetch
    from hil.data.hapt import TERMS
    from hil.data.loading import check_trainable, read_dataset
    from hil.model.file import load_model, model_path

    if arguments.action == "fetch":
        print(f"HAPT is in {fetch(arguments.url or URL)}, with the published windows.\n{TERMS}")
    elif arguments.model:
        model = load_model(model_path(arguments.model))
        print(describe(load_for_model(arguments.path, model.signal, model.classes)))
    else:
        data = read_dataset(arguments.path)
        print(describe(data))
        if len(data.classes) == 1:
            print(f"\nIts only class is {data.classes[0]!r}, so it cannot train a model.")
        elif len(data.train) or not len(data.test):  # else all of it is meant for the test
            check_trainable(data)
