"""Firmware on both chips, talking to the sensor models through the real bus controllers."""

import random

import numpy as np
import pytest

from hil.emulators.sensors import Lis3dh, Mpu6050
from hil.errors import EmulatorLimitError, FirmwareError, InputError
from hil.isa.avr.emulator.chip import Avr
from tests.support.sensor_firmware import (
    LAMPS,
    LIS3DH_STREAM,
    MPU6050_STREAM,
    NOTES,
    PINS,
    running,
)

MOTION = np.random.default_rng(0).uniform(-2, 2, (500, 3))


@pytest.fixture(params=PINS)
def wired(request, tmp_path):
    """Makes a chip that runs these statements, with this sensor: a LIS3DH on SPI, or one on I2C."""

    def make(body, sensor, spi=None):
        machine = running(request.param, tmp_path, body)
        on_spi = isinstance(sensor, Lis3dh) if spi is None else spi
        machine.set_supply(4)
        machine.attach(sensor, PINS[request.param] if on_spi else {})
        return machine

    return make


def notes(machine, count):
    machine.run(machine.now + 0.3)
    return list(machine.read(NOTES, count))


@pytest.mark.parametrize(
    ("kind", "body", "step"), [(Lis3dh, LIS3DH_STREAM, 256), (Mpu6050, MPU6050_STREAM, 1)]
)
def test_a_recording_arrives_whole_however_time_is_cut_up(wired, kind, body, step):
    def stream(cuts):
        machine = wired(body, sensor := kind(clock_error=0.03))
        machine.run(0.2)
        sensor.play(MOTION)
        for until in [*sorted(cuts), 11]:
            machine.run(until)
        return machine, sensor

    machine, sensor = stream([])
    assert (sensor.lost, sensor.repeated) == (0, 0)
    assert sensor.delivered_rows[-1] >= len(MOTION) - 1
    played = sensor.delivered_rows >= 0
    assert sensor.delivered_rows[played].tolist() == [*range(played.sum())]
    assert played.sum() + sensor.waiting == pytest.approx(50 * 1.03 * (11 - 0.2), abs=1)
    assert abs(sensor.delivered[played][:500] - MOTION * sensor.counts_per_g).max() <= step / 2
    assert machine.read(0x210, 2) == sensor.delivered.view("u1").sum(dtype="<u2").tobytes()
    assert machine.power_seconds()["active"] < 0.01 * machine.now

    chance = random.Random(0)  # most of these fall inside transfers
    other, twin = stream([at - chance.uniform(0, 4e-4) for at in sensor.delivered_at.tolist()])
    np.testing.assert_array_equal(twin.delivered, sensor.delivered)
    assert (other.cycles, other.read(0x210, 2)) == (machine.cycles, machine.read(0x210, 2))
    assert other.bus_coulombs == pytest.approx(machine.bus_coulombs)


def test_an_overflow_is_counted_and_the_stream_goes_on(wired):
    machine = wired(LIS3DH_STREAM, sensor := Lis3dh())
    sensor.play(MOTION)
    machine.run(2)
    waiting = sensor.waiting
    sensor.overflow()
    machine.run(4)
    assert sensor.lost == waiting + 1 == (np.diff(sensor.delivered_rows) - 1).sum()


@pytest.mark.parametrize(
    ("body", "kind", "seconds"),
    [
        (
            "spi_open(3); select(1); lamps(1); for (int i = 99; i; i--) spi(0x8F);",
            Lis3dh,
            99 * 2e-6,
        ),
        ("i2c_open(100); lamps(1); i2c_read(0x68, 0, note, 20);", Mpu6050, (23 * 9 + 3) * 1e-5),
        ("i2c_open(400); lamps(1); i2c_read(0x68, 0, note, 20);", Mpu6050, (23 * 9 + 3) / 4e5),
    ],
)
def test_a_transfer_takes_its_bits_at_the_rate_that_was_set(wired, body, kind, seconds):
    machine = wired(body + "lamps(2);", kind())
    log = machine.watch(*LAMPS[machine.isa])
    machine.run(0.3)
    assert log.values == [1, 2]
    software = 99 * 3e-6 if kind is Lis3dh else 23 * 3e-6
    assert seconds < log.times[1] - log.times[0] < seconds + software


def test_the_pull_ups_draw_while_the_lines_are_low(wired):
    machine = wired("i2c_open(100); i2c_write(0x68, 0x19, 0xFF);", Mpu6050())
    machine.run(0.3)
    bits, ones = 3 * 9, (0xD019FF).bit_count()
    low_bits = bits / 2 + bits - ones + 2 * 2  # SCL, SDA, and both in the start and the stop
    assert machine.bus_coulombs == pytest.approx(low_bits * 1e-5 * 4 / 4700, rel=0.06)


def test_the_lis3dhs_pull_up_draws_unless_it_is_disconnected(wired):
    def amps(setup):
        machine = wired(f"spi_open(0); {setup} select(1);", Lis3dh())
        machine.run(1)
        before = machine.bus_coulombs
        machine.run(2)
        return machine.bus_coulombs - before

    assert (amps(""), amps("set(0x1E, 0x90);")) == (pytest.approx(4 / 25e3), 0)


def test_a_missing_sensor_gives_nothing_and_no_acknowledge(wired):
    both = "spi_open(3); note[0] = get(0x0F);", "i2c_open(100); note[0] = i2c_write(0x18, 0x21, 0);"
    for body, spi, answer in zip(both, (True, False), (0x33, 1), strict=True):
        machine = wired(body, sensor := Lis3dh(), spi)
        assert notes(machine, 1) == [answer]
        sensor.present = False
        machine.reset()
        assert notes(machine, 1) == [0]


def test_a_stuck_bus_lets_no_transfer_start_and_draws_current(wired):
    machine = wired(
        "note[0] = 0; i2c_open(100); i2c_read(0x68, 0x75, note, 1);", sensor := Mpu6050()
    )
    sensor.hold_sda(None)
    assert notes(machine, 1) == [0]
    assert machine.bus_coulombs == pytest.approx(0.3 * 4 / 4700, rel=0.001)
    sensor.hold_sda(0)
    assert notes(machine, 1) == [0x68]


def test_clock_pulses_free_a_stuck_bus(wired):
    body = """note[1] = 0; i2c_by_hand(); while (!sda()) pull(1, 0), pull(0, 0), note[1]++;
        pull(1, 1); pull(0, 1); pull(0, 0); i2c_open(100); i2c_read(0x68, 0x75, note, 1);"""
    machine = wired(body, sensor := Mpu6050())
    sensor.hold_sda(7)
    assert notes(machine, 2) == [0x68, 7]


def test_a_bus_made_in_software_is_the_emulators_limit(wired):
    body = """pull(0, 1); for (uint8_t bit = 0x80; bit; bit >>= 1)
        pull(1, 1), pull(1, !(0xD0 & bit)), pull(0, !(0xD0 & bit)), pull(1, !(0xD0 & bit));"""
    with pytest.raises(EmulatorLimitError, match="I2C that software makes"):
        wired(body, Mpu6050()).run(0.3)


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        ("spi_open(1); get(0x0F);", Lis3dh, "SPI is in mode 1, but the LIS3DH needs mode 0 or 3"),
        ("i2c_open(500); i2c_write(0x68, 0, 0);", Mpu6050, "500 kHz, but the MPU-6050 allows 400"),
    ],
)
def test_a_bus_that_the_sensor_cannot_follow_is_the_firmwares_fault(wired, body, kind, message):
    with pytest.raises(FirmwareError, match=message):
        wired(body, kind()).run(0.3)


def test_a_clock_that_is_too_fast_for_the_supply_stops_the_chip(wired):
    machine = wired("", Mpu6050())
    machine.run(0.01)
    machine.set_supply(2)
    with pytest.raises(FirmwareError, match="MHz on 2 V, where its data sheet allows"):
        machine.run(0.3)


def test_wrong_pins_are_refused(wired):
    machine = wired("", Mpu6050())
    with pytest.raises(InputError, match="unknown pin 'D10'"):
        machine.attach(Lis3dh(), {"CS": "D10"})
    with pytest.raises(InputError, match="unknown pin of the MPU-6050 'CS'"):
        machine.attach(Mpu6050(), PINS[machine.isa])
    with pytest.raises(EmulatorLimitError, match="pins and buses of this chip"):
        Avr("atmega2560", 16_000_000).attach(Mpu6050())
