"""What both emulators do alike."""

import random
from dataclasses import replace

import pytest

from hil.build.targets import MSP430
from hil.emulators.chips import open_machine
from hil.emulators.line import CAPACITY
from hil.errors import FirmwareError, InputError
from tests.support.bare_metal import AVR_ECHO, avr_elf, echo, msp430_elf


@pytest.fixture(params=["avr", "msp430"])
def machine(request, tmp_path):
    return echo(request.param, tmp_path)


def test_more_bytes_than_the_line_holds_come_back_whole(machine):
    sent = random.Random(0).randbytes(2 * CAPACITY + 5)
    machine.line.send([sent[:10], sent[10:]])
    assert machine.run(20).data == sent


def test_the_result_does_not_depend_on_how_time_is_cut_up(tmp_path, machine):
    other = echo(machine.isa, tmp_path)
    for each in (machine, other):
        each.line.send([b"abcdefgh"], 0.011)
    whole, chance = machine.run(0.03), random.Random(0)
    parts = []
    while other.now < 0.03:
        parts.append(other.run(other.now + chance.uniform(0, 2e-5)))
    assert b"".join(part.data for part in parts) == whole.data == b"abcdefgh"
    assert [time for part in parts for time in part.times] == whole.times.tolist()
    assert other.cycles == machine.cycles


def test_a_run_ends_at_the_last_delimiter_asked_for(machine):
    machine.line.send([b"a\0b\0c\0"])
    sent = machine.run(1, delimiters=2)
    assert (sent.data, machine.now) == (b"a\0b\0", pytest.approx(sent.times[-1], abs=1e-6))


@pytest.mark.parametrize(("ratio", "understood"), [(0.985, True), (1.03, True), (0.9, False)])
def test_a_host_at_the_wrong_rate_is_misheard(machine, ratio, understood):
    machine.line.baud = round(machine.line.baud * ratio)
    machine.line.send([bytes(range(20))])
    assert (machine.run(1).data == bytes(range(20))) == understood


def test_a_reset_keeps_ram_and_time_and_loses_what_was_on_its_way(machine):
    machine.write(machine.ram.start + 64, b"kept")
    machine.line.send([b"lost"], 0.5)
    machine.reset()
    assert machine.now >= 0.01
    assert machine.run(1).data == b""
    assert machine.read(machine.ram.start + 64, 4) == b"kept"
    assert sum(machine.power_seconds().values()) == pytest.approx(machine.now)


def test_ram_does_not_start_as_zeros(machine):
    assert len(set(machine.read(machine.ram.start + 64, 64))) > 32


def test_images_that_do_not_suit_the_chip_are_refused(tmp_path, machine):
    is_avr = machine.isa == "avr"
    with pytest.raises(FirmwareError, match="built for another chip"):
        machine.load(msp430_elf(tmp_path, "") if is_avr else avr_elf(tmp_path, AVR_ECHO))
    (tmp_path / "firmware.hex").write_text(":00000001FF\n")
    with pytest.raises(InputError, match="not a whole ELF file"):
        machine.load(tmp_path / "firmware.hex")
    with pytest.raises(FirmwareError, match="outside the flash"):
        machine.program({machine.flash.stop - 1: b"ab"})


def test_a_chip_without_an_emulator_is_refused():
    with pytest.raises(InputError, match="no emulator for the msp430fr2433"):
        open_machine(replace(MSP430, mcu="msp430fr2433"))
