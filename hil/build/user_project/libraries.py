"""The private libraries of a PlatformIO project, and which of them a build needs."""

from collections.abc import Collection, Iterable
from pathlib import Path

from pydantic import BaseModel, Field

from hil.build.user_project.files import INCLUDE, ProjectFiles, read_folder
from hil.engine import SOURCE_SUFFIXES
from hil.errors import InputError
from hil.files import read_json

_NOT_EXAMPLES = "+<*> -<example/> -<examples/> -<test/> -<tests/>"


class _Settings(BaseModel):
    flags: str | list[str] = []
    unflags: str | list[str] = []
    script: str | None = Field(None, alias="extraScript")
    chosen: str | list[str] = Field(_NOT_EXAMPLES, alias="srcFilter")
    src: str | None = Field(None, alias="srcDir")
    include: str = Field("include", alias="includeDir")


class _Manifest(BaseModel):
    name: str | None = None
    build: _Settings = _Settings.model_validate({})


class _Library:
    def __init__(self, folder: Path) -> None:
        self.manifest = folder / "library.json"
        manifest = read_json(self.manifest, _Manifest) if self.manifest.is_file() else _Manifest()
        self.name, self.settings = manifest.name or folder.name, manifest.build
        self.src = folder / (self.settings.src or ("src" if (folder / "src").is_dir() else ""))
        self.searched = [at for at in (folder / self.settings.include, self.src) if at.is_dir()]

    def holds(self, text: str) -> bool:
        sources = read_folder(self.src, self.settings.chosen, SOURCE_SUFFIXES)
        return any(text in source for source in sources.values())

    def offers(self, header: str) -> bool:
        return not header.startswith("/") and any((at / header).is_file() for at in self.searched)

    def add_to(self, found: ProjectFiles) -> None:
        if self.settings.script or self.settings.unflags:
            key = "extraScript" if self.settings.script else "unflags"
            raise InputError(f"{self.manifest}: the harness cannot apply {key}; remove it")
        found.texts |= read_folder(self.src, self.settings.chosen)
        for folder in self.searched:
            found.search(folder)
        flags = self.settings.flags
        found.add_flags(self.src, [flags] if isinstance(flags, str) else flags, self.manifest)


def add_libraries(
    found: ProjectFiles, places: Iterable[Path], ignored: Collection[str], needed_text: str | None
) -> None:
    """Those with a header that is included by now, or with this text in a source."""
    folders = (path for place in places for path in sorted(place.glob("*")) if path.is_dir())
    waiting = [library for library in map(_Library, folders) if library.name not in ignored]
    wanted = [library for library in waiting if needed_text and library.holds(needed_text)]
    while True:
        for library in wanted:
            waiting.remove(library)
            library.add_to(found)
        included = {header for text in found.texts.values() for header in INCLUDE.findall(text)}
        wanted = [library for library in waiting if any(map(library.offers, included))]
        if not wanted:
            return
