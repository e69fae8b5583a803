"""The cells of a CSV file as text, a piece at a time."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from hil.arrays import Ints
from hil.data.listing import File
from hil.data.user.formats.csv_layout import LONGEST_TEXT, Layout
from hil.data.user.formats.headings import Column
from hil.data.user.formats.numbers import NUMBER
from hil.data.user.sidecar import SKIP_HINT
from hil.data.user.table import Boundary

PIECE_CHARACTERS = 1 << 20
_SPARE = 8  # cells to the right of the header that may be there if they are empty
# Passes over quotes that close on their own line, and takes the next one that does not.
QUOTE_OVER_LINES = re.compile(r'(?:[^"]++|"[^"\n]*+")*+("[^"]*+"?)?')
_STRAY_QUOTE = "a quotation mark is out of place"
Sources = Callable[[], Iterable[str]]  # gives the text of the rows afresh, in pieces


@dataclass(frozen=True)
class Piece:
    """Some rows, at least one."""

    first_row: int  # among all the rows that are neither blank nor a header
    cells: pl.DataFrame  # trimmed text by column index; `record` also counts the other rows
    marks: Ints
    source: str
    first_line: int

    def text(self, column: Column) -> pl.Series:
        return self.cells[str(column.index)].alias(column.name)


def sources(file: File, skipped: int) -> Iterator[str]:
    """The text below the header, cut between records: a quoted cell may hold line ends."""
    with file.text() as stream:
        for _ in range(skipped):
            stream.readline()
        line = skipped + 1
        while text := stream.read(PIECE_CHARACTERS):
            lines, quoted, room = [text], text.count('"') % 2, LONGEST_TEXT
            while len(lines) == 1 or (quoted and room > 0 and lines[-1]):
                lines.append(stream.readline(LONGEST_TEXT))
                quoted, room = quoted ^ lines[-1].count('"') % 2, room - len(lines[-1])
            text = "".join(lines)
            line += text.count("\n")
            if len(text) - text.rfind("\n") > LONGEST_TEXT:
                raise ValueError(f"line {line}: longer than {LONGEST_TEXT:,} characters")
            yield text


@dataclass(frozen=True)
class CsvTable:
    layout: Layout
    sources: Sources
    lenient: bool  # a row that is too wide is only flagged, as `stray`

    def pieces(self) -> Iterator[Piece]:
        row, line, record, spacing = 0, self.layout.skipped + 1, 0, None
        last_row, headers = -1, np.empty(0, np.int64)  # as records
        for source in self.sources():
            self._check_quotes(source, line)
            every = self._cells(source, line)
            cells = every.filter(~pl.col("blank") & ~pl.col("header"))
            headers = np.append(headers, record + np.flatnonzero(every["header"].to_numpy()))
            if len(cells):
                records = np.append(last_row, record + cells["record"].to_numpy().astype(np.int64))
                apart = np.diff(records)
                # Some programs write a blank line after every row.
                spacing = spacing or (
                    np.sort(apart[1:])[len(apart) // 2 - 1] if len(apart) > 2 else 1
                )
                marks = np.where(apart > spacing, Boundary.BLANK, Boundary.NOTHING)
                marks[np.diff(np.searchsorted(headers, records)) > 0] = Boundary.TAKE
                marks[0] = marks[0] if row else Boundary.FILE
                yield Piece(row, cells, marks, source, line)
                last_row = records[-1]
            row, line, record = row + len(cells), line + source.count("\n"), record + len(every)
        if not row:
            raise ValueError(f"no rows below the header on line {self.layout.skipped}")

    def place(self, row: int) -> str:
        piece = next(it for it in self.pieces() if row < it.first_row + len(it.cells))
        record = piece.cells["record"][row - piece.first_row]
        line, _ = next(islice(self._records(piece.source, piece.first_line), record, None))
        return f"line {line}"

    def _check_quotes(self, source: str, first_line: int) -> None:
        """Two stray marks, such as ditto marks, would make one cell of the rows between them."""
        for found in QUOTE_OVER_LINES.finditer(source) if '"' in source else ():
            if quoted := found[1]:
                start = found.start(1)
                before = source[source.rfind("\n", 0, start) + 1 : start].rstrip(" ")
                is_cell = before[-1:] in ("", '"', self.layout.separator) and quoted[1:].endswith(
                    '"'
                )
                if not is_cell or any(map(self._looks_like_a_row, quoted.split("\n"))):
                    line = first_line + source.count("\n", 0, start)
                    raise ValueError(f"line {line}: {_STRAY_QUOTE}")

    def _looks_like_a_row(self, line: str) -> bool:
        cells = line.split(self.layout.separator)
        numbers = any(re.match(NUMBER, cell.strip()) for cell in cells)
        return numbers and len(cells) >= max(2, len(self.layout.headings) - 1)

    def _cells(self, source: str, first_line: int) -> pl.DataFrame:
        separator, width = self.layout.separator, len(self.layout.headings)
        names = [str(index) for index in range(width + _SPARE)]
        # A header of our own fixes the width, whatever the first row holds.
        headed = f"{separator.join(names)}\n{self.layout.tidied(source)}".encode()
        stray = pl.any_horizontal(pl.col(names[width:]) != "")
        again = (
            pl.col(str(at)) == cell.strip() for at, cell in enumerate(self.layout.header_cells)
        )
        try:
            cells = (
                pl.scan_csv(
                    headed,
                    separator=separator,
                    infer_schema=False,
                    truncate_ragged_lines=self.lenient,
                )
                .select(pl.all().fill_null("").str.strip_chars())
                .with_row_index("record")
                .select(
                    "record",
                    *names[:width],
                    stray=stray,
                    blank=pl.all_horizontal(pl.col(names) == ""),
                    header=pl.all_horizontal(bool(self.layout.header_cells), *again),
                )
                .collect(engine="streaming")
            )
            if self.lenient or not cells["stray"].any():
                return cells
            fault = "a row is wider than the header"
        except pl.exceptions.ComputeError as error:
            fault = str(error).splitlines()[0]
        for line, record in self._records(source, first_line):
            if len(record) > len(names) or "".join(record[width:]).strip():
                raise ValueError(
                    f"line {line}: {len(record)} cells, but the header has {width}; {SKIP_HINT}"
                )
        raise ValueError(fault)

    def _records(self, source: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each record and its first line. Slow, so it serves only to place a fault."""
        rows = [
            (number, row)
            for number, line in enumerate(io.StringIO(source), first_line)
            for row in io.StringIO(self.layout.tidied(line))
        ]
        reader = csv.reader((row for _, row in rows), delimiter=self.layout.separator, strict=True)
        at = 0
        try:
            for cells in reader:
                yield rows[at][0], cells
                at = reader.line_num
        except csv.Error as error:
            fault = "a cell is too long" if "limit" in str(error) else _STRAY_QUOTE
            raise ValueError(f"line {rows[at][0]}: {fault}") from error
