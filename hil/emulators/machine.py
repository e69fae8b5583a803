"""What every emulator offers: a chip with a serial line and devices, running on virtual time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hil.arrays import Ints
from hil.build.elf import Program, read_program
from hil.emulators.circuit import Circuit
from hil.emulators.device import Device
from hil.emulators.line import UartLine, UartOutput
from hil.emulators.pins import PinLog, PinState
from hil.emulators.probe import ENGINE_FUNCTIONS
from hil.emulators.wires import FOR_DEVICES
from hil.errors import EmulatorLimitError, FirmwareError, HilError


@dataclass
class CycleCounts:
    cycles: Ints  # by the byte address of the instruction
    interrupt_cycles: int = 0  # spent entering interrupts, so at no address
    stack_bytes: int = 0


class Machine(ABC):
    """A subclass supplies the core, which this class runs between the line and the circuit."""

    name: str
    isa: ClassVar[str]
    flash: range  # the addresses that an image may fill
    ram: range
    usual_volts: ClassVar[float]
    fastest_clocks: ClassVar[Mapping[float, float]]  # in Hz by supply voltage; linear in between
    timing_registers: ClassVar[Mapping[int, str]]  # those that the test firmware's counts rest on
    power_states: ClassVar[Sequence[str]]
    peripherals: ClassVar[Sequence[str]]  # whose current comes on top of the power state's

    def __init__(self, baud: int, ticks_per_second: int, record: np.dtype[Any]) -> None:
        """`record` lays out the memory that Python shares with the core.

        It has the `line`, the `wires`, the `probe`, the data space as `memory`, and the ticks spent
        so far in `power_ticks` and `peripheral_ticks`.
        """
        # The fields of a ctypes structure are quicker to reach than NumPy's.
        structure: Any = np.ctypeslib.as_ctypes_type(record)
        self._core = structure()
        self._status, self._wires, self.probe = self._core.line, self._core.wires, self._core.probe
        self._memory = memoryview(self._core.memory).cast("B")
        self._histogram: Ints = np.zeros(0, np.int64)  # unless empty, the core adds cycles to it
        self._ticks_per_second = ticks_per_second
        self._wires.millivolts = round(1000 * self.usual_volts)
        self._volts: float | None = None
        self._circuit = Circuit(self._wires, self._status, ticks_per_second)
        self.line = UartLine(self._status, baud, ticks_per_second)
        self.loaded: Program | None = None  # where the flash came from an ELF file
        self.on_stop: Callable[[], None] | None = None  # reads the probe, until the next image

    @property
    def now(self) -> float:
        """Virtual seconds since the machine was made; a reset does not turn them back."""
        return int(self._status.now) / self._ticks_per_second

    @property
    def cycles(self) -> int:
        """Cycles that the CPU has run, so without sleep."""
        return int(self._status.cycles)

    @property
    def stack_bytes(self) -> int:
        """The most that the stack has held since the flash was programmed."""
        return max(int(self.probe.highest_sp - self.probe.lowest_sp), 0)

    @property
    def bus_coulombs(self) -> float:
        """The charge that the wires and pull-ups of the SPI and I2C buses have taken."""
        return self._circuit.coulombs()

    def power_seconds(self) -> dict[str, float]:
        """The time spent in each power state so far; together they make `now`."""
        return self._seconds(self.power_states, self._core.power_ticks)

    def peripheral_seconds(self) -> dict[str, float]:
        """How long each of `peripherals` has been on."""
        return self._seconds(self.peripherals, self._core.peripheral_ticks)

    def set_supply(self, volts: float) -> None:
        """From now on, a clock that is too fast for the supply stops the chip."""
        self._circuit.coulombs()
        self._volts, self._wires.millivolts = volts, round(1000 * volts)

    def attach(self, device: Device, pins: Mapping[str, str] = {}) -> None:
        """Wire the device's pins to the chip's. It is on SPI if "CS" is among them, else on I2C."""
        self._circuit.attach(device, pins)

    def watch(self, *pins: str) -> PinLog:
        """Log each change of these pins from now on. They count as low before that."""
        return self._circuit.watch(pins)

    def load(self, elf: Path) -> None:
        """Erase the flash, program this image and reset."""
        program = read_program(elf)
        if program.isa != self.isa:
            raise FirmwareError(f"{elf} is built for another chip than the {self.name}")
        self.program(program.segments)
        self.loaded = program

    def program(self, segments: Mapping[int, bytes]) -> None:
        """Erase the flash, write these bytes at these addresses and reset."""
        contents = bytearray(b"\xff" * len(self.flash))
        for address, data in segments.items():
            if address < self.flash.start or address + len(data) > self.flash.stop:
                raise FirmwareError(
                    f"{len(data):,} bytes at {address:#06x} lie outside the flash of the "
                    f"{self.name} ({self.flash.start:#06x}-{self.flash.stop - 1:#06x})"
                )
            start = address - self.flash.start
            contents[start : start + len(data)] = data
        self._set_flash(bytes(contents))
        self.loaded = self.on_stop = None
        self.probe.entries[:] = [-1] * len(ENGINE_FUNCTIONS)
        self.probe.stack_floor = self.probe.call_count = 0
        self.probe.lowest_sp, self.probe.highest_sp = self.ram.stop, 0
        # Nothing may pass because RAM happened to be zero.
        self.write(self.ram.start, np.random.default_rng(0).bytes(len(self.ram)))
        self.reset()

    def read(self, address: int, count: int) -> bytes:
        """Bytes of the data space, without the side effects of reading a register."""
        return bytes(self._memory[address : address + count])

    def write(self, address: int, data: bytes) -> None:
        """Put bytes into RAM."""
        count = len(data)
        if address < self.ram.start or address + count > self.ram.stop:
            raise ValueError(f"{count} bytes at {address:#06x} do not fit the {self.name}'s RAM")
        self._memory[address : address + count] = data

    def reset(self) -> None:
        """Pull the reset pin. RAM keeps its contents; bytes still on their way are lost."""
        self.line.drop_input()
        self.probe.touched = self._wires.request = 0
        self._reset()
        self._circuit.serve()

    def run(self, until: float, delimiters: int = 0, into: UartOutput | None = None) -> UartOutput:
        """Run to this virtual time, or until the chip has sent that many zero bytes."""
        status, circuit = self._status, self._circuit
        end = math.ceil(until * self._ticks_per_second)
        status.delimiters = delimiters or -1
        output = into or UartOutput()
        if self.on_stop:  # a chip that it has stopped stays so
            self.on_stop()
        circuit.serve()  # the devices may have been changed meanwhile
        while status.now < end and status.delimiters:
            self.line.prepare()
            while not status.stop & ~FOR_DEVICES and status.now < end:
                status.stop = 0
                self._execute(min(end, circuit.due))
                circuit.serve()
            if self.on_stop:
                self.on_stop()
            self._attend()
            self.line.collect(output)
        return output

    @contextmanager
    def profile(self) -> Iterator[CycleCounts]:
        """Count cycles by address and watch the stack, at a fraction of the usual speed."""
        profile = CycleCounts(np.zeros(self.flash.stop, np.int64))
        first_cycle, lowest_sp = self.cycles, self.probe.lowest_sp
        self.probe.lowest_sp = self.ram.stop
        self._histogram = profile.cycles
        try:
            yield profile
        finally:
            self._histogram = np.zeros(0, np.int64)
            profile.interrupt_cycles = self.cycles - first_cycle - int(profile.cycles.sum())
            profile.stack_bytes = self.ram.stop - self.probe.lowest_sp
            self.probe.lowest_sp = min(lowest_sp, self.probe.lowest_sp)

    def stopped(self, kind: type[HilError], address: int, why: str) -> HilError:
        """The error for a stop at this instruction."""
        where = f"{address:#06x}"
        if self.loaded and self.loaded.word(address) is not None:
            before = [(at, name) for name, at in self.loaded.functions.items() if at <= address]
            where += f" (in {max(before)[1]})" if before else ""
        if kind is EmulatorLimitError:
            return kind(
                f"the {self.name}'s emulator lacks {why}, which the image uses at {where}. That is "
                "no fault of the image: run it on a real board"
            )
        return kind(f"the emulated {self.name} stopped at {where}: {why}")

    def _seconds(self, names: Sequence[str], ticks: Sequence[int]) -> dict[str, float]:
        pairs = zip(names, ticks, strict=True)
        return {name: count / self._ticks_per_second for name, count in pairs}

    def _check_supply(self, clock_hz: float) -> None:
        if self._volts is None:
            return
        limits = self.fastest_clocks
        fastest = np.interp(self._volts, list(limits), list(limits.values()))
        if clock_hz > fastest * 1.001:
            raise FirmwareError(
                f"the {self.name} runs at {clock_hz / 1e6:.3g} MHz on {self._volts:g} V, where its "
                f"data sheet allows {fastest / 1e6:.3g} MHz"
            )

    @abstractmethod
    def power_seconds_by_clock(self) -> dict[tuple[str, int], float]:
        """`power_seconds`, by state and by the rate in Hz of the clock that matters in it."""

    @abstractmethod
    def pin_states(self) -> dict[str, PinState]:
        """How the firmware has set each pin."""

    @abstractmethod
    def _set_flash(self, contents: bytes) -> None: ...

    @abstractmethod
    def _reset(self) -> None: ...

    @abstractmethod
    def _execute(self, end: int) -> None:
        """Run to this tick or until the line says stop."""

    @abstractmethod
    def _attend(self) -> None:
        """After a stop that was not just for the devices: raise the core's fault, if it has one."""
