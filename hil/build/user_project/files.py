"""Collects the files and flags of a user's project, under the names that a build gives them."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from string import Template

from platformio.fs import match_src_files  # type: ignore[import-untyped]

from hil.build.flags import FILE_FLAGS, FLAGS_FILE, FOLDER_FLAGS, Flag, parse_flags
from hil.build.project import COMPILED
from hil.engine import SOURCE_SUFFIXES
from hil.errors import InputError
from hil.files import read_text

_HEADERS = tuple(suffix for suffix in SOURCE_SUFFIXES if suffix not in COMPILED)
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)', re.MULTILINE)
_ONLY_PLATFORMIO_COMPILES = (".s", ".sx", ".spp", ".SPP", ".asm", ".ASM", ".c++")


class ProjectFiles:
    def __init__(
        self, project: Path, variables: Mapping[str, Path], unflags: Sequence[str]
    ) -> None:
        self.texts: dict[Path, str] = {}
        self._project = _plain(project)
        self._variables = {"PROJECT_DIR": project, **variables}
        self._unwanted = re.compile("|".join(map(_unflag, _joined(unflags))))
        self._searched: list[Path] = []  # the include path of every source
        self._flagged: list[Path] = []  # folders that flags name
        self._flags: dict[Path, list[Flag]] = {}  # by the folder whose sources they are for
        self._outside: list[Path] = []

    def search(self, folder: Path) -> None:
        """Put the folder on the include path."""
        self._searched.append(_plain(folder))
        self.texts |= read_folder(folder, "+<*>", _HEADERS)

    def add_flags(
        self,
        folder: Path,
        lines: Sequence[str],
        where: Path,
        remedy: str = "remove it",
    ) -> None:
        """For the sources in this folder. Paths are relative to the file that has the flags."""
        words = filterfalse(self._unwanted.fullmatch, _joined(split_flags(lines, where)))
        flags = self._flags.setdefault(_plain(folder), [])
        for name, value in parse_flags(words, where, remedy):
            if name in (*FOLDER_FLAGS, *FILE_FLAGS):
                value = Template(value or "").safe_substitute(self._variables)
                path = _plain(where.parent / value)
                if "$" in value and not path.exists():
                    raise InputError(f"{where}: {name} {value}: unknown variable; {remedy}")
                if name in FOLDER_FLAGS:
                    self._flagged.append(path)
                    self.texts |= read_folder(path, "+<*>", _HEADERS)
                    value = str(path)
                elif path.is_file():  # or else the compiler looks on the include path
                    self.texts[path] = read_text(path)
                    value = str(path)
            flags.append(Flag(name, value))

    def as_files(self) -> dict[str, str]:
        self._follow_includes()
        folders = {*self._searched, *self._flagged}
        self._outside = sorted(at for at in folders if not at.is_relative_to(self._project))
        # A library's include folders are on everyone's path, as in PlatformIO.
        flags = [Flag("-I", str(at)) for at in self._searched]
        lines = {self._project: flags}
        for folder, more in self._flags.items():
            lines.setdefault(folder, []).extend(more)
        flags += [Flag("-I", str(at)) for at in self._flagged]
        return {self._name(path): text for path, text in self.texts.items()} | {
            self._name(folder / FLAGS_FILE): "".join(f"{self._renamed(flag)}\n" for flag in each)
            for folder, each in lines.items()
            if each
        }

    def _follow_includes(self) -> None:
        """For files of any suffix, and for those beside the folders that were read."""
        waiting = list(self.texts)
        for source in waiting:
            for name in INCLUDE.findall(self.texts[source]):
                places = (source.parent, *self._searched, *self._flagged)
                path = next(filter(Path.is_file, (_plain(at / name) for at in places)), source)
                if not (path in self.texts or path.suffix in COMPILED or name.startswith("/")):
                    self.texts[path] = read_text(path)
                    waiting.append(path)

    def _renamed(self, flag: Flag) -> Flag:
        path = Path(flag.value or "")
        if flag.name in FOLDER_FLAGS or (flag.name in FILE_FLAGS and path in self.texts):
            return Flag(flag.name, self._name(path))
        return flag

    def _name(self, path: Path) -> str:
        """A file of the project keeps its path. Others go under a numbered folder."""
        if path.is_relative_to(self._project):
            return path.relative_to(self._project).as_posix()
        if not any(map(path.is_relative_to, self._outside)):
            self._outside.append(path.parent)
        number, root = next(at for at in enumerate(self._outside) if path.is_relative_to(at[1]))
        return Path(f"outside{number}", path.relative_to(root)).as_posix()


def read_folder(
    folder: Path, chosen: str | Sequence[str], suffixes: Collection[str] = COMPILED
) -> dict[Path, str]:
    """The files that a PlatformIO source filter chooses."""
    paths = [_plain(folder / path) for path in match_src_files(str(folder), chosen)]
    for path in paths:
        if suffixes is COMPILED and path.suffix in _ONLY_PLATFORMIO_COMPILES:
            raise InputError(f"{path}: the harness compiles only {', '.join(COMPILED)}; rename it")
    return {path: read_text(path) for path in paths if path.suffix in suffixes}


def split_flags(lines: Sequence[str], where: Path) -> list[str]:
    if any(line.startswith("!") for line in lines):
        raise InputError(f"{where}: flags from a command are not run; write them out")
    try:
        return shlex.split(" ".join(lines))
    except ValueError as error:
        raise InputError(f"{where}: flags: {error}") from error


def _joined(words: Iterable[str]) -> list[str]:
    """With `-D X` as one word, so that build_unflags matches either spelling."""
    rest, paired = iter(words), (*FOLDER_FLAGS, *FILE_FLAGS, "-D", "-U")
    return [word + next(rest, "") if word in paired else word for word in rest]


def _unflag(word: str) -> str:
    """PlatformIO takes a macro away whatever its value."""
    if word.startswith("-D"):
        return re.escape(word.partition("=")[0]) + "(=.*)?"
    return re.escape(word)


def _plain(path: Path) -> Path:
    """Without `..`, but with its links as they are."""
    return Path(os.path.normpath(path))
