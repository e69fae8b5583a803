"""The files of an application: a PlatformIO project with a sensor's driver, a model and sleep."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hil.build.application import environment_options, platform_files
from hil.build.image import Target
from hil.errors import InputError
from hil.export.axes import STRAIGHT, Axes
from hil.export.chips import SOURCES, application_chip
from hil.export.conversion import conversion_for
from hil.export.library import DEFAULT_NAME, library_files
from hil.export.rendering import render
from hil.export.sensors import SensorDriver
from hil.export.stillness import stillness_for
from hil.files import read_text
from hil.model.file import model_text
from hil.model.model import Model

MOST_CLASSES = 31  # five pins, whose 0 means no class


def application_files(
    model: Model,
    sensor: SensorDriver,
    targets: Mapping[str, Target],
    axes: Axes = STRAIGHT,
    name: str = DEFAULT_NAME,
) -> dict[str, str]:
    """By relative path, with an environment for each of `targets`."""
    require_suitable(model, sensor)
    conversion = conversion_for(model, sensor, axes)
    values = {
        "model": model,
        "sensor": sensor,
        "conversion": conversion,
        "stillness": stillness_for(model, conversion.range_g),
        "description": f"model={model_id(model)} sensor={sensor.name} axes={conversion.axes}",
        "environments": {board: _environment(target) for board, target in targets.items()},
    }
    files = platform_files() | render("application", name, values)
    files |= _sources(SOURCES / "src", "src", sensor)
    files[f"src/{sensor.name}.c"] = read_text(SOURCES / "sensors" / f"{sensor.name}.c")
    for target in targets.values():
        files |= _sources(SOURCES / "chips" / target.mcu, f"src/{target.mcu}", sensor)
    if any(Path(path).name == f"{name}.h" for path in files if path.startswith("src/")):
        raise InputError(f"the application has a {name}.h of its own; choose another name")
    main = files["src/main.c"].replace(DEFAULT_NAME, name)
    files["src/main.c"] = main.replace(DEFAULT_NAME.upper(), name.upper())
    library = library_files(model, name).items()
    return files | {f"lib/{name}/{path}": text for path, text in library if "examples/" not in path}


def require_suitable(model: Model, sensor: SensorDriver) -> None:
    if len(model.classes) > MOST_CLASSES:
        raise InputError(
            f"the application's pins show up to {MOST_CLASSES} classes, "
            f"and the model has {len(model.classes)}"
        )
    conversion_for(model, sensor)


def sensor_off_files(application: Mapping[str, str]) -> dict[str, str]:
    """The same project, changed so that it only powers its sensor down."""
    kept = {path: text for path, text in application.items() if not path.startswith("lib/")}
    return kept | {"src/main.c": read_text(SOURCES / "sensor_off.c")}


def model_id(model: Model) -> str:
    return hashlib.sha256(model_text(model).encode()).hexdigest()[:8]


def _sources(folder: Path, place: str, sensor: SensorDriver) -> dict[str, str]:
    other_buses = {"spi", "i2c"} - {sensor.bus}
    paths = (path for path in sorted(folder.glob("*.[ch]")) if path.stem not in other_buses)
    return {f"{place}/{path.name}": read_text(path) for path in paths}


def _environment(target: Target) -> dict[str, str]:
    chip = application_chip(target.mcu)
    return environment_options(replace(target, clock_hz=chip.clock_hz)) | {
        "build_flags": f"-Isrc -Isrc/{target.mcu} -DSTATUS_BAUD={target.baud}L",
        "build_src_filter": f"+<*> -<*/> +<{target.mcu}/>",
        "monitor_speed": str(target.baud),
        "upload_command": chip.upload_command,
    }
