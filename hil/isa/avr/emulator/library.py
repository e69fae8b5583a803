"""Builds the C shim against the user's simavr, which is GPL-3 and so is not shipped."""

import ctypes
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from hil.cache import cache_key, cached, checksum, source_checksums
from hil.emulators import line, probe, wires
from hil.errors import MissingToolError, RigError
from hil.tools import require_program

SOURCES = Path(__file__).with_name("shim")
LIBRARY = "shim.so"
SIMAVR_HEADER = Path("/usr/include/simavr/sim_avr.h")
POWER_STATES = ("active", "idle", "power_down", "standby", "waking")
# These count only while the oscillator or the CPU's clock is off, where they dominate.
PERIPHERALS = ("adc", "watchdog", "brown_out")

CORE = np.dtype(
    [
        ("line", line.LINE),
        ("wires", wires.WIRES),
        ("probe", probe.PROBE),
        ("power_ticks", np.int64, len(POWER_STATES)),
        ("peripheral_ticks", np.int64, len(PERIPHERALS)),
        ("flash_size", np.int64),
        ("ram_start", np.int64),
        ("ram_end", np.int64),
        ("has_wires", np.int64),  # the pins and buses are the ATmega328P's
        ("fault", np.int64),  # the address of a C string that says why it has stopped, or 0
        ("fault_pc", np.int64),
        ("is_limit", np.int64),  # the fault is the emulator's, not the firmware's
        # simavr makes a wild access whether or not it reports it, so every address must exist.
        ("memory", np.uint8, 0x10000),
    ]
)


@cache
def load_shim() -> ctypes.CDLL:
    if not SIMAVR_HEADER.exists():
        raise MissingToolError("simavr", "sudo apt-get install libsimavr-dev")
    # The shim reaches into simavr's structures, so another simavr needs another build.
    inputs = source_checksums(SOURCES, "."), checksum(SIMAVR_HEADER), _shared_header()
    folder = cached("simavr", cache_key(*inputs), [LIBRARY], _compile)
    shim = ctypes.CDLL(str(folder / LIBRARY))
    pointer = shim.machine_open.restype = ctypes.c_void_p
    shim.machine_open.argtypes = [ctypes.c_char_p, ctypes.c_uint32, pointer]
    shim.machine_guard.argtypes = [pointer, ctypes.c_uint16]
    shim.machine_program.argtypes = [pointer, ctypes.c_char_p]
    shim.machine_reset.argtypes = [pointer, ctypes.c_uint32]
    shim.machine_run.argtypes = [pointer, ctypes.c_int64, pointer]
    shim.machine_close.argtypes = [pointer]
    return shim


def _shared_header() -> str:
    """The records and constants that the shim shares with Python, in C."""
    text = "".join(f"enum {{ {', '.join(it).upper()} }};\n" for it in (POWER_STATES, PERIPHERALS))
    for module in (line, wires, probe):
        numbers = {name: value for name, value in vars(module).items() if type(value) is int}
        text += "".join(f"enum {{ {name} = {value} }};\n" for name, value in numbers.items())
    records = {"line": line.LINE, "wires": wires.WIRES, "probe": probe.PROBE, "core": CORE}
    for kind, record in records.items():
        text += "typedef struct {\n"
        for name in record.names or ():
            sizes = "".join(f"[{size}]" for size in record[name].shape)
            text += f"    {name if name in records else record[name].base.name}_t {name}{sizes};\n"
        text += f"}} {kind}_t;\n"
    return text


def _compile(folder: Path) -> None:
    (folder / "shared.h").write_text(_shared_header())
    options = ["-O2", "-flto", "-Wall", "-Wextra", "-shared", "-fPIC", "-fvisibility=hidden", "-I."]
    command = [require_program("cc", "gcc"), *options, "-o", LIBRARY]
    sources = sorted(map(str, SOURCES.glob("*.c")))
    built = subprocess.run(
        [*command, *sources, "-lsimavr"], cwd=folder, capture_output=True, text=True
    )
    if built.returncode:
        raise RigError(f"the simavr shim did not build:\n{built.stderr}")
