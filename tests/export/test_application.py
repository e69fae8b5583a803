"""The exported application, through each fault that it must survive."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hil.bench.standalone.reference import expected
from hil.bench.standalone.status import ApplicationState, ask_status, history_of
from hil.cli import main
from hil.data import load_dataset
from hil.data.dataset import Channel
from hil.errors import InputError
from hil.export.application import application_files
from hil.export.axes import Axes
from hil.export.conversion import conversion_for
from hil.export.rendering import render
from hil.export.sensors import LIS3DH, MPU6050, SENSORS
from hil.export.stillness import stillness_for
from hil.model.continuous_scores import score_recordings
from tests.support.application import STANDING, WEARABLE, device, walking

OUTPUTS = {"msp430": [f"P2.{n}" for n in range(1, 6)], "uno": [f"PD{n}" for n in range(3, 8)]}
on_both_boards = pytest.mark.parametrize("board", OUTPUTS)
with_both_sensors = pytest.mark.parametrize("sensor", SENSORS)


def classifying(board, sensor):
    running = device(board, sensor)
    assert running.start()
    running.run(3.5)
    assert ask_status(running.board).state == ApplicationState.CLASSIFYING
    return running


def assert_recovered(running, **counts):
    """It reads whole samples again, loses none, and is asleep nearly all of the time."""
    running.run(3)
    before, lost, totals = ask_status(running.board), running.sensor.lost, running.totals()
    running.run(2)
    after = ask_status(running.board)
    assert (after.state, running.sensor.lost) == (ApplicationState.CLASSIFYING, lost)
    assert after.samples - before.samples == pytest.approx(50 * (after.at - before.at), abs=5)
    assert [after.x, after.y, after.z] == pytest.approx(STANDING[0] * 720, abs=16)
    assert {name: getattr(after, name) for name in counts} == counts
    assert running.totals().since(totals).awake_seconds < 0.3  # mostly the status line


@on_both_boards
@with_both_sensors
def test_the_pins_follow_the_reference_through_a_refused_calibration(board, sensor):
    running = device(board, sensor)
    pins = running.machine.watch(*OUTPUTS[board])
    running.start()
    lying = np.tile([0.1, 0.75, 0.6], (200, 1))
    running.play(np.vstack([walking(2), STANDING.repeat(300, 0), walking(4), lying]), 50)
    assert running.machine.run(running.machine.now + 17).data == b""
    status = ask_status(running.board)
    conversion = conversion_for(WEARABLE, SENSORS[sensor])
    (reference,) = expected(WEARABLE, conversion, [running.sensor.delivered[: status.samples]])
    classes = reference.classes
    assert status.skipped == np.ceil(reference.skipped.sum() / 4) > 30
    changes = classes[np.flatnonzero(np.diff(classes, prepend=-1))]
    assert len(set(changes)) >= 3
    assert [value - 1 for value in pins.values if value] == changes.tolist()
    assert (status.history, status.refusals, running.sensor.lost) == (history_of(classes), 1, 0)
    assert running.app.image.static_ram_bytes + running.machine.stack_bytes <= 256


@on_both_boards
@with_both_sensors
def test_it_sleeps_while_the_sensor_is_missing_and_finds_it_later(board, sensor):
    running = device(board, sensor)
    running.sensor.present = False
    assert not running.start()
    assert running.totals().awake_seconds < 0.05
    assert ask_status(running.board).state == ApplicationState.NO_SENSOR
    running.sensor.present = True
    running.run(3)
    assert_recovered(running, restarts=0)
    running.sensor.present = False
    running.run(2)
    assert ask_status(running.board).state == ApplicationState.NO_SENSOR
    running.sensor.present = True
    assert_recovered(running, restarts=1)


@on_both_boards
@with_both_sensors
def test_it_survives_an_overflow_and_a_reset_of_the_sensor(board, sensor):
    running = classifying(board, sensor)
    running.sensor.overflow()
    assert_recovered(running, overflows=1, restarts=0)
    running.sensor.reset()
    assert_recovered(running, overflows=1, restarts=1, refusals=0)


@on_both_boards
def test_it_frees_a_stuck_bus_and_sleeps_while_it_cannot(board):
    running = classifying(board, "mpu6050")
    running.sensor.hold_sda(clocks=7)
    assert_recovered(running, restarts=1)
    running.sensor.hold_sda(clocks=None)
    before = running.totals()
    running.run(10)
    assert running.totals().since(before).awake_seconds < 0.1
    status = ask_status(running.board)
    assert (status.state, status.restarts) == (
        ApplicationState.NO_SENSOR,
        2,
    )  # so the chip never restarted


def test_the_msp430_waits_for_its_supply_and_slows_down_with_it():
    """The emulator stops a chip whose clock is too fast for its supply."""
    running = device("msp430", "lis3dh")

    def megahertz(volts, seconds):
        running.machine.set_supply(volts)
        before = running.totals()
        running.run(seconds)
        span = running.totals().since(before)
        return span.cycles / span.awake_seconds / 1e6

    running.machine.load(running.app.image.elf)
    assert megahertz(1.9, 1) < 1.5
    megahertz(3.0, 1)
    assert megahertz(3.0, 1) == pytest.approx(8)
    megahertz(2.3, 90)
    assert megahertz(1.8, 1) == pytest.approx(4)
    assert_recovered(running, restarts=0, overflows=0)


def test_steps_are_skipped_only_once_the_wearer_has_moved_and_only_while_still():
    running = classifying("msp430", "lis3dh")

    def cycles_per_sample(g):
        running.play(g, 50, loop=True)
        running.run(2)
        before = running.finish_a_wake_up()
        running.run(2)
        span = running.finish_a_wake_up().since(before)
        return span.cycles / span.now / 50

    on_a_desk, moving, still = map(cycles_per_sample, (STANDING, walking(10), STANDING))
    assert on_a_desk == pytest.approx(moving, rel=0.05)
    assert still < 0.4 * moving
    assert cycles_per_sample(walking(10)) == pytest.approx(moving, rel=0.02)


def test_only_models_of_the_data_that_the_rule_was_chosen_on_skip_steps():
    assert stillness_for(WEARABLE, 2)
    assert not stillness_for(replace(WEARABLE, origin={"data": "pumps.csv"}), 2)


def test_the_continuous_figures_hold_with_8_bits_and_skipped_steps(hapt_path):
    recordings = load_dataset(hapt_path).test.recordings
    runs = [(np.rint(it.samples / 11.52).clip(-128, 127) * 256).astype("i2") for it in recordings]
    found = expected(WEARABLE, conversion_for(WEARABLE, LIS3DH), runs)
    pairs = zip(recordings, found, strict=True)
    scores = score_recordings(((r.labels[150:], it.classes[150:]) for r, it in pairs), 6, 50)
    assert np.concatenate([it.skipped for it in found]).mean() > 0.2
    assert scores.f1 >= 0.95
    assert (scores.reaction_s(50) <= 0.5, scores.reaction_s(90) <= 1.5) == (True, True)
    assert scores.false_changes_per_min <= 1.5


def with_channels(unit, counts_per_unit, units_per_g=1.0, **signal):
    channels = tuple(Channel(name=n, unit=unit, counts_per_unit=counts_per_unit) for n in "xyz")
    return replace(
        WEARABLE,
        signal=WEARABLE.signal.model_copy(update={"channels": channels, **signal}),
        mean=WEARABLE.mean * units_per_g,
        std=WEARABLE.std * units_per_g,
    )


@pytest.mark.parametrize(
    ("unit", "counts_per_unit", "units_per_g"),
    [
        ("g", 720, 1),
        ("mg", 1, 1000),
        ("m/s^2", 100, 9.80665),
        ("m/s/s", 100, 9.80665),
        ("g", 16_384, 1),
        ("g", 30_000, 1),
    ],
)
def test_the_scale_is_right_and_c_gives_the_same_bits(unit, counts_per_unit, units_per_g, tmp_path):
    model = with_channels(unit, counts_per_unit, units_per_g)
    conversion = conversion_for(model, LIS3DH, Axes.parse("Z, -x, -y"))
    readings = np.random.default_rng(0).integers(-32_768, 32_768, (200, 3)).astype("i2")
    readings[:2] = [[-32_768] * 3, [32_767] * 3]
    exact = readings[:, [2, 0, 1]] / [16e3, -16e3, -16e3] * counts_per_unit * units_per_g
    counts = conversion.counts(readings)
    np.testing.assert_allclose(counts, exact.clip(-32_768, 32_767), rtol=0.005, atol=4)

    values = {
        "model": model,
        "sensor": LIS3DH,
        "conversion": conversion,
        "description": "",
        "stillness": None,
    }
    (tmp_path / "config.h").write_text(render("application/src", "name", values)["config.h"])
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "config.h"\nint main(void) { int16_t in[3], out[3];\n'
        "while (fread(in, 6, 1, stdin)) to_model_counts(in, out), fwrite(out, 6, 1, stdout); }"
    )
    subprocess.run(["cc", "main.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out", input=readings.tobytes()) == counts.tobytes()


def test_the_range_covers_the_training_data():
    assert conversion_for(WEARABLE, MPU6050).range_g == 2
    assert conversion_for(replace(WEARABLE, std=np.full(3, 2.0)), MPU6050).range_g == 8


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (with_channels("dps", 16), "three accelerations .* but the model takes x in dps"),
        (with_channels("g", 720, rate_hz=52), "takes 52 Hz, but the LIS3DH gives 10, 25, 50, 100"),
        (replace(WEARABLE, classes=tuple(map(str, range(32)))), "up to 31 classes"),
    ],
)
def test_a_model_that_the_sensor_cannot_feed_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        application_files(model, LIS3DH, {})


def test_a_new_export_replaces_the_model_and_keeps_the_users_edits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "--app", "lis3dh", "--name", "step"]) == 0
    source, config = Path("step-lis3dh/src/main.c"), Path("step-lis3dh/src/config.h")
    assert "step_update(" in source.read_text()
    source.write_text("mine")
    again = ["export", "--model", "wearable", "--name", "step", "--out", "step-lis3dh"]
    assert main([*again, "--app", "mpu6050"]) == 4
    assert main([*again, "--app", "lis3dh", "--axes=z,y,-x"]) == 0
    assert (source.read_text(), "axes=z,y,-x" in config.read_text()) == ("mine", True)
    assert "STEP_CONTINUOUS 1" in Path("step-lis3dh/lib/step/src/step.h").read_text()
