"""An INA226 or INA228 that measures an emulated board, behind a socket in place of /dev/i2c-N."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Self

from hil.meters.ina226_model import Ina226Model
from hil.meters.modelled import ChargeLog
from hil.meters.profile import Profile
from hil.standins.board import StandInBoard
from hil.standins.ina228_model import Ina228Model
from hil.standins.serving import lines_from, taking_turns

CHIPS: dict[str, type[Ina226Model | Ina228Model]] = {"ina226": Ina226Model, "ina228": Ina228Model}
SLOWNESS = 1.003  # of the chip's oscillator, within its tolerance


class ShuntMonitorStandIn:
    def __init__(self, driver: str, profile: Profile, board: StandInBoard, path: Path) -> None:
        self._driver, self._path, self._board, self._volts = driver, path, board, profile.volts
        log = ChargeLog(board.charge)
        self.chip = CHIPS[driver](
            log.now,
            log.coulombs,
            shunt_ohms=profile.shunt_ohms,
            volts=profile.volts,
            slowness=SLOWNESS,
        )

    def meter_table(self) -> dict[str, str | float]:
        return {
            "driver": self._driver,
            "measures": "chip",
            "bus": str(self._path),
            "shunt_ohms": self.chip.shunt_ohms,
        }

    @contextmanager
    def serving(self) -> Iterator[Self]:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self._path))
            listener.listen()
            try:
                with taking_turns(listener, self._converse):
                    yield self
            finally:
                self._path.unlink()

    def _converse(self, connection: socket.socket, stop: Event) -> None:
        for line in lines_from(connection, stop):
            connection.sendall(json.dumps(self._answer(*json.loads(line))).encode() + b"\n")

    def _answer(
        self, transfer: str, address: int, register: int, argument: Any
    ) -> tuple[int | None, str | None]:
        """An error number or a result."""
        self.chip.volts = self._volts * self._board.is_powered
        try:
            if transfer == "read":
                return None, self.chip.read(address, register, argument).hex()
            self.chip.write(address, register, bytes.fromhex(argument))
        except OSError as error:
            return error.errno, None
        return None, None
