"""Edge Impulse's data acquisition format, as JSON."""

import numpy as np
from pydantic import BaseModel, PositiveFloat

from hil.data.listing import File
from hil.data.user.formats.numpy_files import table_of
from hil.data.user.sidecar import Sidecar
from hil.data.user.table import Table
from hil.files import explained

MAX_BYTES = 1 << 26  # parsed JSON takes some ten times the room of its text


class _Sensor(BaseModel):
    name: str
    units: str = ""


class _Payload(BaseModel):
    interval_ms: PositiveFloat
    sensors: list[_Sensor]
    values: list[list[float]] | list[float]  # flat if there is one sensor


class _Sample(BaseModel):
    payload: _Payload


def read_edge_impulse(file: File, sidecar: Sidecar) -> Table:
    if file.size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES:,} bytes, the limit for a JSON file")
    with file.text() as text, explained(f"{file.name} is not a sample of Edge Impulse"):
        payload = _Sample.model_validate_json(text.read()).payload
    rows = [row if isinstance(row, list) else [row] for row in payload.values]
    if set(map(len, rows)) != {len(payload.sensors)}:
        raise ValueError(f"not each row of its values has {len(payload.sensors)} numbers")
    # Its data forwarder knows no units, and writes N/A.
    headings = [f"{it.name} ({it.units.replace('N/A', '')})" for it in payload.sensors]
    arrays = {"samples": rows, "channels": headings, "rate_hz": 1000 / payload.interval_ms}
    return table_of({key: np.array(it) for key, it in arrays.items()}, sidecar)
