"""A long recording takes little more memory than its counts."""

import numpy as np
import pytest

from hil.data import hapt, load_for_model
from hil.data.recordings import csv_table
from tests.support.memory import traced_peak

HEADINGS = [f"{channel.name} (g)" for channel in hapt.SIGNAL.channels]
WINDOW, COUNT_BYTES, STEP_BYTES = 128, 2 * 3, 4


def save(folder, form, windows):
    values = np.random.default_rng(0).normal(size=(windows * WINDOW, 3)).round(3)
    times = np.arange(len(values)) / 50
    path = folder / f"{windows}.{'csv' if form == 'csv' else 'npz'}"
    if form == "csv":
        head = ",".join(["time (s)", *HEADINGS, "label"])
        np.savetxt(path, np.c_[times, values], "%.2f,%g,%g,%g,walking", header=head)
    else:
        if form == "windows":
            values, times = values.reshape(windows, WINDOW, 3), times.reshape(windows, WINDOW)
        if form == "columns":
            values = np.asfortranarray(values)
        labels = np.full(len(values), "walking")
        np.savez(path, samples=values, labels=labels, time=times, channels=HEADINGS)
    return path


@pytest.mark.parametrize("form", ["windows", "rows", "columns", "csv"])
def test_only_the_counts_and_the_time_steps_grow(tmp_path, form, monkeypatch):
    monkeypatch.setattr(csv_table, "_PIECE_CHARACTERS", 1 << 17)

    def peak(windows):
        path = save(tmp_path, form, windows)
        return traced_peak(lambda: load_for_model(path, hapt.SIGNAL, hapt.CLASSES).test.digest())

    peak(10)  # imports
    assert (peak(3500) - peak(1500)) / (2000 * WINDOW) < 1.2 * (COUNT_BYTES + STEP_BYTES)
