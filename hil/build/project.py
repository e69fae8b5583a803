"""What a build adds to the PlatformIO project in firmware/: the sources, the target and a hash."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from hil.build.flags import words_for
from hil.build.image import Target
from hil.build.toolchain import (
    C_FLAGS,
    COMMON_FLAGS,
    builder_checksums,
    install_toolchain,
    runtime_folders,
    tool_versions,
)
from hil.cache import cache_key, checksum, source_checksums
from hil.engine import Engine
from hil.errors import InputError

# Two sample frames must fit the firmware's queue, and the outputs one reply.
LIMITS = {"channels": 29, "state_words": 1024, "outputs": 56}
COMPILED = (".c", ".cc", ".cpp", ".cxx", ".S")
_PUNCTUATION = str.maketrans("._-+ ", "xxxxx")


@dataclass(frozen=True)
class Build:
    title: str  # for messages
    target: Target
    firmware: Path
    files: Mapping[str, str]  # of the engine or the application
    defines: Mapping[str, object]
    standalone: bool  # an application, which has a main of its own
    # The checksums of files that the compiler reads from where they lie on this computer.
    outside: Mapping[str, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not any(name.endswith(COMPILED) for name in self.files):
            raise InputError(f"{self.title} has no file to compile ({', '.join(COMPILED)})")
        for name in self.files:
            # The names reach a shell, by way of SCons.
            parts = PurePosixPath(name).parts
            if not parts or not all(
                part != ".." and part.translate(_PUNCTUATION).isalnum() for part in parts
            ):
                raise InputError(
                    f"{self.title}: the file name {name!r} must be a relative path "
                    "of letters, digits, spaces and . _ - +"
                )

    @cached_property
    def hash(self) -> str:
        """Of everything that the image depends on."""
        return cache_key(
            asdict(self.target),
            *map(dict, (self.defines, self.files, self.outside)),
            source_checksums(self.firmware, *self.firmware_parts),
            builder_checksums(self.target.isa),
            tool_versions(self.target.isa),
        )

    @property
    def firmware_parts(self) -> tuple[str, ...]:
        own = () if self.standalone else ("include", "src", f"ports/{self.target.isa}")
        return ("platformio.ini", "platform", *runtime_folders(self.target.isa), *own)

    def reading(self, paths: Iterable[str]) -> "Build":
        """The same build, with the present contents of these files in its hash."""
        outside = {**self.outside, **{path: checksum(Path(path)) for path in paths}}
        return replace(self, outside=outside)


def describe_build(engine: Engine, target: Target, firmware: Path) -> Build:
    """Of the test firmware around this engine."""
    for shape, limit in LIMITS.items():
        if not 1 <= getattr(engine, shape) <= limit:
            raise InputError(
                f"engine {engine.name!r} has {getattr(engine, shape)} {shape.replace('_', ' ')}; "
                f"the firmware takes 1 to {limit}"
            )
    defines = {
        **engine.macros,
        "HIL_CLOCK_HZ": f"{target.clock_hz:d}L",
        "HIL_BAUD": f"{target.baud:d}L",
    }
    return Build(f"engine {engine.name!r}", target, firmware, engine.files, defines, False)


def builder_settings(project: Path, target: Target, firmware: Path) -> dict[str, object]:
    """What firmware/platform/builder needs for any project. It installs the toolchain there."""
    toolchain = asdict(install_toolchain(project, target, firmware))
    del toolchain["tools"], toolchain["header_folders"]
    return toolchain | {
        "isa": target.isa,
        "defines": {"F_CPU": f"{target.clock_hz:d}L"},
        "common_flags": COMMON_FLAGS,
        "c_flags": C_FLAGS,
    }


def inputs_folder(environment: str) -> str:
    return f".pio/inputs/{environment}"


def write_inputs(build: Build, project: Path, environment: str) -> None:
    inputs = inputs_folder(environment)
    files = {f"sources/{name}": text for name, text in build.files.items()}
    compiled = sorted(name for name in build.files if name.endswith(COMPILED))
    for number, name in enumerate(compiled):
        # The compiler reads the user's flags from a file, so they never meet a shell.
        words = words_for(name, build.files, f"{inputs}/sources")
        words += ["-MD", "-MF", f"{inputs}/{number}.d"]
        files[f"{number}.flags"] = "".join(re.sub(r"(\W)", r"\\\1", word) + "\n" for word in words)
    digest = bytes.fromhex(build.hash)
    defines = {**build.defines, **build.target.defines} | {
        f"HIL_BUILD_HASH_{half}": f"{int.from_bytes(digest[4 * half :][:4], 'little'):#x}UL"
        for half in range(2)
    }
    settings = builder_settings(project, build.target, build.firmware)
    settings |= {"compiled": compiled, "standalone": build.standalone, "more_defines": defines}
    shutil.rmtree(project / inputs, ignore_errors=True)
    for name, text in {**files, "build.json": json.dumps(settings)}.items():
        (project / inputs / name).parent.mkdir(parents=True, exist_ok=True)
        (project / inputs / name).write_text(text, encoding="utf-8")
