"""The INA226 driver through the real smbus2, and the model that it talks to."""

import datetime
from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hil.errors import RigError
from hil.figures import Source
from hil.meters import i2c, ina226
from hil.meters.calibration import calibrate_zero
from hil.meters.checks import check_meter, rail_volts
from hil.meters.drivers import open_meter
from hil.meters.ina226_model import Ina226Model
from hil.meters.profile import load_profile
from hil.meters.zero import Zero, save_zero
from tests.support.meters import SteppedClock, plug_ina226, pulsed, steady, watch

MSP430 = load_profile("msp430g2553", 16_000_000)


@pytest.fixture
def clock():
    return SteppedClock()


@pytest.fixture
def plug(monkeypatch, tmp_path, clock):
    return lambda load, **options: plug_ina226(monkeypatch, tmp_path, clock, load, **options)


def faults(meter):
    return [finding for finding in check_meter(meter) if not finding.ok]


def test_model_follows_the_data_sheets_worked_example(clock):
    chip = Ina226Model(clock.now, steady(10.0), shunt_ohms=0.002, volts=11.98)

    def read(register):
        return int.from_bytes(chip.read(0x40, register, 2))

    assert chip.read(0x40, 0xFE, 2) == b"TI"  # the high byte first
    clock.sleep(0.003)
    assert [read(register) for register in range(5)] == [0x4127, 8000, 9584, 0, 0]
    chip.write(0x40, 5, (2560).to_bytes(2))
    clock.sleep(0.003)
    assert (read(4), read(3)) == (10000, 4792)
    assert (read(6), read(6)) == (0x0008, 0)  # only reading the flag clears it


@pytest.mark.parametrize("amps", [5.09e-3, -5.09e-3, 64e-6, -0.25e-6, 8.19e-3])
def test_reads_signed_current_and_voltage(plug, clock, amps):
    _, table = plug(steady(amps))
    trace = watch(table.open(clock), clock, 1.0)
    assert trace.amps == pytest.approx([amps] * 7)  # each result once, though polled four times
    assert trace.volts == pytest.approx([3.3] * 7)


def test_a_file_that_is_no_i2c_device_never_measures(plug, clock):
    _, table = plug(steady(0))
    assert open_meter(table, clock, MSP430).info.source is Source.MODELLED


@pytest.mark.parametrize(("maker", "die"), [(0x190F, 0), (0x4954, 0x6022), (0x5449, 0x2270)])
def test_refuses_another_chip_without_writing_to_it(plug, clock, maker, die):
    adapter, table = plug(steady(0))
    adapter.chip.registers |= {0xFE: maker, 0xFF: die, 7: 123}
    with pytest.raises(RigError, match=f"no INA226.*{maker:#06x}"):
        table.open(clock)
    assert adapter.chip.registers[7] == 123


def test_accepts_a_later_die_revision(plug, clock):
    adapter, table = plug(steady(0))
    adapter.chip.registers[0xFF] = 0x2261
    assert "INA226" in table.open(clock).info.identity


def test_wrong_address_and_missing_bus_say_how_to_mend(plug, clock, tmp_path):
    _, table = plug(steady(0), address=0x44)
    with pytest.raises(RigError, match=r"0x40 does not answer.*i2cdetect"):
        table.open(clock)
    with pytest.raises(RigError, match="modprobe i2c-dev"):
        table.model_copy(update={"bus": str(tmp_path / "absent")}).open(clock)


@pytest.mark.parametrize("amps", [9e-3, -9e-3])
def test_a_clipped_reading_is_an_overload(plug, clock, amps):
    _, table = plug(steady(amps))
    with pytest.raises(RigError, match="overloaded"):
        watch(table.open(clock), clock, 1.0)


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(slowness=st.floats(0.9, 1.1), phase=st.floats(0, 0.02))
def test_a_short_pulse_at_50_hz_does_not_alias(plug, clock, slowness, phase):
    _, table = plug(pulsed(5e-3, phase=phase), slowness=slowness)
    assert fmean(watch(table.open(clock), clock, 10).amps) == pytest.approx(62.5e-6, rel=0.004)


def test_taking_turns_with_the_bus_would_alias(plug, clock, monkeypatch):
    monkeypatch.setattr(ina226.Ina226, "WATCH_SHUNT", 0x4727)
    _, table = plug(pulsed(5e-3, phase=0.0005), slowness=2 / 2.2)
    assert abs(fmean(watch(table.open(clock), clock, 2).amps) - 62.5e-6) > 50e-6


def test_nacks_are_retried_counted_and_change_no_reading(plug, clock):
    adapter, table = plug(steady(4e-3))
    adapter.nack_rate = 0.1
    meter = table.open(clock)
    assert watch(meter, clock, 10).amps == pytest.approx([4e-3] * 71)
    assert meter.retries == adapter.nacks > 20


def test_a_meter_that_falls_silent_is_a_rig_fault(plug, clock):
    adapter, table = plug(steady(4e-3))
    meter = table.open(clock)
    with meter.record():
        adapter.nack_rate = 1
        with pytest.raises(RigError, match="does not answer"):
            clock.sleep(1)
    assert adapter.nacks == i2c.TRIES


def test_a_chip_that_never_converts_is_a_rig_fault(plug, clock):
    _, table = plug(steady(4e-3), slowness=1e6)
    with pytest.raises(RigError, match="no conversion"):
        table.open(clock).volts()


def test_settings_lost_in_a_supply_dip_are_restored(plug, clock):
    adapter, table = plug(pulsed(5e-3))
    meter = table.open(clock)
    with meter.record() as trace:
        clock.sleep(1)
        adapter.chip.power_up()
        clock.sleep(1)
    assert meter.retries == 1
    assert len(trace.amps) > 11
    assert all(60e-6 < amps < 72e-6 for amps in trace.amps)


def test_zero_is_guided_dated_subtracted_and_lowers_the_floor(plug, clock):
    _, table = plug(steady(12e-6))
    before, steps = table.open(clock).info, []
    for _ in range(2):  # the second must not be taken on top of the first
        zero = calibrate_zero(table, steps.append, clock)
    assert (zero.amps, zero.date) == (pytest.approx(12e-6), datetime.date.today())
    assert "Disconnect" in steps[0]
    assert "Connect" in steps[1]
    plug(steady(112e-6))
    meter = table.open(clock)
    assert fmean(watch(meter, clock, 1).amps) == pytest.approx(100e-6)
    assert (before.floor_amps, meter.info.floor_amps) == pytest.approx((21.25e-6, 1.25e-6))
    assert str(zero.date) in meter.info.note
    assert table.model_copy(update={"shunt_ohms": 1.0}).open(clock).info.note == "not zeroed"


@pytest.mark.parametrize(
    ("amps", "volts", "cause"), [(300e-6, 3.3, "still connected"), (0, 0, "working voltage")]
)
def test_a_bad_zero_is_not_stored(plug, clock, amps, volts, cause):
    _, table = plug(steady(amps), volts=volts)
    with pytest.raises(RigError, match=cause):
        calibrate_zero(table, print, clock)
    assert table.open(clock).zero is None


def test_an_old_zero_gets_advice_and_one_for_another_voltage_is_refused(plug, clock):
    adapter, table = plug(steady(0))
    save_zero(table.place, 10.0, Zero(amps=9e-6, volts=3.3, date=datetime.date(2020, 1, 1)))
    meter = table.open(clock)
    (finding,) = meter.checks()
    assert finding.ok
    assert "--zero" in finding.remedy
    adapter.chip.volts = 3.6
    assert not meter.checks()[0].ok
    with pytest.raises(RigError, match=r"now 3\.60 V"):
        watch(meter, clock, 1)


def test_a_zero_on_usb_outlasts_the_sag_under_load(plug, clock):
    _, table = plug(steady(0.046), shunt_ohms=1, volts=4.9)
    save_zero(table.place, 1.0, Zero(amps=0, volts=5.15, date=datetime.date.today()))
    assert watch(table.open(clock), clock, 1).amps[0] == pytest.approx(0.046)


@pytest.mark.parametrize(
    ("ohms", "volts", "remedy"),
    [(0.1, 3.3, "larger shunt"), (20, 3.3, "smaller shunt"), (10, 0, "power the board")],
)
def test_doctor_weighs_the_shunt_against_the_expected_current(plug, clock, ohms, volts, remedy):
    _, table = plug(steady(0), shunt_ohms=ohms, volts=volts)
    (fault,) = faults(open_meter(table, clock, MSP430))
    assert remedy in fault.remedy


@pytest.mark.parametrize(
    ("chip", "measures", "ohms", "volts", "rail"),
    [("msp430g2553", "chip", 10, 3.6, 3.53), ("atmega328p", "board", 1, 5, 4.93)],
)
def test_doctor_accepts_the_recommended_shunts(plug, clock, chip, measures, ohms, volts, rail):
    _, table = plug(steady(0), shunt_ohms=ohms, volts=volts)
    table = table.model_copy(update={"measures": measures})
    meter = open_meter(table, clock, load_profile(chip, 16_000_000))
    assert faults(meter) == []
    assert rail_volts(meter) == pytest.approx(rail)
