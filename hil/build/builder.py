"""Building an image with PlatformIO, once for each content."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from hil.build.dependencies import outside_files
from hil.build.elf import read_program
from hil.build.image import Image, Target
from hil.build.measure import check_tables, measure, too_big
from hil.build.project import Build, describe_build, inputs_folder, write_inputs
from hil.build.toolchain import tool_environment
from hil.cache import cached, source_files
from hil.engine import Engine
from hil.errors import FirmwareError, InputError, RigError
from hil.paths import FIRMWARE

OFFLINE = {
    "PLATFORMIO_CORE_DIR": ".pio/core",
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
}
_ENVIRONMENT = "harness"
_ELF, _HEX, _FACTS = _PRODUCTS = "firmware.elf", "firmware.hex", "image.json"
_ERROR = re.compile(r"(^|: )(fatal )?error: |: Error: |undefined reference|multiple definition")
_SUMMARY = re.compile(r"=+ \[FAILED\]")  # PlatformIO's, which names its own environment
_LOG_LINES, _LOG_BYTES = 30, 2_000
_LEAD_LINES = 5  # before the first error, so that warnings do not crowd it out


def build_image(engine: Engine, target: Target, firmware: Path = FIRMWARE) -> Image:
    """The test firmware around this engine. `firmware` may be a changed copy of the folder."""
    return image_of(describe_build(engine, target, firmware))


def image_of(build: Build) -> Image:
    """Only the compiler knows what it reads, so a build that read more is hashed and made again."""
    while True:
        image, outside = cached_image(build.hash, build.target, partial(_compile, build))
        if set(outside) <= set(build.outside):
            return image
        build = build.reading(outside)


def cached_image(key: str, target: Target, make: Callable[[Path], None]) -> tuple[Image, list[str]]:
    """With the outside files that its build read. `make` ends in `write_products`."""
    folder = cached("images", key, _PRODUCTS, make)
    facts = json.loads((folder / _FACTS).read_bytes())
    outside = facts.pop("outside")
    return Image(target, folder / _ELF, folder / _HEX, key, **facts), outside


def write_products(
    elf: Path,
    title: str,
    target: Target,
    folder: Path,
    engine_flash_bytes: int = 0,
    outside: Sequence[str] = (),
) -> None:
    program = read_program(elf)
    facts = {"engine_flash_bytes": engine_flash_bytes, "outside": outside}
    (folder / _FACTS).write_text(json.dumps(facts | measure(program, title, target)), "utf-8")
    (folder / _HEX).write_text(program.intel_hex(), "ascii")
    shutil.copyfile(elf, folder / _ELF)


def _compile(build: Build, scratch: Path) -> None:
    check_tables(build.files, build.title, build.target)
    project = scratch / "firmware"
    for name, path in source_files(build.firmware, *build.firmware_parts).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, project / name)
    write_inputs(build, project, _ENVIRONMENT)
    _run_platformio(build, project)
    if build.reading(build.outside).outside != build.outside:
        raise InputError(f"{build.title}: a header changed while it was being built; run again")
    products = project / ".pio" / "build" / _ENVIRONMENT
    engine_bytes = 0 if build.standalone else read_program(products / "engine.elf").flash_bytes
    outside = outside_files(build, project, (project / inputs_folder(_ENVIRONMENT)).glob("*.d"))
    write_products(products / _ELF, build.title, build.target, scratch, engine_bytes, outside)


def _run_platformio(build: Build, project: Path) -> None:
    run = subprocess.run(
        [sys.executable, "-m", "platformio", "run", "--silent", "-e", _ENVIRONMENT, "-t", "link"],
        cwd=project,
        env=tool_environment() | OFFLINE,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    target = build.target
    if excess := re.findall(r"region 'text': overflowed by (\d+) bytes", run.stderr):
        needed = target.flash_bytes + max(map(int, excess))
        raise too_big(build.title, target, needed, target.flash_bytes, "flash")
    if not run.returncode:
        return
    log = run.stderr.replace(f"{inputs_folder(_ENVIRONMENT)}/sources/", "")
    lines = [line for line in _SUMMARY.split(log)[0].splitlines() if not line.startswith("***")]
    first = next((at for at, line in enumerate(lines) if _ERROR.search(line)), None)
    if first is None or os.strerror(errno.ENOSPC) in log:
        raise RigError(f"the build tools failed on this computer:\n{log.strip()[-_LOG_BYTES:]}")
    shown = "\n".join(lines[max(first - _LEAD_LINES, 0) :][:_LOG_LINES])
    raise FirmwareError(f"{build.title} did not build for the {target.mcu}:\n{shown}")
