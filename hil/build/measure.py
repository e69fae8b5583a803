"""What a program needs of a chip, and the refusal of one that does not fit."""

import hashlib
import re
from collections.abc import Mapping

from hil.build.elf import Program
from hil.build.image import Target
from hil.errors import InputError
from hil.instruction_set import instruction_set

_LARGEST_ARRAY = 0x7FFF  # bytes; past it these compilers fail, crash or let the size wrap
_GENERATED_TABLE = re.compile(r"static IN_FLASH (\w+) \w+\[\] = \{([^}]*)\}")
_ENTRY_BYTES = {"int16_t": 2, "uint16_t": 2, "int32_t": 4, "float": 4}  # else at least 1


def measure(program: Program, title: str, target: Target) -> dict[str, str | int]:
    """Fields of its `Image`."""
    if program.flash_bytes > target.flash_bytes:
        raise too_big(title, target, program.flash_bytes, target.flash_bytes, "flash")
    stack = instruction_set(program.isa).stack_walker(program).stack_bytes()
    if (needed := program.static_ram_bytes + stack) > target.ram_bytes:
        raise too_big(title, target, needed, target.ram_bytes, f"RAM ({stack:,} for its stack)")
    return {
        "sha256": hashlib.sha256(b"".join(program.segments.values())).hexdigest(),
        "flash_bytes": program.flash_bytes,
        "static_ram_bytes": program.static_ram_bytes,
        "stack_bytes_needed": stack,
    }


def check_tables(files: Mapping[str, str], title: str, target: Target) -> None:
    """Refuse a model that is too big even to be compiled and measured."""
    tables = (found for text in files.values() for found in _GENERATED_TABLE.findall(text))
    sizes = [_ENTRY_BYTES.get(kind, 1) * (entries.count(",") + 1) for kind, entries in tables]
    if (largest := max(sizes, default=0)) <= _LARGEST_ARRAY:
        return
    if sum(sizes) > target.flash_bytes:
        raise too_big(title, target, sum(sizes), target.flash_bytes, "flash for its tables alone")
    raise too_big(title, target, largest, _LARGEST_ARRAY, "flash in one array")


def too_big(title: str, target: Target, needed: int, available: int, what: str) -> InputError:
    return InputError(
        f"{title} is too big for the {target.mcu}: the image needs {needed:,} bytes "
        f"of {what}, and {available:,} are available"
    )
