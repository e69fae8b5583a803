"""How the emulator's functions are compiled."""

from pathlib import Path

from hil.emulators import line, probe, wires
from hil.machine_code import Function, cached, uncached

# The core allocates nothing and never divides by zero, so it needs no checks for either.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def internal(function: Function, **options: bool) -> Function:
    """For functions that only compiled code calls."""
    return uncached(function, no_cpython_wrapper=True, **_OPTIONS, **options)


def inlined(function: Function) -> Function:
    """For the parts of the instruction loop."""
    return internal(function, forceinline=True)


def entry_point(function: Function) -> Function:
    """For the function that Python calls: it is cached, together with all that it calls."""
    compiled = sorted(Path(__file__).parent.glob("*.py"))
    shared = (Path(str(module.__file__)) for module in (line, probe, wires))
    return cached(function, *compiled, *shared, **_OPTIONS)
