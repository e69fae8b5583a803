"""The cells of a CSV file as numbers, labels and times."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np
import polars as pl

from hil.arrays import Floats
from hil.data.faults import RowError, counting_from
from hil.data.matching import plain
from hil.data.user.formats.csv_layout import Layout
from hil.data.user.formats.csv_table import CsvTable, Piece, Sources
from hil.data.user.formats.headings import (
    Column,
    find_channels,
    find_roles,
    split_headings,
    without_ignored,
)
from hil.data.user.formats.numbers import NUMBER, find_decimal_mark, read_numbers
from hil.data.user.sidecar import Sidecar, to_add
from hil.data.user.table import Block, Boundary, Names, Table
from hil.data.user.units import PER_SECOND, time_unit

_LEAST_RISES = 48  # rows; a sensor may well rise for fewer


class CsvReader:
    def __init__(
        self, layout: Layout, sources: Sources, sidecar: Sidecar, rate_hz: float | None
    ) -> None:
        """`rate_hz` is what is expected, if anything. It tells the unit of a time without one."""
        self._sidecar, self._rate_hz = sidecar, rate_hz
        self._cells = CsvTable(layout, sources, sidecar.skip_bad_rows)
        self._pieces = self._cells.pieces()
        self.first = next(self._pieces)
        self._roles, self._channels = self._columns(self.first)
        self._time = time = self._roles.get("time")
        self._dated = time is not None and ":" in self.first.text(time)[0]
        self._numeric = [*self._channels, *([time] if time and not self._dated else [])]
        self._notes: list[str] = []  # filled as the blocks are read
        self._time_unit = ""

    def table(self) -> Table:
        units = {channel.name: channel.unit for channel in self._channels}
        return Table(units, self._blocks(), self._cells.place, notes=self._notes)

    def _blocks(self) -> Iterator[Block]:
        take = None
        for piece in chain([self.first], self._pieces):
            if piece is not self.first and self._columns(piece)[1] != self._channels:
                raise RowError(piece.first_row, "from about here, a column of text holds numbers")
            texts = list(map(piece.text, self._numeric))
            mark = self._sidecar.decimal_mark or self._mark_for(piece, texts)
            with counting_from(piece.first_row):
                numbers = read_numbers(texts, mark, self._cells.lenient)
                numbers[piece.cells["stray"].to_numpy()] = np.nan
                seconds = self._seconds(piece, numbers[:, -1])
            roles = {role: piece.text(column) for role, column in self._roles.items()}
            marks = piece.marks
            if (takes := roles.get("take")) is not None:
                changes = (takes != takes.shift(fill_value=take or "")).to_numpy()
                marks, take = np.maximum(marks, changes * Boundary.TAKE), takes[-1]
            labels, subjects = (
                _names(roles[it]) if it in roles else None for it in ("label", "subject")
            )
            yield Block(numbers[:, : len(self._channels)], marks, labels, subjects, seconds)

    def _seconds(self, piece: Piece, numbers: Floats) -> Floats | None:
        if not (time := self._time):
            return None
        if piece is self.first:
            unit = "" if self._dated else time_unit(time.name, time.unit, numbers, self._rate_hz)
            self._time_unit = unit
            self._notes.append(
                f"The time is read from the column {time.name}{unit and ', in '}{unit}."
            )
        if self._dated:
            return _dates(piece.text(time), self.first.text(time).head(1), self._cells.lenient)
        return numbers / PER_SECOND[self._time_unit]

    def _mark_for(self, piece: Piece, texts: list[pl.Series]) -> str:
        if self._cells.layout.separator == "," and '"' not in piece.source:
            return "."
        # Whole numbers do not tell the mark, and a file of them would be searched to its end.
        marked = any(text.str.contains_any([".", ","]).any() for text in texts)
        return self._decimal_mark if marked else "."

    @cached_property
    def _decimal_mark(self) -> str:
        pieces = chain([self.first], islice(self._cells.pieces(), 1, None))
        ahead = ((it.first_row, list(map(it.text, self._numeric))) for it in pieces)
        return find_decimal_mark(ahead, self._cells.layout.separator)

    def _columns(self, piece: Piece) -> tuple[dict[str, Column], list[Column]]:
        """The columns that have a role, and the channels."""

        def is_remark(index: int) -> bool:
            return not piece.cells[str(index)].str.contains(NUMBER).any()

        sidecar, layout = self._sidecar, self._cells.layout
        columns = split_headings(layout.headings)
        try:
            roles, others = find_roles(without_ignored(columns, sidecar), sidecar)
            # Only before the first heading is a column of numbers without one a row index.
            for at in () if sidecar.columns else range(columns[0].index, len(layout.headings)):
                if not (layout.headings[at].strip() or sidecar.channels or is_remark(at)):
                    raise ValueError(
                        f"column {at + 1} holds numbers but has no heading; "
                        "columns in the sidecar can name it"
                    )
            remarks = [it for it in others if not it.unit and is_remark(it.index)]
            if "label" not in roles and "{label}" not in (sidecar.files or ""):
                _refuse_possible_labels(piece, remarks)
            others = [it for it in others if sidecar.channels or it not in remarks]
            channels = find_channels(others, sidecar)
            if not sidecar.channels:
                _refuse_counters(
                    piece, [it for it in others if plain(it.unit) in ("", *PER_SECOND)]
                )
        except ValueError as error:
            raise ValueError(f"line {layout.skipped or 1}: {error}") from error
        return roles, channels


def _refuse_possible_labels(piece: Piece, remarks: list[Column]) -> None:
    """The class would be taken from the file's name, although the file may give another."""
    for column in remarks:
        filled = piece.first_row == 0 and (piece.text(column) != "").all()
        if filled and column.name.removesuffix("s") not in ("remark", "note", "comment"):
            raise ValueError(
                f"column {column.name!r} may hold the class; if not, list it under "
                f"ignore_columns; if so, {to_add(label_column=column.name)}"
            )


def _refuse_counters(piece: Piece, columns: list[Column]) -> None:
    """A row number, or a time under an unknown heading, must not become a channel."""
    for column in columns if piece.first_row == 0 else ():
        text = piece.text(column).head(1000).str.replace(",", ".")
        rises = text.cast(pl.Float64, strict=False).diff() > 0
        if rises.sum() >= max(_LEAST_RISES, 0.9 * len(text)):
            raise ValueError(
                f"column {column.name!r} rises from row to row; if it is the time, name it as "
                "time_column, and if it is a channel, list it under channels; "
                f"otherwise, {to_add(ignore_columns=[column.name])}"
            )


def _dates(text: pl.Series, origin: pl.Series, lenient: bool) -> Floats:
    """Seconds from the origin, of ISO 8601 stamps. Either all have a time zone, or none."""
    iso = pl.concat([origin, text]).str.replace(" ", "T").str.replace(",", ".")
    zone = "%#z" if iso.head(1).str.contains(r"T.*[-+Z]")[0] else ""
    stamps = iso.str.to_datetime(f"%Y-%m-%dT%H:%M:%S%.f{zone}", strict=False, time_unit="us")
    if stamps.has_nulls() and not (lenient and stamps[0]):
        row = max(stamps.is_null().arg_true()[0] - 1, 0)
        fault = "is neither a number nor a time like 2024-03-31 14:05:09.020"
        raise RowError(row, f"{text.name} = {text[row][:40]!r} {fault}")
    micros = stamps.to_physical()
    return np.asarray((micros[1:] - micros[0]).to_numpy() / 1e6)


def _names(text: pl.Series) -> Names:
    spellings = text.unique(maintain_order=True)
    codes = text.cast(pl.Enum(spellings)).to_physical().to_numpy()
    # The reader leaves the quotes on a cell that follows a space: 0.5, "rest"
    return Names(spellings.str.replace(r'^"([^"]*)"$', "$1").to_list(), codes)
