"""PyTorch state dicts of one recurrent layer and a linear head, under any module names."""

import io
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hil.arrays import Floats
from hil.data.dataset import Dataset
from hil.errors import InputError
from hil.model.cells import FastGrnn
from hil.model.importers.edgeml import edgeml_cell
from hil.model.importers.gated import OUR_ORDER, GatedCell
from hil.model.importers.nonlinearities import assuming_defaults
from hil.model.importers.normalisation import read_normalisation
from hil.model.importers.tensors import Tensors, check_size, shared_fields
from hil.model.model import Model
from hil.tools import require_extra

_WRAPPERS = ("state_dict", "model_state_dict", "model")  # beside an epoch and an optimiser
_CELL_KEYS = ("weight_hh_l0", "weight_hh", "b_z", "bias_gate")  # one tells each kind of cell
_NOT_IMPORTED = {
    "_reverse": "two directions, but a stream has only one",
    "weight_hh_l1": "more than one recurrent layer",
    "weight_hr_l0": "an LSTM with a projection (proj_size)",
}
_EDGEML_ALIAS = "unrollRNN.RNNCell."  # its FastGRNN class holds one cell under two names


def read_checkpoint(
    path: Path, normalisation: Path | None, data: Dataset, confirmed: bool
) -> Model:
    """`confirmed`: the user has said that an EdgeML cell's non-linearities are ours."""
    mean, std = read_normalisation(normalisation, data.signal)
    arrays = _state_dict(path)
    for name, array in list(arrays.items()):
        twin = name.replace(_EDGEML_ALIAS, "cell.")
        if twin != name and np.array_equal(arrays.get(twin, ()), array):
            del arrays[name]
    tensors = Tensors(path, arrays, data)
    prefix, key = _find_cell(tensors)
    shared = shared_fields(data, "PyTorch checkpoint", path.name)
    shared |= {"mean": mean, "std": std}
    if key == "b_z":
        return FastGrnn(**_papers_cell(tensors, prefix), **_head(tensors), **shared)
    if key == "bias_gate":
        cell = edgeml_cell(tensors, lambda name: prefix + name, ("bias_gate", "bias_update"))
        model = FastGrnn(**cell, **_head(tensors), **shared)
        return model if confirmed else assuming_defaults(path, model, data)
    layer = key.removeprefix("weight_hh")
    return _gated_cell(tensors, prefix, layer).model(**_head(tensors), **shared)


def _find_cell(tensors: Tensors) -> tuple[str, str]:
    """The cell's module, with its dot, and the key that tells its kind."""
    for sign, what in _NOT_IMPORTED.items():
        for name in (name for name in tensors if sign in name):
            raise tensors.fault(f"it has {what}: {name}")
    keys = {name: name.rpartition(".")[2] for name in tensors}
    cells = [(name.removesuffix(key), key) for name, key in keys.items() if key in _CELL_KEYS]
    if not cells:
        raise tensors.fault(f"no GRU, LSTM or FastGRNN is among its tensors: {tensors.names}")
    if len(cells) > 1:
        names = ", ".join(map("".join, cells))
        raise tensors.fault(f"it has more than one recurrent layer: {names}")
    return cells[0]


def _gated_cell(tensors: Tensors, prefix: str, layer: str) -> GatedCell:
    u = tensors.take(f"{prefix}weight_hh{layer}", "gates", "units")
    order = OUR_ORDER.get(len(u) // u.shape[1])
    if not order or len(u) % u.shape[1]:
        raise tensors.fault(f"{prefix}weight_hh{layer} is of a plain RNN, not a GRU or an LSTM")
    names = f"{prefix}bias_ih{layer}", f"{prefix}bias_hh{layer}"
    biased = any(name in tensors for name in names)
    of_input, of_state = (tensors.take(it, "gates") if biased else np.zeros(len(u)) for it in names)
    w = tensors.take(f"{prefix}weight_ih{layer}", "gates", "data's channels")
    return GatedCell(w, u, of_input, of_state, order, reset_after=True)


def _head(tensors: Tensors) -> dict[str, Any]:
    """Once the cell has been taken. Nothing else may be left."""
    weights = [name for name in tensors if name.rpartition(".")[2] == "weight"]
    if len(weights) > 1:
        tensors.finish()
    name = weights[0] if weights else "weight of a linear head"
    head = tensors.head(name, f"{name.removesuffix('weight')}bias")
    tensors.finish()
    return head


def _papers_cell(tensors: Tensors, prefix: str) -> dict[str, Any]:
    """W is W1 W2ᵀ and U is U1 U2ᵀ; a mask, where there is one, multiplies its matrix."""

    def masked(name: str, *axes: str) -> Floats:
        values, mask = tensors.take(prefix + name, *axes), f"{prefix}mask_{name}"
        return values * tensors.take(mask, *axes) if mask in tensors else values

    def factors(matrix: str, columns: str) -> tuple[Floats, ...]:
        if prefix + matrix in tensors:
            return (masked(matrix, "units", columns),)
        rank = f"rank of {matrix}"
        return masked(f"{matrix}2", columns, rank).T, masked(f"{matrix}1", "units", rank)

    return {
        "bias_gate": tensors.take(f"{prefix}b_z", "units"),
        "bias_update": tensors.take(f"{prefix}b_h", "units"),
        "w": factors("W", "data's channels"),
        "u": factors("U", "units"),
        "zeta": tensors.sigmoid(f"{prefix}zeta_raw"),
        "nu": tensors.sigmoid(f"{prefix}nu_raw"),
    }


def _state_dict(path: Path) -> dict[str, Floats]:
    require_extra("torch", "torch")
    import torch

    check_size(path)
    content = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):
            state = torch.load(content, map_location="cpu", weights_only=True)
        state = next((state[it] for it in _WRAPPERS if isinstance(state.get(it), Mapping)), state)
        arrays = {
            str(name): tensor.detach().to_dense().double().numpy() for name, tensor in state.items()
        }
        # PyTorch writes checksums but never reads them.
        damaged = zipfile.is_zipfile(content) and zipfile.ZipFile(content).testzip()
    except Exception as error:  # the unpickler raises whatever a file's bytes lead it to
        # PyTorch's own message advises turning weights_only off, which would run the file's code.
        raise InputError(
            f"{path}: damaged, or not a state dict of plain tensors; "
            "write one with torch.save(model.state_dict(), FILE)"
        ) from error
    if damaged:
        raise InputError(f"{path}: damaged: {damaged} fails its checksum; copy or save it again")
    return arrays
