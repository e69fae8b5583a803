"""One board's record, read once for the metrics, the verdict and the report."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hil.arrays import Ints
from hil.budgets import Judged
from hil.model.continuous_scores import ContinuousScores, run_edges, score_recordings
from hil.results.record.facts import BoardInfo, Event, EventKind, RunInfo
from hil.results.record.folder import BoardRecord


class Followed(NamedTuple):
    """As much of one recording as was streamed."""

    name: str
    labels: Ints
    classes: Ints  # the board's
    refused: bool  # its calibration


class Observed:
    """A board that was opened. It may still have no windows and no trials."""

    def __init__(self, run: RunInfo, info: BoardInfo, record: BoardRecord) -> None:
        self.run, self.data, self.info = run, run.data, info
        self.rows = record.windows()
        self.events = record.events.read()
        self.trials = record.trials.read()
        self.standalone = record.standalone()
        self.metrics: dict[str, Judged] = {}  # filled in by whoever judges it

    @property
    def windows(self) -> int:
        return len(self.rows)

    @property
    def complete(self) -> bool:
        return self.windows == self.data.windows

    @property
    def period_cycles(self) -> float:
        return self.info.clock_hz / self.data.rate_hz

    @property
    def times_resets(self) -> bool:
        """Format 1 did not."""
        return "other_cycles" in (self.rows.dtype.names or ())

    def events_of(self, *kinds: EventKind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @cached_property
    def classes(self) -> Ints:
        """The board's, at the end of each window."""
        if self.data.recordings and self.windows:
            return np.asarray(self.rows["classes"][:, -1])
        return np.asarray(self.rows["outputs"].argmax(axis=1))

    @cached_property
    def mismatched(self) -> set[int]:
        """Windows that differed from the reference in any attempt, kept or not."""
        wrong = (self.rows["checksums"] != self.rows["expected_checksums"]).any(axis=1)
        wrong |= (self.rows["outputs"] != self.rows["expected_outputs"]).any(axis=1)
        noted = {it.window for it in self.events_of(EventKind.MISMATCH) if it.window is not None}
        return noted | set(self.rows["window"][wrong].tolist())

    @cached_property
    def recordings(self) -> list[Followed]:
        """This and `scores` are for a run on recordings."""
        found = []
        for first, end in pairwise(run_edges(self.rows["recording"]).tolist()):
            own = self.rows[first:end]
            recording = self.data.recordings[own["recording"][0]]
            labels, classes = (own[it].ravel()[: recording.samples] for it in ("labels", "classes"))
            found.append(Followed(recording.name, labels, classes, bool(own["refused"].any())))
        return found

    @cached_property
    def scores(self) -> ContinuousScores:
        pairs = ((each.labels, each.classes) for each in self.recordings)
        return score_recordings(pairs, len(self.data.classes), self.data.rate_hz)
