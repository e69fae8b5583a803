"""Fills in the probe: the stack's extent, and the time of each call of the engine."""

from hil.emulators.probe import LOGGED_CALLS
from hil.isa.msp430.emulator.jit import inlined
from hil.isa.msp430.emulator.state import NEVER, PC, SP, Record


@inlined
def note_stack(chip: Record, sp: int, pc: int) -> bool:
    """Returns whether the stack has gone below its floor."""
    probe = chip.probe
    if sp >= probe.lowest_sp:
        return False
    probe.lowest_sp, probe.lowest_pc = sp, pc
    chip.line.stop |= sp < probe.stack_floor
    return bool(sp < probe.stack_floor)


@inlined
def is_entry(probe: Record, pc: int) -> bool:
    return pc in (probe.entries[0], probe.entries[1], probe.entries[2], probe.entries[3])


@inlined
def note_calls(chip: Record) -> None:
    """The instruction loop ends at each entry to the engine, each return from it, and each RETI."""
    probe, line, sp = chip.probe, chip.line, chip.registers[SP]
    if not probe.call:
        for function in range(len(probe.entries)):
            if chip.registers[PC] == probe.entries[function]:
                probe.call, probe.call_sp, probe.call_start = function + 1, sp, line.now
    elif probe.handler_sp:
        if sp >= probe.handler_sp:
            probe.call_start += line.now - probe.handler_start
            probe.handler_sp = 0
    elif sp > probe.call_sp:
        probe.calls[probe.call_count] = probe.call
        probe.call_cycles[probe.call_count] = (line.now - probe.call_start) // chip.mclk_period
        probe.call_count += 1
        probe.call, probe.call_sp = 0, NEVER
        line.stop |= probe.call_count == LOGGED_CALLS
