"""A SCPI connection through pyvisa that never takes a late reply for the answer to a new query."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import RLock
from typing import Any, ClassVar

from pydantic import Field, field_validator, model_validator

from hil.errors import InstrumentError
from hil.meters.connections import SharedConnection, on_failure
from hil.meters.descriptions import Commands, Expectation, Role, fill, shipped
from hil.meters.settings import DeviceSettings
from hil.wirelog import DeviceLog

TRIES = 3
PATIENCE = 3  # time-outs to wait for an instrument that is still busy with an earlier query
QUIET_MS = 50
STALE_LINES = 10
OVERLOAD = 9e37  # 9.9E37 is SCPI's infinity and 9.91E37 its NaN
IDENTIFY = "*IDN?"
IDENTITY = re.compile(r"[A-Za-z][^,]*(,[^,]*){3}")  # maker, model, serial number, version


class ScpiSettings(DeviceSettings):
    ROLE: ClassVar[Role]

    resource: str
    channel: int = Field(default=1, ge=1)
    timeout_s: float = Field(default=2.0, gt=0, le=60)
    visa_library: str = "@py"
    commands: Commands

    @model_validator(mode="before")
    @classmethod
    def _with_shipped_commands(cls, table: dict[str, Any]) -> dict[str, Any]:
        return {"commands": shipped(cls.ROLE).get(table["driver"]), **table}

    @field_validator("commands", mode="before")
    @classmethod
    def _is_described(cls, commands: object) -> object:
        if commands is None:
            raise ValueError("the driver 'scpi' needs a `commands` table")
        return commands

    @field_validator("resource")
    @classmethod
    def _is_visa(cls, resource: str) -> str:
        from pyvisa.rname import InvalidResourceName, parse_resource_name

        try:
            parse_resource_name(resource)
        except InvalidResourceName:
            raise ValueError("is not a VISA name, such as TCPIP::host::5025::SOCKET") from None
        return resource

    @property
    def usb_id(self) -> str | None:
        """vendor:product, for an instrument on USB."""
        found = re.match(r"usb\d*::(0x[\da-f]+|\d+)::(0x[\da-f]+|\d+)::", self.resource.lower())
        if found is None:
            return None
        return ":".join(f"{int(part, 16 if 'x' in part else 10):04x}" for part in found.groups())

    @property
    def lock_key(self) -> str:
        """Of the whole instrument, which serves one connection at a time."""
        return re.sub(r"^([a-z]+)0::", r"\1::", self.resource.lower())


class Instrument(SharedConnection):
    def __init__(self, settings: ScpiSettings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._session: Any = None  # None while queries and replies may be out of step
        self._lock = RLock()
        self._log = DeviceLog("scpi", settings.resource)
        self._last_sent = ""
        self.identity = ""
        self.connections = 0
        self.guards: dict[object, Callable[[], None]] = {}  # what each set-up must leave true
        self.send("*CLS")

    def send(self, command: str) -> tuple[str, int]:
        """The reply (empty unless the command is a query), and the retries that it took."""
        from pyvisa.errors import Error

        with self._lock:
            for attempt in range(TRIES):
                try:
                    if self._session is None:
                        self._connect()
                    self._write(command)
                    return self._reply() if "?" in command else "", attempt
                except BaseException as error:
                    self.disconnect()  # after Ctrl-C, too, a reply may be on its way
                    if not isinstance(error, Error | OSError):
                        raise
                    cause = error
                    self._log.failed(str(error))
                    time.sleep(0.1 * attempt)
        raise InstrumentError(self._silence(cause))

    def _silence(self, cause: Exception) -> str:
        from pyvisa.constants import StatusCode

        resource, timeout_s = self._settings.resource, self._settings.timeout_s
        if getattr(cause, "error_code", None) != StatusCode.error_timeout:
            return (
                f"{resource} does not answer after {TRIES} tries ({cause}); check that it is on "
                "and connected, and correct `resource`"
            )
        if self._last_sent == IDENTIFY:
            waited, doubt = timeout_s * PATIENCE, "no other program holds it"
        else:
            waited, doubt = timeout_s, "it knows the command"
        return (
            f"{resource} does not answer {self._last_sent!r} within {waited:g} s ({TRIES} tries). "
            f"If it is only slow, raise timeout_s, which is now {timeout_s:g}; otherwise check "
            f"that {doubt}"
        )

    def _write(self, command: str) -> None:
        self._last_sent = command
        self._log.sent(command)
        self._session.write(command)

    def _read(self) -> str:
        reply: str = self._session.read().strip()
        self._log.received(reply)
        return reply

    def _connect(self) -> None:
        """Ask who it is, and discard all that comes before the answer."""
        import pyvisa

        settings = self._settings
        self._log.note("connecting")
        try:
            self._session = pyvisa.ResourceManager(settings.visa_library).open_resource(
                settings.resource,
                open_timeout=round(settings.timeout_s * 1000),
                timeout=settings.timeout_s * 1000 * PATIENCE,
                read_termination="\n",
                write_termination="\n",
                encoding="latin-1",
            )
        except Exception as error:  # pyvisa-py raises plain Exception and ValueError too
            raise OSError(error) from error
        self._write(IDENTIFY)
        lines = (self._read() for _ in range(STALE_LINES))
        identity = next(filter(IDENTITY.match, lines), None)
        if identity is None or self.identity not in ("", identity):
            raise InstrumentError(
                f"{settings.resource} is another instrument now, or speaks no SCPI"
            )
        self.identity = identity
        self.connections += 1
        # That answer may itself have been owed to an earlier connection. Only plain byte streams
        # keep old replies; on the other buses a new query discards them.
        if re.match(r"asrl|.*::socket$", settings.lock_key):
            self._session.timeout = QUIET_MS
            with suppress(pyvisa.errors.VisaIOError):
                for _ in range(STALE_LINES):
                    self._read()
        self._session.timeout = settings.timeout_s * 1000

    def _reply(self) -> str:
        reply = self._read()
        if reply == self.identity:
            raise OSError("its replies are out of step")
        return reply

    def disconnect(self) -> None:
        """The next command connects again."""
        session, self._session = self._session, None
        if session is not None:
            with suppress(Exception):  # it is being dropped because it is broken
                session.close()


class Dialogue:
    """One role's use of an instrument: its description, its values and its count of retries."""

    def __init__(self, settings: ScpiSettings, **values: float) -> None:
        self._commands = commands = settings.commands
        self._values = {"channel": settings.channel, **values}
        self.instrument = Instrument.share(settings)
        self.name = f"{self.instrument.identity} at {settings.resource}"
        self.retries = 0
        with on_failure(self.instrument.release):
            if commands.identity.casefold() not in self.instrument.identity.casefold():
                raise InstrumentError(
                    f"{self.name} is not the {commands.identity!r} that the driver "
                    f"{settings.driver!r} is for; correct the resource or the driver"
                )
            self.expect(commands.requires)

    def send(self, command: str) -> str:
        reply, retries = self.instrument.send(fill(command, self._values))
        self.retries += retries
        return reply

    def number(self, query: str) -> float:
        reply = self.send(query)
        try:
            value = float(reply)
        except ValueError:
            raise InstrumentError(
                f"{self.name} answers {query!r} with {reply!r}, no number"
            ) from None
        if not abs(value) < OVERLOAD:
            raise InstrumentError(
                f"{self.name} is overloaded or has no value ({reply}); raise its range"
            )
        return value

    def set_up(self) -> None:
        self.send("*CLS")
        self.order(self._commands.setup)
        for guard in self.instrument.guards.values():
            guard()

    def order(self, commands: Iterable[str]) -> None:
        for command in commands:
            self.send(command)
            # Asking after each command names the one at fault, and paces a slow instrument.
            if self._commands.error_query:
                reply = self.send(self._commands.error_query)
                if not re.match(r"[+-]?0+\s*(,|$)", reply):
                    raise InstrumentError(
                        f"{self.name} rejects {fill(command, self._values)!r}: {reply}"
                    )

    def expect(self, expectations: Iterable[Expectation]) -> None:
        for expected in expectations:
            reply = self.send(expected.query)
            if reply.strip('"+').casefold() != expected.reply.strip('"+').casefold():
                raise InstrumentError(
                    f"{self.name}: {expected.otherwise} ({expected.query} is {reply!r})"
                )
