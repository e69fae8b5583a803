"""Damaged compiled code in the cache is made afresh."""

import os
import subprocess
import sys

import pytest

from hil.machine_code import cached

DAMAGE = {
    "emptied": lambda data: b"",
    "halved": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[:4096].ljust(len(data), b"\xcc"),
}


def test_a_function_is_kept_in_the_users_cache_and_survives_damage_to_it(tmp_path, monkeypatch):
    def double(number):
        return 2 * number

    def was_kept():
        compiled = cached(double)
        assert compiled(21) == 42
        return bool(compiled.stats.cache_hits)

    monkeypatch.setenv("HIL_CACHE", str(tmp_path))
    assert [was_kept(), was_kept()] == [False, True]
    for files in "*.nbi", "*.nbc":
        (path,) = tmp_path.rglob(files)
        path.write_bytes(DAMAGE["halved"](path.read_bytes()))
        assert [was_kept(), was_kept()] == [False, True]


@pytest.mark.parametrize(
    ("target", "files", "damage"),
    [
        ("UNO", "*.so", "overwritten"),
        pytest.param("UNO", "*.so", "halved", marks=pytest.mark.slow),
        pytest.param("MSP430", "*.nbi", "emptied", marks=pytest.mark.slow),
        pytest.param("MSP430", "*.nbc", "overwritten", marks=pytest.mark.slow),
    ],
)
def test_an_emulator_starts_from_a_damaged_cache(tmp_path, target, files, damage):
    code = f"""from hil.build.targets import {target}
from hil.emulators.chips import open_machine
open_machine({target}).run(1e-6)"""
    environment = os.environ | {"HIL_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert path.read_bytes() != damaged
