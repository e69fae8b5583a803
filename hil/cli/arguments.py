"""Arguments that several commands share, and their checks."""

import argparse
import os
from pathlib import Path

from hil.errors import InputError
from hil.tools import require_extra


def add_board_argument(parser: argparse.ArgumentParser, *aliases: str) -> None:
    text = "repeatable (default: all)"
    parser.add_argument("--board", *aliases, action="append", default=[], metavar="NAME", help=text)


def add_data_argument(
    parser: argparse.ArgumentParser, name: str = "--data", nargs: str | None = None
) -> None:
    parser.add_argument(
        name,
        type=Path,
        nargs=nargs,
        default=os.environ.get("HIL_DATA") or None,
        metavar="PATH",
        help="HAPT, or your file, folder or zip of takes (default: HIL_DATA, else fetched HAPT)",
    )


def add_history_arguments(parser: argparse.ArgumentParser) -> None:
    add_board_argument(parser)
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        "--history",
        type=Path,
        metavar="DIR",
        help="the history's folder (default: HIL_HISTORY, else reports/, else the nightly's)",
    )
    place.add_argument("--nightly", action="store_true", help="use the history of `hil nightly`")


def add_jobs_argument(parser: argparse.ArgumentParser) -> None:
    text = "trainings at a time (default: one for each core)"
    parser.add_argument("--jobs", type=positive, default=os.cpu_count(), metavar="N", help=text)


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def require_training() -> None:
    for module in "joblib", "threadpoolctl":
        require_extra(module, "train")


def check_output(out: Path, data: Path | None, option: str = "--out") -> None:
    """Before the long work, not after it."""
    from hil.data.user.sidecar import sidecar_path

    if data and out.resolve() in (data.resolve(), sidecar_path(data).resolve()):
        raise InputError(f"{option} {out} would overwrite the data")
    if out.is_dir():
        raise InputError(f"{option} {out} is a folder; name a file")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{option} {out}: {folder} is not a folder that you can write to")
