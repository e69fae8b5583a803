"""Where each part of a run's record lies in its folder."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from hil.errors import InputError
from hil.files import Schema, read_json, write_json
from hil.meters.trial import Trial
from hil.results.record.facts import (
    BoardInfo,
    Ending,
    Event,
    Night,
    Outcome,
    OwnMetric,
    RunInfo,
    Stage,
    Trouble,
)
from hil.results.record.journal import Journal
from hil.results.record.prediction import Prediction
from hil.results.record.rows import Rows, RowWriter, read_rows, row_type
from hil.results.record.standalone import Standalone

# Written as a run ends, and withdrawn when it resumes.
ENDED = ("ending.json", "troubles.jsonl", "results.json", "report.html", "junit.xml")
NIGHT = "nightly.json"
ORPHAN_SECONDS = 30


class LockedError(InputError):
    """Another process holds the folder."""


def lock(file: Path, patience_s: float = 0) -> AbstractContextManager[object]:
    """Acquired at once, and released at the end of a `with` block."""
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(file, timeout=patience_s).acquire()
    except Timeout:
        raise LockedError(f"another run is writing to {file.parent}") from None


def window_type(samples: int, outputs: int, *, recorded: bool = False) -> np.dtype[Any]:
    """One row of windows.npy, `recorded` for a part of a recording; see docs/run-folder.md."""
    of_recording = [
        ("recording", "<u4"),
        ("labels", "<i2", (samples,)),
        ("classes", "<i2", (samples,)),
        ("refused", "|b1"),
        ("seconds", "<f4"),
    ]
    return row_type(
        [
            ("window", "<u4"),
            ("label", "<i2"),
            ("float_class", "<i2"),
            ("float_margin", "<f4"),
            ("outputs", "<i4", (outputs,)),
            ("expected_outputs", "<i4", (outputs,)),
            ("checksums", "<u2", (samples,)),
            ("expected_checksums", "<u2", (samples,)),
            ("expected_classes", "|u1", (samples,)),
            ("cycles", "<u4", (samples,)),
            ("missed", "|b1", (samples,)),
            ("send_gaps", "<f4", (samples - 1,)),
            ("slowest_reply", "<f4"),
            ("misses", "<u4"),
            ("worst_work_cycles", "<u4"),
            ("result_cycles", "<u4"),
            ("peak_stack_bytes", "<u2"),
            ("bad_frames", "<u2"),
            ("other_cycles", "<u8"),
            *(of_recording if recorded else ()),
        ]
    )


@dataclass(frozen=True)
class BoardRecord:
    path: Path

    def info(self) -> BoardInfo | None:
        """None if the run never got as far as opening this board."""
        return _read_if_written(self.path / "board.json", BoardInfo)

    def save_info(self, info: BoardInfo) -> None:
        write_json(self.path / "board.json", info)

    def windows(self) -> Rows:
        file = self.path / "windows.npy"
        return read_rows(file) if file.exists() else np.zeros(0, window_type(2, 1))

    def window_writer(self, dtype: np.dtype[Any], *, durable: bool) -> RowWriter:
        return RowWriter(self.path / "windows.npy", dtype, durable=durable)

    @property
    def events(self) -> Journal[Event]:
        return Journal(self.path / "events.jsonl", Event)

    def state(self) -> set[tuple[str, int, int]]:
        """Differs whenever something was recorded."""
        stats = {path.name: path.stat() for path in self.path.iterdir() if path.name[0] != "."}
        return {(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()}

    def lock(self) -> AbstractContextManager[object]:
        """An xdist worker outlives a killed run by some seconds, and may still be writing."""
        return lock(self.path / ".lock", ORPHAN_SECONDS)

    def note(self, event: Event) -> None:
        self.events.append(event.model_copy(update={"at": event.at or datetime.now(UTC)}))

    @property
    def stage_log(self) -> Journal[Outcome]:
        return Journal(self.path / "stages.jsonl", Outcome)

    def stages(self) -> dict[Stage, Outcome]:
        return {Stage(stage.test): stage for stage in _standing(self.stage_log.read())}

    @property
    def wire_log(self) -> Path:
        return self.path / "wire.log"

    @property
    def baseline_file(self) -> Path:
        return self.path / "baseline.json"

    @property
    def trials(self) -> Journal[Trial]:
        return Journal(self.path / "power.jsonl", Trial)

    def standalone(self) -> Standalone | None:
        return _read_if_written(self.path / "standalone.json", Standalone)

    def save_standalone(self, seen: Standalone) -> None:
        write_json(self.path / "standalone.json", seen)

    def prediction(self) -> Prediction | None:
        return _read_if_written(self.path / "emulator.json", Prediction)

    def save_prediction(self, prediction: Prediction) -> None:
        write_json(self.path / "emulator.json", prediction)

    @property
    def own_metrics(self) -> Journal[OwnMetric]:
        return Journal(self.path / "metrics.jsonl", OwnMetric)


@dataclass(frozen=True)
class RunRecord:
    path: Path

    def exists(self) -> bool:
        return (self.path / "run.json").exists()

    def info(self) -> RunInfo:
        if not self.exists():
            raise InputError(f"{self.path} is not a run's folder: it has no run.json")
        return read_json(self.path / "run.json", RunInfo)

    def save_info(self, info: RunInfo) -> None:
        write_json(self.path / "run.json", info)

    def ending(self) -> Ending | None:
        """None while the run goes on, and for ever if it was killed."""
        return _read_if_written(self.path / "ending.json", Ending)

    def save_ending(self, ending: Ending) -> None:
        write_json(self.path / "ending.json", ending)

    @property
    def tests(self) -> Journal[Outcome]:
        return Journal(self.path / "tests.jsonl", Outcome)

    def outcomes(self) -> list[Outcome]:
        """How each test stands, over all the sessions of a run that was resumed."""
        ending = self.ending()
        return _standing([*self.tests.read(), *(ending.outcomes if ending else ())])

    @property
    def troubles(self) -> Journal[Trouble]:
        return Journal(self.path / "troubles.jsonl", Trouble)

    def night(self) -> Night | None:
        """None unless `hil nightly` made this folder."""
        return read_json(self.path / NIGHT, Night) if (self.path / NIGHT).is_file() else None

    def lock(self) -> AbstractContextManager[object]:
        """Held by whoever writes the folder."""
        return lock(self.path / ".lock")

    def reopen(self) -> None:
        """Withdraw all that spoke of the run as ended, before it goes on."""
        if ending := self.ending():  # format 1's other faults name no file, so none could be mended
            self.tests.append(*(it for it in ending.outcomes if it.fault == "firmware"))
        for name in ENDED:
            (self.path / name).unlink(missing_ok=True)

    def board(self, name: str) -> BoardRecord:
        return BoardRecord(self.path / name)


def _read_if_written(file: Path, schema: type[Schema]) -> Schema | None:
    return read_json(file, schema) if file.exists() else None


def _standing(log: Iterable[Outcome]) -> list[Outcome]:
    """A later result replaces an earlier one, but a firmware fault stands for ever."""
    found: dict[tuple[str, str], Outcome] = {}
    for outcome in log:
        before = found.get(key := (outcome.file, outcome.test))
        has_ended = outcome.result not in ("left out", "pending")
        if not before or before.result == "left out" or (has_ended and before.fault != "firmware"):
            found[key] = outcome
    return list(found.values())
