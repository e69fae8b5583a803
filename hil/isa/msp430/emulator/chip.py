"""The MSP430G2553 as a Machine."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar

import numba
import numpy as np

from hil.emulators.machine import Machine
from hil.emulators.pins import Pinout, PinState
from hil.isa.msp430.emulator import clocks, decode, faults, ports, scheduler, state
from hil.isa.msp430.emulator import memory_map as at

RSTIFG = 0x08
PINOUT = Pinout(("P1.", "P2.", "P3."), sck="P1.5", miso="P1.6", scl="P1.6", sda="P1.7")


class Msp430(Machine):
    name = "MSP430G2553"
    isa = "msp430"
    flash = range(at.FLASH, 0x10000)
    info_flash = range(at.INFO, at.INFO_END)
    ram = range(at.RAM, at.RAM_END)
    usual_volts = 3.3
    fastest_clocks: ClassVar[Mapping[float, float]] = {1.8: 6e6, 2.7: 12e6, 3.3: 16e6}
    timing_registers = at.TIMING_REGISTERS
    power_states, peripherals = state.POWER_STATES, state.PERIPHERALS

    def __init__(
        self,
        baud: int = 9600,
        *,
        calibrated: bool = True,
        dco_error: float = 0,
        vlo_hz: int = 12_000,
    ) -> None:
        """`calibrated=False` is a chip with erased info flash; `dco_error=0.03` runs 3 % fast."""
        super().__init__(baud, state.PICOSECONDS, state.CHIP)
        self._circuit.pinout = PINOUT
        self._run_core, self._records = _load_core(), np.frombuffer(self._core, state.CHIP)
        self._dco_error = dco_error
        self._periods = (0, 0)  # of MCLK and the DCO, since the time in each state was last booked
        self._booked = np.zeros(len(state.POWER_STATES), np.int64)
        self._ticks_by_clock: dict[tuple[str, int], int] = defaultdict(int)
        self._records["dco_period"] = clocks.dco_periods(dco_error)
        self._core.vlo_period = state.PICOSECONDS // vlo_hz
        constants = b"".join(map(bytes, clocks.CALIBRATION.values())) if calibrated else b""
        self.set_info_flash(constants.rjust(len(self.info_flash), b"\xff"))
        self.program({})

    @property
    def registers(self) -> list[int]:
        return list(self._core.registers[:16])

    def set_info_flash(self, contents: bytes) -> None:
        self._memory[at.INFO : at.INFO_END] = contents

    def power_seconds_by_clock(self) -> dict[tuple[str, int], float]:
        """That is MCLK when active, the DCO in LPM0 and LPM1, and none (0) in deeper sleep."""
        self._book()
        return {key: ticks / state.PICOSECONDS for key, ticks in self._ticks_by_clock.items()}

    def pin_states(self) -> dict[str, PinState]:
        return dict(zip(PINOUT.names, ports.pin_states(self.read(0, at.RAM)), strict=True))

    def _set_flash(self, contents: bytes) -> None:
        self._memory[at.FLASH :] = contents
        self._code = decode.decode_flash(contents)

    def _reset(self) -> None:
        chip = self._core
        chip.fault, chip.reset_wanted = 0, 1
        chip.rx_end = chip.tx_end = chip.bus_end = chip.adc_end = state.NEVER
        self._records["due"] = state.NEVER
        self._memory[at.IFG1] = RSTIFG

    def _execute(self, end: int) -> None:
        self._run_core(self._records, self._code, end, self._histogram)

    def _attend(self) -> None:
        chip = self._core
        if chip.fault:
            kind, why = faults.explain(chip)
            raise self.stopped(kind, chip.fault_pc, why)
        periods = (chip.mclk_period, chip.present_dco_period)
        if periods != self._periods:
            self._book()
            self._periods = periods
        # The data sheet's limits allow for the DCO's tolerance.
        self._check_supply(state.PICOSECONDS / periods[0] / (1 + self._dco_error))

    def _book(self) -> None:
        if not self._periods[0]:  # the first reset is booked with the rate that it sets
            return
        mclk, dco = (int(round(state.PICOSECONDS / period, -3)) for period in self._periods)
        totals = self._records["power_ticks"][0].copy()
        since, self._booked = totals - self._booked, totals
        rates = (mclk, dco, dco, 0, 0, 0)
        for name, rate, ticks in zip(state.POWER_STATES, rates, since.tolist(), strict=True):
            if ticks:
                self._ticks_by_clock[name, rate] += ticks


@cache
def _load_core() -> Callable[..., None]:
    """The code of `scheduler.run`, from numba's cache or compiled now.

    Calling that code directly spares numba's look at each argument's type, which takes longer than
    the core runs between two bytes on a bus.
    """
    arguments = np.zeros(1, state.CHIP), np.zeros(1, decode.INSTRUCTION), 0, np.zeros(1, np.int64)
    dispatcher: Any = scheduler.run
    code: Callable[..., None] = dispatcher.compile(tuple(map(numba.typeof, arguments)))
    return code
