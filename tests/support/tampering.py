"""One board's part of a run, in this process, so that a test can tamper with its parts."""

import io
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from rich.console import Console

from hil.bench.board_run import BoardRun
from hil.bench.inputs import load_inputs
from hil.bench.run_folder import resume_run, start_run
from hil.build.builder import build_image
from hil.options import Options
from hil.paths import FIRMWARE
from hil.results.record.folder import RunRecord
from hil.rig import open_station


@contextmanager
def open_tampered(
    folder,
    name="msp430",
    *,
    board=lambda it: it,
    engine=lambda it: it,
    firmware=FIRMWARE,
    **options,
):
    """`board` and `engine` change those parts. A folder that holds a run is resumed."""
    inputs = load_inputs(Options(**{"board": (name,), "windows": 4} | options))
    plain = inputs.workload.engine_for
    workload = replace(inputs.workload, engine_for=lambda target: engine(plain(target)))
    inputs = replace(inputs, workload=workload)
    record = RunRecord(folder)
    target = inputs.rig.board(name).target
    image = build_image(workload.engine_for(target), target, firmware)
    with ExitStack() as held:
        resume_run(inputs, record, held) if record.exists() else start_run(inputs, folder, held)
        station = held.enter_context(open_station(inputs.rig, name))
        station = replace(station, board=board(station.board))
        yield BoardRun(inputs, record, station, image, Console(file=io.StringIO()))


def values(board_run):
    return {name: metric.value for name, metric in board_run.results().metrics.items()}
