"""Logged I2C chips, SCPI instruments and flashers."""

import errno
import shlex
import socket
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event

from hil.boards.programs import ProgramError
from hil.build.image import Image
from hil.meters.scpi import IDENTIFY
from hil.meters.scpi_meter import STAND_IN
from hil.serial_ports import Port
from hil.standins.replay.lines import ReplayError, SavedLine, read_lines
from hil.standins.serving import lines_from, on_loopback
from hil.wirelog import FAILED, GAP, NOTE, RECEIVED, SENT


def _turns(path: str | Path, device: str, opens: str) -> list[tuple[str, list[SavedLine]]]:
    """Each request to the device whose name starts so, with the lines that followed it."""
    lines = [line for line in read_lines(Path(path)) if line.device.startswith(device)]
    if len(names := {line.device for line in lines}) != 1:
        raise ReplayError(f"{path} has {len(names)} devices named {device}: {sorted(names)}")
    turns: list[tuple[str, list[SavedLine]]] = []
    for line in lines:
        if line.mark == opens and line.text != GAP:
            turns.append((line.text, []))
        elif turns and line.mark in (RECEIVED, FAILED):
            turns[-1][1].append(line)
    return turns


class _Answers:
    """Meters are polled, so each request gets its logged answers in turn, then the last again."""

    def __init__(self, path: str | Path, device: str) -> None:
        self._answers: dict[str, deque[list[SavedLine]]] = defaultdict(deque)
        for request, lines in _turns(path, device, SENT):
            self._answers[request].append(lines)

    def to(self, request: str) -> list[SavedLine]:
        if not (answers := self._answers[request]):
            raise ReplayError(f"the host sends {request!r}, which is not in the log")
        return answers.popleft() if len(answers) > 1 else answers[0]


class ReplayedBus:
    """The bus of an INA226's or INA228's driver."""

    def __init__(self, path: str | Path, address: int = 0x40) -> None:
        self._answers = _Answers(path, f"i2c:{address:#04x}")

    def read(self, address: int, register: int, count: int) -> bytes:
        return self._transfer(f"read {register:#04x}")

    def write(self, address: int, register: int, data: bytes) -> None:
        self._transfer(f"write {register:#04x} {data.hex()}")

    def close(self) -> None: ...

    def _transfer(self, request: str) -> bytes:
        for line in self._answers.to(request)[:1]:
            if line.mark == FAILED:
                raise OSError(errno.EIO, line.text)
            return line.parsed(bytes.fromhex)
        return b""


def replay_instrument(path: str | Path, resource: str = "") -> AbstractContextManager[str]:
    """Serve the logged instrument on loopback, and give its `resource`. A time-out is silence."""
    answers = _Answers(path, f"scpi:{resource}")

    def converse(connection: socket.socket, stop: Event) -> None:
        for request in map(bytes.decode, lines_from(connection, stop)):
            mark = f" {STAND_IN}" * (request == IDENTIFY)  # so that nothing passes for measured
            for line in (line for line in answers.to(request) if line.mark == RECEIVED):
                connection.sendall(f"{line.text}{mark}\n".encode())

    return on_loopback(converse)


class ReplayedSite:
    """A flasher's site, where a command prints and ends as the next one like it in the log."""

    def __init__(self, path: str | Path, port: Port) -> None:
        self._port, self._runs = port, deque(_turns(path, "program", NOTE))

    def find(self) -> Port:
        return self._port

    def stage(self, image: Image) -> Image:
        return image

    def run(self, command: Sequence[str], timeout: float, folder: Path | None = None) -> str:
        # Paths and file names differ from one host to another.
        words = [word for word in " ".join(command[1:]).split() if not {"/", "."} & set(word)]
        while self._runs and not all(word in self._runs[0][0] for word in words):
            self._runs.popleft()
        if not self._runs:
            raise ReplayError(f"the host runs `{shlex.join(command)}`, which is not in the log")
        logged, lines = self._runs.popleft()
        output = "\n".join(line.text for line in lines if line.mark == RECEIVED)
        if lines and lines[-1].mark == FAILED:
            raise ProgramError(f"`{logged}` {lines[-1].text}\n{output}", output)
        return output
