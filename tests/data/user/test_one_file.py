"""Users' CSV and .npz files."""

import re
import zipfile

import numpy as np
import pytest

from hil.cli import main
from hil.data import listing, load_dataset, load_for_model
from hil.data.dataset import Channel, Signal
from hil.data.user.formats import csv_table, numpy_files
from hil.errors import InputError

HEADER = "time (s),count (LSB),tilt (deg),label,subject"
SIDECAR = "window = 8\n"
ROWS = 40  # for each subject and class
TILT = np.round(np.random.default_rng(0).normal(0, 3, 10 * ROWS), 4)
LABELS = np.tile(np.repeat(["rest", "shake"], ROWS), 5)
SUBJECTS = np.repeat([1, 2, 3, 4, 10], 2 * ROWS)
# The count numbers the rows, so each window tells where it was cut.
VALUES = np.column_stack([np.arange(len(TILT)), TILT])
LINES = [
    f"{row * 0.04:.2f},{row},{TILT[row]},{LABELS[row]},{SUBJECTS[row]}" for row in range(len(TILT))
]
CLEAN = "\n".join([HEADER, *LINES, ""])
MODEL = Signal(
    channels=(
        Channel(name="tilt", unit="deg", counts_per_unit=100),
        Channel(name="count", unit="LSB", counts_per_unit=1),
    ),
    rate_hz=25,
    window=8,
)


@pytest.fixture(autouse=True, params=["whole", "in pieces"])
def _read(request, monkeypatch):
    """Where a file is cut for reading must change neither its windows nor the place of a fault."""
    if request.param == "in pieces":
        monkeypatch.setattr(csv_table, "PIECE_CHARACTERS", 140)
        monkeypatch.setattr(numpy_files, "_BLOCK_VALUES", 10)


@pytest.fixture
def saved(tmp_path):
    def save(text=CLEAN, sidecar=""):
        (tmp_path / "x.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "x.csv.toml").write_text(SIDECAR + sidecar)
        return tmp_path / "x.csv"

    return save


@pytest.fixture
def arrays(tmp_path):
    def save(**changes):
        given = {"samples": VALUES, "labels": LABELS, "subjects": SUBJECTS, "rate_hz": 25}
        given |= {"channels": ["count (LSB)", "tilt (deg)"], **changes}
        np.savez(tmp_path / "x.npz", **{k: v for k, v in given.items() if v is not None})
        (tmp_path / "x.npz.toml").write_text(SIDECAR)
        return tmp_path / "x.npz"

    return save


def essence(data):
    parts = [(p.digest(), p.labels.tolist(), p.subjects.tolist()) for p in data.parts.values()]
    return data.signal, data.classes, parts


def rows_by_part(data):
    return [set(part.samples[..., 0].ravel().tolist()) for part in data.parts.values()]


def with_cell(line, column, text):
    cells = LINES[line - 2].split(",")
    cells[column] = text
    return CLEAN.replace(LINES[line - 2], ",".join(cells))


def test_a_clean_file_is_split_by_subject_and_keeps_its_values(saved):
    data = load_dataset(saved())
    assert (data.kind, data.classes, data.signal.rate_hz) == ("user", ("rest", "shake"), 25)
    assert rows_by_part(data) == [set(range(240)), set(range(240, 320)), set(range(320, 400))]
    assert data.test.samples[:3, 0, 0].tolist() == [320, 324, 328]
    scale = data.signal.channels[1].counts_per_unit
    assert scale == 1024
    assert np.array_equal(data.test.samples[0, :, 1], np.rint(TILT[320:328] * scale))


def stamped(match):
    return f"2024-03-31 14:05:{float(match[0]):06.3f}+02:00"


SPREADSHEETS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title rows": "Activity, recorded in May\n\nSubject,all,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "header case": CLEAN.replace(HEADER, "Time [s],COUNT (LSB),Tilt(deg),Label,SUBJECT"),
    "typeset minus signs": CLEAN.replace("-", "−"),
    "full-width brackets": CLEAN.replace("(", "\uff08").replace(")", "\uff09"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quotes after spaces": CLEAN.replace(",rest", ', "rest"'),
    "a header from savetxt": "# " + CLEAN,
    "subjects by name": re.sub(r"(?m),(\d+)$", r",P\1", CLEAN).replace("subject", "Person ID"),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("subject,", "subject"),
    "an index column": re.sub(r"(?m)^(?=\d)", "7,", "," + CLEAN),
    "remarks": CLEAN.replace("\n", ",fine\n").replace("subject,fine", "subject,Remarks"),
    "remarks with line ends": CLEAN.replace("\n", ',"a\n\nb"\n').replace('t,"a\n\nb"', "t,Note"),
    "remarks with quotes": CLEAN.replace("\n", ',said "no"\n').replace('t,said "no"', "t,Note"),
    "a label in capitals": with_cell(30, 3, "REST"),
    "a subject as a float": with_cell(30, 4, "1.0"),
    "dates": re.sub(r"(?m)^[\d.]+", stamped, CLEAN).replace("time (s)", "DateTime"),
}


@pytest.mark.parametrize("form", SPREADSHEETS)
def test_a_file_as_spreadsheets_save_it_gives_the_same_windows(saved, form):
    assert essence(load_dataset(saved(SPREADSHEETS[form]))) == essence(load_dataset(saved()))


def with_remarks(remarks, others=""):
    lines = [f"{line},{remarks.get(number, others)}" for number, line in enumerate(LINES, 2)]
    return "\n".join([f"{HEADER},note", *lines, ""])


FAULTS = {
    "line 10: a quotation mark": with_remarks({10: '"', 11: '"'}),
    "line 11: a quotation mark": with_remarks({11: '"tired', 300: 'a step of 5"'}),
    "line 22: a quotation mark": with_remarks({12: '5" step'}, others='"two\nlines"'),
    "line 13: a quotation mark": with_remarks({13: '"a" b'}),
    "line 401: a quotation mark": with_remarks({401: '"open'}),
    "400 classes; 1 to 255": re.sub(r"(?m)^([\d.]+)(.*),\w+,", r"\1\2,at\1,", CLEAN),
    "line 9: tilt is NaN": with_cell(9, 2, "NaN"),
    "line 9: tilt is infinite": with_cell(9, 2, "inf"),
    "line 9: tilt is empty": with_cell(9, 2, ""),
    "line 9: the time is nan": with_cell(9, 0, "nan"),
    "line 19: tilt = '#DIV/0!' is not": "Title\n\n"
    + with_cell(9, 2, "#DIV/0!").replace("\n", "\n\n", 9),
    "line 9: tilt = '1,234.5' is not a number with": with_cell(9, 2, '"1,234.5"'),
    "line 9: 6 cells, but the header has 5": with_cell(9, 2, "1,5"),
    "line 9: 25 cells": with_cell(9, 2, "1," * 20 + "5"),
    "line 9: a quotation mark": with_cell(9, 3, '"rest'),
    "line 9: the label is missing": with_cell(9, 3, ""),
    "line 9: the label 'rset' never lasts": with_cell(9, 3, "rset"),
    "line 9: the subject is missing": with_cell(9, 4, "#N/A"),
    "line 3: time does not advance": "\n".join([HEADER, *LINES[::-1]]),
    "line 9: tilt = -99999, but nearly all": with_cell(9, 2, "-99999"),
    "line 2: count = '1.024' may hold": "count (LSB);label\n1.024;rest\n998;rest\n",
    "line 1: column 'tilt' has no unit": CLEAN.replace(" (deg)", ""),
    "line 1: column 'gyro' has no unit": CLEAN.replace("\n", ",NaN\n").replace("t,NaN", "t,gyro"),
    "line 1: column 'note' has no unit": CLEAN.replace("subject", "subject,note")[:-1] + ",7",
    "line 1: column '(deg)' has no unit": CLEAN.replace("tilt ", ""),
    "line 1: column 3 holds numbers but has no heading": CLEAN.replace("tilt (deg)", ""),
    "line 9: the subject '11' never lasts": with_cell(9, 4, "11"),
    "two columns are called 'tilt'": CLEAN.replace("count", "tilt"),
    "'label' and 'class' could each be the label": CLEAN.replace("subject", "class"),
    "the time column has no unit": re.sub(r"(?m)^(\d+)\.", r"\1", CLEAN).replace(" (s)", ""),
    "its sample rate is unknown": re.sub(r"(?m)^[^,]+,", "", CLEAN),
    "no rows below the header": HEADER,
    "none of the first 50 lines is a header": "",
    "no stretch of one label and subject": "\n".join([HEADER, *LINES[:7]]),
    "no window of class 'drop' is left to train on": CLEAN.replace("shake,10", "drop,10"),
    "save it as UTF-8": CLEAN.encode("utf-16"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_each_fault_is_named(saved, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_dataset(saved(FAULTS[cause]))


@pytest.mark.parametrize(
    ("sidecar", "cause"),
    [
        ("rate = 25", "did you mean 'rate_hz'"),
        ("rate_hz = 500", "sampled at 25 Hz, too far from 500 Hz"),
        ("test_subjects = [7]", "has no subject '7'"),
        ("test_subjects = [1]\nvalidation_subjects = [1]", "both for validation and"),
        ("classes = ['rest']", "line 42: the label is not among"),
        ("channels.tilt.unit = 'rad'", "tilt is in 'deg' here, and in 'rad'"),
        ("channels.tilt.counts_per_unit = 32768", "would clip"),
        ("subject_column = 'who'", "no column is headed 'who'"),
        ("columns = ['', '', '', '', '']", "0 channels; 1 to 64"),
        ("format = 3", "format"),
    ],
)
def test_a_sidecar_that_does_not_fit_is_named(saved, sidecar, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_dataset(saved(sidecar=sidecar))


def test_the_sidecar_supplies_what_the_header_lacks(saved):
    text = with_cell(9, 3, "?").replace(HEADER, "clock,N,junk,Doing,who")
    sidecar = """
        rate_hz = 25
        stride = 1
        label_column = "Doing"
        subject_column = "who"
        classes = ["shake", "rest"]
        ignore_labels = ["?"]
        test_subjects = [2]
        channels.count = { column = "N", unit = "LSB" }
    """
    data = load_dataset(saved(text, sidecar))
    assert [channel.name for channel in data.signal.channels] == ["count"]
    assert rows_by_part(data)[2] == set(range(80, 160))
    assert data.train.samples[:2, 0, 0].tolist() == [8, 9]
    assert data.train.labels[0] == 1


def test_the_last_brackets_of_a_heading_hold_its_unit(saved):
    text = CLEAN.replace("count (LSB),tilt (deg)", "acc[0] (LSB),acc[1] (m/(s^2))")
    units = [(c.name, c.unit) for c in load_dataset(saved(text)).signal.channels]
    assert units == [("acc[0]", "LSB"), ("acc[1]", "m/(s^2)")]


def test_a_temperature_headed_t_can_be_a_channel(saved):
    path = saved(CLEAN.replace("tilt (deg)", "T (°C)"), "channels = { T = {} }")
    assert load_dataset(path).signal.channels[0].unit == "°C"


def timed(arrays, times):
    more = {"samples": np.tile(VALUES, (5, 1)), "labels": np.tile(LABELS, 5)}
    return arrays(**more, subjects=np.repeat(range(5), len(TILT)), time=times, rate_hz=None)


def test_jitter_and_clocks_that_differ_a_little_are_one_rate(arrays):
    times = np.cumsum(np.repeat([0.02, 0.0198, 0.0202, 0.02, 0.02], len(TILT)))
    times += np.random.default_rng(0).uniform(0, 0.008, len(times))
    assert load_dataset(timed(arrays, times)).signal.rate_hz == pytest.approx(50, abs=0.11)


def test_no_window_spans_a_declared_gap(saved):
    data = load_dataset(saved(CLEAN.replace(LINES[18] + "\n", ""), "split_at_gaps = true"))
    assert (np.diff(data.train.samples[..., 0]) == 1).all()
    assert data.train.samples[:5, 0, 0].tolist() == [0, 4, 8, 19, 23]


@pytest.mark.parametrize("subjects", [None, SUBJECTS * 0, SUBJECTS // 10])
def test_with_few_subjects_no_row_is_in_two_parts(arrays, subjects):
    data = load_dataset(arrays(subjects=subjects))
    parts = rows_by_part(data)
    assert sum(map(len, parts)) == len(set.union(*parts)) > 350
    assert all(set(part.labels) == {0, 1} for part in data.parts.values())


def test_a_models_counts_are_rounded_to_once(saved):
    data = load_for_model(saved(sidecar="test_only = true"), MODEL, ["other", "shake", "rest"])
    assert (data.signal, len(data.train), data.test.labels[0]) == (MODEL, 0, 2)
    assert np.array_equal(data.test.samples[0], np.rint(VALUES[:8, ::-1] * [100, 1]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_cell(9, 2, "400"), "line 9: tilt = 400 deg would clip"),
        (CLEAN.replace("(deg)", "(rad)"), "tilt is in 'rad', but the model takes 'deg'"),
        (
            CLEAN.replace("tilt", "roll"),
            "the model takes 'tilt', but the channels here are count, roll",
        ),
        (CLEAN.replace("(s)", "(ms)"), "sampled at 25000 Hz"),
        (CLEAN.replace("shake", "wave"), "the model has no class 'wave'"),
    ],
    ids=range(5),
)
def test_what_does_not_fit_the_model_is_named(saved, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_for_model(saved(text), MODEL, ["rest", "shake"])


def test_a_users_model_without_their_data_says_how_to_name_it():
    with pytest.raises(InputError, match=r"does not fit the model: .* HIL_DATA"):
        load_for_model(None, MODEL, ["rest", "shake"])


def test_arrays_give_the_same_windows_as_the_csv(saved, arrays):
    assert essence(load_dataset(arrays())) == essence(load_dataset(saved()))


@pytest.mark.parametrize("dtype", [np.int16, np.float16, np.float32])
def test_narrow_arrays_are_scaled_as_wide_ones_are(arrays, dtype):
    values = np.where(VALUES == 7, -32768, VALUES * [1, 900]).astype(dtype)
    narrow = essence(load_dataset(arrays(samples=values)))
    assert narrow == essence(load_dataset(arrays(samples=values.astype(float))))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("lay_out", [np.asfortranarray, lambda values: values.astype(">f8")])
def test_how_the_arrays_are_stored_changes_nothing(arrays, save, lay_out):
    path = arrays()
    clean = essence(load_dataset(path))
    with np.load(path) as file:
        given = dict(file, samples=lay_out(VALUES))
    save(path, **given)
    assert essence(load_dataset(path)) == clean


def test_a_flipped_bit_in_the_arrays_is_found(arrays):
    path = arrays()
    content = bytearray(path.read_bytes())
    content[content.index(VALUES[-1].tobytes())] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"Bad CRC-32 for file 'samples\.npy'"):
        load_dataset(path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda data: data[:-16], "it cannot be read: EOF"), (lambda _: b"text", "not a NumPy array")],
)
def test_an_array_that_is_not_whole_is_named(arrays, spoil, cause):
    path = arrays()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, spoil(data) if name == "samples.npy" else data)
    with pytest.raises(InputError, match=cause):
        load_dataset(path)


def test_the_decimal_mark_may_show_only_late_in_the_file(saved):
    lines = [f"{'1,024' if row < 390 else '0,5'};{LABELS[row]}" for row in range(400)]
    path = saved("\n".join(["tilt (deg);label", *lines]), "rate_hz = 25")
    data = load_dataset(path)
    scale = data.signal.channels[0].counts_per_unit
    assert data.train.samples.max() == round(1.024 * scale)


def test_ready_cut_windows_that_overlap_never_leak(arrays):
    starts = np.random.default_rng(1).permutation(np.arange(0, 4000, 8))
    rows = starts[:, None] + np.arange(16)
    path = arrays(samples=np.dstack([rows, -rows]), labels=starts // 2100, subjects=None)
    path.with_name("x.npz.toml").unlink()
    parts = rows_by_part(load_dataset(path))
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"samples": np.where(VALUES == 7, np.nan, VALUES)}, "row 7: count is NaN"),
        ({"samples": VALUES.T}, "with the channels last"),
        ({"labels": LABELS.astype(object)}, "never unpickled"),
        ({"labels": None}, "its only class is 'x'"),
        ({"labels": np.zeros(len(LABELS), "i4,i4")}, "labels holds records"),
        ({"subjects": None, "subject": SUBJECTS}, "did you mean 'subjects'"),
        ({"channels": None}, "its 2 channels need names"),
        ({"rate_hz": 0}, "rate_hz gives 0 Hz"),
    ],
)
def test_each_fault_in_arrays_is_named(arrays, changes, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_dataset(arrays(**changes))


def test_padded_or_still_windows_are_not_taken_for_overlapping_ones(arrays):
    samples = np.random.default_rng(0).normal(size=(50, 24, 2))
    samples[:, -10:] = samples[::2] = 0
    path = arrays(samples=samples, labels=np.arange(50) % 2, subjects=None)
    path.with_suffix(".npz.toml").unlink()
    assert [len(part) for part in load_dataset(path).parts.values()] == [30, 10, 10]


def test_a_file_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(listing, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than 1,000 bytes"):
        load_dataset(saved())


def test_show_says_how_the_file_was_read(saved, capsys):
    assert main(["data", "show", str(saved())]) == 0
    printed = capsys.readouterr().out
    assert "x.csv: windows of 8 samples at 25 Hz" in printed
    assert re.search(r"1 shake +27 +9 +9", printed)
