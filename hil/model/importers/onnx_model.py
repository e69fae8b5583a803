"""A GRU or an LSTM with a linear head, from ONNX.

Exporters surround these with ever other plumbing. So the weights are picked out, and the import
stands only if our FP32 reference then gives what the graph itself gives in onnxruntime.
"""

from collections.abc import Iterator, Mapping
from itertools import permutations
from pathlib import Path

import numpy as np
from onnx import NodeProto

from hil.arrays import Floats
from hil.data.dataset import Dataset
from hil.errors import InputError
from hil.model.float_reference import float_logits
from hil.model.importers.gated import GatedCell
from hil.model.importers.normalisation import read_normalisation
from hil.model.importers.onnx_cells import cell_of, keras_cells, recurrent_node
from hil.model.importers.onnx_graph import ARITHMETIC, ENDINGS, MOVES, Graph, attributes
from hil.model.importers.tensors import Tensors, check_size, shared_fields
from hil.model.model import Model

TOLERANCE = 1e-3  # of the largest score
_PROBES = 8  # windows


def read_onnx(path: Path, normalisation: Path | None, data: Dataset) -> Model:
    check_size(path)
    try:
        return _Import(path, Graph(path), normalisation, data).best()
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


class _Import:
    def __init__(self, path: Path, graph: Graph, normalisation: Path | None, data: Dataset) -> None:
        self._path, self._graph, self._data = path, graph, data
        self._cell, self._scaling = recurrent_node(graph), list(_scaling_nodes(graph))
        self._scores, self._product, self._sums = _head_nodes(graph)
        if self._scaling and normalisation:
            raise ValueError("it normalises its input itself, so leave --normalisation out")
        self._outer = (0, 1) if self._scaling else read_normalisation(normalisation, data.signal)
        rows = np.linspace(0, len(data.train) - 1, _PROBES).astype(np.int64)
        self._counts = data.train.take(rows).samples

    def best(self) -> Model:
        trials, faults = [], []
        for axes in self._layouts():
            try:
                trials += list(self._trials(axes))
            except ValueError as fault:
                faults.append(fault)
        error, model = min(trials, key=lambda trial: trial[0], default=(np.inf, None))
        if model is not None and error <= TOLERANCE:
            return model
        if faults and not trials:
            raise faults[0]
        other_length = self._data.signal.window not in self._graph.shape
        raise ValueError(
            "its scores are not those of one GRU or LSTM that starts from zero and a linear "
            "layer on its last state; it has another layer, or uses other steps than the last"
            + f"; or {self._misfit()}"
            * other_length
        )

    def _misfit(self) -> str:
        _, samples, channels = self._counts.shape
        return (
            f"its input is {' × '.join(str(size or '?') for size in self._graph.shape)}, but the "
            f"data's windows have {samples} samples of {channels} channels; "
            "export it for those, or set window and channels in the sidecar"
        )

    def _layouts(self) -> list[tuple[int, ...]]:
        """The orders of (window, sample, channel) that fit the input's shape."""
        shape, (_, *sizes) = self._graph.shape, self._counts.shape
        fitting = [
            axes
            for axes in permutations(range(3))
            if len(shape) == 3 and axes[0] != 2 and axes[2] != 0
            if all(shape[axes.index(at)] in (None, size) for at, size in enumerate(sizes, 1))
        ]
        if not fitting:
            raise ValueError(self._misfit())
        return fitting

    def _trials(self, axes: tuple[int, ...]) -> Iterator[tuple[float, Model]]:
        """Each model that the graph may be, and how far its scores are from the graph's."""
        graph, signal = self._graph, self._data.signal
        x = self._counts / signal.counts_per_unit
        x, batch = (x - self._outer[0]) / self._outer[1], graph.shape[axes.index(0)] or 1
        nodes = [*self._scaling, self._product, *self._sums, *filter(None, [self._cell])]
        names = [name for it in nodes for name in it.input if name and name not in graph.varying]
        inputs = [np.repeat(window[None], batch, axis=0).transpose(axes) for window in x]
        runs = graph.values([self._scores, *names], inputs)
        weight, bias = self._head(runs[0])
        if runs[0][self._scores].size != batch * len(weight):
            return
        theirs = np.array([run[self._scores].reshape(batch, -1)[0] for run in runs])
        cells = keras_cells(graph, len(signal.channels), weight.shape[1])
        for cell in [cell_of(self._cell, runs[0])] if self._cell else cells:
            model = self._model(cell, weight, bias, *self._normalisation(runs[0]))
            apart = abs(float_logits(model, self._counts)[:, -len(weight) :] - theirs)
            yield float(np.nan_to_num(apart.max() / max(1, abs(theirs).max()), nan=np.inf)), model

    def _head(self, values: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        node, settings = self._product, attributes(self._product)
        varying = self._graph.varying
        weight = values[node.input[1]] * settings.get("alpha", 1)
        weight = np.atleast_2d(weight if settings.get("transB") else weight.T)
        terms = [values[name] * settings.get("beta", 1) for name in node.input[2:] if name]
        terms += [values[name] for it in self._sums for name in it.input if name not in varying]
        return weight, sum((term.ravel() for term in terms), np.zeros(len(weight)))

    def _normalisation(self, values: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """x = (value − mean) / std, after all that the graph does to it."""
        mean, std = (np.ones(len(self._data.signal.channels)) * it for it in self._outer)
        for node in self._scaling:
            (own,) = (
                values[name].ravel() for name in node.input if name not in self._graph.varying
            )
            if own.size not in (1, len(mean)):
                raise ValueError(f"its {node.op_type} treats the samples of a window differently")
            match node.op_type:
                case "Add" | "Sub":
                    mean = mean + std * (own if node.op_type == "Sub" else -own)
                case _:
                    std = std * own if node.op_type == "Div" else std / own
        return mean, std

    def _model(
        self, cell: GatedCell, weight: Floats, bias: Floats, mean: Floats, std: Floats
    ) -> Model:
        arrays = {"W": cell.w, "R": cell.u, "B": np.stack(cell[2:4]), "head": weight, "bias": bias}
        tensors = Tensors(self._path, arrays, self._data)
        tensors.take("R", "gates", "units")  # taking them checks them
        tensors.take("W", "gates", "data's channels")
        tensors.take("B", "two", "gates")
        shared = shared_fields(self._data, "ONNX", self._path.name)
        return cell.model(**tensors.head("head", "bias"), mean=mean, std=std, **shared)


def _scaling_nodes(graph: Graph) -> Iterator[NodeProto]:
    """The arithmetic with constants that the input goes through first."""
    name = graph.input
    while len(users := [n for n in graph.nodes if name in n.input and n.op_type != "Shape"]) == 1:
        (node,) = users
        if node.op_type in ARITHMETIC and len(graph.varying & {*node.input}) == 1 < len(
            {*node.input}
        ):
            yield node
        elif node.op_type not in MOVES:
            return
        name = node.output[0]


def _head_nodes(graph: Graph) -> tuple[str, NodeProto, list[NodeProto]]:
    """The name of the scores before any softmax, the product that gives them, and its sums."""
    for output in graph.outputs:
        scores, name, sums = output, output, list[NodeProto]()
        while (node := graph.producers.get(name)) and graph.varying & {*node.input}:
            name, *others = (it for it in node.input if it in graph.varying)
            if node.op_type in ("MatMul", "Gemm") and not others and name == node.input[0]:
                return scores, node, sums
            if node.op_type in ENDINGS and not sums:
                scores = name
            elif node.op_type == "Add" and not others:
                sums.append(node)
            elif node.op_type not in MOVES:
                break
    raise ValueError("it does not end in a linear layer, which may be followed by a softmax")
