"""The instruction loop. It runs until a cycle limit, or until something may change the schedule."""

from hil.isa.msp430.emulator import decode as op
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.alu import operate, packed, unpacked
from hil.isa.msp430.emulator.bus import read_peripheral, write_peripheral
from hil.isa.msp430.emulator.clocks import catch_up
from hil.isa.msp430.emulator.faults import NO_INSTRUCTION, fail
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.probing import is_entry, note_stack
from hil.isa.msp430.emulator.state import FLAGS, GIE, PC, SP, SR, Record, set_word, word


@inlined
def _load(chip: Record, address: int, mask: int, cycles: int) -> tuple[int, bool]:
    """The value, and whether reading it may have changed the schedule."""
    if address >= at.FLASH or at.RAM <= address < at.RAM_END:
        return chip.memory[address] if mask == 0xFF else word(chip, address), False
    # These are polled in loops, and changed only by events.
    if mask == 0xFF and address in (at.IFG2, at.UCB0CTL1):
        return chip.memory[address], False
    catch_up(chip, cycles)
    return read_peripheral(chip, address, mask), address != at.UCB0STAT or mask != 0xFF


@inlined
def _store(chip: Record, address: int, value: int, mask: int, cycles: int) -> bool:
    """Returns whether a peripheral took the value."""
    if not at.RAM <= address < at.RAM_END:
        catch_up(chip, cycles)
        write_peripheral(chip, address, value, mask)
        return True
    if mask == 0xFF:
        chip.memory[address] = value
    else:
        set_word(chip, address, value)
    return False


@internal
def execute(chip: Record, code: Record, limit: int) -> None:
    registers, probe = chip.registers, chip.probe
    pc = here = registers[PC] & 0xFFFE
    flags, cycles = unpacked(registers[SR]), chip.line.cycles
    while cycles < limit:
        instruction = code[pc >> 1]
        kind, operands, mask = instruction.kind, instruction.operands, instruction.mask & 0xFFFF
        here, pc = pc, instruction.following & 0xFFFE
        cycles += instruction.cycles
        a = registers[instruction.source] + instruction.offset
        if not operands:
            b = registers[instruction.destination]
            registers[instruction.result], flags = operate(kind, a & 0xFFFF, b, 0xFFFF, flags)
            continue
        if kind == op.JUMP:
            status = packed(flags)
            if mask >> (status & 7 | status >> 5 & 8) & 1:
                pc = a & 0xFFFE
            continue

        leave, address = False, a & 0xFFFF
        if operands & op.SPECIAL:
            registers[PC], registers[SR] = pc, registers[SR] & ~FLAGS | packed(flags)
            a = registers[instruction.source] + instruction.offset
        if operands & op.FROM_MEMORY:
            a, leave = _load(chip, address, mask, cycles)
            registers[instruction.source] = (
                registers[instruction.source] + instruction.increment & 0xFFFF
            )
        b = registers[instruction.destination]
        if operands & op.TO_MEMORY:
            address = b + instruction.displacement & 0xFFFF
            if kind != op.MOV:
                b, touched = _load(chip, address, mask, cycles)
                leave |= touched

        writes = operands & (op.TO_MEMORY | op.IN_PLACE) != 0 and not kind & (op.CMP | op.BIT)
        if not kind & (op.INVALID | op.PUSH | op.CALL | op.RETI):
            result, flags = operate(kind, a & mask, b & mask, mask, flags)
            target = instruction.result
            if target > SR:
                registers[target] = result
            elif target == PC:
                pc = result & 0xFFFE
                leave |= registers[SP] > probe.call_sp or is_entry(probe, pc)
            elif target == SP:
                registers[SP] = result & 0xFFFE
                probe.highest_sp = max(probe.highest_sp, registers[SP])
                leave |= note_stack(chip, registers[SP], here)
            else:
                chip.gie_changed = (registers[SR] ^ result) & GIE
                registers[SR], flags, leave = result, unpacked(result), True
        elif kind == op.RETI:
            top = registers[SP]
            registers[SR], pc = word(chip, top), word(chip, top + 2) & 0xFFFE
            registers[SP], flags = top + 4 & 0xFFFF, unpacked(registers[SR])
            break
        elif kind == op.INVALID:
            fail(chip, NO_INSTRUCTION, here, word(chip, here))
            break
        else:
            address = registers[SP] = registers[SP] - 2 & 0xFFFF
            result, writes = a & mask, True
            leave |= note_stack(chip, address, here)
            if kind == op.CALL:
                result, pc = pc, a & 0xFFFE
                leave |= is_entry(probe, pc)
        if writes:
            leave |= _store(chip, address, result, mask, cycles)
        if leave:
            break
    registers[PC], registers[SR] = pc, registers[SR] & ~FLAGS | packed(flags)
    chip.fault_pc = here
    catch_up(chip, cycles)
