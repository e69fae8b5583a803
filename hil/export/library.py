"""The files of an exported library: one API over the kernels of every chip."""

import re
from collections.abc import Mapping

import numpy as np

from hil.compiler import make_engine
from hil.errors import InputError
from hil.export.axes import Axes
from hil.export.rendering import MARK, render
from hil.instruction_set import built_in_targets, instruction_sets
from hil.model.model import Model
from hil.paths import FIRMWARE

DEFAULT_NAME = "fastgrnn"
ENGINE_FOLDER = "src/engine"

_COMMENT = re.compile(r"/\*.*?\*/\n", re.DOTALL)
# A library's header is on the include path of the whole project, so it must not hide these.
_TAKEN = (
    *("assert", "complex", "ctype", "errno", "fenv", "float", "inttypes", "limits", "locale"),
    *("math", "setjmp", "signal", "time", "wchar", "alloca", "endian", "features", "unistd"),
    *("arduino", "binary", "new", "pins_arduino", "msp430", "energia"),
)


def library_files(
    model: Model, name: str = DEFAULT_NAME, axes: Axes | None = None
) -> dict[str, str]:
    """By relative path. Every symbol starts with `name`, so a project may hold several models."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name):
        raise InputError(
            f"the name {name!r} prefixes C symbols: give a lower-case letter and then up to 31 "
            "lower-case letters, digits or underscores"
        )
    if name in _TAKEN or name.startswith(("std", "string")):
        raise InputError(f"the name {name!r} would hide a standard header; choose another")
    scales = model.signal.counts_per_unit
    if axes and (len(scales) != 3 or len(set(scales)) != 1):
        raise InputError("an axis map needs a model with three channels of the same scale")
    resting = np.rint(model.mean * scales).clip(-32_000, 32_000).astype(int)
    kernels = _kernels(model)
    values = {
        "model": model,
        "axes": axes,
        "kernels": kernels,
        "instruction_sets": instruction_sets(),
        "resting_counts": resting @ axes.matrix if axes else resting,
    }
    return _engine_files(kernels, name) | render("library", name, values)


def _kernels(model: Model) -> dict[str, Mapping[str, str]]:
    """The sources of each instruction set's tuned kernel, and of the portable one."""
    kernels = {
        isa.name: make_engine(model, "tuned", next(iter(isa.targets.values()))).files
        for isa in instruction_sets()
        if isa.kernel_condition != "0"
    }
    any_target = next(iter(built_in_targets().values()))
    return kernels | {"portable": make_engine(model, "portable", any_target).files}


def _engine_files(kernels: Mapping[str, Mapping[str, str]], name: str) -> dict[str, str]:
    """Both IDEs compile every source, so a kernel's own sources are empty unless it is chosen."""
    header = (FIRMWARE / "include" / "hil_model.h").read_text(encoding="utf-8")
    interface = {"hil_model.h": _COMMENT.sub("", header)}  # they are about the test firmware
    files = {}
    for kernel, sources in kernels.items():
        shared = {
            path
            for path in sources
            if all(sources[path] == other.get(path) for other in kernels.values())
        }
        paths = {
            path: f"{name}_{path if path in shared else f'{kernel}_{path}'}" for path in sources
        }
        paths["hil_model.h"] = f"{name}_engine.h"
        for path, text in {**sources, **interface}.items():
            text = _renamed(text, paths, name)
            if path not in shared and not path.endswith(".h"):
                condition = f"{name}_kernel_{kernel}".upper()
                text = f'#include "{name}_kernel.h"\n#ifdef {condition}\n{text}#endif\n'
            files[f"{ENGINE_FOLDER}/{paths[path]}"] = f"/* {MARK}. */\n{text}"
    return files


def _renamed(text: str, paths: Mapping[str, str], name: str) -> str:
    """In one pass, since the new file names hold `name`, which may itself look like a symbol."""
    pattern = r'(?<=#include ")([^"]+)|hil_(?=model|stage)'
    text = re.sub(pattern, lambda found: paths[found[1]] if found[1] else f"{name}_", text)
    return text.replace("HIL_MODEL_H", f"{name.upper()}_ENGINE_H")
