"""An instruction set's tools and runtime library, made ready for one project."""

import inspect
import os
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from hil.build.image import Target
from hil.cache import cache_key, cached, checksum, source_checksums, source_files
from hil.errors import RigError
from hil.files import point_link
from hil.instruction_set import RUNTIME_LIBRARY, TOOLS, Toolchain, instruction_set

# For all code. The stack bound follows jumps, which it could not do through a table.
COMMON_FLAGS = (
    *("-Os", "-Wall", "-Wextra", "-ffunction-sections", "-fdata-sections"),
    *("-fno-jump-tables", "-fno-common"),
)
C_FLAGS = ("-std=gnu11",)
_CXX_FLAGS = ("-std=gnu++14", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
# Variables of the user's shell that would change an image without changing its hash.
_UNHASHED = (
    *("PLATFORMIO", "SCONSFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
    *("LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS"),
)


def tool_versions(isa: str) -> dict[str, str]:
    return {"platformio": version("platformio"), **instruction_set(isa).tool_versions()}


def builder_checksums(isa: str) -> list[dict[str, str | None]]:
    """Of the Python that builds and measures an image."""
    folders = Path(__file__).parent, Path(inspect.getfile(type(instruction_set(isa)))).parent
    return [{path.name: checksum(path) for path in folder.glob("*.py")} for folder in folders]


def runtime_folders(isa: str) -> tuple[str, str]:
    """Of firmware/: the library code and headers that all chips share, and this set's own."""
    return "runtime", f"ports/{isa}/runtime"


def install_toolchain(project: Path, target: Target, firmware: Path) -> Toolchain:
    """Link the tools and the runtime into the project, and give the commands that use them."""
    toolchain = instruction_set(target.isa).toolchain(target)
    tools, headers = {**toolchain.tools, "firmware": firmware.absolute()}, []
    for folder in runtime_folders(target.isa):
        headers += ["-isystem", f"{TOOLS}/firmware/{folder}/include"]
    chip_flags, cxx_flags = [*headers, *toolchain.chip_flags], [*_CXX_FLAGS, *toolchain.cxx_flags]
    toolchain = replace(toolchain, tools=tools, chip_flags=chip_flags, cxx_flags=cxx_flags)
    sources = source_checksums(firmware, *runtime_folders(target.isa))
    key = cache_key(sources, chip_flags, builder_checksums(target.isa), tool_versions(target.isa))
    make = partial(_compile_runtime, toolchain, target.isa)
    library = cached("runtimes", key, ["runtime.a"], make) / "runtime.a"
    _link_tools(project, toolchain)
    point_link(project / RUNTIME_LIBRARY, library)
    return toolchain


def tool_environment() -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if not key.startswith(_UNHASHED)}
    return kept | {"LC_ALL": "C.UTF-8"}


def run_tool(command: Sequence[str | Path], folder: Path) -> None:
    run = subprocess.run(
        command, cwd=folder, env=tool_environment(), capture_output=True, text=True
    )
    if run.returncode:
        raise RigError(f"the runtime library did not build on this computer:\n{run.stderr}")


def _link_tools(project: Path, toolchain: Toolchain) -> None:
    (project / TOOLS).mkdir(parents=True, exist_ok=True)
    for name, path in toolchain.tools.items():
        point_link(project / TOOLS / name, path)


def _compile_runtime(toolchain: Toolchain, isa: str, scratch: Path) -> None:
    _link_tools(scratch, toolchain)
    commands = {
        ".S": [*toolchain.c],
        ".c": [*toolchain.c, *COMMON_FLAGS, *C_FLAGS],
        ".cpp": [*toolchain.cxx, *COMMON_FLAGS, *toolchain.cxx_flags],
    }
    objects = []
    for name, path in source_files(toolchain.tools["firmware"], *runtime_folders(isa)).items():
        if path.suffix in commands:
            objects.append(f"{path.name}.o")
            rest = ["-c", "-o", objects[-1], f"{TOOLS}/firmware/{name}"]
            run_tool([*commands[path.suffix], *toolchain.chip_flags, *rest], scratch)
    run_tool([*toolchain.archive, "rcs", "runtime.a", *objects], scratch)
