"""Standalone applications: a project through the harness and through `pio run`, and ELF files."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from hil.build.application import build_application, environment_options, platform_files
from hil.build.builder import OFFLINE
from hil.build.elf import read_program
from hil.build.targets import MSP430, UNO
from hil.emulators.chips import open_machine
from hil.errors import InputError
from hil.tools import zig_folder
from tests.support.firmware import on_both_chips

# Each counts the wake-ups by a timer, and leaves a library's answer for the fifth.
MAIN = """
#include <answer.h>
volatile unsigned ticks, result;
#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/sleep.h>
ISR(TIMER1_OVF_vect) { ticks++; }
#define start() (TIMSK1 = _BV(TOIE1), TCCR1B = _BV(CS10), SREG |= _BV(SREG_I))
#define wait() sleep_mode()
#else
#include <msp430.h>
__attribute__((interrupt(TIMER0_A0_VECTOR))) void tick(void) { ticks++; LPM0_EXIT; }
#define start() (TA0CCR0 = 999, TA0CCTL0 = CCIE, TA0CTL = TASSEL_2 | MC_1, __delay_cycles(99))
#define wait() __bis_SR_register(LPM0_bits | GIE)
#endif
int main(void) {
    for (start();;) {
        wait();
        if (ticks == 5) result = answer(F_CPU / 1000000);
    }
}
"""


def section(name, options):
    return f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in options.items())


PROJECT = {
    **platform_files(),
    "platformio.ini": "[platformio]\nplatforms_dir = .pio/platforms\npackages_dir = .pio/packages\n"
    + section("env", {"build_flags": "-DGAIN=3"})
    + section("env:avr", environment_options(UNO))
    + section("env:msp430", environment_options(replace(MSP430, clock_hz=8_000_000))),
    "src/main.c": MAIN,
    "lib/answer/answer.h": "unsigned answer(unsigned x);\n",
    "lib/answer/answer.c": "unsigned answer(unsigned x) { return x * 1.5f * GAIN; }\n",
}


def result_of(elf, target):
    machine = open_machine(target)
    machine.load(elf)
    machine.run(0.1)
    return machine.read(read_program(elf).variables["result"], 1)[0]


@on_both_chips
def test_the_harness_and_pio_run_build_the_same_program(target, tmp_path):
    folder = tmp_path / "my project"
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    image = build_application(folder, target)
    assert image == build_application(PROJECT, target)
    assert image.target.clock_hz == (16_000_000 if target == UNO else 8_000_000)

    command = [sys.executable, "-m", "platformio", "run", "--silent", "-e", target.isa]
    subprocess.run(command, cwd=folder, env=os.environ | OFFLINE, check=True)
    by_hand = build_application(folder / ".pio/build" / target.isa / "firmware.elf", target)
    assert (
        by_hand.hex.read_text() == (folder / ".pio/build" / target.isa / "firmware.hex").read_text()
    )
    for figure in ("flash_bytes", "static_ram_bytes", "stack_bytes_needed"):
        assert getattr(by_hand, figure) == getattr(image, figure) > 0
    expected = image.target.clock_hz // 10**6 * 4.5
    assert result_of(image.elf, target) == result_of(by_hand.elf, target) == expected


def test_an_msp430_vector_without_a_handler_resets_the_chip():
    program = read_program(build_application(PROJECT, MSP430).elf)
    vectors = {at: program.word(at) for at in range(0xFFE0, 0x10000, 2)}
    assert vectors.pop(0xFFF2) == program.functions["tick"]
    assert vectors.pop(0xFFFE) == program.functions["_start"]
    (unexpected,) = set(vectors.values())
    assert program.word(unexpected + 2) == program.functions["abort"]


@pytest.mark.parametrize(
    ("ini", "message"),
    [
        ("[env:a]\nboard = megaatmega2560", "no environment is for the atmega328p"),
        ("[env:a]\nboard = uno\nframework = arduino", "`framework`.*give the ELF file"),
        ("[env:a]\nboard = uno\nlib_deps = Wire", "`lib_deps`"),
        ("[env:a]\nboard = uno\nboard_build.f_cpu = fast", "f_cpu must be a whole number"),
    ],
)
def test_a_project_that_needs_more_than_our_toolchain_is_refused(ini, message):
    with pytest.raises(InputError, match=message):
        build_application({**PROJECT, "platformio.ini": ini}, UNO)


def test_an_elf_file_is_taken_stripped_but_not_broken_or_for_another_chip(tmp_path):
    image, elf = build_application(PROJECT, UNO), tmp_path / "own.elf"
    subprocess.run(["avr-strip", "-o", elf, image.elf], check=True)
    assert build_application(elf, UNO).sha256 == image.sha256
    for other in (MSP430, replace(UNO, mcu="atmega328")):
        with pytest.raises(InputError, match=f"another chip than the {other.mcu}"):
            build_application(elf, other)
    with pytest.raises(InputError, match="too big"):
        build_application(elf, replace(UNO, flash_bytes=100))
    for content in (b"", image.hex.read_bytes(), image.elf.read_bytes()[:300]):
        elf.write_bytes(content)
        with pytest.raises(InputError, match="not a whole ELF file"):
            build_application(elf, UNO)
    with pytest.raises(InputError, match="No such file"):
        build_application(tmp_path / "missing", UNO)


def test_an_elf_header_that_the_linker_put_in_a_segment_is_not_flashed(tmp_path):
    (tmp_path / "own.s").write_text(".global _start\n_start: jmp _start\n")
    for command in (
        "clang --target=msp430 -c own.s",
        "ld.lld --image-base=0xC000 own.o -o own.elf",
    ):
        subprocess.run([zig_folder() / "zig", *command.split()], cwd=tmp_path, check=True)
    assert list(read_program(tmp_path / "own.elf").segments.values()) == [b"\xff\x3f"]


def test_a_users_project_depends_on_one_name_of_the_installed_harness():
    scripts = "".join(text for name, text in platform_files().items() if name.endswith(".py"))
    assert re.findall(r"(?:from|import) hil\b.*", scripts) == ["from hil.paths import FIRMWARE"]
