"""`hil baseline`: show or move the accepted baselines."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_history_arguments
from hil.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("show", "log", "accept"),
        default="show",
        help="show the current baselines (default), list all so far, or accept RUN",
    )
    parser.add_argument("run", nargs="?", metavar="RUN", help="a folder, part of an id or `latest`")
    parser.add_argument("--reason", "-m", default="", help="why the baseline moves")
    add_history_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from hil.results.history.baselines import accept
    from hil.results.history.lookup import choose_boards, find_run
    from hil.results.history.places import chosen_folder, history_of
    from hil.results.history.store import History
    from hil.results.report.history_page import write_history_page
    from hil.terminal import printable

    if (arguments.action == "accept") != bool(arguments.run):
        raise InputError("expected `hil baseline accept RUN --reason TEXT`, `show` or `log`")
    history = History(chosen_folder(arguments.history, arguments.nightly))
    lines = []
    if arguments.action == "accept":
        if Path(arguments.run).exists() and not (arguments.history or arguments.nightly):
            history = History(history_of(Path(arguments.run)))
        entries = choose_boards(find_run(arguments.run, history), arguments.board)
        for stood in accept(history, list(entries.values()), arguments.reason):
            entry = stood.entry
            before = f", in place of {stood.baseline.run}" if stood.baseline else ""
            lines += [entry.title, f"  The baseline is now {entry.run} ({entry.status}){before}"]
            lines += [f"  Accepted: {problem}" for problem in stood.problems]
        write_history_page(history)
    else:
        log = history.acceptances() if arguments.action == "log" else history.baselines().values()
        for each in log:
            if each.entry.board in (arguments.board or [each.entry.board]):
                lines += [each.entry.title, f"  {each.entry.run}, {each.origin}"]
        lines = lines or ["No baseline has been accepted: `hil baseline accept RUN --reason TEXT`"]
    print(*map(printable, lines), f"History: {history.file}", sep="\n")
