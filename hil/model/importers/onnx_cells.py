"""The cells that an ONNX graph may hold. Running the graph decides which it does hold."""

from collections.abc import Iterator, Mapping
from itertools import islice, permutations, product

import numpy as np
from onnx import NodeProto

from hil.arrays import Floats
from hil.model.importers.gated import GatedCell
from hil.model.importers.onnx_graph import Graph, attributes

_ONNX_ORDER = {"GRU": "zrn", "LSTM": "iofg"}
_KERAS_ORDER = {3: "zrn", 4: "ifgo"}
_ACTIVATIONS = {"GRU": ["sigmoid", "tanh"], "LSTM": ["sigmoid", "tanh", "tanh"]}
_MOST_GUESSES = 200


def recurrent_node(graph: Graph) -> NodeProto | None:
    """The graph's GRU or LSTM operator, or None if it spells its cell out."""
    layers = [node for node in graph.nodes if node.op_type in (*_ONNX_ORDER, "Loop")]
    if len(layers) > 1:
        raise ValueError(
            f"it has {len(layers)} recurrent layers or directions "
            f"({', '.join(node.op_type for node in layers)}); only one can be imported"
        )
    if not layers or layers[0].op_type == "Loop":
        return None
    node, settings = layers[0], attributes(layers[0])
    if (direction := settings.get("direction", b"forward").decode()) != "forward":
        raise ValueError(f"its {node.op_type} is {direction}; a stream has only one direction")
    found = [name.decode().lower() for name in settings.get("activations", [])]
    if found not in ([], _ACTIVATIONS[node.op_type]):
        raise ValueError(f"its {node.op_type} uses {', '.join(found)}, not sigmoid and tanh")
    for name in ("clip", "input_forget"):
        if settings.get(name):
            raise ValueError(f"its {node.op_type} sets {name}, which the kernels do not compute")
    return node


def cell_of(node: NodeProto, values: Mapping[str, Floats]) -> GatedCell:
    """`values` has those of the node's inputs."""
    _, w, u, bias, _, *zeros = (values.get(name) for name in [*node.input, "", ""])
    for what, own in zip(
        ("an initial state", "an initial state", "peepholes"), zeros, strict=False
    ):
        if own is not None and own.any():
            raise ValueError(f"its {node.op_type} has {what} other than zero")
    assert w is not None  # the checker has seen to both
    assert u is not None
    biases = np.zeros((2, w.shape[1])) if bias is None else bias.reshape(2, -1)
    after = bool(attributes(node).get("linear_before_reset"))
    return GatedCell(w[0], u[0], biases[0], biases[1], _ONNX_ORDER[node.op_type], after)


def keras_cells(graph: Graph, channels: int, units: int) -> Iterator[GatedCell]:
    """Keras writes a GRU, and any unrolled layer, as plain operators on its own arrays."""
    return islice(_guesses(graph.constants(), channels, units), _MOST_GUESSES)


def _guesses(constants: list[Floats], channels: int, units: int) -> Iterator[GatedCell]:
    for gates, order in _KERAS_ORDER.items():
        width = gates * units
        fitting = (it.reshape(-1, width) for it in constants if it.shape[-1:] == (width,))
        arrays = list({it.tobytes(): it for it in fitting}.values())
        rows = [row for it in arrays if len(it) <= 2 for row in it]
        zero = np.zeros(width)
        biases = [*permutations(rows, 2), *((row, zero) for row in [*rows, zero])]
        for w, u in permutations(arrays, 2):
            if (len(w), len(u)) == (channels, units):
                for pair, after in product(biases, (True, False)[: 5 - gates]):
                    yield GatedCell(w.T, u.T, pair[0], pair[1], order, after)
