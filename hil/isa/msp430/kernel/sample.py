"""hil_model_step around the cell: the mean of a step's samples before it, the class after it."""

from collections.abc import Iterator

from hil.compiler.plan.plan import Plan, Row
from hil.compiler.tuned.pieces import BUFFER, CLASS, RESULT, SAMPLES_LEFT, SUM_STARTS, SUMS, stage
from hil.isa.msp430.kernel.rows import immediate, narrow


def pool(plan: Plan) -> Iterator[str]:
    """Returns unless the sample completes a step, whose counts r12 then points to."""
    per_step = plan.sampling.samples_per_step
    yield f"{stage('pooling', 'sums')}\nmov #0x8000, r13"
    for at in range(0, 4 * plan.channels, 4):
        yield f"mov @r12+, r15\nxor r13, r15\nadd r15, &{SUMS}+{at}\nadc &{SUMS}+{at + 2}"
    yield f"dec.b &{SAMPLES_LEFT}\njz 1f\nret\n1:\nmov.b #{per_step}, &{SAMPLES_LEFT}"
    for channel in range(plan.channels):
        for at, register in (4 * channel, "r14"), (4 * channel + 2, "r15"):
            yield f"mov &{SUMS}+{at}, {register}\nmov &{SUM_STARTS}+{at}, &{SUMS}+{at}"
        mean = Row((), shift=per_step.bit_length() - 1)
        yield from narrow(mean, plan.sampling.calibration is not None)
        yield f"xor r13, r15\nmov r15, &{BUFFER}+{2 * channel}"
    yield f"mov #{BUFFER}, r12"


def decide(plan: Plan) -> Iterator[str]:
    """r15:r14 is the best score so far, and r13 its class."""
    yield f"""
        {stage("smoothing", "class")}
        mov #{BUFFER}, r12
        call #{RESULT}
        mov &{BUFFER}, r14
        mov &{BUFFER}+2, r15
        clr r13"""
    for output in range(1, len(plan.head.rows)):
        low, high = f"&{BUFFER}+{4 * output}", f"&{BUFFER}+{4 * output + 2}"
        yield f"""
            mov r14, r11
            mov r15, r12
            sub {low}, r11
            subc {high}, r12
            jge 1f
            mov {low}, r14
            mov {high}, r15
            mov #{output}, r13
        1:"""
    yield f"""
        mov.b &{CLASS}, r12
        cmp #255, r12
        jeq 1f
        rla r12
        rla r12
        sub {BUFFER}(r12), r14
        subc {BUFFER}+2(r12), r15
        sub {immediate(plan.margin + 1)}, r14
        subc {immediate(plan.margin + 1 >> 16)}, r15
        jlo 2f
    1:
        mov.b r13, &{CLASS}
    2:"""
