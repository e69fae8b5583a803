"""What the shim adds to simavr, against the ATmega328P's datasheet."""

import struct

import numpy as np
import pytest

from hil.errors import EmulatorLimitError, FirmwareError, InputError
from hil.isa.avr.emulator.chip import Avr
from tests.support.bare_metal import AVR_ECHO, avr

NOTES = "#define note ((volatile uint16_t *)0x400)\n"


def notes(machine, count):
    machine.run(machine.now + 0.01)
    return list(struct.unpack(f"<{count}H", machine.read(0x400, 2 * count)))


def test_a_byte_takes_ten_bits_at_the_rate_that_the_divider_gives(tmp_path):
    machine = avr(tmp_path, "int main(void) { uart(0); for (;;) put('x'); }")
    sent = machine.run(0.01)
    assert set(sent.data) == {ord("x")}
    assert np.diff(sent.times) * 16e6 == pytest.approx(1360)


def test_two_bytes_are_buffered_a_third_waits_and_more_overrun(tmp_path):
    code = """int main(void) {
        uart(0); _delay_ms(2);
        for (int i = 0; i < 4; i++) note[i] = UCSR0A & (1 << RXC0 | 1 << DOR0), note[i + 4] = UDR0;
        for (;;);
    }"""
    for sent, flags, last in [(b"abc", 0x80, "c"), (b"abcde", 0x88, "e")]:
        machine = avr(tmp_path, NOTES + code)
        machine.line.send([sent], 0.001)
        assert notes(machine, 7) == [0x80, 0x80, flags, 0, *b"ab", ord(last)]


def test_the_timer_sees_instructions_and_the_whole_of_an_interrupt(tmp_path):
    code = """ISR(TIMER0_OVF_vect, ISR_NAKED) { reti(); }
    #define TIMED(code) ({ uint16_t t = TCNT1; __asm__ volatile(code); TCNT1 - t; })
    int main(void) {
        TCCR1B = 1;
        note[0] = TIMED("");
        note[1] = TIMED("nop\\n mul r1, r1\\n push r0\\n pop r0\\n lpm");
        TCCR0B = 1; _delay_us(20); TCCR0B = 0; TIMSK0 = 1;
        note[2] = TIMED("sei\\n nop\\n nop\\n cli");
        for (;;);
    }"""
    nothing, straight, interrupted = notes(avr(tmp_path, NOTES + code), 3)
    assert straight - nothing == 1 + 2 + 2 + 2 + 3
    assert interrupted - nothing == 4 + (4 + 3 + 4)  # entry, the vector's JMP, RETI


# The instruction set manual's counts for a 16-bit PC. X, Y and Z point into RAM.
SINGLE = {
    1: """add r16,r17; adc r16,r17; sub r16,r17; sbc r16,r17; subi r16,1; sbci r16,1; and r16,r17;
        andi r16,1; or r16,r17; ori r16,1; eor r16,r17; com r16; neg r16; inc r16; dec r16; lsr r16;
        asr r16; ror r16; swap r16; cp r16,r17; cpc r16,r17; cpi r16,1; mov r16,r17; movw r16,r18;
        ldi r16,1; in r16,0x3f; out 0x3f,r16; bst r16,1; bld r16,1; sec; cli; nop; wdr""",
    2: """adiw r24,1; sbiw r24,1; mul r16,r17; muls r16,r17; mulsu r16,r17; fmul r16,r17;
        fmuls r16,r17; fmulsu r16,r17; rjmp .; lds r16,0x500; sts 0x500,r16; ld r16,X; ld r16,X+;
        ld r16,-X; ld r16,Y+; ld r16,-Y; ldd r16,Y+3; ld r16,Z+; ld r16,-Z; ldd r16,Z+3; st X,r16;
        st X+,r16; st -X,r16; st Y+,r16; st -Y,r16; std Y+3,r16; st Z+,r16; st -Z,r16;
        std Z+3,r16; push r16; pop r16; sbi 0x1e,0; cbi 0x1e,0""",
}
CYCLES = [
    *((text.strip(), n) for n in SINGLE for text in SINGLE[n].split(";")),
    *((text, 3) for text in ("lpm", "lpm r16,Z", "lpm r16,Z+", "jmp 1f $ 1:")),
    ("sec $ brcs .", 1 + 2),
    ("sec $ brcc .", 1 + 1),
    *((f"{skip} $ nop", 2) for skip in ("cpse r1,r1", "sbrc r1,0", "sbic 0x1e,0")),
    *((f"{skip} $ lds r16,0x500", 3) for skip in ("cpse r1,r1", "sbrc r1,0", "sbic 0x1e,0")),
    *((f"{stay} $ nop", 1 + 1) for stay in ("sbrs r1,0", "sbis 0x1e,0")),
    ("rcall 1f $ rjmp 2f $ 1: ret $ 2:", 3 + 4 + 2),
    ("call 1f $ rjmp 2f $ 1: ret $ 2:", 4 + 4 + 2),
    ("ldi r30,pm_lo8(1f) $ ldi r31,pm_hi8(1f) $ icall $ rjmp 2f $ 1: ret $ 2:", 2 + 3 + 4 + 2),
    ("ldi r30,pm_lo8(1f) $ ldi r31,pm_hi8(1f) $ ijmp $ 1:", 2 + 2),
]


def test_cycles_are_the_instruction_set_manuals(tmp_path):
    timed = "".join(
        f'"ldi r27,5 $ ldi r29,5 $ ldi r31,5 $ clr r1 $ lds r2,0x84 $ {text} $ "\n'
        f'"lds r3,0x84 $ sub r3,r2 $ sts {0x400 + place},r3\\n"'
        for place, (text, _) in enumerate(CYCLES)
    )
    code = f"int main(void) {{ TCCR1B = 1; __asm__ volatile({timed}); for (;;); }}"
    machine = avr(tmp_path, code)
    machine.run(0.01)
    counted = machine.read(0x400, len(CYCLES))
    assert [(text, n - 2) for (text, _), n in zip(CYCLES, counted, strict=True)] == CYCLES


def test_one_instruction_runs_after_sei_and_after_each_reti(tmp_path):
    code = """register uint8_t count __asm__("r2");
    ISR(USART_UDRE_vect) { note[note[9]++] = count; if (note[9] == 3) UCSR0B = 0; }
    int main(void) {
        note[9] = count = 0; uart(1 << UDRIE0);
        __asm__ volatile("sei\\n .rept 9\\n inc r2\\n .endr");
        for (;;);
    }"""
    assert notes(avr(tmp_path, NOTES + code), 3) == [1, 2, 3]


def test_sleep_is_counted_apart_and_waking_costs_four_cycles_more(tmp_path):
    machine = avr(tmp_path, AVR_ECHO)
    machine.run(0.01)
    with machine.profile() as profile:
        machine.line.send([b"a"])
        assert machine.run(1).data == b"a"
    assert profile.interrupt_cycles == 4 + 4
    assert machine.power_seconds()["idle"] == pytest.approx(1, abs=1e-4)


def test_sleep_does_nothing_unless_enabled(tmp_path):
    machine = avr(tmp_path, "int main(void) { sei(); for (;;) sleep_cpu(); }")
    machine.run(0.01)
    assert machine.power_seconds()["idle"] == 0


def test_the_watchdog_restarts_the_chip(tmp_path):
    machine = avr(
        tmp_path, "int main(void) { uart(0); put('!'); wdt_enable(WDTO_15MS); for (;;); }"
    )
    sent = machine.run(0.04)
    assert sent.data == b"!!!"
    assert np.diff(sent.times) == pytest.approx(0.016, rel=0.02)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('__asm__ volatile(".word 0x0001");', "not an instruction"),
        ("*(volatile char *)0x900 = 1;", "write outside the RAM"),
        ("(void)*(volatile char *)0xFFFF;", "read outside the RAM"),
        ("((void (*)(void))0x2000)();", "no code there"),
        ("((void (*)(void))0x7000)();", "no code there"),
        ("PRR = 0xFF; uart(0);", "switched off in PRR"),
        ("PRR = 0xFF; TCCR1B = 1;", "switched off in PRR"),
        ("uart(0); PRR = 0xFF;", "switched off in PRR"),
        ('for (;;) __asm__ volatile("push r1");', "stack has outgrown the RAM"),
        ("PRR = 0xFF; DDRB = 0x2C; SPCR = 0x50; SPDR = 1;", "SPI or TWI .* off in PRR"),
        ("SPCR = 0x50;", "PB2 .SS. is an input"),
    ],
)
def test_a_fault_stops_the_chip_until_a_reset(tmp_path, code, message):
    machine = avr(tmp_path, f"int main(void) {{ _delay_ms(1); {code} for (;;); }}")
    with pytest.raises(FirmwareError, match=f"atmega328p stopped at 0x.*{message}"):
        machine.run(0.01)
    machine.reset()
    machine.run(machine.now + 0.0005)


@pytest.mark.parametrize(
    ("code", "missing"),
    [
        ("uart(0); UCSR0C = 0x26; put(1);", "the USART in another format than 8N1"),
        ("CLKPR = 0x80; CLKPR = 1;", "a clock divided through CLKPR"),
        ("SMCR = 3; sei(); sleep_cpu();", "the ADC noise reduction sleep mode"),
        ("ASSR = 0x20;", "Timer2 on a watch crystal"),
        ("ADCSRA = 0xC0;", "the ADC for anything but the bandgap"),
        ("ACSR = 0x08;", "the analog comparator"),
        ("SPCR = 0x40; SPDR = 1;", "the SPI as a slave"),
    ],
)
def test_what_is_not_modelled_is_named_as_the_emulators_limit(tmp_path, code, missing):
    machine = avr(tmp_path, f"int main(void) {{ {code} for (;;); }}")
    with pytest.raises(EmulatorLimitError, match=f"emulator lacks {missing}.*in main"):
        machine.run(0.01)


def test_reading_past_the_end_of_flash_gives_zeros(tmp_path):
    code = """#include <avr/pgmspace.h>
    int main(void) {
        uint8_t seen = 0;
        for (uint16_t at = 0x8000; at; at++) seen |= pgm_read_byte(at);
        note[0] = seen;
        for (;;);
    }"""
    machine = avr(tmp_path, NOTES + code)
    machine.run(0.1)
    assert notes(machine, 1) == [0]


def test_another_chip_of_the_family(tmp_path):
    machine = avr(tmp_path, AVR_ECHO, "atmega2560")
    machine.line.send([b"mega"], 0.001)
    assert machine.run(0.01).data == b"mega"


@pytest.mark.parametrize("mcu", ["atmega9999", "attiny85"])
def test_a_chip_that_simavr_lacks_is_refused(mcu):
    with pytest.raises(InputError, match=mcu):
        Avr(mcu, 16_000_000)
