"""A progress bar on a terminal; a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

SECONDS_PER_LOG_LINE = 60


@contextmanager
def progress(
    title: str, total: int, console: Console | None = None
) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number done so far."""
    console = console or Console()
    if not console.is_terminal:
        yield _Log(console, title, total).advance
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
    )
    console.line()
    with Progress(
        *columns,
        console=console,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


class _Log:
    def __init__(self, console: Console, title: str, total: int) -> None:
        self._console, self._title, self._total = console, title, total
        self._last: tuple[float, int] | None = None

    def advance(self, done: int) -> None:
        now = time.monotonic()
        then, before = self._last = self._last or (now, done)
        if now - then >= SECONDS_PER_LOG_LINE and done > before:
            left = timedelta(seconds=round((self._total - done) * (now - then) / (done - before)))
            self._console.out(f"\n{self._title}: {done:,} of {self._total:,}, {left} left")
            self._last = (now, done)
