"""`hil export`, and its examples built by PlatformIO and by Arduino's builder."""

import ctypes
import shutil
import subprocess
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from hil.build.application import build_application, environment_options, platform_files
from hil.build.elf import read_program
from hil.build.targets import UNO
from hil.cli import main
from hil.compiler import make_engine
from hil.emulators.chips import open_machine
from hil.export.folder import write_library
from hil.export.library import library_files
from hil.model.file import load_model, model_path, save_model
from hil.paths import DEFAULT_MODEL
from tests.support.firmware import on_both_chips, symbol
from tests.support.kernels import for_streams, gated_model, motion, ordeal, random_model
from tests.support.manual import example, hil_commands

SHIPPED = load_model(DEFAULT_MODEL)
ARDUINO = Path("/usr/share/arduino/hardware")
WEARABLE = load_model(model_path("wearable"))
# What a sketch sees of Arduino.h.
SERIAL = """
#include <stdint.h>
struct Port {
    void begin(long), setTimeout(unsigned long), println(const char *);
    long parseInt();
} Serial;
"""


def scores_of(model, windows):
    return make_engine(model, "portable", UNO).reference(windows).outputs


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries") / "fastgrnn"
    assert main(["export", "--out", str(folder)]) == 0
    return folder


def host_library(folder, *sources):
    """As gnu89, the default of Energia's compiler."""
    options = "-std=gnu89 -Wall -Wextra -Werror -shared -fPIC -Wa,--noexecstack -o host.so"
    headers = [f"-I{path}" for path in folder.glob("*/src")]
    sources = [*sources, *folder.glob("*/src/**/*.[cS]")]
    subprocess.run(["cc", *options.split(), *headers, *sources], cwd=folder, check=True)
    return ctypes.CDLL(folder / "host.so")


def feed(function, samples):
    return [function(sample.ctypes) & 0xFF for sample in np.ascontiguousarray(samples, "i2")]


def worn(model, seed=3):
    """Standing a little askew for a calibration, and then all kinds of motion."""
    rest = np.tile(np.rint(model.mean * 720) + np.array([-40, 90, 25]), (150, 1))
    return np.concatenate([rest, *motion(seed, 8, 128, 3)]).astype("i2")


@on_both_chips
def test_the_bare_metal_example_runs_as_a_platformio_project(target):
    files = {f"lib/fastgrnn/{path}": text for path, text in library_files(SHIPPED).items()}
    files["src/main.c"] = files["lib/fastgrnn/examples/BareMetal/main.c"]
    options = "".join(f"{key} = {value}\n" for key, value in environment_options(target).items())
    files["platformio.ini"] = f"[env:mine]\n{options}build_flags = -std=gnu89 -Werror\n"
    elf = build_application(files | platform_files(), target).elf

    machine = open_machine(target)
    machine.load(elf)
    present = symbol(elf, "present").start & 0xFFFF
    machine.run(0.005)
    while machine.read(present, 1) == b"\xff":
        assert machine.cycles < 1_000_000  # too few for the portable kernel
        machine.run(machine.now + 0.002)
    sawtooth = (np.arange(128)[:, None] * 40 & 1023) - 512 + np.rint(SHIPPED.mean * 720)
    assert machine.read(present, 1)[0] == scores_of(SHIPPED, sawtooth.astype("i2")[None]).argmax()
    assert not [name for name in read_program(elf).functions if "hil_" in name or "alloc" in name]


@pytest.mark.skipif(not shutil.which("arduino-builder"), reason="apt-get install arduino-builder")
def test_the_sketch_runs_on_the_arduino_core(library, tmp_path):
    subprocess.run(
        [
            *("arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
            *("-hardware", ARDUINO, "-hardware", "/usr/share/arduino-builder"),
            *("-libraries", library.parent, "-build-path", tmp_path),
            # Debian's core does not compile with Debian's compiler without this.
            *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
            library / "examples/Classify/Classify.ino",
        ],
        check=True,
    )
    machine, windows = open_machine(replace(UNO, baud=9600)), motion(3, 8, 128, 3)
    machine.load(tmp_path / "Classify.ino.elf")
    lines = [", ".join(map(str, row)).encode() + b"\r\n" for row in windows.reshape(-1, 3)]
    machine.line.send(lines, 0.1)
    classes = [SHIPPED.classes[best] for best in scores_of(SHIPPED, windows).argmax(axis=1)]
    changes = [name for name, _ in groupby(classes)]
    assert len(changes) > 1
    assert machine.run(machine.line.free_at + 0.1).data.decode().split() == changes


def test_the_examples_compile_as_gnu89_and_gnu_plus_plus_98(library, tmp_path):
    (tmp_path / "sketch.cpp").write_text(
        SERIAL + (library / "examples/Classify/Classify.ino").read_text()
    )
    for command, source in (
        ("c++ -std=gnu++98", tmp_path / "sketch.cpp"),
        ("cc -std=gnu89", library / "examples/BareMetal/main.c"),
    ):
        options = ["-fsyntax-only", "-Wall", "-Werror", f"-I{library}/src"]
        subprocess.run([*command.split(), *options, source], check=True)


@pytest.mark.parametrize("name", ["hil", "hil_model", "my_hil_stage"])
def test_a_name_like_the_harnesss_own_symbols_gives_a_library_that_compiles(name, tmp_path):
    write_library(library_files(SHIPPED, name), tmp_path / name)
    library, window = host_library(tmp_path), motion(0, 1, SHIPPED.signal.window, 3)
    library[f"{name}_init"]()
    assert feed(library[f"{name}_update"], window[0])[-1] == scores_of(SHIPPED, window).argmax()


def test_two_models_with_awkward_names_link_into_one_host_program(tmp_path):
    other = random_model(1, 6, 2, lean=False)
    names = ['a "b" \\', "*/ ??/\n#x", "gehen ü|`", "4", "5", "6", "7"][: len(other.classes)]
    models = {"fastgrnn": SHIPPED, "other": replace(other, classes=tuple(names))}
    for name, model in models.items():
        write_library(library_files(model, name), tmp_path / name)
    (tmp_path / "names.c").write_text(
        '#include "other/src/other.h"\nconst char *names[] = OTHER_CLASS_NAMES;\n'
        "const float counts[] = OTHER_COUNTS_PER_UNIT;\n"
    )
    both = host_library(tmp_path, "names.c")
    assert [name.decode() for name in (ctypes.c_char_p * len(names)).in_dll(both, "names")] == names
    for name, model in models.items():
        windows = ordeal(0, 32, len(model.signal.channels))
        for window, wanted in zip(windows, scores_of(model, windows), strict=True):
            both[f"{name}_init"]()
            for sample in window:
                both[f"{name}_step"](sample.ctypes)
            scores = np.zeros_like(wanted)
            assert both[f"{name}_classify"](scores.ctypes) & 0xFF == wanted.argmax()
            assert scores.tolist() == wanted.tolist()


@pytest.mark.parametrize("stream", [False, True], ids=["windows", "stream"])
@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_update_follows_the_reference_of_any_cell(cell, stream, tmp_path):
    model = gated_model(cell, 2, 6, 3)
    model = for_streams(model) if stream else model
    write_library(library_files(model), tmp_path / "fastgrnn")
    program, windows = host_library(tmp_path), motion(5, 12, 32, 3)
    samples = windows.reshape(1, -1, 3)
    if stream:
        (classes,) = make_engine(model, "portable", UNO).reference(samples).classes & 0xFF
    else:
        classes = np.repeat([255, *scores_of(model, windows).argmax(axis=1)], 32)[1:-31]
    assert len(set(classes)) > 2
    program.fastgrnn_init()
    assert feed(program.fastgrnn_update, samples[0]) == classes.tolist()


def test_the_manuals_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [main(words) for words in hil_commands("export.md")] == [0, 0]
    assert Path("lib/activity/src/activity.h").is_file()
    Path("example.c").write_text(example("export.md", "c"))
    program, windows = host_library(tmp_path, "example.c"), motion(3, 8, 128, 3)
    program.start()
    held = np.repeat([255, *scores_of(SHIPPED, windows).argmax(axis=1)], 128)
    assert feed(program.on_sample, windows.reshape(-1, 3)) == held[1 : 8 * 128 + 1].tolist()


@pytest.fixture(scope="module")
def turned(tmp_path_factory):
    """The wearable model, for a sensor whose y points down."""
    folder = tmp_path_factory.mktemp("turned")
    words = ["export", "--model", "wearable", "--axes=-y,x,z", "--out", str(folder / "fastgrnn")]
    assert main(words) == 0
    return host_library(folder)


def as_turned(samples):
    return samples[:, [1, 0, 2]] * [1, -1, 1]


def test_a_stream_is_calibrated_mapped_and_never_reset(turned):
    samples = worn(WEARABLE).clip(-32_767, None)
    turned.fastgrnn_init()
    feed(turned.fastgrnn_update, samples[:201])  # a calibration forgets what came before it
    assert feed(turned.fastgrnn_calibrate, as_turned(samples[:150])) == [0] * 149 + [1]
    path = make_engine(WEARABLE, "portable", UNO).reference(
        samples[None, 150:], samples[None, :150]
    )
    assert len(set(path.classes[0])) > 2
    assert feed(turned.fastgrnn_update, as_turned(samples[150:])) == list(path.classes[0] & 0xFF)


def test_calibration_refuses_motion_and_a_wrong_mounting_and_can_be_tried_again(turned):
    rest = worn(WEARABLE)[:150]
    walking = rest + (250 * np.sin(np.arange(150) / 4)).astype("i2")[:, None]
    turned.fastgrnn_init()
    for samples, answer in ((as_turned(walking), 2), (rest, 2), (as_turned(rest), 1)):
        assert feed(turned.fastgrnn_calibrate, samples) == [0] * 149 + [answer]


def test_a_new_export_replaces_the_old_one_and_keeps_the_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export"]) == 0
    sketch, own = Path("fastgrnn/examples/Classify/Classify.ino"), Path("fastgrnn/src/engine/my.c")
    stale = Path(shutil.copy("fastgrnn/src/engine/fastgrnn_model_common.h", own.with_name("old.h")))
    for path in (sketch, own):
        path.write_text("mine")
    save_model(random_model(1, 6, 2, lean=True), Path("model.json"))
    assert main(["export", "--model", "model.json"]) == 0
    assert "FASTGRNN_CHANNELS 2" in Path("fastgrnn/src/fastgrnn.h").read_text()
    assert (sketch.read_text(), own.read_text(), stale.exists()) == ("mine", "mine", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "."], "holds something other than an export named fastgrnn"),
        (["--out", "README.md"], "holds something other"),
        (["--name", "my-model"], "prefixes C symbols"),
        (["--name", "math"], "would hide a standard header"),
        (["--name", "binary"], "would hide a standard header"),  # which Arduino.h includes
        (["--axes", "x,x,z"], "must name x, y and z once each"),
        (["--app", "lis3dhh"], "did you mean 'lis3dh'"),
        (["--app", "lis3dh", "--out", "."], "other than an application for the lis3dh"),
        (["--app", "lis3dh", "--name", "sensor"], "has a sensor.h of its own"),
        (["--model", "absent.json"], "absent.json: No such file"),
    ],
)
def test_bad_options_are_named_and_write_nothing(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("README.md").write_text("mine")
    assert main(["export", *options]) == 4
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
