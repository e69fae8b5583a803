"""One board's part of a run. Each stage happens once, when a test first needs it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from rich.console import Console

from hil.bench.board_info import describe_board
from hil.bench.inputs import Inputs
from hil.bench.progress import progress
from hil.bench.provenance import require_same
from hil.bench.run_folder import withdraw_trials
from hil.bench.session.collect import collect_power, collect_stream
from hil.bench.session.connection import Connection
from hil.bench.session.power import TRIAL_SECONDS, TRIALS, check_wiring
from hil.bench.session.prediction import predict
from hil.bench.session.preflight import WINDOWS
from hil.bench.session.witness import image_sleeps
from hil.bench.stages import blamed, recorded
from hil.bench.standalone.stage import measure_application, power_sensor_down
from hil.build.image import Image
from hil.data.dataset import Recording, Signal, Windows
from hil.engine import Engine
from hil.errors import HilError, InputError, RigError
from hil.figures import Figure
from hil.link.frames import check_rate
from hil.meters.trial import PHASES, Trial
from hil.results.history import attach_baseline
from hil.results.judging import comparisons_in, run_results
from hil.results.judging.baseline import BASELINE
from hil.results.judging.board import judge_board
from hil.results.judging.limits import why_pointless, why_unjudged
from hil.results.metrics.catalogue import CHECKS
from hil.results.metrics.deadlines import lost_samples
from hil.results.metrics.power import sleep_fault
from hil.results.record.facts import Event, EventKind, OwnMetric, Stage
from hil.results.record.folder import RunRecord
from hil.results.summary import BoardResults
from hil.results.verdict import RunFinding, findings_on, raise_gravest
from hil.rig import Station, open_station

NO_METER = "the rig declares no meter for {}"
SAME_BOARD = {"source": "source", "identity": "board", "meter_ids": "meter"}


class Loan(NamedTuple):
    """What one of the user's tests gets of a board's run."""

    connection: Connection
    engine: Engine
    signal: Signal
    add_metric: Callable[[OwnMetric], None]


class BoardRun:
    def __init__(
        self, inputs: Inputs, run: RunRecord, station: Station, image: Image, console: Console
    ) -> None:
        self.name = station.name
        self.record = run.board(station.name)
        self._station = station
        self._image = image
        self._workload = inputs.workload
        self._engine = inputs.workload.engine_for(station.target)
        self._run_record = run
        self._run = run.info()
        self._connection = Connection(station, self.record.note)
        self._emulated = station.entry.emulated
        self._application = inputs.applications[station.name]
        self._console = console
        self._done: dict[str, HilError | None] = {}
        self._cached: tuple[object, tuple[BoardResults, list[RunFinding]]] | None = None
        self._recorded_before = {metric.name for metric in self.record.own_metrics.read()}
        self._info = describe_board(inputs, self._run, station, image)
        if before := self.record.info():
            require_same(f"{run.path} on {self.name}", before, self._info, SAME_BOARD)
            if before.meters != self._info.meters:
                withdraw_trials(self._run, self.record)
        self._save_info(measured_clock=before and before.measured_clock)
        attach_baseline(run.path, self.name, inputs.options.baseline)

    def windows(self, most: int | None = None) -> Windows:
        """The test windows that the run chose."""
        return self._workload.dataset.test.take(self._workload.chosen[:most])

    def recordings(self) -> tuple[Recording, ...]:
        return self._workload.dataset.test.recordings

    def lend(self, test: str) -> Loan:
        """The board with the run's image on it."""

        def add_metric(metric: OwnMetric) -> None:
            if metric.name not in self._recorded_before:  # a resume only adds
                self.record.own_metrics.append(metric.model_copy(update={"test": test}))

        self.flash()
        return Loan(self._connection, self._engine, self._workload.dataset.signal, add_metric)

    def check(self, name: str) -> str:
        """Run the stage of one check, and raise what it found. Says why if nothing was judged."""
        if reason := why_pointless(name, self._run.data, self._info):
            return reason
        try:
            skipped = self.run_stage(CHECKS[name])
        except HilError:  # a stage that broke off hides no fault that it had already seen
            raise_gravest(self.findings(name))
            raise
        raise_gravest(self.findings(name))
        return why_unjudged(name, self.results().metrics, self._run.data, skipped)

    def check_baseline(self) -> str:
        """Likewise. It judges the stages that have run, so one that was left out stays out."""
        self.run_stage(Stage.STREAM)
        results = run_results(self._run_record)
        raise_gravest(it for it in findings_on(self.name, results.findings) if it.where == BASELINE)
        changes = comparisons_in(results, self._run_record)[self.name]
        return "" if changes.baseline else changes.headline

    def flash(self) -> None:
        """Have the run's image on the board, with the clock and the meters' wiring checked."""
        self._once("checks", self._check)
        self._connection.flash(self._image)

    def run_stage(self, stage: Stage) -> str:
        """Run it, and the stages that it needs, unless that was done. Says why if it is skipped."""
        if stage is Stage.BUILD:  # opening the board did that
            return ""
        skipped = NO_METER.format(self.name) * (stage is Stage.POWER and not self._station.meters)
        if stage is Stage.APPLICATION and isinstance(self._application, str):
            skipped = self._application
        if stage is Stage.POWER and not skipped:
            self.run_stage(Stage.STREAM)  # energy needs its cycles
        action = {
            Stage.STREAM: self._stream,
            Stage.POWER: self._take_power,
            Stage.APPLICATION: self._run_application,
        }[stage]

        def run() -> None:
            with recorded(self.record, stage, skipped), self._connection.blaming():
                if not skipped:
                    action()

        self._once(stage, run)
        return skipped

    def results(self) -> BoardResults:
        return self._judged()[0]

    def findings(self, check: str) -> list[RunFinding]:
        return [finding for finding in self._judged()[1] if finding.where == check]

    def _judged(self) -> tuple[BoardResults, list[RunFinding]]:
        """Worked out again whenever the record has changed, whoever changed it."""
        state = self.record.state()
        if self._cached is None or self._cached[0] != state:
            self._cached = state, judge_board(self._run, self.record)
        return self._cached[1]

    def _save_info(self, **changes: object) -> None:
        self._info = self._info.model_copy(update=changes)
        self.record.save_info(self._info)

    def _once(self, name: str, action: Callable[[], None]) -> None:
        """What failed fails every test that needs it, without being run again."""
        if name not in self._done:
            try:
                with blamed():
                    action()
                self._done[name] = None
            except HilError as error:
                self._done[name] = error
                self._station.log.fault(str(error), final=True)
        if failure := self._done[name]:
            raise failure

    def _check(self) -> None:
        power_sensor_down(self._connection)  # a run that was killed leaves it on
        self._connection.flash(self._image)
        windows = self.windows(WINDOWS).samples
        if isinstance(flight := self._connection.preflight(windows), str):
            self._save_info(unaudited=flight)
        elif flight:
            self.record.save_prediction(predict(self._station, flight, self._workload))
        client, clock = self._connection.client, self._station.board.clock
        if self._station.meters:
            self._require_live_meter(
                self._connection.persist(lambda: check_wiring(client, self._station.meters, clock))
            )
        for _ in range(self._station.retries):  # the power trials count their own
            self._connection.note(Event(kind=EventKind.METER, detail="a transfer was repeated"))
        # USB adds milliseconds of doubt to each end of the interval; an emulator adds none.
        seconds = 0.25 if self._emulated else 5.0
        # On a resume too, since the client sets the deadline by it.
        rate = self._connection.persist(lambda: client.measure_clock(seconds))
        if self._info.measured_clock is None:
            figure = Figure(rate.hz / 1e6, "MHz", self._info.source, rate.uncertainty_hz / 1e6)
            self._save_info(measured_clock=figure)

    def _require_live_meter(self, trials: list[Trial]) -> None:
        """Firmware that really does not sleep is left for test_idle_power to fail."""
        fault = sleep_fault(trials, self._info.meters[0])
        if fault and self._connection.has_rig and image_sleeps(self._station, self._image):
            raise RigError(
                f"{fault}, though the image sleeps on an emulator: the meter is on another load, "
                "or the probe keeps the chip awake"
            )

    def _stream(self) -> None:
        self.flash()
        title = f"{self.name} ({self._info.source}), {self._run.data.stream}"
        with progress(title, self._run.data.windows, self._console) as advance:
            collect_stream(
                self._connection,
                self._workload,
                self._engine,
                self.record,
                paced=self._run.pace == "realtime",
                durable=not self._emulated,  # an emulator redoes in seconds what a power cut takes
                advance=advance,
            )

    def _take_power(self) -> None:
        engine, baud = self._engine, self._station.target.baud
        try:
            check_rate(self._run.data.rate_hz, engine.channels, baud, engine.continuous)
            # An engine that has lost samples would only lose more.
            paced = self._run.pace == "burst" or not lost_samples(self.record.windows())
        except InputError:  # so this is a burst run
            paced = False
        self.flash()
        # A current profile has no noise to average out.
        count, seconds = (1, 0.4) if self._emulated else (TRIALS, TRIAL_SECONDS)
        with progress(f"{self.name}, power trials", count * len(PHASES), self._console) as advance:
            collect_power(
                self._connection,
                self._workload,
                self.record,
                paced=paced,
                count=count,
                seconds=seconds,
                advance=advance,
            )

    def _run_application(self) -> None:
        assert not isinstance(self._application, str)
        if not self._emulated:
            self.flash()  # which checks the link and the meters' wiring
        application = self._application.start_building().result()
        with progress(f"{self.name}, application", 1, self._console) as advance:
            measure_application(application, self._connection, self._workload, self.record)
            advance(1)


@contextmanager
def open_board_run(
    inputs: Inputs, run: RunRecord, name: str, console: Console
) -> Iterator[BoardRun]:
    record = run.board(name)
    with record.lock(), ExitStack() as held:
        with recorded(record, Stage.BUILD):
            # Built first, so that a model that does not fit never takes a lock or powers a board.
            image = inputs.build(name)
            station = held.enter_context(open_station(inputs.rig, name, record.wire_log))
            board_run = BoardRun(inputs, run, station, image, console)
        yield board_run
