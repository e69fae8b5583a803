"""Clocks, watchdog, Timer_A, USCI, interrupts and sleep, each against the family guide."""

import numpy as np
import pytest

from hil.errors import EmulatorLimitError, FirmwareError
from tests.support.bare_metal import CLOCK_16_MHZ, HOLD_WATCHDOG, MSP430_ECHO, UART_9600, msp430

READY = f"{HOLD_WATCHDOG}\n {CLOCK_16_MHZ}\n clr r4\n clr r5\n clr r6\n"
SPIN = "\n1: jmp 1b\n"
VLO = "mov.b #0x20, &0x53"
BYTE_SECONDS = 10 / 9600


def after(seconds, folder, assembly, **options):
    machine = msp430(folder, assembly, **options)
    machine.run(seconds)
    return machine


def clock_hz(machine):
    machine.run(0.001)
    cycles, start = machine.cycles, machine.now
    machine.run(0.011)
    return (machine.cycles - cycles) / (machine.now - start)


@pytest.mark.parametrize(("address", "hertz"), [(0x10F8, 16e6), (0x10FC, 8e6), (0x10FE, 1e6)])
def test_calibration_sets_the_clock(tmp_path, address, hertz):
    code = f"{HOLD_WATCHDOG}\n mov.b &{address + 1}, &0x57\n mov.b &{address}, &0x56 {SPIN}"
    assert clock_hz(msp430(tmp_path, code)) == pytest.approx(hertz)
    assert clock_hz(msp430(tmp_path, code, dco_error=0.03)) == pytest.approx(1.03 * hertz, rel=1e-4)


def test_the_clock_is_slow_from_reset_and_too_fast_with_erased_calibration(tmp_path):
    assert 0.8e6 < clock_hz(msp430(tmp_path, HOLD_WATCHDOG + SPIN)) < 1.5e6
    assert 16e6 < clock_hz(msp430(tmp_path, READY + SPIN, calibrated=False)) < 26e6


def count_starts(folder, assembly, seconds):
    machine = msp430(folder, f"inc.b &0x200\n {assembly} {SPIN}")
    machine.write(0x200, b"\0")
    machine.run(seconds)
    return machine, machine.read(0x200, 1)[0]


def test_the_watchdog_runs_from_reset_and_fires_after_32768_cycles(tmp_path):
    machine, starts = count_starts(tmp_path, "", 0.1)
    assert starts == 1 + machine.cycles // 32768 == 4
    assert machine.read(0x02, 1)[0] & 1  # WDTIFG tells the cause
    assert count_starts(tmp_path, HOLD_WATCHDOG, 0.1)[1] == 1
    assert count_starts(tmp_path, "2: mov #0x5A08, &0x120\n jmp 2b", 0.1)[1] == 1


def test_writing_back_the_watchdogs_own_word_resets_the_chip(tmp_path):
    assert count_starts(tmp_path, "bis #0x80, &0x120", 0.0005)[1] > 10


def test_the_watchdog_keeps_its_clock_on_in_every_mode(tmp_path):
    machine, starts = count_starts(tmp_path, "bis #0xD0, r2", 0.1)
    assert (starts, machine.power_seconds()["lpm3"]) == (4, 0)
    machine, starts = count_starts(tmp_path, f"{VLO}\n mov #0x5A0C, &0x120\n bis #0xF0, r2", 3)
    assert (starts, machine.power_seconds()["lpm4"]) == (2, 0)


@pytest.mark.parametrize(
    "code",
    [
        "mov #0x120, &0x180\n bis #0xD8, r2",
        "mov #0x5A1C, &0x120\n bis #0xD8, r2",
        "mov #0x120, &0x160\n2: bit #1, &0x160\n jz 2b",
        "2: bit.b #1, &0x53\n jnz 2b",
        "2: bic.b #2, &0x02\n bit.b #2, &0x02\n jnz 2b",
    ],
    ids=["timer", "watchdog", "polled timer", "LFXT1OF", "OFIFG"],
)
def test_waiting_for_a_crystal_is_the_emulators_limit(tmp_path, code):
    slow = f"{HOLD_WATCHDOG}\n mov.b #0x80, &0x57\n"
    with pytest.raises(EmulatorLimitError, match="lacks a crystal"):
        after(4, tmp_path, slow + code + SPIN)
    after(4, tmp_path, f"{slow} {VLO}\n{code}{SPIN}")


def test_the_watchdog_as_an_interval_timer(tmp_path):
    code = f"{READY} mov #0x5A19, &0x120\n bis.b #1, &0\n bis #0x18, r2\nwatchdog: inc r4\n reti"
    assert after(0.1, tmp_path, code).registers[4] == int(0.1 * 16e6 / 8192)


@pytest.mark.parametrize(("base", "handler"), [(0x160, "timer0"), (0x180, "timer1")])
@pytest.mark.parametrize(
    ("control", "period"), [(0x210, 1000), (0x2D0, 8000), (0x220, 65536), (0x230, 1998)]
)
def test_timer_periods(tmp_path, base, handler, control, period):
    code = f"""{READY} mov #999, &{base + 0x12}\n mov #0x10, &{base + 2}\n mov #{control}, &{base}
        bis #0x18, r2\n{handler}: inc r4\n reti"""
    assert after(1, tmp_path, code).registers[4] == pytest.approx(16e6 / period, abs=1)


def test_the_timer_counts_the_cycles_between_two_readings(tmp_path):
    code = f"{READY} mov #0x220, &0x160\n mov &0x170, r4\n .rept 100\n nop\n .endr\n mov &0x170, r5"
    registers = after(0.001, tmp_path, code + SPIN).registers
    assert registers[5] - registers[4] == 100 + 3


def test_the_vector_register_shows_enabled_flags_by_priority_and_clears_them(tmp_path):
    code = f"""{READY} mov #0x01, &0x164\n mov #0x11, &0x166\n mov #0x03, &0x160
        mov &0x12E, r4\n mov &0x12E, r5\n mov &0x12E, r6 {SPIN}"""
    assert after(0.001, tmp_path, code).registers[4:7] == [4, 10, 0]


@pytest.mark.parametrize(
    ("clock", "control", "bits", "state", "hertz"),
    [
        ("", 0x220, 0x10, "lpm0", 16e6),
        ("", 0x220, 0x50, "lpm1", 16e6),
        ("", 0x220, 0x90, "lpm2", 0),
        ("", 0x220, 0xD0, "lpm3", 0),
        (VLO, 0x120, 0xD0, "lpm3", 12e3),
        (VLO, 0x120, 0xF0, "lpm4", 0),
    ],
)
def test_each_low_power_mode_stops_its_clocks(tmp_path, clock, control, bits, state, hertz):
    code = f"""{READY} {clock}\n mov #1199, &0x172\n mov #0x10, &0x162
        mov #{control - 0x10}, &0x160\n bis #{bits | 8}, r2\ntimer0: inc r4\n reti"""
    machine = after(1, tmp_path, code)
    assert machine.registers[4] == pytest.approx(hertz / 1200, abs=1)
    seconds = machine.power_seconds()
    assert seconds[state] + seconds["active"] == pytest.approx(machine.now)
    assert seconds[state] > 0.98


def test_an_interrupt_costs_six_cycles_and_the_instruction_after_eint_runs_first(tmp_path):
    code = f"""{READY} mov #0x11, &0x162\n eint\n inc r4\n inc r4 {SPIN}
timer0: mov r4, r5\n reti"""
    machine = msp430(tmp_path, code)
    machine.run(1e-9)
    with machine.profile() as profile:
        machine.run(0.001)
    assert machine.registers[4:6] == [2, 1]
    assert (profile.interrupt_cycles, profile.stack_bytes) == (6, 4)


def test_dint_protects_only_from_the_second_instruction_after_it(tmp_path):
    rounds = "".join(
        f"""clr r4\n mov #{delay}, &0x172\n mov #0x224, &0x160\n eint\n nop\n nop\n nop\n dint
        mov #1, r4\n mov #2, r4\n nop\n clr &0x160\n mov #0x10, &0x162\n"""
        for delay in range(1, 10)
    )
    code = f"{READY} mov #0x10, &0x162\n {rounds} {SPIN}timer0: bis r4, r5\n reti"
    assert after(0.001, tmp_path, code).registers[5] == 1


def test_the_more_urgent_interrupt_goes_first(tmp_path):
    code = f"""{READY} mov #0x11, &0x162\n mov #0x11, &0x182\n mov.b #1, &0x25\n mov.b #1, &0x23
        eint {SPIN}
port1: clr.b &0x23\n inc r4\n reti\ntimer0: inc r4\n mov r4, r5\n reti
timer1: inc r4\n mov r4, r6\n reti"""
    assert after(0.001, tmp_path, code).registers[4:7] == [3, 2, 1]


def test_an_interrupt_without_a_handler_stops_the_chip(tmp_path):
    with pytest.raises(FirmwareError, match="interrupt without a handler"):
        after(0.001, tmp_path, f"{READY} mov #0x11, &0x162\n eint {SPIN}")


def test_the_usci_works_from_lpm3_at_ten_bits_a_byte(tmp_path):
    machine = after(0.01, tmp_path, MSP430_ECHO)
    machine.line.send([bytes(range(1, 101))], 0.02)
    sent = machine.run(1)
    assert sent.data == bytes(range(1, 101))
    assert np.diff(sent.times) == pytest.approx(BYTE_SECONDS, rel=1e-4)
    assert sent.times[0] == pytest.approx(0.02 + 1.95 * BYTE_SECONDS, abs=2e-6)
    seconds = machine.power_seconds()  # the DCO runs while a byte is on the line
    assert seconds["lpm0"] == pytest.approx(101 * BYTE_SECONDS, rel=0.01)


@pytest.mark.parametrize(("divider", "modulation"), [(138, 0x0E), (8, 0xB1)])
def test_the_guides_settings_for_115200_baud(tmp_path, divider, modulation):
    faster = MSP430_ECHO.replace("#0x82, &0x62", f"#{divider}, &0x62")
    faster = faster.replace("#6, &0x63", "#0, &0x63").replace("#0x0C,", f"#{modulation},")
    machine = after(0.01, tmp_path, faster, baud=115200)
    machine.line.send([b"\x55\xaa"])
    sent = machine.run(0.02)
    assert sent.data == b"\x55\xaa"
    assert sent.times[1] - sent.times[0] == pytest.approx(10 / 115200, rel=0.002)


@pytest.mark.parametrize(("sent", "status", "kept"), [(b"a", 0, b"a"), (b"ab", 0x24, b"b")])
def test_one_byte_is_buffered_and_the_next_overruns_it(tmp_path, sent, status, kept):
    code = f"""{READY} {UART_9600}\n mov #60000, r6\n2: dec r6\n jnz 2b
        mov.b &0x65, r4\n mov.b &0x66, r5\n mov.b &0x65, r6 {SPIN}"""
    machine = msp430(tmp_path, code)
    machine.line.send([sent], 0.001)
    machine.run(0.02)
    assert machine.registers[4:7] == [status, kept[0], 0]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("mov.b #6, &0x41", ""),  # P1SEL2
        ("bic.b #1, &0x61", "bis.b #1, &0x01\n bic.b #1, &0x61\n bis #0xD8, r2"),  # enabled early
    ],
)
def test_a_usci_that_is_set_up_wrongly_is_silent(tmp_path, right, wrong):
    machine = after(0.01, tmp_path, MSP430_ECHO.replace(right, wrong))
    machine.line.send([b"abc"])
    assert machine.run(0.1).data == b""


@pytest.mark.parametrize(
    ("setting", "missing"),
    [
        ("mov.b #0x80, &0x60\n mov.b #0x80, &0x61", "USCI_A0 as anything but an 8N1 UART"),
        ("mov.b #0x40, &0x61", "USCI_A0 on another clock"),
        ("mov.b #0xC0, &0x58", "MCLK or SMCLK from another source"),
        ("mov #0x100, &0x162", "Timer_A's capture mode"),
        ("mov #0x20, &0x160", "Timer_A on an external clock"),
        ("mov.b #0x10, &0x00", "the NMI"),
        ("mov.b #0x80, &0x69", "USCI_B0 as anything but"),  # an SPI slave
        ("mov #0x13, &0x1B0", "ADC10 for anything but"),  # a pin
        ("mov.b #0x08, &0x59", "Comparator_A"),
        ("mov #0xA500, &0x12C", "the flash controller"),
    ],
)
def test_what_is_not_modelled_is_named_as_the_emulators_limit(tmp_path, setting, missing):
    with pytest.raises(EmulatorLimitError, match=f"emulator lacks {missing}"):
        after(0.001, tmp_path, READY + setting + SPIN)
