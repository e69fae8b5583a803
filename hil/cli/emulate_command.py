"""`hil emulate`: serve a rig of stand-ins in real time, and print its rig file."""

import argparse
import shlex
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from hil.errors import InputError
from hil.export.sensors import DEFAULT_SENSOR, SENSORS
from hil.signals import on_stop_signal

SOURCE_METERS = ("keithley-2450", "ppk2")  # each is its own supply unless --supply says otherwise
NONE = "none"
POLL_SECONDS = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--board", action="append", default=[], metavar="NAME", help="repeatable (default: all)"
    )
    parser.add_argument(
        "--meter",
        choices=("ina226", "ina228", "keysight-3446xa", *SOURCE_METERS, NONE),
        default="keysight-3446xa",
        help=f"each board's meter (default: %(default)s); with {NONE}, the power tests skip",
    )
    parser.add_argument(
        "--supply",
        choices=("rigol-dp832", *SOURCE_METERS, NONE),
        help=f"each board's supply (default: the meter if it can be one, else {NONE})",
    )
    parser.add_argument(
        "--sensor",
        default=DEFAULT_SENSOR,
        choices=(*SENSORS, NONE),
        help=f"each board's sensor (default: %(default)s); with {NONE}, no application is measured",
    )


def run(arguments: argparse.Namespace) -> None:
    meter = None if arguments.meter == NONE else arguments.meter
    supply = arguments.supply or (meter if meter in SOURCE_METERS else NONE)
    if meter == "keithley-2450" and supply != meter:
        raise InputError(f"the {meter} measures only what it supplies; leave out --supply")

    # A signal is only noted. An exception that its handler raised could be lost in a callback of
    # numba's, or leave a thread that was just starting with nobody to stop it.
    signals: list[int] = []
    with on_stop_signal(signals.append):
        _serve(arguments, meter, supply, until=signals)


def _serve(arguments: argparse.Namespace, meter: str | None, supply: str, until: list[int]) -> None:
    from hil.standins.rig import serve_rig

    with (
        TemporaryDirectory(prefix="hil-emulate-") as folder,
        serve_rig(
            Path(folder),
            arguments.board,
            meter=meter,
            supply=None if supply == NONE else supply,
            sensor=None if arguments.sensor == NONE else arguments.sensor,
        ) as rig,
    ):
        print(
            "# Stand-ins served by `hil emulate`: no figure from them is measured. Rehearse with\n"
            f"#   hil run --hil-rig {shlex.quote(str(rig.path))} --hil-windows 2\n"
            f"{rig.path.read_text()}",
            end="",
            flush=True,
        )
        print("Serving until Ctrl-C.", file=sys.stderr)
        while not until:
            time.sleep(POLL_SECONDS)
