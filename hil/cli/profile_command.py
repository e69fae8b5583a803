"""`hil profile`: cycles by stage and peak stack, on emulated boards."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_data_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--board", action="append", metavar="TYPE", help="repeatable; default: the built-in boards"
    )
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="or `wearable`; default: the shipped model"
    )
    parser.add_argument("--kernel", default="tuned", help="tuned, portable, float or float-expf")
    parser.add_argument(
        "--windows", type=int, default=6, metavar="N", help="a class-balanced subset; default: 6"
    )
    add_data_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from hil.bench.models.profiling import profile_engine, profile_text
    from hil.boards.catalogue import BUILT_IN, board_type
    from hil.compiler import make_engine
    from hil.data import balanced_rows, load_for_model
    from hil.model.file import load_model, model_path

    boards = {name: board_type(name) for name in arguments.board or BUILT_IN}
    model = load_model(model_path(arguments.model))
    data = load_for_model(arguments.data, model.signal, model.classes)
    windows = data.test.take(balanced_rows(data.test.labels, arguments.windows)).samples
    profiles = {
        name: profile_engine(
            make_engine(model, arguments.kernel, board.target),
            board.emulator(board.target),
            windows,
        )
        for name, board in boards.items()
    }
    print(f"The {arguments.kernel} kernel on {data.name}. Windows: {len(windows):,}\n")
    print(profile_text(profiles))
