"""Plain text for a terminal or a log."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def printable(text: str) -> str:
    """No name or reason may move the cursor or begin a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def table(rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Never wrapped or cut, so that a figure is whole in any log."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def pad(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return room + cell if column in right else cell + room

    return ["  " + "  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in cells]
