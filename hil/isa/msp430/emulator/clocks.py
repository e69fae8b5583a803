"""The basic clock module: frequencies, which clocks run in which mode, and the passing of time."""

import numpy as np

from hil.arrays import Ints
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.faults import BAD_SETTING, fail
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.state import NEVER, PICOSECONDS, REFERENCE, SR, Record, word

ACLK, SMCLK = 0, 1
CPUOFF, OSCOFF, SCG0, SCG1 = 0x10, 0x20, 0x40, 0x80  # in the status register
OFIFG = 0x02
WDTSSEL, WDTTMSEL, WDTHOLD = 0x04, 0x10, 0x80
CRYSTAL_PATIENCE = 3 * PICOSECONDS  # Energia falls back to the VLO after 2 s

# CALDCO and CALBC1 for each frequency, as they lie at the end of info flash.
CALIBRATION = {
    16_000_000: (0x72, 0x8F),
    12_000_000: (0x83, 0x8E),
    8_000_000: (0x64, 0x8D),
    1_000_000: (0x38, 0x87),
}


def dco_periods(error: float) -> Ints:
    """By RSEL and DCOCTL: a curve through the datasheet's typical 1.1, 15.3 and 21 MHz."""
    step = np.minimum(np.arange(256) / 32, 7)
    hertz = 1.1e6 * 1.39 ** (np.arange(16)[:, None] - 7) * 1.08 ** (step - 3)
    for frequency, (dcoctl, bcsctl1) in CALIBRATION.items():
        hertz[bcsctl1 & 15, dcoctl] = frequency
    periods: Ints = np.rint(PICOSECONDS / (hertz * (1 + error))).astype(np.int64).ravel()
    return periods


@internal
def tune_clocks(chip: Record) -> None:
    memory = chip.memory
    dco = chip.dco_period[(memory[at.BCSCTL1] & 15) << 8 | memory[at.DCOCTL]]
    mclk = dco << (memory[at.BCSCTL2] >> 4 & 3)
    # Python keeps the time in each power state by rate.
    chip.line.stop |= mclk != chip.mclk_period or dco != chip.present_dco_period
    chip.mclk_period, chip.present_dco_period = mclk, dco
    chip.period[SMCLK] = dco << (memory[at.BCSCTL2] >> 1 & 3)
    # Neither LaunchPad has its crystal connected: ACLK is the VLO, or it is dead and flags a fault.
    dead = int(memory[at.BCSCTL3] & 0x30 != 0x20)
    chip.period[ACLK] = 0 if dead else chip.vlo_period << (memory[at.BCSCTL1] >> 4 & 3)
    memory[at.BCSCTL3] = memory[at.BCSCTL3] & 0xFC | dead
    memory[at.IFG1] |= OFIFG * dead


@internal
def await_crystal(chip: Record) -> None:
    """The firmware polls what only a crystal can change. It may yet give up and do without."""
    chip.crystal_awaited_at = min(chip.crystal_awaited_at, chip.line.now)
    if chip.line.now - chip.crystal_awaited_at > CRYSTAL_PATIENCE:
        fail(chip, BAD_SETTING, at.BCSCTL3, chip.memory[at.BCSCTL3])


@inlined
def counts_on_crystal(chip: Record) -> bool:
    if chip.period[ACLK]:
        return False
    counts = chip.memory[at.WDTCTL] & (WDTSSEL | WDTHOLD) == WDTSSEL
    for timer in (at.TA0CTL, at.TA1CTL):
        counts |= word(chip, timer) & 0x300 == 0x100 and word(chip, timer) & 0x30 != 0
    return bool(counts)


@inlined
def gate_clocks(chip: Record) -> None:
    status = chip.registers[SR]
    requested = chip.rx_end != NEVER or chip.tx_end != NEVER  # a USCI turns SMCLK on for itself
    requested |= chip.bus_end != NEVER and chip.memory[at.UCB0CTL1] & 0x80 != 0
    # A watchdog that can reset the chip keeps its clock on in every mode (SLAU144, 10.2.5).
    guard = chip.memory[at.WDTCTL] & (WDTHOLD | WDTTMSEL | WDTSSEL)
    requested |= guard == 0
    chip.running[ACLK] = guard == WDTSSEL or not status & OSCOFF
    chip.running[SMCLK] = requested or not status & SCG1
    if not status & CPUOFF:
        chip.power_state = 0
    elif requested:  # the DCO runs, so the chip draws what it draws in LPM0
        chip.power_state = 1
    else:
        level = (status & (SCG0 | SCG1)) // SCG0
        chip.power_state = 1 + level + (level == 3 and not chip.running[ACLK])


@inlined
def elapse(chip: Record, time: int) -> None:
    chip.line.now += time
    chip.power_ticks[chip.power_state] += time
    chip.peripheral_ticks[REFERENCE] += time * chip.reference_on
    chip.clock_time[ACLK] += time * chip.running[ACLK]
    chip.clock_time[SMCLK] += time * chip.running[SMCLK]


@internal
def catch_up(chip: Record, cycles: int) -> None:
    """Bring time up to this count of CPU cycles."""
    elapse(chip, (cycles - chip.line.cycles) * chip.mclk_period)
    chip.line.cycles = cycles
