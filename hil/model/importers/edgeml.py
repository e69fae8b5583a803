"""Microsoft EdgeML's FastGRNN cell, and the folder that its FastCells example writes.

From EdgeML's source (graph/rnn.py, trainer/fastTrainer.py, FastCells/helpermethods.py):
- The cell multiplies row vectors, x W1 W2 and h U1 U2. Its CUDA twin stores the transposes, and so
  do some revisions of the PyTorch cell.
- zeta.npy and nu.npy are saved before their sigmoid, and FC.npy is (unit, class).
- The non-linearities are recorded only in command.txt, as options of the training script.
- mean.npy and std.npy have an entry for each channel at each step of the window.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from hil.arrays import Floats, Int16s
from hil.data.dataset import Dataset, Signal
from hil.errors import InputError
from hil.files import MAX_SETTINGS, read_text
from hil.model.cells import FastGrnn
from hil.model.float_reference import float_classes
from hil.model.importers.nonlinearities import CONFIRM, check_nonlinearities
from hil.model.importers.normalisation import read_normalisation
from hil.model.importers.tensors import Tensors, check_size, shared_fields
from hil.model.model import Model

NAMES = ("W", "W1", "W2", "U", "U1", "U2", "Bg", "Bh", "zeta", "nu", "FC", "FCbias", "mean", "std")
# How far one step's mean or deviation may lie from the channel's, in standard deviations.
# Sampling noise in a few thousand windows that were cut at arbitrary times stays below it.
STEP_TOLERANCE = 0.1
_Factor = tuple[str, str, str]  # its name, and the axes that it takes and gives


def read_edgeml(folder: Path, normalisation: Path | None, data: Dataset, confirmed: bool) -> Model:
    """`confirmed`: the user has said that its non-linearities are ours."""
    cell = _check_command(folder / "command.txt", confirmed)
    files = (folder / f"{name}.npy" for name in NAMES)
    tensors = Tensors(folder, {file.name: _load(file) for file in files if file.exists()}, data)
    if normalisation:
        mean, std = read_normalisation(normalisation, data.signal)
    else:
        means, stds = _step_statistics(tensors, data.signal)
        mean, std = means.mean(axis=0), stds.mean(axis=0)
    model = FastGrnn(
        **edgeml_cell(tensors, "{}.npy".format, ("Bg", "Bh"), cell),
        head=tensors.take("FC.npy", "units", "data's classes").T,
        head_bias=tensors.take("FCbias.npy", "data's classes"),
        mean=mean,
        std=std,
        **shared_fields(data, "EdgeML export", folder.resolve().name),
    )
    if normalisation:
        return model
    changed = _changed_by_pooling(model, means, stds, data.test.samples)
    return replace(model, origin={**model.origin, "changed_by_pooling": changed})


def _load(file: Path) -> Floats:
    check_size(file)
    try:
        return np.asarray(np.load(file), np.float64)
    except (ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{file}: not a NumPy array of numbers") from error


def _check_command(path: Path, confirmed: bool) -> str | None:
    """The name of the cell, if it is recorded, once it is known to compute what the kernels do."""
    words = read_text(path, MAX_SETTINGS).split() if path.exists() else []
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("-c", "--cell", nargs="?")
    parser.add_argument("-gnl", "--gate-nl", nargs="?")
    parser.add_argument("-unl", "--update-nl", nargs="?")
    if any(word.endswith("fastcell_example.py") for word in words):  # only its defaults are known
        parser.set_defaults(cell="FastGRNN", gate_nl="sigmoid", update_nl="tanh")
    options, _ = parser.parse_known_args(words)
    if options.cell not in (None, "FastGRNN", "FastGRNNCUDA"):
        raise InputError(f"{path}: the cell is {options.cell}; only FastGRNN can be imported")
    if options.gate_nl or options.update_nl:
        check_nonlinearities(path, f"{options.gate_nl or 'sigmoid'},{options.update_nl or 'tanh'}")
    if not (confirmed or (options.gate_nl and options.update_nl)):
        raise InputError(
            f"{path.parent}: it does not say which non-linearities it was trained with, and they "
            f"change every result; if the gate was sigmoid and the update tanh, add {CONFIRM}"
        )
    return cast(str | None, options.cell)


def edgeml_cell(
    tensors: Tensors, key: Callable[[str], str], biases: tuple[str, str], cell: str | None = None
) -> dict[str, Any]:
    """The fields of a FastGrnn. `key` gives a tensor's name from EdgeML's own for it."""
    gate, update = (tensors.take(key(name), "units") for name in biases)
    fields: dict[str, Any] = {"bias_gate": gate, "bias_update": update}
    fields |= {name: tensors.sigmoid(key(name)) for name in ("zeta", "nu")}
    chains = {}
    for matrix, takes in (("W", "data's channels"), ("U", "units")):
        rank, whole = f"rank of {matrix}", key(matrix)
        factors = [(key(f"{matrix}1"), takes, rank), (key(f"{matrix}2"), rank, "units")]
        chains[matrix.lower()] = [(whole, takes, "units")] if whole in tensors else factors
    transposed = _is_transposed(tensors, list(chains.values()), cell)
    for matrix, chain in chains.items():
        fields[matrix] = tuple(
            tensors.take(name, gives, takes) if transposed else tensors.take(name, takes, gives).T
            for name, takes, gives in chain
        )
    return fields


def _is_transposed(tensors: Tensors, chains: Sequence[Sequence[_Factor]], cell: str | None) -> bool:
    """The matrices' shapes tell, unless all are square."""
    as_rows, as_columns = (
        all(
            tensors.shape(chain[0][0])[side:][:1] == (tensors.size(chain[0][1]),)
            and tensors.shape(chain[-1][0])[1 - side :][:1] == (tensors.size("units"),)
            for chain in chains
        )
        for side in (0, 1)
    )
    if as_rows and as_columns and not cell:
        raise tensors.fault(
            "all of its matrices are square, and EdgeML's releases store them "
            "either way round; save it in the paper's layout, which docs/importing.md describes"
        )
    return as_columns if as_rows != as_columns else cell == "FastGRNNCUDA"


def _step_statistics(tensors: Tensors, signal: Signal) -> tuple[Floats, Floats]:
    """Means and deviations by (sample, channel), if they hardly vary along the window."""
    shape = signal.window, len(signal.channels)
    means, stds = (tensors.take(name, "features") for name in ("mean.npy", "std.npy"))
    if means.size != shape[0] * shape[1] or stds.min() <= 0:
        raise tensors.fault(
            f"mean.npy and std.npy have {means.size} entries; expected {shape[0]} "
            f"samples × {shape[1]} channels, as in the data, with every deviation above 0"
        )
    means, stds = means.reshape(shape), stds.reshape(shape)
    mean, std = means.mean(axis=0), stds.mean(axis=0)
    apart = np.maximum(abs(means - mean), abs(stds - std)) / std
    if apart.max() > STEP_TOLERANCE:
        step, channel = np.unravel_index(apart.argmax(), shape)
        raise tensors.fault(
            f"the normalisation of {signal.channels[channel].name} at sample {step} is "
            f"{apart.max():.2f} standard deviations from the window's, but a streaming engine has "
            "one for each channel; train with one for each channel and give it as --normalisation"
        )
    return means, stds


def _changed_by_pooling(model: Model, means: Floats, stds: Floats, samples: Int16s) -> int:
    """The number of windows whose class differs from the one that EdgeML itself gives."""
    scale = model.signal.counts_per_unit
    # Fractional counts that the pooled statistics turn into exactly EdgeML's inputs.
    theirs = ((samples / scale - means) / stds * model.std + model.mean) * scale
    return int((float_classes(model, cast(Int16s, theirs)) != float_classes(model, samples)).sum())
