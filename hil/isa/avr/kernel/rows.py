"""Rows: a 16-bit one as signed-digit shifts and adds, a 32-bit one with MUL."""

from collections.abc import Iterator, Sequence

from hil.compiler.plan.digits import halving_steps
from hil.compiler.plan.plan import Row
from hil.compiler.tuned.pieces import Code, Read

SCRATCH = "hil_model_scratch"
FLASH = ".progmem.data"  # the section that LPM is sure to reach
Y_REACH = 64  # the bytes that Y or Z reaches by a displacement
LONG_REGISTERS = (20, 22, 30)
SPARE, ZERO = "r20", "r21"  # MUL takes r1, the compiler's zero
SUM = ("r22", "r23", "r24", "r25")


def load_constant(first: int, constant: int, size: int = 2) -> str:
    return "".join(f"ldi r{first + n}, {constant >> 8 * n & 0xFF}\n" for n in range(size))


def load_address(pair: int, address: str) -> str:
    return f"ldi r{pair}, lo8({address})\nldi r{pair + 1}, hi8({address})"


def add_constant(pair: int, constant: int) -> str:
    low, high = (-constant & 0xFFFF).to_bytes(2, "little")
    if low:
        return f"subi r{pair}, {low}\nsbci r{pair + 1}, {high}"
    return f"subi r{pair + 1}, {high}" if high else ""


def shift_left(registers: Sequence[str], places: int) -> str:
    """Registers are listed from the lowest byte up, here and below."""
    return "".join([f"lsl {registers[0]}\n", *(f"rol {name}\n" for name in registers[1:])]) * places


def shift_right(registers: Sequence[str], places: int) -> str:
    """Of a signed number. It may change r0."""
    *lower, top = registers
    down = "".join(f"mov {low}, {high}\n" for low, high in zip(lower, registers[1:], strict=True))
    if places >= 8:
        return f"{down}lsl {top}\nsbc {top}, {top}\n" + shift_right(registers, places - 8)
    if places < 6:
        return "".join([f"asr {top}\n", *(f"ror {name}\n" for name in reversed(lower))]) * places
    # A whole byte down is nearer, after the rest of the way up.
    up = shift_left(registers, 1) + "sbc r0, r0\n" + shift_left([*registers, "r0"], 7 - places)
    return f"{up}{down}mov {top}, r0\n"


def each_byte(first: str, further: str, registers: Sequence[str], operands: Sequence[str]) -> str:
    """One instruction for the lowest byte, and the one with a carry for the others."""
    pairs = enumerate(zip(registers, operands, strict=False))
    return "".join(f"{further if n else first} {to}, {operand}\n" for n, (to, operand) in pairs)


def add_into(registers: Sequence[str], *addends: str) -> str:
    """Missing upper bytes of the addend are zero."""
    return each_byte("add", "adc", registers, (*addends, *[ZERO] * len(registers)))


def short_row(row: Row) -> Code:
    steps = halving_steps(row)
    empty = bool(steps) and steps[0].action != "sub"
    if not empty:
        yield load_constant(24, 0)
    for action, argument in steps:
        if action == "halve":
            yield shift_right(SUM[2:], argument)
        elif action == "bias":
            yield load_constant(24, argument) if empty else add_constant(24, argument)
        elif action == "sub":
            yield Read(argument, "sub r24, {0}\nsbc r25, {1}")
        else:
            yield Read(argument, "movw r24, {0}" if empty else "add r24, {0}\nadc r25, {1}")
        empty = False


def long_sum(row: Row) -> Code:
    yield load_constant(22, row.bias, 4)
    for source, weight in row.terms:
        code = _product(*abs(weight).to_bytes(2, "little"))
        yield Read(source, code if weight > 0 else code.replace("add", "sub").replace("adc", "sbc"))


def _product(low: int, high: int) -> str:
    middle = add_into(SUM[1:], "r0", "r1")
    by_low, by_high = f"ldi {SPARE}, {low}\n", f"ldi {SPARE}, {high}\n"
    times_low, times_high = f"mul {{0}}, {SPARE}\n", f"mul {{1}}, {SPARE}\n"
    if not high:
        return by_low + times_low + add_into(SUM, "r0", "r1") + times_high + middle
    upper = by_high + times_low + middle + times_high
    if not low:
        return upper + add_into(SUM[2:], "r0", "r1")
    # The lowest and the highest partial product do not overlap, so they go in together.
    lower = by_low + times_low + "movw r30, r0\n" + times_high + middle
    return lower + upper + add_into(SUM, "r30", "r31", "r0", "r1")


def narrow(row: Row, saturates: bool) -> Iterator[str]:
    if saturates:
        limit = 1 << row.shift + row.bits - 16
        yield f"cpi r25, {limit >> 8}" if limit >> 8 else f"cpi r24, {limit}\ncpc r25, {ZERO}"
        # A negative sum becomes 0, and any other all ones.
        yield "brlo 1f\ncpi r25, 0x80\nsbc r24, r24\nsbc r25, r25\nmovw r22, r24"
        if row.bits < 16:
            yield f"andi r24, {limit - 1 & 0xFF}\nandi r25, {limit - 1 >> 8}"
        yield "1:"
    # The result is brought to the nearest whole byte, and taken from there.
    byte = (row.shift + 4) // 8
    if row.shift < 8 * byte:
        yield shift_left(SUM[byte - 1 : byte + 2], 8 * byte - row.shift)
    else:
        yield shift_right(SUM[byte : byte + 3], row.shift - 8 * byte)
    yield ("movw r24, r22", "mov r25, r24\nmov r24, r23", "")[byte]
