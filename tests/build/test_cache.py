"""A cached image is the one that today's files would give, and is whole."""

import json
import subprocess
from dataclasses import replace

import pytest

from hil.build.builder import build_image
from hil.build.targets import MSP430, UNO
from hil.cache import cached, sealed
from hil.errors import FirmwareError
from tests.support.firmware import on_both_chips
from tests.support.toy_engine import SOURCE, toy_engine


@on_both_chips
def test_a_header_included_by_absolute_path_is_in_the_hash(target, tmp_path, monkeypatch):
    header, inner = tmp_path / "my $config #1.h", tmp_path / "inner.h"
    header.write_text('#include "inner.h"\n')
    step = SOURCE.replace("*sample) {", "*sample) { *(volatile int16_t *)hil_model_state = GAIN;")
    engine = toy_engine(source=f'#include "{header}"\n{step}')
    images = []
    for gain in (1234, 5678):
        inner.write_text(f"#define GAIN {gain}\n")
        images.append(build_image(engine, target))
    assert images[0].build_hash != images[1].build_hash
    assert images[0].sha256 != images[1].sha256
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "run")
        assert build_image(engine, target) == images[1]
    inner.unlink()
    with pytest.raises(FirmwareError, match=r"inner\.h"):
        build_image(engine, target)


@pytest.mark.slow
def test_a_file_that_the_assembler_reads_is_in_the_hash(tmp_path):
    weights, toy = tmp_path / "weights.bin", toy_engine()
    engine = replace(toy, files={**toy.files, "weights.S": f'.incbin "{weights}"\n'})
    hashes = set()
    for content in (b"12", b"34"):
        weights.write_bytes(content)
        hashes.add(build_image(engine, UNO).build_hash)
    assert len(hashes) == 2


def test_files_are_kept_only_while_they_are_as_they_were_left(tmp_path):
    def found():
        with sealed(tmp_path / "code"):
            was_there = (tmp_path / "code/file").exists()
            (tmp_path / "code/file").write_text("right")
        return was_there

    (tmp_path / "code").mkdir()
    assert [found(), found()] == [False, True]
    (tmp_path / "code/file").write_text("wrong")
    assert [found(), found()] == [False, True]
    (tmp_path / "code.sha256").write_bytes(b"\xff")
    assert [found(), found()] == [False, True]


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "changed": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"!"),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("name", ["a.txt", "b.txt", "../key.sha256"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again_and_a_whole_one_is_not(name, damage, tmp_path, monkeypatch):
    monkeypatch.setenv("HIL_CACHE", str(tmp_path))
    made = []

    def fetch():
        def make(scratch):
            made.extend((scratch / name).write_text("10101") for name in ("a.txt", "b.txt"))

        return cached("kind", "key", ["a.txt", "b.txt"], make)

    folder = fetch()
    (folder / "flasher.log").touch()  # flashers run in an image's folder
    assert fetch() == folder
    assert len(made) == 2
    DAMAGE[damage](folder / name)
    assert [(fetch() / name).read_text() for name in ("a.txt", "b.txt")] == ["10101", "10101"]
    assert len(made) == 4


def test_every_kind_of_entry_recovers_in_a_cache_with_a_dollar_in_its_path(tmp_path, monkeypatch):
    cache = tmp_path / "$HOME ${CACHE}"
    monkeypatch.setenv("HIL_CACHE", str(cache))
    image = build_image(toy_engine(), MSP430)
    whole = {path: path.read_bytes() for path in cache.glob("*/*/*")}
    assert {path.suffix for path in whole} == {".elf", ".hex", ".json", ".a", ".o"}
    for path in whole:
        if path.name == "image.json":
            path.write_text(json.dumps(json.loads(whole[path]) | {"flash_bytes": 1}))
        elif path.suffix != ".json":
            path.write_bytes(whole[path][:200])
    assert build_image(toy_engine(), MSP430) == image
    assert image.hex.read_bytes() == whole[image.hex]
