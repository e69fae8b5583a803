"""The JSON parts of a run's record."""

from datetime import datetime
from enum import StrEnum
from math import ceil
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from hil.budgets import Budget
from hil.errors import Fault
from hil.figures import Figure, Source
from hil.files import StrictModel
from hil.meters.battery import Battery, from_format_1
from hil.meters.meter import MeterInfo
from hil.options import Options, Pace, StreamKind

Result = Literal["left out", "pending", "passed", "failed", "skipped"]
SUITE_FILE = "hil/suite/test_bench.py"  # in tests' ids, wherever the package is installed


class Stage(StrEnum):
    """A part of a board's run that gives figures."""

    BUILD = "build"
    STREAM = "stream"
    POWER = "power trials"
    APPLICATION = "application"
    OWN_TESTS = "own tests"


class RecordingInfo(StrictModel):
    name: str
    samples: int  # to be streamed, those of a calibration included
    calibrated: bool


class DataInfo(StrictModel):
    name: str
    kind: Literal["hapt", "generated", "user"]
    sha256: str  # of the streamed windows and their labels
    windows: int  # to be streamed
    total_windows: int  # in the test set
    window: int  # samples
    rate_hz: float
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()  # how a user's data was read
    # If there are any, the windows are their consecutive parts, and each one's last may be short.
    recordings: tuple[RecordingInfo, ...] = ()

    @property
    def stream(self) -> StreamKind:
        return "recordings" if self.recordings else "windows"

    def samples_in(self, windows: int) -> int:
        """In that many of the first windows."""
        samples = 0
        for recording in self.recordings:
            samples += min(recording.samples, windows * self.window)
            windows = max(windows - ceil(recording.samples / self.window), 0)
        return samples + windows * self.window

    def class_name(self, number: int) -> str:
        """Along a recording, a label may be missing and a board may give any number."""
        return self.classes[number] if 0 <= number < len(self.classes) else "no class"

    def place(self, window: int | None, sample: int | None = None) -> str:
        """In words that lead a user to that window, or to that sample of it."""
        if window is None:
            return "outside the test stream"
        first = window * self.window
        for recording in self.recordings:
            if first < recording.samples:
                at = min(first + (sample or 0), recording.samples - 1)
                return f"{recording.name}, sample {at} ({at / self.rate_hz:.1f} s)"
            first -= ceil(recording.samples / self.window) * self.window
        return f"window {window}" + ("" if sample is None else f", sample {sample}")

    @property
    def extent(self) -> str:
        """How much is streamed, in words."""
        if not self.recordings:
            return f"{self.windows:,} of {self.total_windows:,} test windows"
        count, samples = len(self.recordings), self.samples_in(self.windows)
        noun = "recording" if count == 1 else "recordings"
        whole = self.windows == self.total_windows
        which = f"{count:,} whole test {noun}" if whole else "the start of the test recordings"
        return f"{which} ({samples:,} samples, {samples / self.rate_hz / 60:,.1f} min)"


class ModelInfo(StrictModel):
    name: str
    sha256: str
    shipped: bool  # the default model
    wearable: bool = False  # the second shipped model


class RunInfo(StrictModel):
    format: Literal[1, 2] = 2
    id: str
    started: datetime
    command: str  # repeats the run
    folder: Path | None = None  # where that command was given
    commit: str | None  # of the working folder, if that is a git checkout
    dirty: bool
    options: Options
    boards: tuple[str, ...]
    data: DataInfo
    model: ModelInfo | None  # None for the user's own engine
    kernel: str
    pace: Pace
    tools: dict[str, str]


class BoardInfo(StrictModel):
    type: str
    source: Source
    identity: dict[str, str]
    clock_hz: int
    measured_clock: Figure | None = None  # against the host's clock
    baud: int
    flash_capacity: int
    ram_capacity: int
    build_hash: str
    image_sha256: str
    flash_bytes: int
    static_ram_bytes: int
    engine_flash_bytes: int
    weight_bytes: int | None
    step_cycles_bound: int | None
    has_reference: bool  # false for the float kernels, whose expected_* fields mean nothing
    has_step_classes: bool
    has_float_reference: bool = False
    continuous: bool = False  # the engine is made for an endless stream
    classifies: bool  # there is one output for each class
    tools: dict[str, str]
    meters: tuple[MeterInfo, ...]
    battery: Battery
    sensor: str | None = None  # of its application; None if it runs none
    budgets: dict[str, Budget]
    unaudited: str = ""  # why no emulator could check the cycle counts and the stack
    own_limits: tuple[str, ...] = ()  # the budgets that the user wrote, which must be judged

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, data: Any) -> Any:
        if isinstance(data, dict) and "sensor" not in data and "budgets" in data:
            return data | {"budgets": from_format_1(data["budgets"])}
        return data

    @property
    def meter_ids(self) -> list[tuple[str, str, float]]:
        """What must be the same for two power figures to be of one kind."""
        return [(meter.identity, meter.measures, meter.shunt_ohms) for meter in self.meters]


class EventKind(StrEnum):
    # What the firmware did wrong. These stand even when the window was then replayed.
    MISMATCH = "mismatch"
    MISS = "deadline miss"  # in an attempt that was not kept
    RESET = "reset"
    HANG = "hang"
    # Why something was tried again.
    LINK = "link retry"
    PACING = "pacing retry"
    RECONNECT = "reconnect"
    FLASH = "flash retry"
    METER = "instrument retry"
    RESUME = "resume"


RETRIES = (EventKind.LINK, EventKind.PACING, EventKind.RECONNECT, EventKind.FLASH, EventKind.METER)


class Event(StrictModel):
    kind: EventKind
    detail: str
    at: datetime | None = None  # set as it is recorded
    window: int | None = None  # of the test set or the recordings; None outside the test stream
    sample: int | None = None  # from 0
    count: int = 1  # samples missed, for MISS
    work_cycles: int = 0  # the longest work on one sample, for MISS and for a stall
    bad_frames: int = 0
    expected_state: tuple[int, ...] = ()  # for the first few MISMATCH events
    actual_state: tuple[int, ...] = ()


class OwnMetric(StrictModel):
    """A figure that one of the user's tests recorded."""

    name: str
    figure: Figure
    budget: Budget | None
    test: str | None = None


class Outcome(StrictModel):
    """How one test, or one stage, stands."""

    test: str
    file: str = ""
    board: str | None = None
    result: Result
    fault: Fault | None = None
    message: str = ""
    cause: str = ""  # the first line of the harness's error, which other tests may share

    @property
    def of_suite(self) -> bool:
        return self.file == SUITE_FILE


class Trouble(StrictModel):
    """Something outside the tests that spoilt the run, such as a full disk or a time limit."""

    message: str


class Ending(StrictModel):
    finished: datetime
    exit_code: int  # pytest's own, before the verdict takes its place
    interrupted: bool
    outcomes: tuple[Outcome, ...] = ()  # format 1 kept them here


class Night(StrictModel):
    """Written by `hil nightly` into each folder that it makes, under <history>/runs."""

    format: Literal[1, 2] = 2
    folder: str  # its own name, so that a copy is not taken for the original
    rig: Path
    boards: tuple[str, ...]
    options: tuple[str, ...]
    allow_emulated: bool = True
