"""Decodes the flash once, so that the instruction loop only looks things up."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.state import DISCARD, PC, SP, SR, ZERO

# One bit for each kind: tests of bits compile to branches, which the host predicts better than the
# jump table that numbers would give. Two-operand kinds have the bit of their opcode.
INVALID, JUMP = 1, 2
MOV, ADD, ADDC, SUBC, SUB, CMP, DADD, BIT, BIC, BIS, XOR, AND = (1 << n for n in range(4, 16))
RRC, SWPB, RRA, SXT, PUSH, CALL, RETI = (1 << n for n in range(16, 23))

# Where the operands are. With none of these bits, an instruction works on words in R4 to R15.
FROM_MEMORY, TO_MEMORY, IN_PLACE, SPECIAL, BYTE = 1, 2, 4, 8, 16

ERASED = 0xFFFF
ERRATUM_CPU4 = (0x1222, 0x1232)  # PUSH #4 and #8 from the constant generator

# The family guide's cycle tables, by how the source is addressed.
REGISTER, INDIRECT, INCREMENT, IMMEDIATE, INDEXED = range(5)
TO_REGISTER_CYCLES = (1, 2, 2, 2, 3)
TO_PC_CYCLES = (2, 2, 3, 3, 3)
TO_MEMORY_CYCLES = (4, 5, 5, 5, 6)
SHIFT_CYCLES = (1, 3, 3, 0, 4)
PUSH_CYCLES = (3, 4, 5, 4, 5)
CALL_CYCLES = (4, 4, 5, 5, 5)
JUMP_CYCLES, RETI_CYCLES, INTERRUPT_CYCLES, RESET_CYCLES = 2, 5, 6, 4

GENERATED = {(ZERO, 0): 0, (ZERO, 1): 1, (ZERO, 2): 2, (ZERO, 3): 0xFFFF, (SR, 2): 4, (SR, 3): 8}

# For each jump condition, bit VNZC says whether the jump is taken with those flags.
_C, _Z, _N, _V = 0xAAAA, 0xCCCC, 0xF0F0, 0xFF00
TAKEN = [table & 0xFFFF for table in (~_Z, _Z, ~_C, _C, _N, ~(_N ^ _V), _N ^ _V, -1)]


class Instruction(NamedTuple):
    kind: int = INVALID
    operands: int = SPECIAL
    cycles: int = 0
    source: int = ZERO
    increment: int = 0
    destination: int = ZERO
    result: int = DISCARD  # the register that is written
    offset: int = 0  # added to the source register; a jump's target
    displacement: int = 0  # added to the destination register
    mask: int = 0xFFFF  # the operand's width; a jump's condition
    following: int = 0


_TYPES = ["u4", *["u1"] * 6, *["u2"] * 4]
INSTRUCTION = np.dtype(list(zip(Instruction._fields, _TYPES, strict=True)), align=True)


def decode_flash(contents: bytes) -> NDArray[Any]:
    """The instruction that starts at each word of the address space."""
    words = [*np.frombuffer(contents, "<u2").tolist(), ERASED, ERASED]
    code = np.empty(0x8000, INSTRUCTION)
    code[:] = Instruction()
    for index, opcode in enumerate(words):
        if opcode != ERASED:
            code[at.FLASH // 2 + index] = _decode(at.FLASH + 2 * index, *words[index : index + 3])
    return code


def _decode(address: int, opcode: int, second: int, third: int) -> Instruction:
    if opcode >> 13 == 1:
        target = address + 2 + 2 * (opcode & 0x1FF) - 2 * (opcode & 0x200)
        taken = TAKEN[opcode >> 10 & 7]
        jump = Instruction(JUMP, SPECIAL, JUMP_CYCLES, offset=target & 0xFFFF, mask=taken)
        return jump._replace(following=address + 2 & 0xFFFF)
    if opcode == 0x1300:
        return Instruction(RETI, SPECIAL, RETI_CYCLES)
    if opcode >= 0x4000:
        return _two_operands(address, opcode, second, third)
    if 0x1000 <= opcode < 0x1300 and opcode not in ERRATUM_CPU4:
        return _one_operand(address, opcode, second)
    return Instruction()


def _source(address: int, opcode: int, register: int, extra: int) -> tuple[int, Instruction]:
    """The addressing mode, and an instruction with only its source filled in."""
    bits, byte = opcode >> 4 & 3, opcode & 0x40
    mode, offset = (REGISTER, INDEXED, INDIRECT, INCREMENT)[bits], 0
    if (register, bits) in GENERATED:
        mode, register, offset = REGISTER, ZERO, GENERATED[register, bits]
    elif (register, mode) == (PC, INCREMENT):
        mode, register, offset = IMMEDIATE, ZERO, extra
    elif mode == INDEXED:
        register, offset = ZERO if register == SR else register, extra
    if register == PC:
        register, offset = ZERO, offset + address + 2
    in_memory = mode not in (REGISTER, IMMEDIATE)
    return mode, Instruction(
        operands=FROM_MEMORY * in_memory | SPECIAL * (register == SR) | BYTE * bool(byte),
        source=register,
        increment=(1 if byte and register != SP else 2) * (mode == INCREMENT),
        offset=offset & 0xFFFF,
        mask=0xFF if byte else 0xFFFF,
        following=address + (4 if mode in (IMMEDIATE, INDEXED) else 2) & 0xFFFF,
    )


def _two_operands(address: int, opcode: int, second: int, third: int) -> Instruction:
    mode, source = _source(address, opcode, opcode >> 8 & 15, second)
    kind, register = 1 << (opcode >> 12), opcode & 15
    if not opcode & 0x80:
        return source._replace(
            kind=kind,
            operands=source.operands | SPECIAL * (register <= SR),
            cycles=(TO_PC_CYCLES if register == PC else TO_REGISTER_CYCLES)[mode],
            destination=register,
            result=DISCARD if kind in (CMP, BIT) or register == ZERO else register,
        )
    if register == ZERO:
        return Instruction()
    extra = third if mode in (IMMEDIATE, INDEXED) else second
    return source._replace(
        kind=kind,
        operands=source.operands | TO_MEMORY,
        cycles=TO_MEMORY_CYCLES[mode],
        destination=ZERO if register in (PC, SR) else register,
        displacement=extra + source.following * (register == PC) & 0xFFFF,
        following=source.following + 2 & 0xFFFF,
    )


def _one_operand(address: int, opcode: int, second: int) -> Instruction:
    kind, register = RRC << (opcode >> 7 & 7), opcode & 15
    mode, source = _source(address, opcode, register, second)
    if opcode & 0x40 and kind in (SWPB, SXT, CALL):
        return Instruction()
    if kind in (PUSH, CALL):
        cycles = (PUSH_CYCLES if kind == PUSH else CALL_CYCLES)[mode]
        return source._replace(kind=kind, operands=source.operands | SPECIAL, cycles=cycles)
    shift = source._replace(kind=kind, cycles=SHIFT_CYCLES[mode])
    if source.operands & FROM_MEMORY:
        return shift._replace(operands=FROM_MEMORY | IN_PLACE)
    if source.source == ZERO:  # a constant cannot be shifted
        return Instruction()
    return shift._replace(operands=source.operands | SPECIAL * (register <= SR), result=register)
