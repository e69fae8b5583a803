"""What the makers' own sources say real hardware does, taught to the stand-ins."""

import re
import shlex
import subprocess
import time
from contextlib import ExitStack

import pytest

from hil.build.builder import build_image
from hil.build.targets import MSP430, UNO
from hil.cli import main
from hil.errors import RigError
from hil.isa.avr import uno_stand_in as uno
from hil.isa.msp430 import launchpad_stand_in as launchpad
from hil.link.client import Client
from hil.rig import host, load_rig, open_station
from hil.standins.rig import serve_rig
from tests.support.bare_metal import MSP430_ECHO, msp430_elf
from tests.support.toy_engine import toy_engine
from tests.support.usb import G2, G2ET, rig_of

CHATTY = MSP430_ECHO.replace("bis.b #1, &0x01", "bis.b #1, &0x01\n mov.b #33, &0x67")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def on_usb(usb, stack, tmp_path, monkeypatch):
    """A LaunchPad behind its probe's own driver, in place of mspdebug's `sim`."""

    def plug(usb_id):
        board = stack.enter_context(serve_rig(tmp_path, ["msp430"])).boards["msp430"]
        tty = board.link.resolve()
        usb.plug(
            usb_id, launchpad.SERIAL, ttys={0: "/dev/null", 2: tty} if usb_id == G2ET else {0: tty}
        )
        monkeypatch.setattr(host, "usb_node", lambda address: board.probe)
        (tmp_path / "libmsp430.so").touch()
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
        keys = f'port = "usb:{launchpad.SERIAL}"\nflash_program = "./mspdebug"\n'
        return board, rig_of(tmp_path, f"[boards.msp430]\n{keys}")

    return plug


def runs_after_flashing(rig, name, target):
    image = build_image(toy_engine(), target)
    with open_station(rig, name) as station:
        station.board.flash(image)
        return Client(station.board).hello().build_hash == image.build_hash


def test_mspdebug_0_26_finds_the_old_probe_by_its_serial_number(on_usb):
    board, rig = on_usb(G2)
    assert subprocess.run([board.probe, "-U", "001:001", "rf2500", "reset"]).returncode
    assert runs_after_flashing(rig, "msp430", MSP430)


def test_a_new_probes_firmware_is_found_by_the_doctor_and_updated_only_by_hand(on_usb, capsys):
    board, rig = on_usb(G2ET)
    board.outdate_probe()
    for _ in range(2):
        assert main(["doctor"]) == 6
        command = re.search(r"Run this once.*\n\s*(.*)", capsys.readouterr().out)[1]
    subprocess.run(shlex.split(command), check=True, capture_output=True)
    assert main(["doctor"]) == 0
    assert runs_after_flashing(rig, "msp430", MSP430)


def test_a_launchpad_that_prints_at_boot_is_cured_by_flashing_it(stack, tmp_path, capsys):
    served = stack.enter_context(serve_rig(tmp_path, ["msp430"]))
    board = served.boards["msp430"]
    flash = [board.probe, "sim", f"prog {msp430_elf(tmp_path, CHATTY).name}"]
    subprocess.run(flash, check=True, capture_output=True)
    board.charge()  # which brings the board up to the present
    board.unplug()
    board.plug_in()
    time.sleep(0.1)
    board.charge()
    assert main(["doctor"]) == 0
    assert "does not open (EIO)" in capsys.readouterr().out
    assert runs_after_flashing(load_rig(served.path), "msp430", MSP430)


@pytest.fixture
def old_boot_loader(monkeypatch):
    options = [option.replace("115200", "57600") for option in uno.OPTIBOOT_OPTIONS]
    monkeypatch.setattr(uno, "OPTIBOOT_OPTIONS", options)


@pytest.mark.usefixtures("old_boot_loader")
def test_a_clones_slower_boot_loader_is_found_and_remembered(stack, tmp_path, caplog):
    rig = load_rig(stack.enter_context(serve_rig(tmp_path, ["uno"])).path)
    image = build_image(toy_engine(), UNO)
    with open_station(rig, "uno") as station, caplog.at_level("INFO", "hil.wire.program"):
        for _ in range(2):
            station.board.flash(image)
        assert Client(station.board).hello().build_hash == image.build_hash
    assert re.findall(r"\* avrdude .* -b (\d+)", caplog.text) == ["115200"] * 2 + ["57600"] * 2


@pytest.mark.slow
@pytest.mark.usefixtures("old_boot_loader")
def test_a_boot_loader_at_no_rate_that_is_tried_names_the_key(stack, tmp_path):
    served = stack.enter_context(serve_rig(tmp_path, ["uno"], keys={"flash_baud": 19200}))
    with pytest.raises(RigError, match=r"no boot loader .* at 19200 baud.*flash_baud"):
        runs_after_flashing(load_rig(served.path), "uno", UNO)


def test_a_lost_reset_pulse_costs_one_attempt_of_avrdudes_ten(stack, tmp_path, caplog):
    served = stack.enter_context(serve_rig(tmp_path, ["uno"]))
    board, image = served.boards["uno"], build_image(toy_engine(), UNO)
    with open_station(load_rig(served.path), "uno") as station:
        time.sleep(1.7)  # the boot loader has gone
        board.charge()
        board.pulses_to_lose = 1
        with caplog.at_level("DEBUG", "hil.wire.program"):
            station.board.flash(image)
        assert Client(station.board).hello().build_hash == image.build_hash
    assert re.findall(r"attempt \d+ of \d+", caplog.text) == ["attempt 1 of 1"]


def test_a_slow_instrument_names_the_query_that_waited_and_the_key(stack, tmp_path, capsys):
    served = stack.enter_context(serve_rig(tmp_path, ["msp430"], meter="keysight-3446xa"))
    meter, text = served.meters["msp430"], served.path.read_text()
    meter.first_reply_seconds = 1.6
    served.path.write_text(text + "timeout_s = 0.4\n")
    assert main(["doctor"]) == 6
    assert re.search(r"not answer '\*IDN\?' within 1\.2 s.*timeout_s", capsys.readouterr().out)
    served.path.write_text(text + "timeout_s = 2\n")
    assert main(["doctor"]) == 0


def test_a_32_bit_system_is_named(monkeypatch, capsys):
    monkeypatch.setattr(host, "IS_64_BIT", False)
    assert main(["doctor", "--board", "uno"]) == 6
    assert "install a 64-bit OS" in capsys.readouterr().out


def test_a_usb_instrument_needs_libusb_and_a_udev_rule(usb, tmp_path, monkeypatch):
    usb.plug("2a8d:1301", "MY5", ttys={})
    meter = 'driver = "keysight-3446xa", measures = "chip", range_amps = 0.01, volts = 3.6'
    meter += ', resource = "USB0::10893::0x1301::MY5"'
    text = f'[boards.uno]\nport = "usb:1"\nmeter = {{ {meter} }}'
    (entry,) = rig_of(tmp_path, text).select()
    monkeypatch.setattr(host, "USB_NODES", tmp_path)
    monkeypatch.setattr("usb.backend.libusb1.get_backend", lambda: None)
    library, permission = host.check_usb_instruments(entry)
    assert "libusb" in library.remedy
    assert "60-fastgrnn-hil.rules" in permission.remedy
    monkeypatch.setattr("usb.backend.libusb1.get_backend", object)
    monkeypatch.setattr(host, "usb_node", lambda address: tmp_path)
    assert not list(host.check_usb_instruments(entry))
