"""The checks and trials of a real board, on virtual time and then against stand-ins."""

from dataclasses import replace

import numpy as np
import pytest

from hil.bench.standalone import hardware
from hil.bench.standalone.application import sensor_off_image
from hil.bench.standalone.emulation import Scenario, emulate
from hil.bench.standalone.hardware import run_on_hardware
from hil.errors import FirmwareError, InstrumentError, RigError
from hil.meters.modelled import modelled_meter
from hil.rig import Station
from hil.standins.rig import serve_rig
from tests.support.application import STANDING, built, device, entry, walking
from tests.support.running import call_harness


def on_the_rig(running, meters=(), app=None, emulation=None):
    running.machine.load(running.app.image.elf)
    station = Station(entry("msp430"), running.board, list(meters))
    return run_on_hardware(station, app or running.app, emulation)


def chip_meter(running, gain=1):
    """It sees the chip alone."""

    def seconds():
        return {state: gain * time for state, time in running.machine.power_seconds().items()}

    profile = entry("msp430").board_type.profile_at(8_000_000).at(8_000_000, 3.0)
    return modelled_meter(profile, running.board.clock, seconds)


def emulated(sensor):
    motion = Scenario(50, STANDING, walking(2), ())
    return emulate(built("msp430", sensor), entry("msp430"), 3.0, motion)


def test_trials_span_many_wake_ups_of_an_application_that_classifies():
    running, emulation = device("msp430", "lis3dh"), emulated("lis3dh")
    trials = on_the_rig(running, [chip_meter(running), chip_meter(running)], emulation=emulation)
    assert [round(trial.seconds / emulation.wake_period_s) for trial in trials] == [60] * 3
    chip = sum(emulation.amps.values()) - emulation.amps["sensor"]
    assert [trial.readings[0].amps for trial in trials] == pytest.approx([chip] * 3, rel=0.05)


@pytest.mark.parametrize(
    ("gains", "message"),
    [((1, 10), "meters disagree on the standalone current"), ((-1,), "a probe line feeds")],
)
def test_readings_that_cannot_be_true_give_no_battery_life(gains, message):
    running = device("msp430", "lis3dh")
    with pytest.raises(InstrumentError, match=message):
        on_the_rig(running, [chip_meter(running, gain) for gain in gains])


def test_a_sensor_that_is_fed_past_the_meter_is_found():
    running = device("msp430", "mpu6050")
    with pytest.raises(InstrumentError, match="feed both from behind the meter"):
        on_the_rig(running, [chip_meter(running)], emulation=emulated("mpu6050"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda it: setattr(it.sensor, "present", False), "finds no MPU-6050 on I2C"),
        (lambda it: setattr(it.sensor, "identity", 0x70), "reads 0x70, and that of a real"),
        (lambda it: it.play(STANDING * 1.4, 50), "reads 1.42 g, where a sensor at rest"),
        (lambda it: it.play(np.array([[0, 0, 1.0]]), 50), 'set axes = "z,x,y"'),
        (lambda it: it.play(walking(60) * [1, 1, 0.1], 50), "keep the (sensor|rig) still"),
    ],
    ids=["missing", "another chip", "not 1 g", "lying flat", "shaken"],
)
def test_a_fault_of_the_rig_is_named(spoil, message):
    running = device("msp430", "mpu6050")
    spoil(running)
    with pytest.raises(RigError, match=message):
        on_the_rig(running)


def test_another_build_is_refused():
    running = device("msp430", "lis3dh")
    with pytest.raises(RigError, match="another build"):
        on_the_rig(running, app=replace(running.app, build=1))


@pytest.mark.parametrize(
    ("mishap", "error", "message"),
    [
        (lambda it: it.sensor.overflow(), FirmwareError, "drops samples: .* FIFO overflowed"),
        (lambda it: it.machine.reset(), FirmwareError, "restarted"),
        (lambda it: it.sensor.reset(), RigError, "stopped giving samples"),
        (lambda it: it.play(walking(0.5), 50), RigError, "the sensor was moved"),
    ],
    ids=["overflow", "chip resets", "sensor resets", "bumped"],
)
def test_a_mishap_during_the_trials_is_found(mishap, error, message):
    running = device("msp430", "lis3dh")
    with running.board.clock.every(9, lambda: mishap(running)), pytest.raises(error, match=message):
        on_the_rig(running)


def test_the_sensor_is_left_powered_down():
    running = device("msp430", "mpu6050")
    assert running.start()
    running.machine.load(sensor_off_image(entry("msp430").target, running.app.sensor).elf)
    running.run(2)
    assert running.sensor.amps == pytest.approx(5e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "sensor", "meter", "milliwatts"),
    [("msp430", "lis3dh", "ina228", (0.06, 0.08)), ("uno", "mpu6050", "ppk2", (3, 4))],
)
def test_a_rehearsal(board, sensor, meter, milliwatts, hapt_path, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "WAKE_UPS_PER_TRIAL", 10)
    monkeypatch.setattr(hardware, "TRIAL_SECONDS", (2, 4))
    with serve_rig(tmp_path / "rig", [board], meter=meter, sensor=sensor) as rig:
        options = [f"--hil-rig={rig.path}", f"--hil-data={hapt_path}", "--hil-windows=2"]
        run = call_harness(
            tmp_path, *options, "--hil-model=wearable", "-k", "application or battery"
        )
        assert rig.boards[board].sensor.amps <= 5e-6
    assert run.code == 0, run.output
    power = run.metrics(board)["power_standalone_mw"]
    assert milliwatts[0] < power["value"] < milliwatts[1]
    assert (power["source"], "median of 3 trials" in power["note"]) == ("modelled", True)
    assert "Power trace" in (run.folder / "report.html").read_text()
