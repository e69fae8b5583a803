"""Each file of a data set as a table, by the reader for its kind."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from hil.data.listing import File
from hil.data.user.formats.edge_impulse import read_edge_impulse
from hil.data.user.formats.numpy_files import read_numpy
from hil.data.user.sidecar import Sidecar
from hil.data.user.table import Table

_READERS = {".npz": read_numpy, ".npy": read_numpy, ".json": read_edge_impulse}


def read_tables(
    takes: Sequence[File], found: Sequence[File], sidecar: Sidecar, rate_hz: float | None
) -> Iterator[Table]:
    """In the order of the takes. `found` has all files; `rate_hz` is what is expected, if any."""
    by_name = {file.name: file for file in found}
    for reader, files in groupby(takes, lambda file: _READERS.get(file.suffix)):
        if reader:
            yield from (reader(file, sidecar) for file in files)
        else:
            from hil.data.user.formats.csv_batches import CsvFiles  # polars is slow to import

            yield from CsvFiles(by_name, sidecar, rate_hz).tables(files)
