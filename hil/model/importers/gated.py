"""A GRU or an LSTM from the four arrays that PyTorch, ONNX and Keras all keep."""

from typing import Any, NamedTuple

import numpy as np

from hil.arrays import Floats
from hil.model.cells import Gru, Lstm
from hil.model.model import Model

OUR_ORDER = {3: "rzn", 4: "ifgo"}  # PyTorch's; n and g are the candidates


class GatedCell(NamedTuple):
    """Each array stacks the rows of the gates, in `order`."""

    w: Floats
    u: Floats
    bias_input: Floats
    bias_state: Floats
    order: str
    reset_after: bool

    def model(self, **shared: Any) -> Model:
        """`shared` is what every Model has."""
        turn = [self.order.index(gate) for gate in OUR_ORDER[len(self.order)]]
        w, u, bias_input, bias_state = (
            values.reshape(len(turn), -1)[turn].reshape(values.shape) for values in self[:4]
        )
        shared |= {"w": (w,), "u": (u,)}
        if len(turn) == 4:
            return Lstm(bias=bias_input + bias_state, **shared)
        gates, candidate = np.split(bias_state, [2 * len(u) // 3])
        bias = bias_input + np.append(gates, np.zeros_like(candidate))
        return Gru(bias=bias, bias_recurrent=candidate, reset_after=self.reset_after, **shared)
