"""CSV files as tables. Small ones are parsed many at a time, since each call of polars is slow."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from hil.data.listing import File
from hil.data.user.formats import csv_table
from hil.data.user.formats.csv_file import CsvReader
from hil.data.user.formats.csv_layout import HEADER_WITHIN, LONGEST_TEXT, Layout, find_layout
from hil.data.user.formats.csv_table import QUOTE_OVER_LINES, sources
from hil.data.user.formats.phyphox import restarts, with_restarts
from hil.data.user.sidecar import Sidecar
from hil.data.user.table import Boundary, Table


class CsvFiles:
    def __init__(self, found: Mapping[str, File], sidecar: Sidecar, rate_hz: float | None) -> None:
        self._found, self._sidecar, self._rate_hz = found, sidecar, rate_hz

    def tables(self, files: Iterable[File]) -> Iterator[Table]:
        batch: dict[File, str] = {}
        layout, room = None, 0
        for file in files:
            try:
                own, rows = self._rows(file, layout)
            except ValueError:  # reading it alone raises this again, after the files before it
                own, rows = layout, None
            if rows is None or own != layout or room < len(rows):
                yield from self._together(batch, layout)
                batch, layout, room = {}, own, csv_table.PIECE_CHARACTERS
            if rows is None:
                yield self._alone(file)
            else:
                batch[file], room = rows, room - len(rows)
        yield from self._together(batch, layout)

    def _rows(self, file: File, likely: Layout | None) -> tuple[Layout | None, str | None]:
        """The text of its rows, if they can be joined to others: few, and each on one line."""
        if file.size >= csv_table.PIECE_CHARACTERS // 4 or restarts(file, self._found):
            return likely, None
        with file.text() as stream:
            text = stream.read(csv_table.PIECE_CHARACTERS)
        fits = likely and likely.fits(text.split("\n", HEADER_WITHIN))
        layout = likely if likely and fits else find_layout(text[:LONGEST_TEXT], self._sidecar)
        rows = layout.tidied(f"{text}\n".split("\n", layout.skipped)[-1])
        layout = replace(layout, double_spaced=3 * rows.count("\n\n") > rows.count("\n"))
        over_lines = '"' in rows and any(found[1] for found in QUOTE_OVER_LINES.finditer(rows))
        return layout, None if over_lines else rows

    def _alone(self, file: File) -> Table:
        with file.text() as stream:
            layout = find_layout(stream.read(LONGEST_TEXT), self._sidecar)
        rows = partial(sources, file, layout.skipped)
        table = CsvReader(layout, rows, self._sidecar, self._rate_hz).table()
        times = restarts(file, self._found)
        return replace(table, blocks=with_restarts(table.blocks, times)) if times else table

    def _together(self, batch: dict[File, str], layout: Layout | None) -> Iterable[Table]:
        """If they cannot be read as one, each is read alone, which finds the one at fault."""
        if layout and len(batch) > 1:
            with suppress(ValueError):
                return [self._joined(batch, layout)]
        return map(self._alone, batch)

    def _joined(self, batch: dict[File, str], layout: Layout) -> Table:
        files, text = list(batch), "".join(batch.values())
        reader = CsvReader(layout, lambda: [text], self._sidecar, self._rate_hz)
        table = reader.table()
        (block,) = table.blocks
        lines = np.cumsum([0, *(rows.count("\n") for rows in batch.values())])
        edges = np.searchsorted(reader.first.cells["record"].to_numpy(), lines)
        # Skipping bad rows would drop a file that has, say, another decimal mark than the others.
        complete = np.diff(np.searchsorted(np.flatnonzero(block.complete()), edges))
        if (2 * complete <= np.diff(edges)).any():
            raise ValueError("a file has no rows, or is written in another way")
        block.marks[edges[:-1]] = Boundary.FILE

        def place(row: int) -> str:
            at = np.searchsorted(edges, row, "right") - 1
            return self._alone(files[at]).place(int(row - edges[at]))

        return replace(table, blocks=[block], place=place)
