"""The INA228 driver through the real smbus2, and its model under Adafruit's driver."""

from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hil.errors import RigError
from hil.meters import i2c
from hil.meters.checks import check_meter
from hil.meters.drivers import open_meter
from hil.meters.profile import load_profile
from hil.meters.trial import estimate
from hil.standins.ina228_model import AT_RESET, Ina228Model
from tests.support.meters import SteppedClock, plug_monitor, pulsed, steady, watch


@pytest.fixture
def clock():
    return SteppedClock()


@pytest.fixture
def plug(monkeypatch, tmp_path, clock):
    return lambda load, driver="ina228", **options: plug_monitor(
        driver, monkeypatch, tmp_path, clock, load, **options
    )


class CircuitPythonBus:
    def __init__(self, chip):
        self.chip = chip

    def try_lock(self):
        return True

    def unlock(self):
        pass

    def writeto(self, address, buffer, *, start=0, end=None):
        if data := bytes(buffer[start:end]):
            self.chip.write(address, data[0], data[1:])

    def writeto_then_readfrom(self, address, out, into, *, out_start=0, in_start=0, **ends):
        count = (ends.get("in_end") or len(into)) - in_start
        into[in_start : in_start + count] = self.chip.read(address, out[out_start], count)


@pytest.mark.parametrize("amps", [5.09e-3, 20e-6, -1e-3])
def test_adafruits_driver_and_ours_read_the_same_from_the_model(plug, clock, amps):
    adafruit_ina228 = pytest.importorskip("adafruit_ina228")
    chip = Ina228Model(clock.now, steady(amps), shunt_ohms=10, volts=3.3)
    theirs = adafruit_ina228.INA228(CircuitPythonBus(chip))
    theirs.set_calibration(10, 0.02)
    theirs.reset_accumulators()
    clock.sleep(2)
    assert theirs.shunt_voltage == pytest.approx(amps * 10, abs=312.5e-9)
    assert theirs.current == pytest.approx(amps, rel=0.002)
    their_volts, their_charge = theirs.bus_voltage, theirs.charge

    trace = watch(plug(steady(amps))[1].open(clock), clock, 2.1)
    assert trace.volts[0] == pytest.approx(their_volts)
    assert sum(trace.amps) * 0.2 == pytest.approx(their_charge, rel=0.004)
    assert fmean(trace.amps) == pytest.approx(amps, rel=0.002)


@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(slowness=st.floats(0.995, 1.005), phase=st.floats(0, 0.5))
def test_a_wearables_current_is_known_to_4_percent_without_a_zero(plug, clock, slowness, phase):
    wakes = pulsed(2e-3, width=3e-3, period=0.5, phase=phase)
    _, table = plug(lambda at: wakes(at) + 8e-6 * at, slowness=slowness)
    meter = table.open(clock)
    current = estimate([fmean(watch(meter, clock, 10.1).amps)], meter.info)
    assert abs(current.amps - 20e-6) < current.error < 0.04 * 20e-6


@pytest.mark.parametrize("amps", [0.8e-6, 20e-6, 50e-6])
def test_a_chip_that_drops_fractions_from_its_sum_gives_no_figure(plug, clock, amps):
    adapter, table = plug(steady(amps))
    chip, convert = adapter.chip, adapter.chip._convert

    def truncating(*arguments):
        convert(*arguments)
        chip._charge = int(chip._charge)

    chip._convert = truncating
    with pytest.raises(RigError, match=r"sums only \d+% of the charge"):
        watch(table.open(clock), clock, 2)


def test_a_stalled_host_loses_no_charge(plug, clock):
    meter = plug(pulsed(5e-3))[1].open(clock)
    with meter.record() as trace:
        start = clock.now()
        clock.sleep(1)
        clock.timers[0][0] += 1.3
        clock.sleep(2)
    assert trace.dark_seconds(start, clock.now(), 0.2) == 0
    assert fmean(trace.amps) == pytest.approx(62.5e-6, rel=0.01)


def test_a_sum_that_took_long_to_read_is_not_timed(plug, clock):
    adapter, table = plug(steady(4e-3))
    meter, read = table.open(clock), adapter.chip.read

    def held_up_once(*arguments):
        data, adapter.chip.read = read(*arguments), read
        clock.time += 0.04
        return data

    with meter.record() as trace:
        clock.sleep(0.17)
        adapter.chip.read = held_up_once
        clock.sleep(1)
    assert trace.amps == pytest.approx([4e-3] * len(trace.amps), rel=0.01)


@pytest.mark.parametrize(("amps", "hint"), [(30e-3, "open shunt$"), (-30e-3, "reversed")])
def test_one_clipped_pulse_is_an_overload(plug, clock, amps, hint):
    _, table = plug(pulsed(amps, width=3e-3, period=10, phase=9.4))
    with pytest.raises(RigError, match=f"overloaded.*{hint}"):
        watch(table.open(clock), clock, 1)


def test_a_supply_dip_leaves_a_gap_and_no_wrong_reading(plug, clock):
    adapter, table = plug(steady(4e-3))
    meter = table.open(clock)
    with meter.record() as trace:
        start = clock.now()
        clock.sleep(1)
        adapter.chip.power_up()
        clock.sleep(2)
    assert meter.retries == 1
    assert trace.dark_seconds(start, clock.now(), 0.2) > 0
    assert trace.amps == pytest.approx([4e-3] * len(trace.amps), rel=0.01)


def test_nacks_change_no_reading(plug, clock):
    adapter, table = plug(steady(4e-3))
    adapter.nack_rate = 0.1
    meter = table.open(clock)
    assert fmean(watch(meter, clock, 4).amps) == pytest.approx(4e-3, rel=0.001)
    assert meter.retries == adapter.nacks > 20


@pytest.mark.parametrize(("driver", "other"), [("ina226", "ina228"), ("ina228", "ina226")])
def test_one_chip_does_not_pass_for_the_other(plug, clock, driver, other):
    adapter, table = plug(steady(0), driver)
    adapter.chip = plug(steady(0), other)[0].chip
    with pytest.raises(RigError, match=driver.upper()):
        table.open(clock)


def test_a_chip_that_has_lost_its_trim_is_refused(plug, clock, monkeypatch):
    monkeypatch.setitem(AT_RESET, 0x0B, 0)
    with pytest.raises(RigError, match="factory trim"):
        plug(steady(0))[1].open(clock)


@pytest.mark.parametrize(("ohms", "remedies"), [(10, []), (0.015, ["use a larger shunt"])])
def test_the_doctor_refuses_the_breakouts_own_shunt_for_a_wearable(plug, clock, ohms, remedies):
    meter = open_meter(
        plug(steady(0), shunt_ohms=ohms)[1], clock, load_profile("msp430g2553", 16_000_000)
    )
    assert [each.remedy[:18] for each in check_meter(meter) if each.remedy] == remedies


def test_a_raspberry_pi_is_told_to_switch_i2c_on(tmp_path, monkeypatch):
    monkeypatch.setattr(i2c, "HOST_MODEL", tmp_path / "model")
    i2c.HOST_MODEL.write_bytes(b"Raspberry Pi 4 Model B Rev 1.4\0")
    with pytest.raises(RigError, match="raspi-config nonint do_i2c 0"):
        i2c.open_bus(tmp_path / "i2c-1")
