"""hil_model_step around the cell: the mean of a step's samples before it, the class after it."""

from collections.abc import Iterator

from hil.compiler.plan.plan import Plan, Row
from hil.compiler.tuned.pieces import BUFFER, CLASS, RESULT, SAMPLES_LEFT, SUM_STARTS, SUMS, stage
from hil.isa.avr.kernel.rows import SUM, ZERO, add_into, each_byte, load_address, narrow

_SHORT_SUM = SUM[:3]  # holds 32 raised counts less their offsets, with a sign
_OTHER = ("r18", "r19", "r20", "r21")


def pool(plan: Plan) -> Iterator[str]:
    """Returns unless the sample completes a step, whose counts r25:r24 then points to."""
    per_step = plan.sampling.samples_per_step
    yield f"""
        {stage("pooling", "sums")}
        movw r26, r24
        clr {ZERO}
        lds r20, {SAMPLES_LEFT}
        dec r20
        brne 1f
        jmp .Lcomplete
    1:
        sts {SAMPLES_LEFT}, r20"""
    for channel in range(plan.channels):
        yield _add_count(channel)
        yield from (f"sts {SUMS}+{at}, {name}" for at, name in enumerate(_SHORT_SUM, 4 * channel))
    yield f"ret\n.Lcomplete:\nldi r20, {per_step}\nsts {SAMPLES_LEFT}, r20"
    for channel in range(plan.channels):
        yield _add_count(channel)
        for at in range(4 * channel, 4 * channel + len(_SHORT_SUM)):
            yield f"lds r0, {SUM_STARTS}+{at}\nsts {SUMS}+{at}, r0"
        yield "mov r25, r24\nlsl r25\nsbc r25, r25"
        mean, count = Row((), shift=per_step.bit_length() - 1), f"{BUFFER}+{2 * channel}"
        yield from narrow(mean, plan.sampling.calibration is not None)
        yield f"subi r25, 0x80\nsts {count}, r24\nsts {count}+1, r25"
    yield load_address(24, BUFFER)


def _add_count(channel: int) -> str:
    load = "".join(f"lds {name}, {SUMS}+{at}\n" for at, name in enumerate(_SHORT_SUM, 4 * channel))
    return f"ld r18, X+\nld r19, X+\nsubi r19, 0x80\n{load}{add_into(_SHORT_SUM, 'r18', 'r19')}"


def decide(plan: Plan) -> Iterator[str]:
    """r25 to r22 hold the best score so far, and r26 its class."""
    yield f"{stage('smoothing', 'class')}\n{load_address(24, BUFFER)}\ncall {RESULT}"
    yield f"{load_address(30, BUFFER)}\n{_next_score(SUM)}clr r26"
    for output in range(1, len(plan.head.rows)):
        yield _next_score(_OTHER) + each_byte("cp", "cpc", SUM, _OTHER)
        yield f"brge 1f\nmovw r22, r18\nmovw r24, r20\nldi r26, {output}\n1:"
    least = tuple(map(str, (plan.margin + 1).to_bytes(4, "little")))
    yield f"""
        lds r30, {CLASS}
        cpi r30, 0xFF
        breq 1f
        ldi r31, 4
        mul r30, r31
        movw r30, r0
        clr r1
        subi r30, lo8(-({BUFFER}))
        sbci r31, hi8(-({BUFFER}))
        {_next_score(_OTHER)}
        {each_byte("sub", "sbc", SUM, _OTHER)}
        {each_byte("subi", "sbci", SUM, least)}
        brlo 2f
    1:
        sts {CLASS}, r26
    2:"""


def _next_score(registers: tuple[str, ...]) -> str:
    return "".join(f"ld {register}, Z+\n" for register in registers)
