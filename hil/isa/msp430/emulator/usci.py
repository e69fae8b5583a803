"""USCI_A0 as an 8N1 UART on SMCLK, with one buffered byte each way."""

from hil.emulators.line import CAPACITY, FRAME_BITS, FRAMING_ERROR
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.clocks import SMCLK
from hil.isa.msp430.emulator.faults import BAD_SETTING, fail
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.ports import RX_PIN, TX_PIN, usci_has
from hil.isa.msp430.emulator.state import NEVER, Record, word

RXIFG, TXIFG = 0x01, 0x02
UCSWRST, UCBRKIE, UCRXEIE, UCSSEL_SMCLK, UCOS16 = 0x01, 0x10, 0x20, 0x80, 0x01
UCBUSY, UCRXERR, UCBRK, UCOE, UCFE, UCLISTEN = 0x01, 0x04, 0x08, 0x20, 0x40, 0x80


@internal
def tune_usci(chip: Record) -> None:
    memory, line, bit = chip.memory, chip.line, 0
    control = memory[at.UCA0CTL1]
    if control & UCSWRST:
        memory[at.IE2] &= 0xFF ^ (RXIFG | TXIFG)
        memory[at.IFG2] = memory[at.IFG2] & (0xFF ^ RXIFG) | TXIFG
        memory[at.UCA0STAT] &= UCLISTEN
        chip.rx_end = chip.tx_end = NEVER
        chip.tx_waiting = 0
    elif memory[at.UCA0CTL0]:
        fail(chip, BAD_SETTING, at.UCA0CTL0, memory[at.UCA0CTL0])
    elif control & 0x8F != UCSSEL_SMCLK:
        fail(chip, BAD_SETTING, at.UCA0CTL1, control)
    else:
        # Modulation stretches some bits by a cycle; this is their mean length, in eighths of one.
        modulation, divider = memory[at.UCA0MCTL], max(word(chip, at.UCA0BR0), 1)
        second_stage = modulation >> 1 & 7
        eighths = 8 * divider + second_stage
        if modulation & UCOS16:
            eighths = (128 + second_stage) * divider + 8 * (modulation >> 4)
        bit = eighths * chip.period[SMCLK] // 8
    if bit != line.bit:
        line.bit, line.stop = bit, 1


@inlined
def transmit(chip: Record, now: int) -> None:
    """Move a waiting byte into the shift register, if that is free."""
    if chip.tx_waiting and chip.tx_end == NEVER:
        chip.tx_shift, chip.tx_waiting = chip.memory[at.UCA0TXBUF], 0
        chip.tx_end = now + FRAME_BITS * chip.line.bit
        chip.memory[at.IFG2] |= TXIFG


@inlined
def next_start_bit(line: Record) -> int:
    return line.in_time[line.in_next] if line.in_next < line.in_count else NEVER


@inlined
def update_usci(chip: Record) -> None:
    memory, line = chip.memory, chip.line
    if chip.rx_end <= line.now:
        chip.rx_end = NEVER
        broken, all_low = chip.rx_shift & FRAMING_ERROR, chip.rx_shift == FRAMING_ERROR
        if broken:
            memory[at.UCA0STAT] |= UCFE | UCRXERR | UCBRK * all_low
        if not broken or memory[at.UCA0CTL1] & (UCRXEIE | UCBRKIE * all_low):
            if memory[at.IFG2] & RXIFG:
                memory[at.UCA0STAT] |= UCOE | UCRXERR
            memory[at.UCA0RXBUF] = chip.rx_shift
            memory[at.IFG2] |= RXIFG
    start = next_start_bit(line)
    if start <= line.now:
        if line.bit and chip.rx_end == NEVER and usci_has(chip, RX_PIN):
            chip.rx_shift = line.chip_hears[line.in_data[line.in_next]]
            chip.rx_end = start + (2 * FRAME_BITS - 1) * line.bit // 2  # the stop bit's middle
        memory[at.P1IFG] |= RX_PIN & (0xFF ^ memory[at.P1SEL])  # a byte has edges of both kinds
        line.in_next += 1
        line.stop |= line.more and line.in_next == line.in_count
    end = chip.tx_end
    if end <= line.now:
        if usci_has(chip, TX_PIN):
            byte = line.host_hears[chip.tx_shift] & 0xFF
            line.out_data[line.out_count], line.out_time[line.out_count] = byte, end
            line.out_count += 1
            line.delimiters -= byte == 0
            line.stop |= line.delimiters == 0 or line.out_count == CAPACITY
        chip.tx_end = NEVER
        transmit(chip, end)
