"""examples/mega_board: a further board and meter, each one file and an entry point."""

import os
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from smbus2 import smbus2

from hil.bench.session.power import check_wiring
from hil.cli import main
from hil.errors import InputError, RigError
from hil.meters.checks import check_meter
from hil.meters.drivers import open_meter
from tests.support.meters import I2cAdapter
from tests.support.power import Load
from tests.support.running import run_harness
from tests.support.usb import rig_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "mega_board"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """What pip leaves of the example, with no network."""
    declared = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]

    def install(groups=declared):
        (package := tmp_path / "site" / "hil_mega-0.dist-info").mkdir(parents=True)
        (package / "METADATA").write_text("Name: hil-mega\nVersion: 0\n")
        lines = [
            line
            for group, points in groups.items()
            for line in (f"[{group}]", *map(" = ".join, points.items()))
        ]
        (package / "entry_points.txt").write_text("\n".join(lines))
        for folder in (package.parent, EXAMPLE):
            monkeypatch.syspath_prepend(folder)
            monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    return install


class Ina219Chip:
    """The registers that the driver uses, on 0.1 Ω at 5 V."""

    def __init__(self, load):
        self.load, self.configuration = load, 0

    def write(self, _address, _register, data):
        value = int.from_bytes(data)
        self.configuration = 0x399F if value & 0x8000 else value

    def read(self, _address, register, count):
        drop = self.load.changes[-1][1] * 0.1
        bus = round((5 - drop) / 4e-3) << 3 | 2
        return [self.configuration, round(drop / 10e-6) & 0xFFFF, bus][register].to_bytes(count)


def test_the_whole_suite_passes_on_the_added_board(install, tmp_path):
    install()
    run = run_harness(tmp_path, "--board", "mega", "--hil-windows", 6)
    assert run.code == 0, run.output
    metrics = run.metrics("mega")
    assert (metrics["bit_exact_windows"]["value"], metrics["deadline_misses"]["value"]) == (6, 0)
    assert metrics["step_cycles_max"]["value"] <= metrics["step_cycles_bound"]["value"]
    power = metrics["power_active_mw"]
    assert (power["value"], power["source"]) == (pytest.approx(100), "modelled")


def test_the_doctor_knows_the_added_board_on_usb(install, usb):
    install()
    usb.plug("2341:0042", "MEGA")
    assert main(["doctor", "--write-rig"]) == 0
    assert "[boards.mega]" in Path("rig.toml").read_text()
    assert main(["doctor"]) == 0


def test_the_added_meter_is_checked_and_takes_trials(install, tmp_path, monkeypatch):
    install()
    load = Load(idle=0.055, active=0.07)
    monkeypatch.setattr(smbus2, "ioctl", I2cAdapter(Ina219Chip(load)).ioctl)
    (node := tmp_path / "i2c").touch()
    text = (EXAMPLE / "rig.example.toml").read_text().replace("/dev/i2c-1", str(node))
    (entry,) = rig_of(tmp_path, text).select()
    with closing(open_meter(*entry.table.meter, load.clock, entry.board_type.profile)) as meter:
        assert all(finding.ok for finding in check_meter(meter))
        active, idle = (trial.readings[0] for trial in check_wiring(load, [meter], load.clock))
        assert (active.amps, idle.amps) == pytest.approx((0.07, 0.055))
        assert active.volts == pytest.approx(5, abs=0.002)
        load.active = -0.07
        with pytest.raises(RigError, match="reversed"):
            check_wiring(load, [meter], load.clock)
    with pytest.raises(InputError, match="did you mean 'shunt_ohms'"):
        rig_of(tmp_path, text + "shunt_ohm = 1")


@pytest.mark.parametrize(
    ("target", "fault"), [("json:gone", "cannot load"), ("json:dump", "not a")]
)
@pytest.mark.parametrize("key", ['type = "odd"', 'meter.driver = "odd"'])
def test_a_broken_entry_point_is_named(install, tmp_path, target, fault, key):
    install({f"fastgrnn_hil.{group}": {"odd": target} for group in ("boards", "meters")})
    with pytest.raises(InputError, match=fault):
        rig_of(tmp_path, f'[boards.uno]\nport = "usb:1"\n{key}')
