"""The paper's published figures beside a run's."""

from dataclasses import dataclass

from hil.figures import Figure, Source, format_number
from hil.results.metrics.catalogue import METRICS
from hil.results.report.board_view import BoardView

CITATION = "Kızılateş, arXiv 2606.17249"  # noqa: RUF001 (a Turkish name)
WARMUP_MEDIAN = 74
SCORES = ("float_agreement", "accuracy", "warmup")  # checks


@dataclass(frozen=True)
class Published:
    metric: str  # ours that it stands beside
    value: float
    remark: str = ""
    board_type: str | None = None  # None: it holds for any board
    bound: str | None = None

    @property
    def amount(self) -> str:
        return Figure(
            self.value, METRICS[self.metric].unit, Source.MEASURED, None, self.bound
        ).amount


PUBLISHED = (
    Published("float_agreement_windows", 3_399, "100 %; its engine, run again, gives 3,380"),
    Published("macro_f1", 0.918, "seed 0; its five seeds average 0.853"),
    Published("warmup_median_samples", WARMUP_MEDIAN, "over 100 windows"),
    Published("step_cycles_max", 208_000, "13.0 ms per sample", "msp430"),
    Published("step_cycles_max", 147_360, "9.21 ms per sample", "uno"),
    Published("power_idle_mw", 0.09, "one step of its meter", "msp430", "upper"),
    Published("power_stream_mw", 17.7, "it busy-waits between samples", "msp430"),
    Published("power_active_mw", 17.7, "5.09 mA at 3.478 V", "msp430"),
    Published("power_standalone_mw", 32.0, "polling an MPU-6050, gyroscope on", "msp430"),
    Published("energy_window_mj", 31.5, "128 steps of 13.9 ms", "msp430"),
    Published("weight_bytes", 566, "283 parameters"),
    Published("flash_bytes", 5_544, "ours includes the serial link", "msp430"),
    Published("ram_bytes", 348, "", "msp430"),
)


def same_task(board: BoardView) -> bool:
    """A continuous engine may know the wearer's posture, which the paper's model does not."""
    return not board.info.continuous and not board.data.recordings


def beside(board: BoardView) -> list[Published]:
    return [
        each
        for each in PUBLISHED
        if each.board_type in (None, board.info.type)
        and each.metric in board.metrics
        and (METRICS[each.metric].check not in SCORES or same_task(board))
    ]


def relation(board: BoardView, published: Published) -> str:
    """Ours against the paper's, or why the two say nothing of each other."""
    ours, kind, data = board.metrics[published.metric], METRICS[published.metric], board.data
    if kind.check in SCORES and len(board.rows) < data.total_windows:
        return "not all windows"
    if ours.bound or published.bound:
        return "only a bound"
    if ours.unit in ("mW", "mJ") and board.info.meters[0].measures != "chip":
        return "ours is the whole board"
    if ours.source is Source.MODELLED and published.metric == "power_active_mw":
        return "the model takes it from the paper"
    low, high = sorted((ours.value, published.value))
    side = "less" if ours.value == low else "more"
    if low == high:
        return "the same"
    if kind.tolerance.better == "higher" or low <= 0:  # a score, where a ratio means nothing
        return f"{format_number(round(high - low, 3))} {side}"
    text = f"{format_number(round(high / low, 1))}× {side}"
    if high < 2 * low:
        text = f"{100 * (high - low) / published.value:.1f} % {side}"
    return f"{text}, as modelled" if ours.source is Source.MODELLED else text
