"""`hil doctor`: check the tools and the rig, and say how to fix each fault."""

import argparse
import logging
import os
import textwrap
from pathlib import Path

from hil.cli.arguments import add_board_argument
from hil.errors import InputError, RigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hil-rig",
        "--rig",
        metavar="FILE",
        help="the rig file (default: HIL_RIG, else ./rig.toml)",
    )
    add_board_argument(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show all traffic with the rig's devices"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--write-rig", action="store_true", help="write a first rig file for the boards on USB"
    )
    action.add_argument("--zero", action="store_true", help="zero each INA226, step by step")


def run(arguments: argparse.Namespace) -> int:
    from hil.bench.limits import load_rules
    from hil.data.fetch import FETCH_COMMAND, fetched_path
    from hil.rig.doctor import examine, shunt_meters, zero_meters
    from hil.rig.first_file import recognised_boards, write_first_rig
    from hil.rig.rig import DEFAULT_RIG, find_rig_file, load_rig

    if arguments.verbose:
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("hil.wire").setLevel(logging.DEBUG)
    path: Path | None = find_rig_file(arguments.hil_rig)
    if arguments.write_rig:
        path = path or DEFAULT_RIG
        print(f"{write_first_rig(path)}\nWrote {path}. Edit it, then run `hil doctor`.")
        return 0

    rig = load_rig(path)
    boards = rig.select(arguments.board)
    load_rules(None, boards)  # refuses a budget for a metric that does not exist
    if arguments.zero:
        boards = [board for board in boards if shunt_meters(board)]
        if not boards:
            raise InputError("there is no INA226 to zero; add one to the rig file")
        for board in boards:
            zero_meters(board, _confirm)

    print(f"Rig file: {rig.path or 'none, so every board is emulated'}")
    if rig.path is None:
        for device, kind, _ in recognised_boards():
            print(f"On USB, but unused: {kind.name} at {device.name}; run `hil doctor --write-rig`")
    if rig.needs_real_data and not (os.environ.get("HIL_DATA") or fetched_path().exists()):
        print(
            f"A run needs data: `{FETCH_COMMAND}` gets HAPT (80 MB), or set HIL_DATA to your own."
        )
    faults = 0
    for board in boards:
        print(f"\n{board.name}", flush=True)
        for finding in examine(board):
            faults += not finding.ok
            mark = "FAULT" if not finding.ok else "note" if finding.remedy else "ok"
            text = f"{finding.text}\n-> {finding.remedy}" if finding.remedy else finding.text
            print(f"  {mark:7}{textwrap.indent(text, ' ' * 9).lstrip()}")
    print(f"\n{faults} to fix before a run." if faults else "\nReady to run.")
    return RigError.exit_code if faults else 0


def _confirm(step: str) -> None:
    try:
        input(f"{step} Then press Enter. ")
    except EOFError:
        raise InputError("zeroing needs someone at the rig; run it in a terminal") from None
