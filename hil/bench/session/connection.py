"""Keeping a board on the right image and answering, whatever the rig does in the night."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from hil.arrays import Int16s
from hil.bench.session.preflight import Preflight, preflight
from hil.bench.session.witness import image_is_mute
from hil.boards.emulated import EmulatedBoard
from hil.build.image import Image
from hil.errors import FirmwareError, HilError, InstrumentError, RigError
from hil.link.client import PATIENCE, Client, Mode, NoReplyError
from hil.results.record.facts import RETRIES, Event, EventKind
from hil.rig import Station

ATTEMPTS = 3
REOPENED_PATIENCE_S = 1.0
DEAF_WHILE_ACTIVE = (
    ". It was running steps back to back for a power trial, so either a step never returned, or "
    "the engine turns interrupts off and the request was lost. An engine must leave interrupts on"
)

Result = TypeVar("Result")


class _Stall(Event):
    """The engine held the board up, and then went on by itself."""


class Connection:
    def __init__(self, station: Station, note: Callable[[Event], None]) -> None:
        self.station = station
        self.client = Client(station.wire, station.board)
        # An emulator in this process has no cable, host delay or meter that could go wrong.
        self.has_rig = not isinstance(station.board, EmulatedBoard)
        self._note = note
        self._image: Image | None = None
        self._preflights: dict[str, Preflight | str] = {}  # by build hash

    def note(self, event: Event) -> None:
        self.station.log.fault(f"{event.kind}: {event.detail}")
        self._note(event)

    @contextmanager
    def diverting(self) -> Iterator[list[Event]]:
        """What the firmware does in the block goes to this list. Retries stay the run's."""
        usual, diverted = self._note, list[Event]()

        def note(event: Event) -> None:
            if event.kind in RETRIES:
                usual(event.model_copy(update={"window": None, "sample": None}))
            else:
                diverted.append(event)

        self._note = note
        try:
            yield diverted
        finally:
            self._note = usual

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Where there is no rig, what looks like its fault is the firmware's."""
        try:
            yield
        except RigError as error:
            if self.has_rig or isinstance(error.__cause__, OSError):  # such as a full disk
                raise
            raise _without_rig(str(error)) from error

    def flash(self, image: Image) -> None:
        """Put the image on the board, unless this connection already has."""
        if image != self._image:
            self._write(image, self._greet)
            self._image = image

    def flash_other(self, image: Image) -> None:
        """An image that does not speak the protocol. The next `flash` replaces it."""
        self._write(image, lambda _: None)

    def preflight(self, windows: Int16s) -> Preflight | str | None:
        """Check the flashed image on an emulator, once. None if the board is one itself."""
        assert self._image is not None
        if not self.station.entry.emulated and self._image.build_hash not in self._preflights:
            self._preflights[self._image.build_hash] = preflight(self.station, self._image, windows)
        return self._preflights.get(self._image.build_hash)

    def persist(self, action: Callable[[], Result]) -> Result:
        """Do something that may be repeated, regaining the board after each fault of the rig."""
        setbacks: list[Event] = []
        while True:
            try:
                return action()
            except RigError as error:
                is_last = len(setbacks) == ATTEMPTS - 1
                if is_last and not isinstance(error, NoReplyError):
                    with self.blaming():
                        raise
                was_active = self.client.mode is Mode.ACTIVE
                setbacks.append(self.recover(setback_of(error, None)))
                if is_last:
                    deaf = was_active and setbacks[-1].kind is EventKind.HANG
                    raise fault_of(setbacks)(str(error) + DEAF_WHILE_ACTIVE * deaf) from error

    def recover(self, setback: Event) -> Event:
        """Note a broken exchange and get an answer again. Returns the firmware's part, if any."""
        finding = setback
        try:
            with self.blaming():
                finding = self._regain(setback)
        finally:
            # A stall explains the setback, whereas a crash may have come after it.
            is_retry = self.has_rig and not isinstance(finding, _Stall)
            if is_retry or setback.kind is EventKind.MISS:
                self.note(setback)
        if finding is not setback:
            self.note(finding)
        elif not self.has_rig and setback.kind is not EventKind.MISS:
            raise _without_rig(setback.detail)
        return finding

    def peak_stack_bytes(self) -> int:
        status = self.client.status()
        if status.restarted:
            raise NoReplyError("the stack's high-water mark was lost")
        if status.stack_overflowed:
            raise FirmwareError("the stack grew into the static data")
        flight = self._preflights.get(self.client.identity.build_hash)
        return max(
            status.peak_stack_bytes, flight.stack_bytes if isinstance(flight, Preflight) else 0
        )

    def _write(self, image: Image, confirm: Callable[[Image], None]) -> None:
        self._image = None
        for attempt in range(1, ATTEMPTS + 1):
            try:
                self.station.board.flash(image)
                confirm(image)
            except RigError as error:
                if attempt == ATTEMPTS or not self.has_rig:
                    with self.blaming():
                        raise self._flashing_fault(image, error) from error
                self.note(Event(kind=EventKind.FLASH, detail=str(error)))
                with suppress(RigError):  # the next attempt reports a board that stays away
                    self.station.recover()
            else:
                return

    def _regain(self, setback: Event) -> Event:
        """What was wrong with the board, or the setback itself if nothing was."""
        if setback.kind is EventKind.RECONNECT:
            self._restart()
            return setback
        try:
            if not self.client.hello().restarted:
                return self._stall(setback.window) or setback
            kind = EventKind.RESET
        except NoReplyError:
            if self._answers_on_a_fresh_port():
                return self._stall(setback.window) or setback
            kind = EventKind.HANG
        except RigError as error:
            return self._regain(setback_of(error, setback.window))
        self.station.require_power()
        detail = "the board restarted unasked"
        if kind is EventKind.HANG:
            detail = f"the board stopped answering until a {self._restart()}"
        return Event(kind=kind, detail=detail, window=setback.window)

    def _stall(self, window: int | None) -> Event | None:
        """The board's own timer tells a busy engine from a link that carried nothing."""
        if self.client.mode is Mode.ACTIVE and self.client.identity.overran:
            # Nothing is timed in that mode, but requests arrived and were left to pile up.
            detail = "the engine did not return for seconds in active mode, and then went on"
            return _Stall(kind=EventKind.HANG, detail=detail, window=window)
        cycles = 0
        with suppress(RigError):  # the next attempt meets that fault again
            cycles = self.client.take_worst_work_cycles()
        seconds = cycles / self.station.target.clock_hz
        if seconds < PATIENCE:
            return None
        detail = f"the engine did not return for {seconds:.1f} s, and then went on"
        return _Stall(kind=EventKind.HANG, detail=detail, window=window, work_cycles=cycles)

    def _answers_on_a_fresh_port(self) -> bool:
        """If so, and with no restart, the firmware ran all along behind a stuck USB bridge."""
        self.station.board.close()
        try:
            return not self.client.hello(REOPENED_PATIENCE_S).restarted
        except RigError:
            return False

    def _flashing_fault(self, image: Image, error: RigError) -> HilError:
        if not isinstance(error, NoReplyError):
            return RigError(f"flashing failed {ATTEMPTS} times: {error}")
        if image_is_mute(self.station, image):
            return FirmwareError(
                f"the image hangs as it starts, on an emulator too; look at what runs before "
                f"main(), such as constructors: {error}"
            )
        return RigError(
            f"flashing failed {ATTEMPTS} times: the flasher saw no fault, but {error}; check the "
            "UART's wires (on a LaunchPad, turn the RXD and TXD jumpers by 90°), `port` and `baud`"
        )

    def _restart(self) -> str:
        """Restart the board by the rig's means, and name those means."""
        assert self._image is not None
        failure = None
        for _ in range(ATTEMPTS):
            try:
                remedy = self.station.recover()
                self._greet(self._image)
            except RigError as error:
                failure = error
            else:
                return remedy
        raise RigError(f"the board did not come back in {ATTEMPTS} tries: {failure}") from failure

    def _greet(self, image: Image) -> None:
        running = self.client.hello().build_hash
        if running != image.build_hash:
            raise RigError(
                f"the board runs build {running}, not {image.build_hash}, which was flashed"
            )


def _without_rig(symptom: str) -> FirmwareError:
    return FirmwareError(
        f"{symptom}. On an emulator only the firmware can cause that: check that the engine leaves "
        "the UART, the clocks and the first 16-bit timer alone, and interrupts on"
    )


def setback_of(error: RigError, window: int | None) -> Event:
    kinds = {NoReplyError: EventKind.LINK, InstrumentError: EventKind.METER}
    kind = kinds.get(type(error), EventKind.RECONNECT)
    return Event(kind=kind, window=window, detail=str(error))


def fault_of(setbacks: Sequence[Event]) -> type[HilError]:
    """Whose fault it is that every attempt failed."""
    crashed = all(event.kind in (EventKind.RESET, EventKind.HANG) for event in setbacks)
    return FirmwareError if crashed else RigError
