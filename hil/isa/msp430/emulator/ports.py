"""Ports 1 to 3: the level of each pin, and the edge interrupts of ports 1 and 2."""

from collections.abc import Iterator

from hil.emulators.pins import PinState
from hil.emulators.wires import FOR_DEVICES
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.state import Record

PORTS = (at.P1IN, at.P1SEL, at.P1REN), (at.P2IN, at.P2SEL, at.P2REN), (at.P3IN, at.P3SEL, at.P3REN)
OUT, DIR, IFG, IES = 1, 2, 3, 4  # from a port's input register
RX_PIN, TX_PIN = 0x02, 0x04


def pin_states(memory: bytes) -> Iterator[PinState]:
    for port, (base, select, resistors) in enumerate(PORTS):
        selected = memory[select] | memory[at.P1SEL2 + port]
        analog = 0 if port else memory[at.ADC10AE0] | memory[at.CAPD]
        for pin in (1 << bit for bit in range(8)):
            high = memory[base + OUT] & pin
            if (selected | analog) & pin:
                yield PinState.UNUSED
            elif memory[resistors] & pin:
                yield PinState.PULLED_UP if high else PinState.PULLED_DOWN
            elif memory[base + DIR] & pin:
                yield PinState.HIGH if high else PinState.LOW
            else:
                yield PinState.OPEN


@inlined
def usci_has(chip: Record, pins: int) -> bool:
    return bool(chip.memory[at.P1SEL] & chip.memory[at.P1SEL2] & pins == pins)


@internal
def update_pins(chip: Record) -> None:
    memory, wires = chip.memory, chip.wires
    levels = sinking = 0
    for port, (base, select, resistors) in enumerate(PORTS):
        selected = memory[select] | memory[at.P1SEL2 + port]
        out, driven = memory[base + OUT], memory[base + DIR] & (0xFF ^ selected)
        pulled = memory[resistors]
        outside_high = (wires.outside_high | RX_PIN) >> 8 * port  # an idle serial line is high
        undriven = (outside_high | out & pulled) & ~(wires.outside_low >> 8 * port)
        level = (out & driven | undriven & (0xFF ^ driven)) & 0xFF
        if port < 2:
            edges = (level ^ memory[base]) & (level ^ memory[base + IES])
            memory[base + IFG] |= edges & (0xFF ^ selected)
        memory[base] = level
        levels |= level << 8 * port
        sinking |= ((driven | pulled) & (0xFF ^ out)) << 8 * port
    if (levels ^ wires.levels | sinking ^ wires.sinking) & wires.watched:
        chip.line.stop |= FOR_DEVICES
    wires.levels, wires.sinking = levels, sinking
