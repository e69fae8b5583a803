"""`hil compare`: the differences between two runs."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_history_arguments
from hil.errors import InputError, RegressionError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="A", help="a run's folder, part of its id, or `latest`")
    parser.add_argument(
        "after", metavar="B", nargs="?", help="without it, A is shown against its own baseline"
    )
    add_history_arguments(parser)
    parser.add_argument("--markdown", action="store_true", help="for a pull request")
    parser.add_argument("--all", action="store_true", help="list unchanged figures too")
    parser.add_argument("--check", action="store_true", help="exit with 7 on a regression")
    parser.add_argument(
        "--force", action="store_true", help="list runs that are not comparable, with no verdicts"
    )
    parser.add_argument(
        "--tolerances",
        type=Path,
        metavar="FILE",
        help="for A and B (default: HIL_TOLERANCES, else ./tolerances.toml)",
    )


def run(arguments: argparse.Namespace) -> int:
    from hil.results.comparison.judgement import Yardstick, judge
    from hil.results.comparison.tolerances import load_tolerances
    from hil.results.history.lookup import choose_boards, find_run
    from hil.results.history.places import chosen_folder
    from hil.results.history.store import History
    from hil.results.history.text import comparison_markdown, comparison_text
    from hil.results.judging import comparison

    history = History(chosen_folder(arguments.history, arguments.nightly))
    first = choose_boards(find_run(arguments.before, history), arguments.board)
    if arguments.after is None:
        if arguments.tolerances:
            raise InputError("--tolerances needs two runs; a single run uses its stored ones")
        found = [comparison(entry.folder, board) for board, entry in first.items()]
        left_out = []
    else:
        second = choose_boards(find_run(arguments.after, history), arguments.board)
        both = [board for board in second if board in first]
        if not both:
            raise InputError(f"no board in common: {', '.join(first)} against {', '.join(second)}")
        left_out = [board for board in first | second if board not in both]
        rules = Yardstick(origin="", tolerances=load_tolerances(arguments.tolerances))
        found = [judge(second[b], rules.model_copy(update={"baseline": first[b]})) for b in both]

    for each in found:
        unlike = each.baseline and each.baseline.obstacles(each.entry)
        if unlike and not arguments.force:
            raise InputError(
                f"the runs are not comparable on {each.entry.board}: they differ in "
                f"{'; '.join(unlike)}. --force lists their figures with no verdicts"
            )
    show = comparison_markdown if arguments.markdown else comparison_text
    parts = [show(each, everything=arguments.all) for each in found]
    if left_out:
        parts.append(f"In only one of the runs, so not compared: {', '.join(left_out)}")
    print("\n\n".join(parts))

    if arguments.check and any(each.problems for each in found):
        return RegressionError.exit_code
    if arguments.check and not all(each.conclusive for each in found):
        raise InputError("--check needs two complete runs that are comparable")
    return 0
