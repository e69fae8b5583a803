"""USCI_B0 as the only master of an SPI or I2C bus (SLAU144, chapters 16 and 17)."""

from hil.emulators import wires as request
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.clocks import ACLK, SMCLK
from hil.isa.msp430.emulator.faults import BAD_SETTING, ERRATUM_USCI30, fail
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.ports import usci_has
from hil.isa.msp430.emulator.state import NEVER, Record, word

RXIFG, TXIFG = 0x04, 0x08
CLOCK, SOMI, SIMO = 0x20, 0x40, 0x80  # pins of port 1
I2C_PINS = SOMI | SIMO
UCSYNC, I2C_MODE, UCMST, UCMSB, UCCKPL, UCCKPH = 0x01, 0x06, 0x08, 0x20, 0x40, 0x80
UCSWRST, UCTXSTT, UCTXSTP, UCTR = 0x01, 0x02, 0x04, 0x10
UCBUSY, UCNACKIFG, UCBBUSY, UCOE, UCSCLLOW = 0x01, 0x08, 0x10, 0x20, 0x40

# What the controller is doing. While `bus_end` is NEVER it has done that, and waits for software.
IDLE, SHIFTING, SENDING, AWAITING_ACK, REFUSED, RECEIVING, LAST_BIT, STOPPING = range(8)


@inlined
def is_i2c(chip: Record) -> bool:
    return bool(chip.memory[at.UCB0CTL0] & I2C_MODE == I2C_MODE)


@internal
def _ask(chip: Record, kind: int, byte: int) -> int:
    """The devices' answer, or -1 if the core must stop for it and then ask again."""
    wires = chip.wires
    if wires.request == request.ANSWERED:
        wires.request = 0
        return int(wires.byte)
    if wires.ahead_used < wires.ahead_count and kind in (request.SPI_BYTE, request.I2C_READ):
        wires.ahead_used += 1
        chip.line.stop |= request.FOR_DEVICES * (wires.ahead_used == wires.ahead_count)
        return int(wires.ahead[wires.ahead_used - 1])
    wires.request, wires.byte = kind, byte
    chip.line.stop |= request.FOR_DEVICES
    return -1


@inlined
def _begin(chip: Record, phase: int, bits: int, now: int) -> None:
    chip.bus_phase, chip.bus_end = phase, now + bits * chip.wires.bit


@inlined
def _take_byte(chip: Record) -> None:
    chip.bus_shift, chip.bus_waiting = chip.memory[at.UCB0TXBUF], 0
    chip.memory[at.IFG2] |= TXIFG


@internal
def release_bus(chip: Record) -> None:
    if chip.bus_phase > SHIFTING:
        _ask(chip, request.I2C_STOP, 0)
    chip.bus_phase, chip.bus_end, chip.bus_waiting = IDLE, NEVER, 0


@internal
def tune_bus(chip: Record) -> None:
    """Take in the registers after a write to one of them, or a change of clock."""
    memory = chip.memory
    mode, control = memory[at.UCB0CTL0], memory[at.UCB0CTL1]
    if control & UCSWRST:
        memory[at.IE2] &= 0xFF ^ (RXIFG | TXIFG)
        memory[at.IFG2] = memory[at.IFG2] & (0xFF ^ (RXIFG | TXIFG)) | TXIFG * (not is_i2c(chip))
        memory[at.UCB0STAT], chip.bus_held = 0, -1
        release_bus(chip)
        return
    if (mode | UCSYNC) & (0xFF if is_i2c(chip) else 0x1F) not in (0x09, 0x0F):
        fail(chip, BAD_SETTING, at.UCB0CTL0, mode)
    if not control & 0xC0:
        fail(chip, BAD_SETTING, at.UCB0CTL1, control)
    period = chip.period[SMCLK if control & 0x80 else ACLK]
    chip.wires.bit = max(word(chip, at.UCB0BR0), 1) * period
    phase = int(not mode & UCCKPH)  # TI's bit is the inverse of CPHA
    chip.wires.spi_mode = 2 * (mode & UCCKPL != 0) + phase + request.LSB_FIRST * (not mode & UCMSB)
    go_on(chip, chip.line.now)


@internal
def go_on(chip: Record, now: int) -> None:
    """Start whatever comes next, unless something is under way or software must act first."""
    memory, phase = chip.memory, chip.bus_phase
    control = memory[at.UCB0CTL1]
    if chip.bus_end != NEVER or control & UCSWRST or not chip.wires.bit:
        return
    ending = control & (UCTXSTP | UCTXSTT)
    if not is_i2c(chip):
        if chip.bus_waiting:
            _take_byte(chip)
            _begin(chip, SHIFTING, 8, now)
    elif phase == SENDING:  # a transmitter holds the acknowledge until it knows what follows
        if chip.bus_request == request.I2C_ADDRESS:
            ending = control & UCTXSTP | chip.bus_shift & 1
        if ending or chip.bus_waiting:
            _begin(chip, AWAITING_ACK, 1, now)
    elif phase == RECEIVING:
        if ending or not memory[at.IFG2] & RXIFG:
            _begin(chip, LAST_BIT, 1, now)
    elif phase != IDLE and control & UCTXSTP:
        _begin(chip, STOPPING, 1, now)
    elif control & UCTXSTT:
        if chip.wires.levels & I2C_PINS == I2C_PINS:
            if phase == IDLE:
                chip.wires.started_at = now
            memory[at.UCB0STAT] &= 0xFF ^ UCNACKIFG
            memory[at.IFG2] |= TXIFG * (control & UCTR != 0 and not chip.bus_waiting)
            chip.bus_shift = (memory[at.UCB0I2CSA] << 1 | (control & UCTR == 0)) & 0xFF
            chip.bus_request = request.I2C_ADDRESS
            _begin(chip, SENDING, 9, now)
    elif phase == IDLE:
        memory[at.UCB0CTL1] = control & (0xFF ^ UCTXSTP)
    elif phase == AWAITING_ACK and chip.bus_waiting:
        _take_byte(chip)
        chip.bus_request = request.I2C_WRITE
        _begin(chip, SENDING, 8, now)


@internal
def finish_phase(chip: Record) -> None:
    """`bus_end` has come. It stays as it is if the devices must be asked first."""
    memory, phase, end = chip.memory, chip.bus_phase, chip.bus_end
    answer = 0
    if phase in (SHIFTING, AWAITING_ACK, LAST_BIT):
        kind = request.SPI_BYTE if phase == SHIFTING else chip.bus_request
        if usci_has(chip, CLOCK | SIMO if phase == SHIFTING else I2C_PINS):
            answer = _ask(chip, kind, chip.bus_shift)
            if answer < 0:
                return
    chip.bus_end = NEVER
    if phase == SHIFTING:
        memory[at.UCB0STAT] |= UCOE * (memory[at.IFG2] & RXIFG != 0)
        memory[at.UCB0RXBUF] = answer * usci_has(chip, SOMI)
        memory[at.IFG2] |= RXIFG
        chip.bus_phase = IDLE
    elif phase == AWAITING_ACK:
        addressed = chip.bus_request == request.I2C_ADDRESS
        if addressed or not answer:
            memory[at.UCB0CTL1] &= 0xFF ^ UCTXSTT
        if not answer:
            memory[at.UCB0STAT] |= UCNACKIFG
            memory[at.IFG2] &= 0xFF ^ TXIFG
            chip.bus_phase, chip.bus_waiting = REFUSED, 0
        elif addressed and chip.bus_shift & 1:
            chip.bus_request = request.I2C_READ
            _begin(chip, RECEIVING, 7, end)
    elif phase == LAST_BIT:
        if memory[at.IFG2] & RXIFG:
            chip.bus_held = answer
        else:
            memory[at.UCB0RXBUF] = answer
            memory[at.IFG2] |= RXIFG
        if not memory[at.UCB0CTL1] & (UCTXSTP | UCTXSTT):
            _begin(chip, RECEIVING, 1 + 7, end)
        else:  # the bit that refuses more
            _begin(chip, REFUSED, 1, end)
    elif phase == STOPPING:
        memory[at.UCB0CTL1] &= 0xFF ^ UCTXSTP
        release_bus(chip)
    go_on(chip, end)


@inlined
def read_status(chip: Record) -> int:
    status, under_way = chip.memory[at.UCB0STAT] & 0xFF, chip.bus_end != NEVER
    if not is_i2c(chip):
        return int(status | UCBUSY * under_way)
    if chip.bus_phase != IDLE:
        return int(status | UCBBUSY | UCSCLLOW * (not under_way))
    return int(status | UCBBUSY * (not chip.wires.levels & SIMO))


@inlined
def byte_was_read(chip: Record) -> None:
    memory, now = chip.memory, chip.line.now
    in_seventh_bit = chip.bus_phase == RECEIVING and chip.bus_end - now <= chip.wires.bit
    if in_seventh_bit and memory[at.IFG2] & RXIFG:
        fail(chip, ERRATUM_USCI30, at.UCB0RXBUF, 0)
    memory[at.UCB0STAT] &= 0xFF ^ UCOE
    if chip.bus_held >= 0:
        memory[at.UCB0RXBUF], chip.bus_held = chip.bus_held, -1
    else:
        memory[at.IFG2] &= 0xFF ^ RXIFG
    go_on(chip, now)
