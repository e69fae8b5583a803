"""Runs the chip from one event to the next: resets, interrupts, sleep and stretches of code."""

from hil.arrays import Ints
from hil.isa.msp430.emulator import adc10, clocks, timers, usci, usci_b
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.clocks import CPUOFF, WDTHOLD, WDTTMSEL, catch_up, gate_clocks
from hil.isa.msp430.emulator.cpu import execute
from hil.isa.msp430.emulator.decode import ERASED, INTERRUPT_CYCLES, RESET_CYCLES
from hil.isa.msp430.emulator.faults import BAD_SETTING, BAD_WRITE, fail
from hil.isa.msp430.emulator.jit import entry_point, inlined, internal
from hil.isa.msp430.emulator.ports import update_pins
from hil.isa.msp430.emulator.probing import note_calls, note_stack
from hil.isa.msp430.emulator.state import GIE, NEVER, PC, SP, SR, Record, set_word, word

TA1_CCR0, TA1_OTHERS, WATCHDOG, TA0_CCR0, TA0_OTHERS = 0xFFFA, 0xFFF8, 0xFFF4, 0xFFF2, 0xFFF0
USCI_RX, USCI_TX, ADC10, PORT2, PORT1 = 0xFFEE, 0xFFEC, 0xFFEA, 0xFFE6, 0xFFE4
LPM4 = CPUOFF | clocks.OSCOFF | clocks.SCG0 | clocks.SCG1
RESET_VALUES = (  # of the registers that a reset does not clear
    (at.IFG2, 0x0A),
    (at.P2SEL, 0xC0),
    (at.BCSCTL3, 0x05),
    (at.DCOCTL, 0x60),
    (at.BCSCTL1, 0x87),
    (at.UCA0CTL1, usci.UCSWRST),
    (at.UCB0CTL0, usci_b.UCSYNC),
    (at.UCB0CTL1, usci_b.UCSWRST),
    (at.WDTCTL + 1, 0x69),
)


@internal
def _request(chip: Record) -> int:
    """The vector of the most urgent interrupt that is enabled and flagged, or 0."""
    memory = chip.memory
    if timers.requests(chip, at.TA1CTL + timers.CCTL):
        return TA1_CCR0
    if timers.interrupt_vector_register(chip, at.TA1CTL):
        return TA1_OTHERS
    if memory[at.IE1] & memory[at.IFG1] and memory[at.WDTCTL] & WDTTMSEL:
        return WATCHDOG
    if timers.requests(chip, at.TA0CTL + timers.CCTL):
        return TA0_CCR0
    if timers.interrupt_vector_register(chip, at.TA0CTL):
        return TA0_OTHERS
    serial = memory[at.IE2] & memory[at.IFG2]
    if usci_b.is_i2c(chip):  # then both data flags share one vector, and the state has the other
        if serial & usci.RXIFG or memory[at.UCB0I2CIE] & memory[at.UCB0STAT] & usci_b.UCNACKIFG:
            return USCI_RX
    elif serial & (usci.RXIFG | usci_b.RXIFG):
        return USCI_RX
    if serial & 0x0F:
        return USCI_TX
    if memory[at.ADC10CTL0] & (adc10.IE | adc10.IFG) == adc10.IE | adc10.IFG:
        return ADC10
    if memory[at.P2IE] & memory[at.P2IFG]:
        return PORT2
    return PORT1 if memory[at.P1IE] & memory[at.P1IFG] else 0


@inlined
def _enter(chip: Record, vector: int) -> None:
    registers, line = chip.registers, chip.line
    top = registers[SP] - 4
    if not at.RAM <= top <= at.RAM_END - 4:
        fail(chip, BAD_WRITE, top & 0xFFFF, 0xFFFF)
        return
    probe = chip.probe
    note_stack(chip, top, registers[PC])
    if probe.call and not probe.handler_sp and vector in (USCI_RX, USCI_TX, TA0_OTHERS):
        probe.handler_sp, probe.handler_start = registers[SP], line.now
    set_word(chip, top + 2, registers[PC])
    set_word(chip, top, registers[SR])
    registers[SP], registers[SR], registers[PC] = top, 0, word(chip, vector)
    if vector == WATCHDOG:
        chip.memory[at.IFG1] &= 0xFF ^ timers.WDTIFG
    elif vector == ADC10:
        chip.memory[at.ADC10CTL0] &= 0xFF ^ adc10.IFG
    elif vector in (TA0_CCR0, TA1_CCR0):
        base = at.TA0CTL if vector == TA0_CCR0 else at.TA1CTL
        chip.memory[base + timers.CCTL] &= 0xFF ^ timers.CCIFG
    gate_clocks(chip)
    catch_up(chip, line.cycles + INTERRUPT_CYCLES)


@inlined
def _reset(chip: Record) -> None:
    cause = chip.memory[at.IFG1]
    for address in range(at.RAM):
        chip.memory[address] = 0
    for address, value in RESET_VALUES:
        chip.memory[address] = value
    chip.memory[at.IFG1] = cause
    chip.reset_wanted = chip.gie_changed = chip.reference_on = 0
    chip.probe.call = chip.probe.handler_sp = 0
    chip.probe.call_sp = chip.adc_end = chip.crystal_awaited_at = NEVER
    chip.tick[0] = chip.tick[1] = chip.tick[timers.WATCHDOG] = 0
    start = word(chip, at.RESET_VECTOR)
    blank = start == ERASED  # such a chip goes straight to LPM4
    chip.registers[PC], chip.registers[SR] = start, LPM4 if blank else 0
    chip.memory[at.WDTCTL] |= WDTHOLD * blank
    clocks.tune_clocks(chip)
    usci.tune_usci(chip)
    usci_b.tune_bus(chip)
    update_pins(chip)
    chip.memory[at.P1IFG] = chip.memory[at.P2IFG] = 0
    timers.update_counters(chip)
    gate_clocks(chip)
    catch_up(chip, chip.line.cycles + RESET_CYCLES)


@inlined
def _quiet_time(chip: Record, end: int) -> int:
    """How long nothing will happen by itself."""
    end, line = min(end, chip.bus_end, chip.adc_end), chip.line
    quiet: int = min(end, usci.next_start_bit(line), chip.rx_end, chip.tx_end) - line.now
    for counter in range(3):
        source = chip.source[counter]
        if chip.running[source] and chip.due[counter] != NEVER:
            quiet = min(quiet, chip.due[counter] - chip.clock_time[source])
    return quiet


@entry_point
def run(chips: Record, code: Record, end: int, histogram: Ints) -> None:
    """The record comes in an array of one, which numba unpacks many times faster."""
    chip = chips[0]
    registers, line = chip.registers, chip.line
    while not chip.fault:
        if chip.wires.outside_changed:
            chip.wires.outside_changed = 0
            update_pins(chip)
            usci_b.go_on(chip, line.now)
        while chip.bus_end <= line.now and not line.stop:
            usci_b.finish_phase(chip)
        if chip.adc_end <= line.now:
            adc10.finish_conversion(chip)
        usci.update_usci(chip)
        for counter in range(3):
            if chip.due[counter] <= chip.clock_time[chip.source[counter]]:
                timers.update_counters(chip)
        if chip.reset_wanted:
            _reset(chip)
        if line.stop or line.now >= end:
            return
        gate_clocks(chip)

        # A change of GIE lags by one instruction: the one after EINT always runs, and an
        # interrupt that is flagged during DINT is still taken after the next.
        status = registers[SR]
        lagging = chip.gie_changed != 0 and not status & CPUOFF
        chip.gie_changed = 0
        vector = _request(chip) if (status & GIE != 0) != lagging else 0
        if lagging or not vector:
            quiet = _quiet_time(chip, end)
            if status & CPUOFF:
                if clocks.counts_on_crystal(chip):
                    fail(chip, BAD_SETTING, at.BCSCTL3, chip.memory[at.BCSCTL3])
                    chip.fault_pc = registers[PC]
                clocks.elapse(chip, max(quiet, 0))
                continue
            pc, before = registers[PC], line.cycles
            cycles = 1 if lagging or len(histogram) else max(quiet // chip.mclk_period, 1)
            execute(chip, code, before + cycles)
            if len(histogram):
                histogram[pc] += line.cycles - before
            note_calls(chip)
        if vector and _request(chip):
            _enter(chip, _request(chip))
    line.stop = 1
