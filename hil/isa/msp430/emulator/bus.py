"""Reads and writes outside RAM and code flash. What is not modelled stops the chip."""

import numpy as np

from hil.isa.msp430.emulator import adc10, clocks, timers, usci, usci_b
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.faults import BAD_READ, BAD_SETTING, BAD_WRITE, fail
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.ports import update_pins
from hil.isa.msp430.emulator.state import NEVER, Record, set_word, word

_TIMER_OFFSETS = (0x00, 0x02, 0x04, 0x06, 0x10, 0x12, 0x14, 0x16)
BYTE_REGISTERS = [
    *range(at.IE1, at.IFG2 + 1),
    at.P3REN,
    *range(at.P3IN, at.P3IN + 4),
    *range(at.P1IN, at.P2IN + 8),
    *range(at.P1SEL2, at.P1SEL2 + 3),
    *(at.BCSCTL3, at.DCOCTL, at.BCSCTL1, at.BCSCTL2),
    *range(at.UCA0CTL0, at.UCB0TXBUF + 1),
    *(at.ADC10DTC0, at.ADC10DTC1, at.ADC10AE0, at.CACTL1, at.CACTL2, at.CAPD),
]
WORD_REGISTERS = [
    *(at.WDTCTL, at.TA0IV, at.TA1IV, at.UCB0I2COA, at.UCB0I2CSA),
    *(at.ADC10CTL0, at.ADC10CTL1, at.ADC10MEM),
    *(base + offset for base in (at.TA0CTL, at.TA1CTL) for offset in _TIMER_OFFSETS),
]
WIDTHS = np.zeros(at.RAM, np.uint8)  # in bytes, by address; 0 where nothing is modelled
WIDTHS[BYTE_REGISTERS], WIDTHS[WORD_REGISTERS] = 1, 2
GUARDED = tuple(at.TIMING_REGISTERS)
WATCHDOG_PASSWORD = 0x5A


@inlined
def _is_timers(address: int) -> bool:
    return at.TA1IV <= address < at.ADC10CTL0 and address != at.WDTCTL


@inlined
def _timer_at(address: int) -> int:
    return int(address >= at.TA1CTL or address == at.TA1IV)


@internal
def _acknowledge(chip: Record, timer: int) -> int:
    """Any access to TAIV clears the flag that it shows."""
    base = timers.control_register(timer)
    shown = timers.interrupt_vector_register(chip, base)
    if shown:
        chip.memory[base if shown == 10 else base + timers.CCTL + shown] &= 0xFF ^ timers.CCIFG
    return shown


@internal
def read_peripheral(chip: Record, address: int, mask: int) -> int:
    memory = chip.memory
    if at.INFO <= address < at.INFO_END:
        return memory[address] if mask == 0xFF else word(chip, address)
    if address >= at.RAM or WIDTHS[address] < (1 if mask == 0xFF else 2):
        fail(chip, BAD_READ, address, mask)
        return 0
    if not chip.period[clocks.ACLK] and (address == at.BCSCTL3 or clocks.counts_on_crystal(chip)):
        clocks.await_crystal(chip)
    if address > 0xFF:
        if address == at.ADC10CTL1:
            return (word(chip, address) & 0xFFFE | int(chip.adc_end != NEVER)) & mask
        if _is_timers(address):
            timers.update_timer(chip, _timer_at(address))
            if address < at.TA0CTL:
                return _acknowledge(chip, _timer_at(address))
        return word(chip, address) & mask
    value: int = memory[address] & 0xFF
    if address == at.UCA0RXBUF:
        memory[at.IFG2] &= 0xFF ^ usci.RXIFG
        memory[at.UCA0STAT] = 0
    elif address == at.UCA0STAT:
        value |= usci.UCBUSY * (chip.rx_end != NEVER or chip.tx_end != NEVER)
    elif address == at.UCB0RXBUF:
        usci_b.byte_was_read(chip)
    elif address == at.UCB0STAT:
        value = usci_b.read_status(chip)
    return value


@internal
def write_peripheral(chip: Record, address: int, value: int, mask: int) -> None:
    memory, probe, line = chip.memory, chip.probe, chip.line
    if probe.call and not probe.handler_sp and address in GUARDED:
        probe.touched, line.stop = address, 1
    elif address >= at.RAM or WIDTHS[address] != (1 if mask == 0xFF else 2):
        fail(chip, BAD_WRITE, address, mask)
    elif value & _unmodelled_bits(address):
        fail(chip, BAD_SETTING, address, value)
    elif address == at.UCA0TXBUF:
        if line.bit:
            memory[address], chip.tx_waiting = value, 1
            memory[at.IFG2] &= 0xFF ^ usci.TXIFG
            usci.transmit(chip, line.now)
    elif address == at.WDTCTL:
        timers.update_watchdog(chip)
        memory[address] = value
        timers.update_watchdog(chip)
        if value >> 8 != WATCHDOG_PASSWORD:
            memory[at.IFG1] |= timers.WDTIFG
            chip.reset_wanted = 1
    elif _is_timers(address):
        _write_timer(chip, address, value)
    elif address > 0xFF:
        set_word(chip, address, value)
        adc10.tune_adc(chip)
    elif address == at.UCB0TXBUF:
        if not memory[at.UCB0CTL1] & usci_b.UCSWRST:
            memory[address], chip.bus_waiting = value, 1
            memory[at.IFG2] &= 0xFF ^ usci_b.TXIFG
            usci_b.go_on(chip, line.now)
    elif at.UCB0CTL0 <= address < at.UCB0RXBUF:
        memory[address] = value & 0x2E if address == at.UCB0STAT else value  # the rest is read-only
        usci_b.tune_bus(chip)
    elif at.P3REN <= address <= at.ADC10AE0:
        if address not in (at.P1IN, at.P2IN, at.P3IN):
            memory[address] = value
        update_pins(chip)
        usci_b.go_on(chip, line.now)
    elif at.BCSCTL3 <= address <= at.BCSCTL2 or address == at.IFG1:
        if address == at.IFG1 and not value & clocks.OFIFG and not chip.period[clocks.ACLK]:
            clocks.await_crystal(chip)
        timers.update_counters(chip)
        memory[address] = value
        clocks.tune_clocks(chip)
        timers.update_counters(chip)
        usci.tune_usci(chip)
        if not memory[at.UCB0CTL1] & usci_b.UCSWRST:
            usci_b.tune_bus(chip)
    elif address not in (at.UCA0RXBUF, at.UCB0RXBUF):
        memory[address] = value & (0xFF ^ usci.UCBUSY) if address == at.UCA0STAT else value
        if address >= at.UCA0CTL0 or not line.bit:  # UCSWRST holds a USCI's enables and flags
            usci.tune_usci(chip)
        if memory[at.UCB0CTL1] & usci_b.UCSWRST:
            usci_b.tune_bus(chip)


@inlined
def _unmodelled_bits(address: int) -> int:
    if address == at.IE1:
        return 0xFE  # the sources of the NMI
    if address == at.BCSCTL2:
        return 0x89  # MCLK or SMCLK from anything but the DCO on its internal resistor
    if address in (at.ADC10DTC1, at.CACTL1):
        return 0xFF  # firmware may switch them off
    if address in (at.UCA0STAT, at.UCB0STAT):
        return usci.UCLISTEN
    return timers.CAP * (at.TA0CTL < address < at.ADC10CTL0 and 0 < address & 0x1F < timers.COUNT)


@internal
def _write_timer(chip: Record, address: int, value: int) -> None:
    timer = _timer_at(address)
    timers.update_timer(chip, timer)
    if address < at.TA0CTL:
        _acknowledge(chip, timer)
        return
    if address == timers.control_register(timer):
        if value & 0x30 and value & 0x300 in (0, 0x300):  # counting on an external clock
            fail(chip, BAD_SETTING, address, value)
        if value & timers.TACLR:
            value ^= timers.TACLR
            set_word(chip, address + timers.COUNT, 0)
            chip.counting_down[timer] = chip.tick[timer] = 0
    set_word(chip, address, value)
    timers.update_timer(chip, timer)
