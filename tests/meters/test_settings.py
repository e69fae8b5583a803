"""The meter and supply tables as users write them, added drivers, and current profiles."""

import textwrap

import pytest

from hil.errors import InputError
from hil.figures import Source
from hil.files import StrictModel, read_toml
from hil.meters.drivers import MeterTables, SupplyTable
from hil.meters.modelled import modelled_meter
from hil.meters.profile import load_profile
from tests.support.meters import SteppedClock, watch

INA = 'driver = "ina226"\nmeasures = "chip"\nbus = 1\nshunt_ohms = 10\n'
VISA = 'resource = "TCPIP::127.0.0.1::5025::SOCKET"\n'
DMM = f'driver = "keysight-3446xa"\nmeasures = "chip"\n{VISA}range_amps = 0.01\nvolts = 3.3\n'
SMU = DMM.replace("keysight-3446xa", "keithley-2450").replace("volts = 3.3\n", "")
SUPPLY = f'[supply]\ndriver = "rigol-dp832"\n{VISA}volts = 3.3\nlimit_amps = 0.02\n'
OWN_SUPPLY = SUPPLY.replace("rigol-dp832", "scpi") + textwrap.dedent("""
    [supply.commands]
    identity = "E36312A"
    setup = ["VOLT {volts},(@{channel})", "CURR {limit_amps},(@{channel})"]
    volts_setting = "VOLT? (@{channel})"
    limit_setting = "CURR? (@{channel})"
    output_on = "OUTP 1,(@{channel})"
    output_off = "OUTP 0,(@{channel})"
    read_volts = "MEAS:VOLT? (@{channel})"
    """)


class Board(StrictModel):
    meter: MeterTables = ()
    supply: SupplyTable | None = None


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "rig.toml").write_text(text)
        return read_toml(tmp_path / "rig.toml", Board)

    return read


def test_one_or_two_meters_survive_a_round_trip(read):
    assert read(f"[meter]\n{INA}").meter[0].lock_key == "/dev/i2c-1:0x40"
    board = read(f"[[meter]]\n{INA}[[meter]]\n{DMM}{OWN_SUPPLY}")
    assert Board.model_validate_json(board.model_dump_json()) == board


def test_one_instrument_has_one_lock_however_it_is_spelt(read):
    board = read(f"[meter]\n{SMU}{SUPPLY.replace('TCPIP::', 'tcpip0::')}")
    assert board.meter[0].lock_key == board.supply.lock_key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[meter]\n{INA}adress = 0x41", "did you mean 'address'"),
        (f"[meter]\n{INA.replace('ina226', 'INA226')}", "did you mean 'ina226'"),
        (f"[meter]\n{INA.replace('= 10', '= 0')}", "shunt_ohms: .*greater than 0"),
        (f"[meter]\n{INA.replace('bus = 1', 'bus = -1')}", "bus"),
        (f"[meter]\n{INA}address = 40", "0x40 to 0x4f"),
        (f"[meter]\n{INA}shunt_tolerance = 1", "shunt_tolerance"),
        (f"[meter]\n{INA}active_amps = [0.2, 0.1]", "lowest, highest"),
        ('[meter]\ndriver = "ina226"\nbus = 1\nshunt_ohms = 1', "measures: Field required"),
        ('meter = "ina226"', "a table with a `driver`"),
        (f"[[meter]]\n{INA}[[meter]]\n{INA}", "same device"),
        (f"[[meter]]\n{INA}[[meter]]\n{DMM.replace('chip', 'board')}", "must match"),
        (f"[[meter]]\n{INA}" * 3, "at most two"),
        (f"[meter]\n{DMM.replace('0.01', '0.001')}", "one of 0.01, 0.1"),
        (f"[meter]\n{DMM.replace('volts = 3.3', '')}", "state the rail's `volts`"),
        (f"[meter]\n{DMM.replace('keysight-3446xa', 'rigol-dp832')}", "unknown driver"),
        (f"[meter]\n{DMM.replace('keysight-3446xa', 'scpi')}", "needs a `commands` table"),
        (f"[meter]\n{DMM}timeout_s = 0.2", "twice the time"),
        (SUPPLY.replace("0.02", "20"), "in amperes"),
        (f"{SUPPLY}channel = 4", "at most 3"),
        (OWN_SUPPLY.replace(".commands", ".comands"), "did you mean 'commands'"),
        (OWN_SUPPLY.replace("{limit_amps}", "3"), "must set both"),
        (OWN_SUPPLY.replace("{volts}", "{volt}"), "did you mean 'volts'"),
        (OWN_SUPPLY + 'error_query = "ERR? (@{chanel})"', "did you mean 'channel'"),
        (OWN_SUPPLY.replace('setup = ["', 'setup = ["outp 1,(@1)", "'), "output on"),
        (OWN_SUPPLY.replace('"VOLT? ', '"VOLT '), "volts_setting"),
    ],
)
def test_a_bad_table_names_its_fault(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(("clock_hz", "active"), [(16_000_000, 5.09e-3), (8_000_000, 2.3187e-3)])
def test_a_modelled_meter_reads_time_in_each_state(clock_hz, active):
    clock = SteppedClock()
    meter = modelled_meter(
        load_profile("msp430g2553", clock_hz),
        clock,
        lambda: {"active": clock.now() / 4, "lpm3": clock.now() * 3 / 4},
    )
    trace = watch(meter, clock, 1)
    assert trace.amps == pytest.approx([active / 4 + 0.593e-6] * 7, abs=0.13e-6)
    assert meter.info.source is Source.MODELLED
    assert "unconfirmed states: lpm0" in meter.info.note


def test_a_profile_names_what_it_lacks():
    with pytest.raises(InputError, match="did you mean 'atmega328p'"):
        load_profile("atmega328", 16_000_000)
    with pytest.raises(InputError, match="no state 'hibernate'"):
        load_profile("atmega328p", 16_000_000).coulombs({"hibernate": 1.0})
