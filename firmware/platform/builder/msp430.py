"""clang and lld from the ziglang wheel, with the start-up code and helpers in ports/msp430."""

from pathlib import Path

from SCons.Script import Import

Import("env", "build")
env, build = globals()["env"], globals()["build"]

zig_folder = Path(build["zig_folder"])
chip = [
    "--target=msp430",
    "-ffreestanding",
    "-nostdinc",
    "-isystem",
    env.Dir(str(zig_folder / "lib" / "include")),
    "-isystem",
    env.Dir("$PROJECT_DIR/$PORT_DIR/runtime/include"),
]
script = env.File("$PROJECT_DIR/$PORT_DIR/runtime/memory.ld")
env.Replace(
    ZIG=env.File(str(zig_folder / "zig")),
    CC="$ZIG clang",
    CXX="$ZIG clang",
    LINK="$ZIG ld.lld",
    ASFLAGS=chip,
    RUNTIME=[env.File(build["soft_float"])],
    LINKFLAGS=[
        "-n",  # or the ELF header becomes a segment at address 0
        "--gc-sections",
        f"--defsym=__flash_bytes={build['flash_bytes']}",
        f"--defsym=__ram_bytes={build['ram_bytes']}",
        "-T",
        script,
    ],
    ALONE_FLAGS=["-e", "hil_model_step", "-u", "hil_model_reset", "-u", "hil_model_result"],
)
env.Append(CCFLAGS=chip, CXXFLAGS=["-fno-c++-static-destructors"])
