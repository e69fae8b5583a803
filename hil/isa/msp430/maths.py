"""The MSP430's <math.h> functions, compiled once from the library sources in the ziglang wheel."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

from hil.build.toolchain import run_tool
from hil.cache import cache_key, cached, checksum
from hil.isa.msp430 import clang
from hil.tools import zig_folder

_IR, _OBJECT = "compiler_rt.ll", "compiler_rt.o"
# By where Zig keeps them. Its square root does not compile for a 16-bit chip; the port has one.
_IN_COMPILER_RT = "ceil cos exp exp2 fabs floor fmax fmin fmod log log10 log2 round sin tan trunc"
_IN_STD = "acos asin atan atan2 copysign cosh expm1 log1p pow sinh tanh"
_FLOAT_ONLY = ("exp", "log", "log2", "pow")  # the port has smaller ones for doubles
_OF_TWO = ("atan2", "copysign", "fmax", "fmin", "fmod", "pow")
_FILES = {"ceil": "floor_ceil", "floor": "floor_ceil"}
# Zig's reduction of angles above a million radians needs more stack than the chip has RAM.
_LARGE_ANGLES = """pub fn rem_pio2_large(_: []const f64, y: []f64, _: i32, _: i32, _: usize) i32 {
    @memset(y, @import("std").math.nan(f64));
    return 0;
}
"""
_OPTIONS = (
    "-target msp430-freestanding -O ReleaseSmall -fno-builtin -femit-llvm-ir -fno-emit-bin"
    " --cache-dir cache --global-cache-dir cache"
)
_CLANG_OPTIONS = "--target=msp430 -Os -ffunction-sections -fdata-sections -w -c"


def maths_object() -> Path:
    key = cache_key(version("ziglang"), checksum(Path(__file__)), checksum(Path(clang.__file__)))
    return cached("maths", key, [_OBJECT], _compile) / _OBJECT


def _compile(scratch: Path) -> None:
    library = zig_folder() / "lib"
    parts = scratch / "compiler_rt"
    shutil.copytree(library / parts.name, parts, copy_function=shutil.copyfile)
    (parts / "rem_pio2_large.zig").write_text(_LARGE_ANGLES, encoding="utf-8")
    # Every part imports the root file, and the whole library does not compile for this chip. So
    # a copy of the root exports our list, and nothing that the parts themselves ask for.
    exports = "".join(
        _export(name, real, suffix)
        for name in f"{_IN_COMPILER_RT} {_IN_STD}".split()
        for real, suffix in (("f32", "f"), ("f64", ""))
        if suffix or name not in _FLOAT_ONLY
    )
    root = (library / "compiler_rt.zig").read_text(encoding="utf-8")
    root = root.replace("if (!builtin.is_test) @export", "if (false) @export")
    root = re.sub(r"^comptime \{.*?^\}\n", exports, root, count=1, flags=re.DOTALL | re.MULTILINE)
    (scratch / "compiler_rt.zig").write_text(root, encoding="utf-8")
    zig, ir = zig_folder() / "zig", scratch / _IR
    run_tool([zig, "build-obj", *_OPTIONS.split(), "compiler_rt.zig"], scratch)
    ir.write_text(clang.with_exact_comparisons(ir.read_text("utf-8")), "utf-8")
    run_tool([zig, "clang", *_CLANG_OPTIONS.split(), *clang.FROM_IR, _IR], scratch)


def _export(name: str, real: str, suffix: str) -> str:
    """Weak, so that a user's own definition wins."""
    arguments = ["x", "y"] if name in _OF_TWO else ["x"]
    parameters = ", ".join(f"{argument}: {real}" for argument in arguments)
    function = f'@import("compiler_rt/{_FILES.get(name, name)}.zig").{name}_{real}'
    if name in _IN_STD.split():
        function = f"std.math.{name}"
    call = f"{function}({', '.join([real, *arguments] if name == 'pow' else arguments)})"
    if name + suffix == "log10":  # Zig's loses seven digits on subnormal doubles
        call = f"if (x < 0x1p-1022) {function}(x * 1e20) - 20 else {call}"
    return (
        f"fn c_{name}{suffix}({parameters}) callconv(.c) {real} {{ return {call}; }}\n"
        f'comptime {{ @export(&c_{name}{suffix}, .{{ .name = "{name}{suffix}", '
        ".linkage = .weak }); }\n"
    )
