"""A user's own PlatformIO project as the files of a build."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformio.exception import PlatformioException  # type: ignore[import-untyped]
from platformio.project.config import ProjectConfig  # type: ignore[import-untyped]

from hil.build.user_project.files import ProjectFiles, read_folder, split_flags
from hil.build.user_project.libraries import add_libraries
from hil.errors import InputError
from hil.files import read_text, unknown
from hil.paths import user_path

Environment = Mapping[str, Any]  # of one environment, with the project's folders

OWN_ENVIRONMENT = "hil"
_REMEDY = f"leave it out of an [env:{OWN_ENVIRONMENT}]"
_FOLDERS = ("src_dir", "include_dir", "lib_dir")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PROGRAM = re.compile(r"\b(int\s+main|void\s+(setup|loop))\s*\([^()]*\)\s*\{")
_STEP = "hil_model_step"
# What build_unflags needs in order to take back one of the harness's own flags.
_OPPOSITES = {
    "-Os": "-O0",
    **{f"-fno-{name}": f"-f{name}" for name in ("exceptions", "rtti", "threadsafe-statics")},
}


def read_project(folder: Path, environment: str | None = None) -> dict[str, str]:
    """The sources, headers, private libraries and compiler flags, as `Engine.files`.

    The environment is by default `hil` if there is one, and else the project's default. Files that
    define main, setup or loop are left out, and so are libraries that nothing includes.
    """
    known = environments(folder)
    wanted = environment or next(iter(known))
    if wanted not in known:
        raise InputError(f"{folder / 'platformio.ini'}: {unknown('environment', wanted, [*known])}")
    files = project_files(folder, known[wanted], engine=True)
    if not any(_STEP in text for text in files.values()):
        raise InputError(
            f"{folder}: no source defines {_STEP}, other than beside main, setup or loop"
        )
    return files


def environments(folder: Path) -> dict[str, Environment]:
    """By name, with `hil` first and then the project's default ones."""
    ini = folder.absolute() / "platformio.ini"
    read_text(ini)  # PlatformIO takes a missing file for an empty one
    try:
        config = _Config(ini)
        if not (names := config.envs()):
            raise InputError(f"{ini}: it has no [env:NAME] section")
        first = [name for name in (OWN_ENVIRONMENT, *config.default_envs()) if name in names]
        return {name: config.options_of(name) for name in (*first, *names)}
    except PlatformioException as error:
        raise InputError(f"{ini}: {error}") from error


def project_files(folder: Path, options: Environment, *, engine: bool) -> dict[str, str]:
    """Of the whole program, or else of the engine in it."""
    project = folder.absolute()
    ini = project / "platformio.ini"
    if options.get("extra_scripts"):
        raise InputError(f"{ini}: extra_scripts may change the code, and is not run; {_REMEDY}")
    src, include, lib = (options[name] for name in _FOLDERS)
    unwanted = split_flags(options.get("build_unflags", []), ini)
    variables = {f"PROJECT_{name.upper()}": options[name] for name in _FOLDERS}
    found = ProjectFiles(project, variables, unwanted)
    for path, text in read_folder(src, options.get("build_src_filter") or "+<*>").items():
        if not (engine and _PROGRAM.search(_COMMENT.sub("", text))):
            found.texts[path] = text
    found.search(include)
    found.search(src)

    lines = [_OPPOSITES[flag] for flag in unwanted if flag in _OPPOSITES]
    lines += options.get("build_flags", [])
    if options.get("build_type") == "debug":
        lines += [*options.get("debug_build_flags", ["-Og"]), "-D__PLATFORMIO_BUILD_DEBUG__"]
    found.add_flags(project, lines, ini, _REMEDY)
    found.add_flags(src, options.get("build_src_flags", []), ini, _REMEDY)
    places = [*(project / user_path(at) for at in options.get("lib_extra_dirs", [])), lib]
    add_libraries(found, places, options.get("lib_ignore", []), _STEP if engine else None)
    return found.as_files()


class _Config(ProjectConfig):  # type: ignore[misc]
    """PlatformIO's own resolves paths from the working folder, which threads share."""

    def __init__(self, ini: Path) -> None:
        self._project = ini.parent
        self.BUILTIN_VARS = ProjectConfig.BUILTIN_VARS | {"PROJECT_DIR": lambda: str(ini.parent)}
        super().__init__(str(ini), parse_extra=False)
        for pattern in self.get("platformio", "extra_configs", []):
            pattern = str(user_path(pattern))
            for path in glob.glob(pattern, root_dir=ini.parent, recursive=True):  # noqa: PTH207
                self.read(str(ini.parent / path), parse_extra=False)

    def get(self, section: str, option: str, *default: object) -> Any:
        if section == "platformio" and option in _FOLDERS:
            return str(self._project / user_path(self.getraw(section, option)))
        return super().get(section, option, *default)

    def options_of(self, environment: str) -> Environment:
        section = f"env:{environment}"
        names = (
            self.resolve_renamed_option(section, name) or name for name in self.options(section)
        )
        folders = {name: Path(self.get("platformio", name)) for name in _FOLDERS}
        return {name: self.get(section, name) for name in names} | folders
