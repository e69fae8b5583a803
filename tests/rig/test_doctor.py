"""`hil doctor` on boards that are only ports, with an INA226 behind the real smbus2."""

import os
from pathlib import Path

import pytest

from hil.cli import main
from hil.clock import WallClock
from hil.meters import calibration
from hil.rig import host, load_rig
from tests.support.meters import plug_ina226, steady
from tests.support.usb import CH340, G2, G2ET, UNO, script

OWN_FLASHER = 'flash_command = ["./flasher", "{hex}"]\n'
MSP430 = '[boards.msp430]\nport = "usb:MINE"\n'


@pytest.fixture
def doctor(capsys, tmp_path):
    script(tmp_path / "flasher", f"touch '{tmp_path}/flashed'")

    def doctor(text=None, *options):
        if text is not None:
            Path("rig.toml").write_text(text)
        status = main(["doctor", *options])
        assert not (tmp_path / "flashed").exists()
        return status, "".join(capsys.readouterr())

    return doctor


@pytest.fixture
def ina226(monkeypatch, tmp_path):
    def plug(amps=0.0, ohms=10, **options):
        _, table = plug_ina226(monkeypatch, tmp_path, WallClock(), steady(amps), ohms, **options)
        keys = f'driver = "ina226", measures = "chip", bus = "{table.bus}", shunt_ohms = {ohms}'
        return f"meter = {{ {keys} }}\n"

    return plug


def test_with_no_rig_file_it_checks_the_emulators_and_points_out_an_unused_board(usb, doctor):
    usb.plug(UNO, "MINE")
    status, said = doctor(None, "--board", "uno")
    assert status == 0
    assert "with modelled power" in said
    assert "unused: uno at usb:MINE" in said


def test_a_sound_rig_shows_tools_port_and_that_power_tests_skip(usb, doctor):
    usb.plug(UNO, "MINE")
    status, said = doctor('[boards.uno]\nport = "usb:MINE"')
    assert status == 0
    for words in ("avr-gcc", "revision r3, 115200 baud", "power tests skip", "Ready to run"):
        assert words in said
    assert said.split("flashed by avrdude ")[1][0].isdigit()


def test_every_fault_is_shown_at_once(doctor, ina226):
    status, said = doctor(MSP430 + ina226(address=0x44))
    assert status == 6
    assert "no serial port at usb:MINE" in said
    assert "0x40 does not answer" in said
    assert "2 to fix" in said


def test_a_tilde_without_its_slash_is_named_like_any_wrong_path(usb, doctor):
    usb.plug(G2, "MINE")
    status, said = doctor(None, "--rig", "~rigs/lab.toml")
    assert (status, "~rigs/lab.toml: No such file" in said) == (4, True)
    status, said = doctor(MSP430.replace("usb:MINE", "~ports/msp430"))
    assert (status, "~ports/msp430; plug it in" in said) == (6, True)
    status, said = doctor(MSP430 + 'flash_program = "~tools/mspdebug"')
    assert (status, "~tools/mspdebug is not an executable" in said) == (6, True)


def test_a_missing_tool_comes_with_the_command_that_installs_it(usb, doctor, monkeypatch):
    usb.plug(G2, "MINE")
    monkeypatch.setenv("PATH", "")
    status, said = doctor(MSP430)
    assert status == 6
    assert "sudo apt-get install mspdebug" in said


def test_the_old_launchpad_needs_its_usb_node_and_9600_baud(usb, doctor, monkeypatch, tmp_path):
    usb.plug(G2, "MINE")
    monkeypatch.setattr(host, "USB_NODES", tmp_path)
    monkeypatch.setattr(host, "MODEM_MANAGER", tmp_path)
    assert "set baud = 9600" in doctor(MSP430 + "baud = 115200")[1]
    status, said = doctor(MSP430)
    assert status == 6
    assert "no permission to use the probe" in said
    assert "60-fastgrnn-hil.rules" in said
    os.renames(script(tmp_path / "node", ""), tmp_path / "001" / "001")
    status, said = doctor(MSP430)
    assert status == 0
    assert "ModemManager may probe" in said


@pytest.mark.parametrize(
    ("volts", "keys", "remedy"),
    [
        (3.3, "", "set clock_mhz = 8"),
        (3.3, "clock_mhz = 8\n", None),
        (3.6, "", None),
        (5.0, "", "lower the supply at once"),
    ],
)
def test_the_rail_behind_the_shunt_is_held_against_the_clock(
    usb, doctor, ina226, volts, keys, remedy
):
    usb.plug(G2ET, "MINE")
    status, said = doctor(MSP430 + OWN_FLASHER + keys + ina226(volts=volts))
    assert status == (6 if remedy else 0)
    assert (remedy or "Ready to run") in said


def test_the_common_modules_shunt_is_too_small_for_the_msp430(usb, doctor, ina226):
    usb.plug(G2, "MINE")
    status, said = doctor(MSP430 + OWN_FLASHER + ina226(ohms=0.1, volts=3.6))
    assert status == 6
    assert "use a larger shunt" in said


def test_a_misspelt_budget_is_found_before_the_night(doctor):
    status, said = doctor(MSP430 + "budgets.power_idle_mv = { max = 1 }")
    assert status == 4
    assert "did you mean 'power_idle_mw'" in said


def test_zeroing_is_guided_and_shows_from_then_on(usb, doctor, ina226, monkeypatch):
    usb.plug(G2, "MINE")
    text, steps = MSP430 + OWN_FLASHER + ina226(12e-6, volts=3.6), []
    monkeypatch.setattr(calibration, "SECONDS", 1.0)
    monkeypatch.setattr("builtins.input", steps.append)
    assert "not zeroed" in doctor(text)[1]
    assert doctor(text, "--zero")[0] == 0
    assert ["Disconnect" in step for step in steps] == [True, False]
    assert ": 12 µA at 3.60 V" in doctor(text)[1]


def test_a_first_rig_file_names_each_board_but_leaves_a_doubtful_one_out(usb, doctor):
    usb.plug(UNO, 'quote " in it', "1-1")
    usb.plug(G2, "OLD", "1-2")
    usb.plug(G2ET, "NEW", "1-3")
    usb.plug(CH340, None, "1-4")
    usb.plug("0403:6001", "PRINTER", "1-5")
    assert doctor(None, "--write-rig")[0] == 0
    written = Path("rig.toml").read_text()
    boards = load_rig(Path("rig.toml")).boards
    assert {name: (board.table.port, board.revision.name) for name, board in boards.items()} == {
        "uno": ('usb:quote " in it', "r3"),
        "msp430": ("usb:OLD", "g2"),
        "msp430-2": ("usb:NEW", "g2et"),
    }
    assert '# port = "usb-port:1-4"' in written
    assert doctor(None, "--write-rig")[0] == 4
    assert Path("rig.toml").read_text() == written


def test_no_rig_file_is_written_for_no_board(doctor):
    assert doctor(None, "--write-rig")[0] == 6
    assert not Path("rig.toml").exists()


@pytest.mark.parametrize(
    ("usb_id", "sensor", "status", "words"),
    [
        (G2, 'type = "lis3dh"', 0, "1.71 to 3.6 V, and the rail is 3.60 V"),
        (G2, 'type = "mpu6050"', 6, "2.375 to 3.46 V, but the rail is 3.60 V"),
        (G2ET, 'type = "mpu6050"', 0, "the rail is 3.30 V"),
        (UNO, 'type = "lis3dh"', 6, "level_shifted = true"),
        (UNO, 'type = "lis3dh", level_shifted = true', 0, "behind a regulator"),
    ],
)
def test_a_sensors_supply_range_is_held_against_the_rail(
    usb, doctor, usb_id, sensor, status, words
):
    usb.plug(usb_id, "MINE")
    board = MSP430.replace("msp430", "uno") if usb_id == UNO else MSP430
    found, said = doctor(f"{board}{OWN_FLASHER}sensor = {{ {sensor} }}")
    assert (found, words in said, "no standalone power" in said) == (status, True, True)


def test_a_meter_that_is_too_coarse_for_the_application_gets_advice(usb, doctor, ina226):
    usb.plug(G2, "MINE")
    status, said = doctor(MSP430 + OWN_FLASHER + 'sensor.type = "lis3dh"\n' + ina226(volts=3.6))
    assert (status, "use an INA228" in said) == (0, True)


@pytest.mark.parametrize(
    ("plugged", "words"), [(UNO, "2341:0043, not 1915:c00a"), (None, "no serial port at usb:KIT")]
)
def test_nothing_is_sent_to_a_device_that_is_no_ppk2(usb, doctor, plugged, words):
    usb.plug(G2, "MINE")
    if plugged:
        usb.plug(plugged, "KIT", "1-2")
    meter = 'meter = { driver = "ppk2", port = "usb:KIT", measures = "chip", volts = 3.6 }'
    status, said = doctor(MSP430 + OWN_FLASHER + meter)
    assert (status, words in said) == (6, True)
