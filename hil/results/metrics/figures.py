"""All of one board's figures."""

from hil.figures import Figure, Source
from hil.meters.battery import STREAMING_LIFE
from hil.results.metrics import stream
from hil.results.metrics.catalogue import METRICS
from hil.results.metrics.deadlines import deadline_figures
from hil.results.metrics.observed import Observed
from hil.results.metrics.power import power_figures
from hil.results.metrics.recordings import recording_figures
from hil.results.metrics.standalone import standalone_figures


def board_figures(seen: Observed) -> dict[str, Figure]:
    run, info, values = seen.run, seen.info, stream.counts(seen)
    if seen.windows:
        values |= stream.correctness(seen) | stream.timing(seen)
        values["ram_bytes"] = info.static_ram_bytes + int(seen.rows["peak_stack_bytes"].max())
    static = (name for name, metric in METRICS.items() if metric.source is Source.STATIC)
    values |= {name: value for name in static if (value := getattr(info, name, None)) is not None}
    figures = {
        name: Figure(value, METRICS[name].unit, METRICS[name].source or info.source)
        for name, value in values.items()
    }
    if run.pace == "realtime":
        figures |= deadline_figures(seen)
    if seen.windows and run.data.recordings:
        figures |= recording_figures(seen)
    if clock := info.measured_clock:
        figures["clock_mhz"] = clock
    if seen.windows and seen.trials:
        figures |= power_figures(
            seen.trials,
            info.meters[0],
            window_cycles=stream.sample_cycles(seen) * run.data.window,
            clock_hz=clock.value * 1e6 if clock else info.clock_hz,
            clock_uncertainty_hz=(clock.uncertainty or 0) * 1e6 if clock else 0,
            window_seconds=run.data.window / run.data.rate_hz,
            cycles_source=info.source,
            battery=info.battery if run.format == 1 or STREAMING_LIFE in info.budgets else None,
        )
    if seen.standalone:
        figures |= standalone_figures(seen.standalone, info)
    return figures
