"""Every metric of a run, with all that is known of it, in the order in which it is shown."""

from hil.figures import Source
from hil.results.metrics.metric import Metric, Tolerance
from hil.results.record.facts import Stage

# Each check is one test of the suite, and judges the figures that one stage gives.
CHECKS = {
    **dict.fromkeys(("flash",), Stage.BUILD),
    **dict.fromkeys(("bit_exact", "float_agreement", "accuracy", "warmup"), Stage.STREAM),
    **dict.fromkeys(("reaction", "cycles", "ram", "deadlines", "stability", "rig"), Stage.STREAM),
    **dict.fromkeys(("idle_power", "stream_power", "active_power", "energy"), Stage.POWER),
    **dict.fromkeys(("application", "battery_life"), Stage.APPLICATION),
}

LOWER, HIGHER, SHOWN = Tolerance(better="lower"), Tolerance(better="higher"), Tolerance()
ONE_PERCENT = Tolerance(percent=1, better="lower")
NO_FP32 = "the engine has no float reference"
NO_WARMUP = "it needs a bit-exact run, and a reference that gives the class after each sample"
NO_CLASSES = "the engine does not have one output for each class of the data"
NO_SCORE = f"no labelled sample was streamed, or {NO_CLASSES}"
NO_STEP = "only the samples of a calibration were streamed"
NOT_PACED = "no window was sent at the sample rate, as with --hil-pace burst"
NO_STREAM_POWER = "the firmware or the link cannot keep the sample rate"
NO_STANDALONE_POWER = "the board has no meter, or its application failed on the emulator"

# fmt: off
METRICS = {
    "windows": Metric("Windows", "windows", "rig", SHOWN),
    "samples": Metric("Samples", "samples", "rig", SHOWN),
    "bit_exact_windows": Metric(
        "Bit-exact", "windows", "bit_exact", HIGHER, has_rule=True, shown="tile",
        absent="the engine has no bit-exact reference"),
    "float_agreement_windows": Metric(
        "Agree with FP32", "windows", "float_agreement", HIGHER, shown="tile", absent=NO_FP32),
    "float_disagreement_windows": Metric(
        "Differ from FP32", "windows", "float_agreement", SHOWN, cumulative=True, absent=NO_FP32),
    "macro_f1": Metric(
        "Macro F1", "", "accuracy", Tolerance(amount=0.002, better="higher"), shown="tile",
        absent=NO_CLASSES, stream="windows"),
    "continuous_f1": Metric(
        "Continuous F1", "", "accuracy", Tolerance(amount=0.002, better="higher"), shown="tile",
        absent=NO_SCORE, stream="recordings"),
    "calibrations_refused": Metric(
        "Calibrations refused", "recordings", "accuracy", LOWER, cumulative=True, shown="tile",
        absent="the engine does not calibrate", stream="recordings"),
    "reaction_median_s": Metric(
        "Reaction, median", "s", "reaction", Tolerance(amount=0.1, better="lower"), shown="tile",
        absent=NO_SCORE, stream="recordings"),
    "reaction_p90_s": Metric(
        "Reaction, 90th percentile", "s", "reaction", Tolerance(amount=0.2, better="lower"),
        shown="trend", absent=NO_SCORE, stream="recordings"),
    "false_changes_per_min": Metric(
        "False changes", "/min", "reaction", Tolerance(amount=0.1, better="lower"), shown="tile",
        absent=NO_SCORE, stream="recordings"),
    "warmup_median_samples": Metric(
        "Warm-up, median", "samples", "warmup", Tolerance(amount=1, better="lower"),
        source=Source.REFERENCE, absent=NO_WARMUP, stream="windows"),
    "warmup_p95_samples": Metric(
        "Warm-up, 95th percentile", "samples", "warmup", Tolerance(amount=2, better="lower"),
        source=Source.REFERENCE, absent=NO_WARMUP, stream="windows"),
    "sample_cycles_mean": Metric(
        "Per sample, classifier included", "cycles", "cycles", ONE_PERCENT, shown="trend"),
    "step_cycles_mean": Metric(
        "Step, mean", "cycles", "cycles", ONE_PERCENT, shown="trend", absent=NO_STEP),
    "step_cycles_max": Metric(
        "Step, worst", "cycles", "cycles", ONE_PERCENT, cumulative=True, shown="tile",
        absent=NO_STEP),
    "step_cycles_bound": Metric(
        "Step, static bound", "cycles", "cycles", ONE_PERCENT, source=Source.STATIC,
        has_rule=True, absent="the engine states no bound"),
    "result_cycles_max": Metric(
        "Classifier, worst", "cycles", "cycles", ONE_PERCENT, cumulative=True,
        absent="on recordings, a continuous engine's classifier is part of its step"),
    "work_cycles_max": Metric(
        "Sample with link and classifier", "cycles", "deadlines", SHOWN, cumulative=True,
        absent=NOT_PACED),
    "deadline_misses": Metric(
        "Deadline misses", "samples", "deadlines", LOWER, cumulative=True, shown="tile",
        absent=NOT_PACED),
    "board_resets": Metric("Unexpected resets", "", "stability", LOWER, cumulative=True),
    "board_hangs": Metric("Hangs", "", "stability", LOWER, cumulative=True),
    "power_idle_mw": Metric("Power, idle", "mW", "idle_power", LOWER, has_rule=True, shown="trend"),
    "power_stream_mw": Metric(
        "Power, streaming", "mW", "stream_power", LOWER, shown="trend", absent=NO_STREAM_POWER),
    "power_active_mw": Metric("Power, active", "mW", "active_power", LOWER, shown="trend"),
    "energy_window_mj": Metric("Energy per window, inference", "mJ", "energy", LOWER, shown="tile"),
    "energy_stream_window_mj": Metric(
        "Energy per window, streaming", "mJ", "energy", LOWER, absent=NO_STREAM_POWER),
    "battery_life_streaming_days": Metric(
        "Battery life, link on and no sensor", "days", "energy", SHOWN, absent=NO_STREAM_POWER),
    "power_standalone_mw": Metric(
        "Power, standalone", "mW", "battery_life", ONE_PERCENT,
        shown="trend", absent=NO_STANDALONE_POWER),
    "battery_life_days": Metric(
        "Battery life", "days", "battery_life", SHOWN, shown="tile", absent=NO_STANDALONE_POWER),
    "application_flash_bytes": Metric(
        "Flash, application", "B", "application", ONE_PERCENT, has_rule=True),
    "application_ram_bytes": Metric(
        "RAM with stack, application", "B", "application", Tolerance(percent=2, better="lower"),
        absent="the emulator cannot run the application"),
    "weight_bytes": Metric(
        "Weights", "B", "flash", ONE_PERCENT, source=Source.STATIC,
        absent="the engine does not state its weight_bytes"),
    "engine_flash_bytes": Metric("Flash, engine", "B", "flash", ONE_PERCENT, source=Source.STATIC),
    "flash_bytes": Metric(
        "Flash, image", "B", "flash", ONE_PERCENT, source=Source.STATIC, shown="trend"),
    "ram_bytes": Metric(
        "RAM with stack", "B", "ram", Tolerance(percent=2, better="lower"), cumulative=True,
        shown="trend"),
    "clock_mhz": Metric("Board clock, timed by the host", "MHz", "rig", SHOWN),
    "achieved_rate_percent": Metric(
        "Achieved sample rate within windows", "%", "rig", SHOWN, absent=NOT_PACED),
    "recording_rate_percent": Metric(
        "Achieved sample rate with pauses", "%", "rig", SHOWN, absent=NOT_PACED,
        stream="recordings"),
    "host_jitter_p99_ms": Metric(
        "Host jitter, 99th percentile", "ms", "rig", SHOWN, absent=NOT_PACED),
    "reply_delay_max_ms": Metric("Slowest reply, with USB", "ms", "rig", SHOWN, absent=NOT_PACED),
    "retries": Metric("Retries", "", "rig", SHOWN, cumulative=True),
    "link_errors": Metric("Damaged frames", "frames", "rig", SHOWN, cumulative=True),
}
# fmt: on


def label_of(name: str) -> str:
    """A user's own metric has only its name."""
    return METRICS[name].label if name in METRICS else name


def stage_of(name: str) -> Stage:
    if name not in METRICS:
        return Stage.OWN_TESTS
    return Stage.BUILD if METRICS[name].source is Source.STATIC else CHECKS[METRICS[name].check]


def needs_whole_stream(name: str) -> bool:
    """A count or a mean over part of the data says nothing about that over all of it."""
    return stage_of(name) in (Stage.STREAM, Stage.POWER)
