"""The host's own connection code, run against a logged board."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hil.bench.session.connection import Connection
from hil.bench.session.streamer import Streamed, Streamer
from hil.build.image import Image
from hil.errors import InputError
from hil.link.answers import find_answer
from hil.link.client import Client
from hil.link.decoding import content_of, counts_of, number_of
from hil.link.frames import Begin, Command
from hil.results.record.facts import Event
from hil.rig import Station, load_rig
from hil.standins.replay.lines import read_lines
from hil.standins.replay.serial_line import Exchange, ReplayedBoard, exchanges_in
from hil.wirelog import FAULT


class BoardReplay:
    """Cued at the exchange that holds this line of the log.

    By default that is the last window before the first fault, or else the log's first exchange.
    """

    def __init__(self, path: str | Path, line: int | None = None) -> None:
        lines = read_lines(Path(path))
        exchanges = list(exchanges_in(lines))
        if not exchanges:
            raise InputError(f"{path} holds no serial traffic")
        last = line or next((each.number for each in lines if each.device == FAULT), 0)
        earlier = [index for index, each in enumerate(exchanges) if each.opening.number <= last]
        start = max((i for i in earlier if line or len(exchanges[i].frames) > 2), default=0)

        self.events: list[Event] = []  # what the host has made of it
        self.board = ReplayedBoard(exchanges[0].opening.parsed(lambda text: int(text.split()[-2])))
        self.connection = self._connect(_last_greeting(exchanges[:start]))
        self.board.cue(exchanges[start:])
        frames = exchanges[start].frames
        self.samples = np.array(list(filter(None, map(counts_of, frames))), np.int16)
        self.flags = Begin(content_of(frames[0])[-3] if len(self.samples) else 0)

    def stream(self, rate_hz: float = 50) -> Streamed:
        """Stream the cued window as a run does, with its retries."""
        if not len(self.samples) or self.flags & Begin.RECORDING:
            raise InputError("the log has no whole window here; call connection.client yourself")
        paced = bool(self.flags & Begin.PACED)
        return Streamer(self.connection, 1 / rate_hz, paced=paced).stream(self.samples)

    def _connect(self, greeting: list[Exchange]) -> Connection:
        """Greeted as it was, so that it knows the image and the clock."""
        entry, image = load_rig(None).select()[0], None
        if greeting:
            client = Client(self.board)
            self.board.renumber = client.renumber
            self.board.cue(greeting)
            identity = client.hello()
            entry = replace(entry, target=replace(entry.target, clock_hz=identity.clock_hz))
            image = Image(entry.target, Path(), Path(), identity.build_hash, "", 0, 0, 0)
        connection = Connection(Station(entry, self.board, []), self.events.append)
        self.board.renumber = connection.client.renumber
        if image:
            self.board.cue(greeting)
            connection.flash(image)
        return connection


def _last_greeting(exchanges: list[Exchange]) -> list[Exchange]:
    for index in reversed(range(len(exchanges) - 1)):
        pair = exchanges[index : index + 2]
        if all(map(_answers, pair, (Command.HELLO, Command.GREET))):
            return pair
    return []


def _answers(exchange: Exchange, command: Command) -> bool:
    number = number_of(exchange.frames[0]) if exchange.frames else None
    return number is not None and find_answer(exchange.received, command, number) is not None
