"""`hil history`: trends over past runs, in the terminal and as a page."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_history_arguments, positive
from hil.errors import InputError

MOST_SERIES = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history_arguments(parser)
    parser.add_argument(
        "--last", type=positive, default=30, metavar="N", help="runs to print (default: 30)"
    )
    parser.add_argument(
        "--metric",
        action="append",
        default=[],
        metavar="NAME",
        help="repeatable (default: the key metrics and your own)",
    )
    parser.add_argument(
        "--html",
        type=Path,
        metavar="FILE",
        help="where the page goes (default: history.html beside the history)",
    )
    parser.add_argument(
        "--add",
        type=Path,
        nargs="+",
        default=[],
        metavar="FOLDER",
        help="first put these runs into the history, such as those from another machine",
    )


def run(arguments: argparse.Namespace) -> None:
    from hil.files import unknown
    from hil.results.history.places import chosen_folder
    from hil.results.history.store import History
    from hil.results.history.text import runs_text, series_text
    from hil.results.history.trends import sort_into_series
    from hil.results.judging import read_entries
    from hil.results.report.history_page import write_history_page

    history = History(chosen_folder(arguments.history, arguments.nightly))
    if arguments.add:
        history.add([entry for run in arguments.add for entry in read_entries(run).values()])
    boards = history.boards()
    if not boards:
        print(f"No runs yet in {history.file}")
        return
    for board in set(arguments.board) - set(boards):
        raise InputError(unknown("board", board, boards))

    entries = history.latest(arguments.last, arguments.board)
    all_series = sort_into_series(history, entries, MOST_SERIES)
    known = list({name: None for entry in entries for name in entry.metrics})
    for name in set(arguments.metric) - set(known):
        raise InputError(unknown("metric", name, known))
    trends = (series_text(series, arguments.metric or series.key_names) for series in all_series)
    print("\n\n".join([runs_text(entries), *trends, f"History: {history.file}"]), flush=True)
    print(f"Page: {write_history_page(history, arguments.html)}")
