"""Finding, cutting, checking, caching and fetching HAPT, mostly on a tiny look-alike."""

import functools
import hashlib
import http.server
import re
import shutil
import threading
import zipfile

import numpy as np
import pytest

from hil.cli import main
from hil.data import hapt, load_dataset
from hil.data.dataset import UNSCORED
from hil.data.fetch import fetched_path
from hil.errors import InputError

COUNTS = np.random.default_rng(0).integers(-1400, 1400, (1300, 3)).astype("<i2")
STARTS = range(5, 1200, 200)  # a segment of 192 rows for each class: exactly two windows


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """One subject for each part, with digests that are worked out here by plain slicing."""
    raw = tmp_path / "HAPT" / "RawData"
    raw.mkdir(parents=True)
    rows = []
    for experiment, subject in enumerate((1, 18, 22), 1):
        np.savetxt(raw / f"acc_exp{experiment:02}_user{subject:02}.txt", COUNTS / 720)
        rows += [(experiment, subject, n, at, at + 191) for n, at in enumerate(STARTS, 1)]
        rows.append((experiment, subject, 7, 0, 1000))
    np.savetxt(raw / "labels.txt", rows, fmt="%d")
    one = b"".join(COUNTS[at + s : at + s + 128].tobytes() for at in STARTS for s in (0, 64))
    published = {
        subjects: (hashlib.sha256(one * people).hexdigest(), [2 * people] * 6)
        for subjects, people in zip(hapt.PUBLISHED, (2, 1), strict=True)
    }
    monkeypatch.setattr(hapt, "PUBLISHED", published)
    return raw.parent


def zipped(folder, nested=False):
    archive = folder.with_suffix(".zip")
    shutil.make_archive(folder, "zip", folder)
    if nested:
        inner = archive.read_bytes()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as outer:
            outer.writestr("HAPT Data Set.zip", inner)
    return archive


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_real_data_has_the_published_windows(hapt_path):
    data = load_dataset(hapt_path)
    assert [len(part) for part in data.parts.values()] == [5497, 1515, 3399]
    assert data.test.digest().startswith("2de6f9245b12a3ef")
    assert [set(part.subjects) for part in data.parts.values()] == list(map(set, hapt.SUBJECTS))


def test_the_real_recordings_run_from_the_first_standing_sample_to_the_end(hapt_path):
    data = load_dataset(hapt_path)
    recordings = data.test.recordings
    assert (len(recordings), sum(map(len, recordings))) == (18, 338_783)
    assert {it.subject for it in recordings} == set(range(22, 31))
    assert all((it.labels[:150] == hapt.STANDING).all() for it in recordings)
    assert np.array_equal(recordings[0].samples[:128], data.test.one(0))
    scored = np.concatenate([it.labels[it.labels != UNSCORED] for it in recordings])
    assert np.array_equal(scored, np.repeat(data.test.segments.labels, data.test.segments.lengths))


def test_recordings_are_checked_only_when_they_are_asked_for(folder):
    data = load_dataset(folder)
    with pytest.raises(InputError, match="its recordings differ"):
        len(data.test.recordings)


@pytest.mark.parametrize(
    "form",
    [
        lambda folder: folder,
        lambda folder: folder / "RawData",
        lambda folder: folder.parent,
        zipped,
        functools.partial(zipped, nested=True),
    ],
)
def test_every_way_of_unpacking_gives_the_same_windows(folder, form):
    data = load_dataset(form(folder))
    assert data.kind == "hapt"
    assert np.array_equal(data.test.samples[1], COUNTS[69:197])
    assert data.test.labels.tolist() == np.repeat(range(6), 2).tolist()


def test_a_second_load_reads_no_table_and_a_damaged_cache_is_remade(folder, monkeypatch, tmp_path):
    digest = load_dataset(folder).test.digest()
    with monkeypatch.context() as patch:
        patch.delattr(hapt, "_read_table")
        assert load_dataset(folder).test.digest() == digest
    (cached,) = (tmp_path / "cache").rglob("*.npz")
    content = bytearray(cached.read_bytes())
    content[len(content) // 2] ^= 1
    cached.write_bytes(content)
    assert load_dataset(folder).test.digest() == digest


def test_one_edited_value_is_refused_even_after_a_cached_load(folder):
    load_dataset(folder)
    edited = COUNTS.copy()
    edited[100, 0] += 1
    np.savetxt(folder / "RawData/acc_exp03_user22.txt", edited / 720, fmt="%.9f")
    with pytest.raises(InputError, match="subjects 22-30 differ"):
        load_dataset(folder)


def test_a_missing_recording_and_a_cut_zip_are_named(folder):
    archive = zipped(folder)
    archive.write_bytes(archive.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"HAPT\.zip: the zip cannot be unpacked"):
        load_dataset(archive)
    (folder / "RawData/acc_exp02_user18.txt").unlink()
    with pytest.raises(InputError, match=r"acc_exp02_user18\.txt is missing"):
        load_dataset(folder)


def test_a_zip_that_python_cannot_unpack_is_named(folder):
    archive = zipped(folder)
    deflate64 = re.sub(rb"(?s)(PK\x01\x02.{6}).", b"\\1\x09", archive.read_bytes())
    archive.write_bytes(deflate64)
    with pytest.raises(InputError, match="compression method is not supported"):
        load_dataset(archive)


def test_only_what_looks_like_hapt_is_held_to_it(folder):
    (folder / "RawData/labels.txt").unlink()
    with pytest.raises(InputError, match=r"not a sound copy of HAPT: labels\.txt is missing"):
        load_dataset(folder)


def test_a_wrong_path_never_falls_back(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_dataset(tmp_path / "hapt.zip")
    with pytest.raises(InputError, match=r"it holds no \.csv"):
        load_dataset(tmp_path)


def test_giving_a_path_once_does_not_change_the_default(folder):
    load_dataset(zipped(folder))
    assert load_dataset(None).kind == "generated"
    with pytest.raises(InputError, match="hil data fetch"):
        load_dataset(None, required=True)


def test_fetch_fills_the_default_place(folder, server, capsys):
    zipped(folder, nested=True)
    assert main(["data", "fetch", "--url", f"{server}/HAPT.zip"]) == 0
    printed = capsys.readouterr().out
    assert "100%" in printed
    assert "Reyes-Ortiz" in printed
    assert load_dataset(None, required=True).kind == "hapt"


def test_fetch_takes_a_length_that_a_proxy_states_twice(folder, server, monkeypatch):
    send = http.server.SimpleHTTPRequestHandler.send_header

    def doubling(handler, key, value):
        send(handler, key, f"{value}, {value}" if key == "Content-Length" else value)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "send_header", doubling)
    zipped(folder)
    assert main(["data", "fetch", "--url", f"{server}/HAPT.zip"]) == 0


@pytest.mark.parametrize(("name", "cause"), [("absent", "404"), ("page", "not a sound copy")])
def test_a_bad_download_leaves_the_earlier_one(folder, server, capsys, name, cause):
    good = zipped(folder).read_bytes()
    fetched_path().write_bytes(good)
    (folder.parent / "page").write_text("<html>Please log in</html>")
    assert main(["data", "fetch", "--url", f"{server}/{name}"]) == InputError.exit_code
    assert cause in capsys.readouterr().err
    assert [file.read_bytes() for file in fetched_path().parent.rglob("*.zip")] == [good]
