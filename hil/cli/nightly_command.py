"""`hil nightly`: run the rig unattended and judge it against the baseline."""

import argparse
import os
import re
from pathlib import Path

from hil.cli.arguments import add_board_argument, positive

SECONDS = {"s": 1, "m": 60, "h": 3600}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hil-rig",
        metavar="FILE",
        default=os.environ.get("HIL_RIG"),
        help="the rig; needed unless HIL_RIG names it",
    )
    parser.add_argument(
        "--hil-data",
        metavar="PATH",
        default=os.environ.get("HIL_DATA"),
        help="real data (default: HIL_DATA, else fetched HAPT)",
    )
    add_board_argument(parser, "--hil-board")
    parser.add_argument("--allow-emulated", action="store_true", help="accept emulated boards")
    parser.add_argument(
        "--time-limit",
        type=_duration,
        default="8h",
        metavar="TIME",
        help="for the whole night, such as 90m (default: 8h)",
    )
    parser.add_argument(
        "--keep",
        type=positive,
        metavar="N",
        help="delete all but the last N runs of this rig and the baselines (default: delete none)",
    )
    parser.add_argument(
        "--history",
        type=Path,
        metavar="DIR",
        help="also holds the runs (default: HIL_HISTORY, else ~/.local/share/fastgrnn-hil/nightly)",
    )
    parser.epilog = (
        "Any other option goes to `hil run`. Exit codes: 0 passed, 1 firmware fault, "
        "2 interrupted, 3 internal error, 4 bad input, 6 rig fault or time limit, "
        "7 regression or drift, 8 undecided."
    )
    parser.set_defaults(pytest_options=[])


def run(arguments: argparse.Namespace) -> int:
    from hil.bench.nightly.job import make_job, require_outside_checkout
    from hil.bench.nightly.night import run_night
    from hil.bench.nightly.refusal import note_refusal
    from hil.bench.stages import blamed
    from hil.errors import HilError
    from hil.results.history.places import chosen_folder

    home = chosen_folder(arguments.history, nightly=True)
    require_outside_checkout(home)
    try:
        with blamed():
            job = make_job(
                home,
                arguments.hil_rig,
                arguments.hil_data,
                arguments.board,
                arguments.pytest_options,
                allow_emulated=arguments.allow_emulated,
            )
            return run_night(job, arguments.time_limit, arguments.keep)
    except HilError as error:
        note_refusal(home, str(error))
        raise


def _duration(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([smh])", text)
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"expected a time such as 30s, 90m or 8h, not {text!r}")
    return float(found[1]) * SECONDS[found[2]]
