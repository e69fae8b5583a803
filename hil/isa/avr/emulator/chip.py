"""An AVR as a Machine."""

import ctypes
import weakref
from collections.abc import Mapping
from typing import ClassVar

from hil.emulators.machine import Machine
from hil.emulators.pins import Pinout, PinState
from hil.errors import EmulatorLimitError, FirmwareError, InputError
from hil.isa.avr.emulator.library import CORE, PERIPHERALS, POWER_STATES, load_shim

DDRB, PORTB = 0x24, 0x25  # each further port's are 3 higher
ATMEGA328P = Pinout(("PB", "PC", "PD"), sck="PB5", miso="PB4", scl="PC5", sda="PC4")


class Avr(Machine):
    isa = "avr"
    usual_volts = 5.0
    fastest_clocks: ClassVar[Mapping[float, float]] = {1.8: 4e6, 2.7: 10e6, 4.5: 20e6}
    timing_registers: ClassVar[Mapping[int, str]] = {
        0x36: "TIFR1",
        0x61: "CLKPR",
        0x6F: "TIMSK1",
        0x80: "TCCR1A",
        0x81: "TCCR1B",
        0x84: "TCNT1",
        0x85: "TCNT1",
    }
    power_states, peripherals = POWER_STATES, PERIPHERALS

    def __init__(self, mcu: str, clock_hz: int, baud: int = 115200) -> None:
        super().__init__(baud, clock_hz, CORE)
        self.name = mcu
        self.reset_address = 0  # as the BOOTRST fuse would set it
        self._shim = load_shim()
        self._handle = self._shim.machine_open(mcu.encode(), clock_hz, ctypes.byref(self._core))
        if not self._handle:
            raise InputError(f"simavr has no chip with a USART that is named {mcu!r}")
        weakref.finalize(self, self._shim.machine_close, self._handle).atexit = False
        self.flash = range(self._core.flash_size)
        self.ram = range(self._core.ram_start, self._core.ram_end)
        self._circuit.pinout = ATMEGA328P if self._core.has_wires else None
        for address in self.timing_registers:
            self._shim.machine_guard(self._handle, address)
        self.program({})

    def power_seconds_by_clock(self) -> dict[tuple[str, int], float]:
        hertz = self._ticks_per_second
        return {(state, hertz): time for state, time in self.power_seconds().items() if time}

    def pin_states(self) -> dict[str, PinState]:
        """Power-down cuts the inputs off, so none counts as open."""
        by_bits = ((PinState.UNUSED, PinState.PULLED_UP), (PinState.LOW, PinState.HIGH))
        registers, states = self._memory, {}
        for place, name in enumerate(ATMEGA328P.names if self._core.has_wires else ()):
            port, bit = divmod(place, 8)
            driven, high = (registers[first + 3 * port] >> bit & 1 for first in (DDRB, PORTB))
            states[name] = by_bits[driven][high]
        return states

    def _set_flash(self, contents: bytes) -> None:
        self._shim.machine_program(self._handle, contents)

    def _reset(self) -> None:
        self._shim.machine_reset(self._handle, self.reset_address)

    def _execute(self, end: int) -> None:
        histogram = self._histogram.ctypes.data if len(self._histogram) else None
        self._shim.machine_run(self._handle, end, histogram)

    def _attend(self) -> None:
        if self._core.fault:
            kind = EmulatorLimitError if self._core.is_limit else FirmwareError
            why = ctypes.string_at(self._core.fault).decode()
            raise self.stopped(kind, self._core.fault_pc, why)
        self._check_supply(self._ticks_per_second)
