"""The night's log: plain lines with the time, on standard output and in the run's folder."""

from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hil.terminal import printable

LOG = "nightly.log"
LAST_LINES = 12


class Log:
    def __init__(self) -> None:
        self.folder: Path | None = None
        self._recent: deque[str] = deque(maxlen=LAST_LINES)

    @property
    def last_lines(self) -> str:
        """Since the last `begin`. pytest puts "Exit: " before a reason to stop."""
        return "\n".join(line.removeprefix("Exit: ") for line in self._recent)

    def begin(self, folder: Path, text: str) -> None:
        self.folder = folder
        self(text)
        self._recent.clear()

    def __call__(self, text: str) -> None:
        stamp = datetime.now().astimezone().isoformat(" ", "seconds")
        said = [printable(line) for line in text.splitlines() if line.strip()]
        self._recent += said
        lines = "".join(f"{stamp} {line}\n" for line in said)
        # Neither a closed pipe nor a full disk may stop the child's output from being read.
        with suppress(OSError):
            print(lines, end="", flush=True)
        if self.folder:
            with suppress(OSError), (self.folder / LOG).open("a", encoding="utf-8") as file:
                file.write(lines)
