"""Standalone applications: PlatformIO projects with a main of their own, and ELF files."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hil.build.builder import cached_image, image_of, write_products
from hil.build.elf import read_program
from hil.build.image import Image, Target
from hil.build.project import Build
from hil.build.toolchain import builder_checksums
from hil.build.user_project import Environment, environments, project_files
from hil.cache import cache_key, checksum, source_files
from hil.errors import InputError
from hil.instruction_set import built_in_targets
from hil.paths import FIRMWARE

_CLOCK = "board_build.f_cpu"
_FLASH, _RAM = "board_upload.maximum_size", "board_upload.maximum_ram_size"
_NEED_THEIR_OWN_PLATFORM = ("framework", "lib_deps", "extra_scripts", "board_build.ldscript")
# Users keep this in their projects, so every later release must run it. A copy of the build script
# would tie each of its imports to this release.
_INSTALLED_BUILDER = """\
import runpy

from hil.paths import FIRMWARE

runpy.run_path(str(FIRMWARE / "platform/builder/main.py"))
"""


def platform_files() -> dict[str, str]:
    """The offline platform, for a project's folder. It needs fastgrnn-hil to be installed."""
    files = source_files(FIRMWARE, "platform").items()
    copies = {name: path.read_text(encoding="utf-8") for name, path in files}
    return copies | {"platform/builder/main.py": _INSTALLED_BUILDER}


def environment_options(target: Target) -> dict[str, str]:
    """The keys of an [env:NAME] that builds for this target with that platform."""
    return {
        "platform": "symlink://platform",
        "custom_isa": target.isa,
        "custom_mcu": target.mcu,
        _CLOCK: f"{target.clock_hz:d}L",
        _FLASH: str(target.flash_bytes),
        _RAM: str(target.ram_bytes),
    }


def target_of(options: Environment) -> Target:
    """From `environment_options`. An application chooses its own baud rate."""
    flash, ram, clock = (_number(options, key, "platformio.ini") for key in (_FLASH, _RAM, _CLOCK))
    return Target(options["custom_isa"], options["custom_mcu"], flash, ram, clock, baud=0)


def build_application(project: Path | Mapping[str, str], target: Target) -> Image:
    """From a project's folder, from its files by relative path, or from an ELF file."""
    if isinstance(project, Path):
        return _built(project, target) if project.is_dir() else _linked(project, target)
    with TemporaryDirectory(prefix="hil-application-") as folder:
        for name, text in project.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        return _built(Path(folder), target)


def _built(folder: Path, target: Target) -> Image:
    ini = folder / "platformio.ini"
    suited = [each for each in environments(folder).values() if _is_for(each, target.mcu)]
    if not suited:
        raise InputError(
            f"{ini}: no environment is for the {target.mcu}; add one with "
            f"`board_build.mcu = {target.mcu}`"
        )
    options = suited[0]
    for key in _NEED_THEIR_OWN_PLATFORM:
        if options.get(key):
            raise InputError(
                f"{ini}: the harness cannot build a project with `{key}`; build it with `pio run` "
                "and give the ELF file, .pio/build/NAME/firmware.elf"
            )
    if _CLOCK in options:
        target = replace(target, clock_hz=_number(options, _CLOCK, ini))
    files = project_files(folder, options, engine=False)
    return image_of(Build("the application", target, FIRMWARE, files, {}, standalone=True))


def _linked(elf: Path, target: Target) -> Image:
    program = read_program(elf)
    name = f"\0{target.mcu}\0".encode()
    if program.isa != target.isa or (program.chip_note and name not in program.chip_note):
        raise InputError(f"{elf}: it was built for another chip than the {target.mcu}")
    key = cache_key(checksum(elf), asdict(target), builder_checksums(target.isa))
    return cached_image(key, target, partial(write_products, elf, str(elf), target))[0]


def _is_for(options: Environment, mcu: str) -> bool:
    if named := options.get("custom_mcu") or options.get("board_build.mcu"):
        return bool(named == mcu)
    board, known = options.get("board") or "", built_in_targets()
    return mcu in board or (board in known and known[board].mcu == mcu)  # as in lpmsp430g2553


def _number(options: Environment, key: str, where: object) -> int:
    text = str(options.get(key, "")).rstrip("UL")
    if not text.isdecimal():
        raise InputError(f"{where}: {key} must be a whole number")
    return int(text)
