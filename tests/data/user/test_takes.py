"""Folders and zips of takes, and takes within one file."""

import re
import shutil
import tomllib

import numpy as np
import pytest

from hil.cli import main
from hil.data import listing, load_dataset, load_for_model
from hil.data.dataset import UNSCORED
from hil.errors import InputError

SIDECAR = "window = 8\nstride = 4\nrate_hz = 50\n"
LABELS = ("rest", "walk")


def rows(take, count=20, end=""):
    """Each value tells its take and its row."""
    return "".join(f"{take * 100 + row}{end}\n" for row in range(count))


def named(pattern, takes=5):
    pairs = [(label, n) for label in LABELS for n in range(takes)]
    return {pattern.format(*pair): "x (LSB)\n" + rows(at) for at, pair in enumerate(pairs)}


def takes_by_part(data):
    for part in data.parts.values():
        assert (np.diff(part.samples[..., 0]) == 1).all()
    return [sorted(set(part.samples[:, 0, 0] // 100)) for part in data.parts.values()]


HELD_OUT = [[0, 1, 2, 5, 6, 7], [3, 8], [4, 9]]


@pytest.mark.parametrize("pattern", ["{}.{}.csv", "{}/{}.txt", "{}.{}/Raw Data.csv"])
@pytest.mark.parametrize("zipped", [None, "its files", "itself"])
def test_names_give_the_class_and_whole_takes_are_held_out(folder, pattern, zipped):
    path = folder(named(pattern) | {"README.txt": "Hello", "._rest.csv": "\0"}, SIDECAR)
    if zipped:
        root, base = (path, ".") if zipped == "its files" else (path.parent, "takes")
        shutil.make_archive(path, "zip", root, base)
        path = path.with_suffix(".zip")
    data = load_dataset(path)
    assert (data.classes, takes_by_part(data)) == (LABELS, HELD_OUT)


@pytest.mark.parametrize("names", [("train", "val", "test"), ("Training", "Validation", "Testing")])
def test_files_that_are_named_for_a_part_are_that_part(folder, names):
    files = {
        f"{name}.csv": "x (LSB),label\n" + rows(at, end=",rest") + rows(at + 3, end=",walk")
        for at, name in enumerate(names)
    }
    assert takes_by_part(load_dataset(folder(files, SIDECAR))) == [[0, 3], [1, 4], [2, 5]]


def test_a_class_with_one_take_is_divided_and_the_others_are_not(folder):
    files = named("{}.{}.csv") | {"jump.csv": "x (LSB)\n" + rows(10, 80)}
    data = load_dataset(folder(files, SIDECAR))
    assert takes_by_part(data) == [[*takes, 10] for takes in HELD_OUT]
    assert data.test.recordings[0].samples[:, 0].tolist() == list(range(1064, 1080))


@pytest.mark.parametrize("takes", [2, 5])
def test_a_class_that_only_the_held_out_take_has_is_tested_but_cannot_train(folder, takes):
    files = {
        f"{n}.csv": HEADER + rows(2 * n, 60, ",rest") + rows(2 * n + 1, 60, ",walk")
        for n in range(takes)
    }
    signal = load_dataset(folder(files, SIDECAR)).signal
    last = f"{takes - 1}.csv"
    path = folder({last: files[last].replace("walk", "jump")}, SIDECAR)
    with pytest.raises(InputError, match="no window of class 'jump' is left to train on"):
        load_dataset(path)
    assert set(load_for_model(path, signal, [*LABELS, "jump"]).test.labels) == {0, 2}


def test_subjects_come_from_the_pattern(folder):
    sidecar = SIDECAR + 'files = "{subject}/{label}.csv"\ntest_subjects = ["P1"]'
    data = load_dataset(folder(named("P{1}/{0}.csv"), sidecar))
    assert takes_by_part(data) == [[0, 2, 3, 5, 7, 8], [4, 9], [1, 6]]
    assert data.subject_name(data.test.subjects[0]) == "P1"


@pytest.mark.parametrize(
    "pattern", ["{}_{}.csv", "{}{}.csv", "2024-03-0{1}_{0}.csv", "P{1}/{0}/a.csv", "{}-{}/a.csv"]
)
def test_ambiguous_names_are_refused_with_a_line_that_mends_them(folder, pattern):
    with pytest.raises(InputError, match="files = ") as refusal:
        load_dataset(folder(named(pattern), SIDECAR))
    data = load_dataset(folder({}, SIDECAR + str(refusal.value).splitlines()[-1]))
    assert (data.classes, takes_by_part(data)) == (LABELS, HELD_OUT)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("x\n" + rows(0, end=".5"), "unit"),
        (rows(0), "columns"),
        ("x,y\ng,deg/s\n" + rows(0, end=",7"), "columns"),
        ("x (g),doing\n" + rows(0, end=",sit"), "label_column"),
        ("x (g),y\n" + rows(0, end=",7"), "ignore_columns"),
        ("t,x (g)\n" + "".join(f"{at * 2000},{at}\n" for at in range(20)), "time_column"),
        ("x (g)\n" + rows(0, 10) + "?\n" + rows(0, 10), "skip_bad_rows"),
    ],
)
def test_the_line_that_an_error_prints_mends_it(folder, capsys, text, key):
    sidecar = "window = 8\n" + "rate_hz = 5\n" * (key != "time_column")
    path = folder({f"{label}.{n}.csv": text for label in LABELS for n in range(3)}, sidecar)
    assert main(["data", "show", str(path)]) == InputError.exit_code
    line = capsys.readouterr().err.splitlines()[-1]
    assert list(tomllib.loads(line)) == [key]
    assert main(["data", "show", str(folder({}, sidecar + line))]) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x (LSB)\n1\n\nseven\n", "rest.3.csv: line 4: x = 'seven' is not"),
        ("x (LSB)\n1\n\nnan\n", "rest.3.csv: line 4: x is NaN"),
        ("x (LSB)\n", "rest.3.csv: none of the first 50 lines is a header with rows"),
        ("y (LSB)\n1\n", "rest.3.csv: its channels are y, but"),
        ("x (V)\n1\n", "rest.3.csv: x is in 'V', but"),
        ("x (LSB),user\n1,1\n", "rest.3.csv: only some of the files say who"),
        ("x (LSB)\n" + "1" * 2_000_000, "rest.3.csv: line 2: longer than 100,000"),
        ("x" * 2_000_000, "rest.3.csv: line 1: longer than 100,000"),
    ],
    ids=range(8),
)
def test_a_fault_names_its_file(folder, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_dataset(folder(named("{}.{}.csv") | {"rest.3.csv": text}, SIDECAR))


@pytest.mark.parametrize("heading", ["zeit", "Zeit (ms)"])
def test_a_row_number_or_an_unknown_time_is_no_channel(folder, heading):
    path = folder({"a.csv": f"{heading},x\n" + rows(0, 60, ",0.5")}, SIDECAR + "unit = 'g'")
    with pytest.raises(InputError, match="'zeit' rises from row to row"):
        load_dataset(path)


def test_takes_in_other_units_and_orders_are_brought_to_the_firsts(folder):
    files = {"a.csv": "x (g),r (deg/s)\n" + "0.5,90\n" * 60 + "0,0\n" * 9}
    files["b.csv"] = "r (rad/s),x (mg)\n" + "1.5707963,500\n" * 60
    data = load_dataset(folder(files, SIDECAR))
    values = data.train.samples / [it.counts_per_unit for it in data.signal.channels]
    assert np.allclose(values, [0.5, 90])
    assert "Converted r from rad/s to deg/s." in data.notes


@pytest.mark.parametrize("skipping", ["true", "false"])
def test_each_take_may_have_its_own_decimal_mark(folder, skipping):
    files = {
        f"{LABELS[at // 5]}.{at % 5}.csv": "x (g);y (g)\n" + rows(at, end=".5;7")
        for at in range(10)
    }
    sidecar = SIDECAR + f"skip_bad_rows = {skipping}"
    clean = load_dataset(folder(files, sidecar))
    mixed = load_dataset(folder({"walk.4.csv": files["walk.4.csv"].replace(".", ",")}, sidecar))
    assert (mixed.test.digest(), mixed.notes) == (clean.test.digest(), clean.notes)


def noise(seed, first=0, end=200):
    values = np.random.default_rng(seed).integers(-999, 999, 1000)[first:end]
    return "x (LSB)\n" + "".join(f"{value}\n" for value in values)


def stretches(part):
    return {tuple(it[at : at + 4, 0]) for it in part.samples for at in range(5)}


NOISE = {
    f"{label}.{n}.csv": noise([len(label) + at, n])
    for at, label in enumerate(LABELS)
    for n in range(4)
}


@pytest.mark.parametrize(
    ("first", "end", "repeated"),
    [(0, 200, 200), (30, 170, 140), (0, 500, 200), (100, 400, 100)],
    ids=["whole", "trimmed", "exported again later", "overlapping"],
)
def test_a_take_under_two_names_is_not_in_two_parts(folder, first, end, repeated):
    data = load_dataset(folder(NOISE | {"walk.9.csv": noise([5, 0], first, end)}, SIDECAR))
    train, validation, test = map(stretches, data.parts.values())
    assert not train & (validation | test)
    (note,) = (it for it in data.notes if f"repeat another take: {repeated};" in it)
    assert "walk.0.csv" in note
    assert "walk.9.csv" in note


@pytest.mark.parametrize(
    ("first", "step"), [(0, 100), (60, 60), (40, 40)], ids=["never cleared", "halves", "thirds"]
)
def test_a_chain_of_overlapping_takes_keeps_each_sample_once(folder, first, step):
    files = {f"jump.{n}.csv": noise(9, n * first, 120 + n * step) for n in range(7)}
    data = load_dataset(folder(NOISE | files, SIDECAR))
    segments = [part.segments for part in data.parts.values()]
    kept = np.concatenate([it.take(np.flatnonzero(it.labels == 0)).samples for it in segments])
    assert kept.ravel().tolist() == list(map(int, noise(9, 0, 120 + 6 * step).split()[2:]))


def test_of_two_copies_the_one_in_the_training_folder_is_kept(folder):
    files = {f"training/{name}": text for name, text in NOISE.items()}
    files |= {"testing/walk.1.csv": NOISE["walk.1.csv"], "testing/walk.7.csv": noise(7)}
    data = load_dataset(folder(files, SIDECAR))
    assert [it.name for it in data.test.recordings] == ["testing/walk.7.csv"]


def test_one_take_under_two_classes_is_refused(folder):
    with pytest.raises(InputError, match=r"walk.9.csv: line 2: .* rest.1.csv: line 2, but another"):
        load_dataset(folder(NOISE | {"walk.9.csv": NOISE["rest.1.csv"]}, SIDECAR))


def test_a_zip_is_refused_by_what_it_unpacks_to(folder, monkeypatch):
    path = folder({"a.csv": "x (g)\n" + "0\n" * 5000}, SIDECAR)
    shutil.make_archive(path, "zip", path)
    monkeypatch.setattr(listing, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than 1,000 bytes"):
        load_dataset(path.with_suffix(".zip"))


def one_file(folder, text, sidecar=""):
    path = folder({"x.csv": text, "x.csv.toml": SIDECAR + sidecar})
    return load_dataset(path / "x.csv")


def joined(between, end=""):
    return between.join(rows(at, end=f",{LABELS[at // 5]}{end.format(at)}") for at in range(10))


HEADER = "x (LSB),label\n"
SEPARATED = {
    "blank lines": HEADER + joined("\n"),
    "empty cells": HEADER + joined(",\n"),
    "blank lines in a double-spaced file": (HEADER + joined("\n")).replace("\n", "\n\n"),
    "headers": HEADER + joined(HEADER),
    "a column": "x (LSB),label,trial\n" + joined("", ",{}"),
}


@pytest.mark.parametrize("by", SEPARATED)
def test_takes_in_one_file_are_kept_apart(folder, by):
    assert takes_by_part(one_file(folder, SEPARATED[by])) == HELD_OUT


def test_blank_lines_are_joined_only_if_the_sidecar_or_the_time_says_so(folder):
    assert len(one_file(folder, SEPARATED["blank lines"], "blank_lines = 'ignore'").train) == 28
    clock = iter(range(200))
    timed = re.sub(r"(?m)^(?=\d)", lambda _: f"{next(clock) / 50},", joined("\n"))
    data = one_file(folder, f"time,{HEADER}{timed}")
    assert len(data.train) == 28
    assert any("no gap in time: 9" in note for note in data.notes)
    assert (
        takes_by_part(one_file(folder, f"time,{HEADER}{timed}", "blank_lines='split'")) == HELD_OUT
    )


def test_without_time_no_window_spans_a_skipped_row(folder):
    data = one_file(folder, HEADER + joined("\n").replace("\n109,", "\n,"), "skip_bad_rows = true")
    assert takes_by_part(data) == HELD_OUT
    assert "Bad rows that were skipped: 1." in data.notes


@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_columns_name_a_file_without_a_header(folder, separator):
    text = "Logged today\n" + joined("\n").replace(",", separator)
    assert takes_by_part(one_file(folder, text, "columns = ['x (LSB)', 'label']")) == HELD_OUT


def test_recordings_keep_ignored_rows_and_end_at_subjects_and_gaps(folder):
    labels = np.repeat(["?", "rest", "?", "walk", "rest"], [3, 20, 5, 20, 2])
    times = np.arange(50) / 50 + (np.arange(50) >= 38)
    values = [1e9, *range(1, 50)]
    text = "".join(
        f"{time},{value},{label},{subject}\n"
        for subject in (1, 2, 3)
        for time, value, label in zip(times, values, labels, strict=True)
    )
    data = one_file(folder, "t (s),x (LSB),label,user\n" + text, "ignore_labels = ['?']")
    before, after = data.test.recordings
    assert (before.name, before.subject, after.name) == ("x.csv #5", 3, "x.csv #6")
    assert before.samples[:, 0].tolist() == [32767, *range(1, 38)]
    assert before.labels.tolist() == [UNSCORED] * 3 + [0] * 20 + [UNSCORED] * 5 + [1] * 10
    assert after.labels.tolist() == [1] * 10 + [0] * 2


def test_recordings_of_a_file_that_is_divided_by_time_share_no_sample(folder):
    data = one_file(folder, HEADER + "".join(f"{at},{LABELS[at // 30 % 2]}\n" for at in range(300)))
    values = [
        np.concatenate([it.samples[:, 0] for it in p.recordings]) for p in data.parts.values()
    ]
    assert sorted(np.concatenate(values)) == list(range(300))
    for part, own in zip(data.parts.values(), values, strict=True):
        assert np.isin(part.samples, own).all()


def test_ready_cut_windows_have_no_recordings(tmp_path):
    samples = np.random.default_rng(0).normal(size=(30, 16, 1))
    np.savez(tmp_path / "x", samples=samples, labels=[0, 1] * 15, channels=["x (g)"], rate_hz=50)
    with pytest.raises(InputError, match="ready-cut windows, so it has no whole recordings"):
        len(load_dataset(tmp_path / "x.npz").test.recordings)
