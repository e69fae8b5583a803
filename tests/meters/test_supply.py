"""The supply's safety rules, through pyvisa-py against stand-ins on loopback."""

import pytest

from hil.errors import RigError
from hil.meters import supply as supply_module

pytestmark = pytest.mark.usefixtures("_short_settling")


@pytest.fixture
def _short_settling(monkeypatch):
    monkeypatch.setattr(supply_module, "SETTLE_SECONDS", 0.3)


@pytest.fixture(params=["keithley-2450", "rigol-dp832"])
def stand_in(lab, request):
    """Fresh from the factory: off, with a limit of 105 µA or 3 A."""
    instrument = lab.serve(request.param)
    instrument.model.restart()
    lab.outputs.clear()
    return instrument


def test_voltage_and_limit_are_in_place_before_the_output_goes_on(lab, stand_in):
    model, switch, seen = stand_in.model, stand_in.model.switch, []
    model.switch = lambda on: seen.append((on, model.volts, model.limit)) or switch(on)
    with lab.supply(stand_in) as supply:
        assert supply.check().ok
        assert seen == []
        supply.switch_on()
        assert supply.volts() == 3.478
    assert seen == [(True, 3.478, 0.01)]  # and it stays on: the lines are not isolated


@pytest.mark.parametrize(
    ("volts", "cause"), [(5.0, "above the board's 3.6 V"), (3.0, "from the probe's 3.6 V")]
)
def test_an_unsafe_voltage_never_reaches_the_instrument(lab, stand_in, volts, cause):
    with lab.supply(stand_in, isolated=True, volts=volts) as supply:
        assert not supply.check().ok
        with pytest.raises(RigError, match=cause):
            supply.switch_on()
    assert all(line.startswith("*") for line in stand_in.log)


def test_a_setting_that_did_not_take_keeps_the_output_off(lab, stand_in):
    stand_in.model.volts = 12.0
    stand_in.model.setter = lambda *_: lambda _: None
    with lab.supply(stand_in) as supply, pytest.raises(RigError, match="voltage of 12"):
        supply.switch_on()
    assert lab.outputs == []


@pytest.mark.parametrize(("isolated", "outputs"), [(False, [True]), (True, [True, False])])
def test_current_limit_is_a_rig_fault(lab, stand_in, isolated, outputs):
    with (
        lab.supply(stand_in, isolated, limit_amps=0.002) as supply,
        pytest.raises(RigError, match="current limit"),
    ):
        supply.switch_on()
    assert lab.outputs == outputs


def test_no_cycle_unless_the_lines_are_isolated(lab, stand_in):
    with lab.supply(stand_in) as supply:
        supply.switch_on()
        with pytest.raises(RigError, match="stays on"):
            supply.cycle()
    assert lab.outputs == [True]


def test_an_isolated_board_is_cycled_and_left_off(lab, stand_in):
    with lab.supply(stand_in, isolated=True) as supply:
        supply.switch_on()
        supply.cycle()
    assert lab.outputs == [True, False, True, False]


@pytest.mark.parametrize(("terminals", "meter"), [(2.7, None), (0.0, 2.7)])
def test_a_back_fed_rail_fails_the_cycle_and_is_powered_again(lab, stand_in, terminals, meter):
    stand_in.model.back_feed_volts = terminals
    with lab.supply(stand_in, isolated=True) as supply:
        supply.switch_on()
        with pytest.raises(RigError, match=r"stays at 2\.70 V"):
            supply.cycle(lambda: meter)
        assert lab.outputs == [True, False, True]
        stand_in.model.back_feed_volts = 0.0


def test_a_back_fed_rail_is_not_left_off_on_exit(lab, stand_in):
    stand_in.model.back_feed_volts = 2.7
    with pytest.raises(RigError, match="stays at"), lab.supply(stand_in, isolated=True) as supply:
        supply.switch_on()
    assert lab.outputs == [True, False, True]


def test_one_smu_is_meter_and_supply_on_one_connection(lab):
    stand_in = lab.serve("keithley-2450")
    with lab.supply(stand_in, limit_amps=0.05) as supply:
        supply.switch_on()
        assert lab.meter(stand_in, range_amps=0.1).volts() == 3.478
        with pytest.raises(RigError, match=r"current limit of 0\.0105"):
            lab.meter(stand_in, range_amps=0.01)
    assert stand_in.log.count("*IDN?") == 1


@pytest.mark.parametrize("driver", ["keithley-2450", "rigol-dp832"])
def test_the_last_users_settings_neither_harm_nor_starve_the_board(lab, driver):
    stand_in = lab.serve(driver)
    with lab.supply(stand_in) as supply:
        supply.switch_on()
        assert supply.volts() == 3.478
    assert stand_in.model.peak_volts == 3.478
    assert 3.478 < stand_in.model.protect_volts <= 5
    assert not stand_in.model.left_on & {"VOLT:RSEN", "TRAC:CH2", "OCP"}
    assert lab.outputs == []  # it was left on, and never went off
