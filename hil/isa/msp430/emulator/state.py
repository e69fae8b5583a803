"""The record that holds all of the chip's state. Time is in picoseconds."""

from typing import Any, TypeAlias

import numpy as np

from hil.emulators.line import LINE
from hil.emulators.probe import PROBE
from hil.emulators.wires import WIRES
from hil.isa.msp430.emulator.jit import inlined

Record: TypeAlias = Any  # one element of a structured array, as numba sees it

PICOSECONDS = 10**12
NEVER = 1 << 62

# R3 always holds 0, so a constant is R3 plus an offset. Results that nobody keeps go to DISCARD.
PC, SP, SR, ZERO, DISCARD = 0, 1, 2, 3, 16
C, Z, N, GIE, V = 0x01, 0x02, 0x04, 0x08, 0x100
FLAGS = C | Z | N | V

POWER_STATES = ("active", "lpm0", "lpm1", "lpm2", "lpm3", "lpm4")
PERIPHERALS = ("adc10", "reference")
ADC10, REFERENCE = range(len(PERIPHERALS))

CHIP = np.dtype(
    [
        ("registers", np.int64, 17),
        ("gie_changed", np.int64),  # by the last instruction; it takes effect after the next
        ("reset_wanted", np.int64),
        ("mclk_period", np.int64),
        ("present_dco_period", np.int64),
        ("vlo_period", np.int64),
        ("crystal_awaited_at", np.int64),  # when the firmware first looked for it
        ("period", np.int64, 2),  # of ACLK and SMCLK; 0 for a clock without a source
        ("running", np.int64, 2),
        # How long each clock has run. Counters use this time, so sleep needs no work on them.
        ("clock_time", np.int64, 2),
        ("source", np.int64, 3),  # this and the next three are per counter
        ("tick", np.int64, 3),  # 0 while stopped
        ("ticked_at", np.int64, 3),
        ("due", np.int64, 3),
        ("counting_down", np.int64, 2),
        ("rx_end", np.int64),
        ("rx_shift", np.int64),
        ("tx_end", np.int64),
        ("tx_shift", np.int64),
        ("tx_waiting", np.int64),
        ("bus_phase", np.int64),  # this and the next five are USCI_B0's
        ("bus_end", np.int64),
        ("bus_request", np.int64),
        ("bus_shift", np.int64),
        ("bus_waiting", np.int64),  # a byte waits in the transmit buffer
        ("bus_held", np.int64),  # a byte that waits for the receive buffer, or -1
        ("adc_end", np.int64),
        ("reference_on", np.int64),
        ("power_state", np.int64),
        ("power_ticks", np.int64, len(POWER_STATES)),
        ("peripheral_ticks", np.int64, len(PERIPHERALS)),
        ("fault", np.int64),
        ("fault_pc", np.int64),
        ("fault_address", np.int64),
        ("fault_value", np.int64),
        ("line", LINE),
        ("wires", WIRES),
        ("probe", PROBE),
        ("dco_period", np.int64, 16 * 256),  # by RSEL and DCOCTL
        ("memory", np.uint8, 0x10000),
    ],
    align=True,
)


@inlined
def word(chip: Record, address: int) -> int:
    address &= 0xFFFE
    value: int = chip.memory[address] | chip.memory[address + 1] << 8
    return value & 0xFFFF


@inlined
def set_word(chip: Record, address: int, value: int) -> None:
    address &= 0xFFFE
    chip.memory[address] = value
    chip.memory[address + 1] = value >> 8
