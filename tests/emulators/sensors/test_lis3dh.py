"""The LIS3DH's model, against Adafruit's driver and the data sheet."""

import adafruit_lis3dh as adafruit
import numpy as np
import pytest

from hil.emulators.sensors import Lis3dh
from hil.errors import EmulatorLimitError, InputError

G = adafruit.STANDARD_GRAVITY
RAMP = np.arange(100)[:, None] * [0.016, -0.016, 0]  # one step of 8 bits a row
FIFO_SRC, BURST = 0x2F, 0xA8


@pytest.fixture
def host(host_of):
    return host_of(Lis3dh(clock_error=0))


def stream(host, fifo_control=0x80):
    host.sensor.play(RAMP)
    host.set(0x24, 0x40, 0x2E, fifo_control, 0x20, 0x4F)
    host.sleep(0.01)


@pytest.mark.parametrize("bus", ["i2c", "spi"])
@pytest.mark.parametrize("span", range(4))
def test_adafruits_driver_reads_what_the_sensor_feels(host, bus, span):
    driver = adafruit.LIS3DH_I2C(host) if bus == "i2c" else adafruit.LIS3DH_SPI(host, host)
    driver.range = span
    felt = np.array([0.5, -0.9, 0.25]) * (2 << span)
    host.sensor.play([felt])
    host.sleep(0.01)
    # The driver takes 16,380 counts for 1 g where the data sheet gives 16,000.
    assert np.array(driver.acceleration) / G == pytest.approx(felt * 16_000 / 16_380, rel=0.003)
    assert (host.sensor.mode, host.sensor.amps) == ("400 Hz, 12 bits", pytest.approx(73e-6))


@pytest.mark.parametrize(("rate", "hertz"), [("1_HZ", 1), ("50_HZ", 50), ("1344_HZ", 1344)])
def test_adafruits_driver_sets_the_rate(host, rate, hertz):
    adafruit.LIS3DH_I2C(host).data_rate = getattr(adafruit, f"DATARATE_{rate}")
    before = host.sensor.produced
    host.sleep(2.0001)
    assert host.sensor.produced - before == 2 * hertz


def test_adafruits_driver_refuses_another_part_and_misses_an_absent_one(host):
    host.sensor.identity = 0x44
    with pytest.raises(RuntimeError, match="Failed to find"):
        adafruit.LIS3DH_I2C(host)
    host.sensor.present = False
    with pytest.raises(ValueError, match="No I2C device"):
        adafruit.LIS3DH_I2C(host)


@pytest.mark.parametrize(
    ("first", "fourth", "microamps", "counts"),
    [(0x07, 0, 0.5, 0), (0x4F, 0, 6, 4864), (0x47, 0, 11, 4864), (0x47, 8, 11, 4848)],
)
def test_the_mode_sets_the_current_and_the_resolution(host, first, fourth, microamps, counts):
    host.sensor.play([[0.303, 2.5, -2.5]])
    host.set(0x20, first, 0x23, fourth)
    before = host.sensor.coulombs
    host.sleep(10)
    assert host.sensor.coulombs - before == pytest.approx(10e-6 * microamps)
    x, y, z = np.frombuffer(host.get(BURST, 6), "<i2")
    assert x == counts
    assert not counts or (y >= 32512 and z == -32768)


def test_the_watermark_is_a_count_above_the_threshold(host):
    host.set(0x22, 0x04)
    stream(host, 0x80 | 3)
    seen = []
    for _ in range(5):
        seen.append((host.get(FIFO_SRC), *host.sensor.settle()))
        host.sleep(0.02)
    assert seen == [(0x20, False), (1, False), (2, False), (3, False), (0x84, True)]


def test_a_stream_that_overflows_keeps_the_newest_and_counts_the_rest(host):
    stream(host)
    host.sleep(40 * 0.02)
    assert (host.get(FIFO_SRC), host.sensor.lost) == (0xDF, 8)
    read = np.frombuffer(host.get(BURST, 6 * 32), "<i2").reshape(-1, 3)
    assert read[:, 0].tolist() == [256 * row for row in range(8, 40)]
    np.testing.assert_array_equal(host.sensor.delivered, read)
    assert host.sensor.delivered_rows.tolist() == [*range(8, 40)]
    host.get(BURST, 6)
    assert host.sensor.repeated == 1


def test_fifo_mode_stops_when_full_until_it_has_been_bypassed(host):
    stream(host, 0x40)
    host.sleep(40 * 0.02)
    host.get(BURST, 6 * 32)
    host.sleep(0.02)
    assert host.sensor.delivered_rows.tolist() == [*range(32)]
    assert (host.sensor.waiting, host.sensor.lost) == (0, 9)
    host.set(0x2E, 0, 0x2E, 0x40)
    host.sleep(0.02)
    assert host.sensor.waiting == 1


def test_without_the_fifo_a_sample_that_is_not_read_in_time_is_lost(host):
    host.set(0x20, 0x47)
    host.sleep(0.11)
    host.get(BURST, 6)
    assert (host.get(0x27), host.sensor.lost) == (0, 0)  # the firmware had not begun to read
    host.sleep(0.06)
    assert (host.get(0x27), host.sensor.lost) == (0xFF, 2)


def test_a_reset_loses_the_settings_and_the_fifo(host):
    stream(host)
    host.sleep(0.1)
    host.get(BURST, 6)
    host.sensor.reset()
    with pytest.raises(OSError, match="no acknowledge"):
        host.get(0x0F)
    host.sleep(0.005)
    assert (host.get(0x20), host.sensor.mode, host.sensor.lost) == (0x07, "powered down", 4)


@pytest.mark.parametrize(("control", "rows"), [(0x37, [0, 2, 4, 6]), (0x57, [0, 0, 1, 1])])
def test_at_another_rate_the_recording_keeps_its_pace(host, control, rows):
    stream(host)
    host.set(0x20, control)
    host.sleep(0.2)
    host.get(BURST, 24)
    assert host.sensor.delivered_rows.tolist() == rows


@pytest.mark.parametrize(("loop", "steps"), [(False, [0, 1, 2, 2, 2]), (True, [0, 1, 2, 0, 1])])
def test_a_recording_ends_on_its_last_row_or_starts_again(host, loop, steps):
    stream(host)
    host.sensor.play(RAMP[:3], loop=loop)
    host.sleep(0.1)
    host.get(BURST, 30)
    assert (host.sensor.delivered[:, 0] // 256).tolist() == steps
    assert host.sensor.delivered_rows.tolist() == [0, 1, 2, 3, 4]


def test_what_the_model_lacks_is_its_limit(host):
    with pytest.raises(EmulatorLimitError, match="lacks the motion, click"):
        adafruit.LIS3DH_I2C(host).set_tap(1, 80)


@pytest.mark.parametrize("recording", [[], [1, 2, 3], [[1, 2]], [[0, 0, np.nan]]])
def test_a_recording_of_another_shape_is_refused(recording):
    with pytest.raises(InputError, match="shape"):
        Lis3dh().play(recording)
