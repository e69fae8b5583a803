"""A data set in a few lines, so that its user can see how it was read."""

import numpy as np

from hil.data.dataset import Dataset
from hil.data.fetch import FETCH_COMMAND
from hil.terminal import printable, table


def describe(data: Dataset) -> str:
    signal, parts = data.signal, data.parts.values()
    lines = [f"{data.name}: windows of {signal.window} samples at {signal.rate_hz:g} Hz"]
    if data.kind == "generated":
        lines.append(f"This is made-up data; `{FETCH_COMMAND}` gets HAPT.")
    lines += data.notes
    batches = (batch.samples for part in parts for batch in part.batches())
    ends = [end(batch, axis=(0, 1)) for batch in batches for end in (np.min, np.max)]
    extremes = np.array(ends) if ends else data.test.rows
    channels = [["channel", "unit", "counts per unit", "lowest", "highest"]]
    for channel, counts in zip(signal.channels, extremes.T, strict=True):
        scale = channel.counts_per_unit
        reach = (f"{end / scale:.4g}" for end in (counts.min(), counts.max()))
        channels.append([channel.name, channel.unit, f"{scale:g}", *reach])
    windows = [["windows", *data.parts]]
    for label, name in enumerate(data.classes):
        windows.append([f"{label} {name}", *(f"{(p.labels == label).sum():,}" for p in parts)])
    windows.append(["all", *(f"{len(part):,}" for part in parts)])
    windows.append(["subjects", *(f"{len(np.unique(part.subjects)):,}" for part in parts)])
    windows.append(["SHA-256", *(part.digest()[:12] for part in parts)])
    tables = (table(rows, right=range(1, len(rows[0]))) for rows in (channels, windows))
    return "\n\n".join(map("\n".join, (map(printable, lines), *tables)))
