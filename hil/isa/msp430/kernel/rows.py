"""Rows as signed-digit shifts and adds. A row's terms share one partial sum, and so its shifts."""

from collections.abc import Iterator

from hil.compiler.plan.digits import digit_levels, halving_steps
from hil.compiler.plan.plan import Row
from hil.compiler.tuned.pieces import Code, Read

DOUBLE, HALVE = "rla r14\nrlc r15\n", "rra r15\nrrc r14\n"


def immediate(constant: int) -> str:
    """Signed, because the assembler only then finds −1 in the constant generator."""
    return f"#{(constant + 0x8000) % 0x10000 - 0x8000}"


def shift_right(register: str, places: int) -> str:
    """Of a signed word."""
    byte = f"swpb {register}\nsxt {register}\n"
    return byte * (places // 8) + f"rra {register}\n" * (places % 8)


def multiply(first: str, second: str) -> str:
    """Add the unsigned product to r15:r14. The low word ends up in the second factor's place."""
    bit = f"jnc 1f\nadd {first}, r14\n1:\nrrc r14\nrrc {second}\n"
    return f"rrc {second}\n{bit * 16}add r14, r15"


def short_row(row: Row) -> Code:
    steps = halving_steps(row)
    first = steps[0].action if steps else "sub"
    if first == "sub":
        yield "clr r15"
    add = "add" if first == "sub" else "mov"
    for action, argument in steps:
        if action == "halve":
            yield shift_right("r15", argument)
        elif action == "bias":
            yield f"{add} {immediate(argument)}, r15"
        else:
            yield Read(argument, f"{add if action == 'add' else 'sub'} {{0}}, r15")
        add = "add"


def long_sum(row: Row) -> Code:
    """Into r15:r14, from the highest digit down, doubling as it goes."""
    levels = digit_levels(row)
    top = max(levels, default=0)
    yield "clr r15"
    if levels and levels[top][0].action == "add":
        yield Read(levels[top].pop(0).argument, "mov {0}, r14")
    else:
        yield "clr r14"
    for level in range(top, -1, -1):
        for action, source in levels.get(level, ()):
            carry = "adc" if action == "add" else "sbc"
            yield Read(source, f"{action} {{0}}, r14\n{carry} r15")
        yield DOUBLE * bool(level)
    yield add_long(row.bias)


def add_long(constant: int) -> str:
    return f"add {immediate(constant)}, r14\naddc {immediate(constant >> 16)}, r15"


def narrow(row: Row, saturates: bool) -> Iterator[str]:
    if saturates:
        limit = 1 << row.shift + row.bits - 16
        # A negative sum becomes 0, and any other all ones.
        yield f"""
            cmp #{limit}, r15
            jlo 1f
            rla r15
            subc r15, r15
            mov r15, r14
            and #{limit - 1}, r15
        1:"""
    # The result is brought to the nearest whole byte, and taken from there.
    byte = (row.shift + 4) // 8
    yield DOUBLE * (8 * byte - row.shift) + HALVE * (row.shift - 8 * byte)
    yield ("mov r14, r15", "xor.b r14, r15\nxor r14, r15\nswpb r15", "")[byte]
