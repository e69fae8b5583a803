"""Named arrays from another framework, handed out only in the shape that a model needs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hil.arrays import Floats
from hil.data.dataset import Dataset
from hil.errors import InputError
from hil.model.cells import sigmoid
from hil.model.schema import MAX_HIDDEN, MAX_WEIGHT

MAX_BYTES = 1 << 26
_LISTED = 16  # names in a message


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES:,} bytes, so far too large for a chip")


def shared_fields(data: Dataset, kind: str, file: str) -> dict[str, Any]:
    """The fields of a model that no format holds."""
    origin = {"imported": kind, "file": file}
    return {"signal": data.signal, "classes": data.classes, "origin": origin}


class Tensors:
    def __init__(self, source: Path, arrays: Mapping[str, ArrayLike], data: Dataset) -> None:
        self._source = source
        self._left = dict(arrays)
        self.names = ", ".join(sorted(arrays)[:_LISTED]) or "no tensors"
        self._sizes = {"data's channels": len(data.signal.channels)}
        self._sizes["data's classes"] = len(data.classes)

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def __iter__(self) -> Iterator[str]:
        """The names that have not been taken."""
        return iter(self._left)

    def fault(self, text: str) -> InputError:
        return InputError(f"{self._source}: {text}")

    def shape(self, name: str) -> tuple[int, ...]:
        return np.shape(self._left.get(name, ()))

    def size(self, axis: str) -> int:
        return self._sizes[axis]

    def take(self, name: str, *axes: str) -> Floats:
        """An array whose axes have these meanings; one that is new takes its size from here."""
        if name not in self._left:
            raise self.fault(f"it has no {name} among {self.names}")
        values = np.asarray(self._left.pop(name), np.float64)
        if len(axes) < 2:
            values = values.reshape(-1)  # biases come as rows, and scalars as 1 × 1
        sizes = dict(zip(axes, values.shape, strict=False)) | self._sizes
        if values.shape != (tuple(sizes.get(axis) for axis in axes) or (1,)):
            wanted = " × ".join(f"{sizes.get(axis, '?')} ({axis})" for axis in axes) or "one number"
            found = " × ".join(map(str, values.shape))
            raise self.fault(f"{name} is {found}; expected {wanted}")
        if not np.isfinite(values).all():
            raise self.fault(f"{name} holds a NaN or an infinity")
        if (peak := abs(values).max(initial=0)) > MAX_WEIGHT and "features" not in axes:
            raise self.fault(f"{name} reaches {peak:.3g}; its training diverged")
        if not 1 <= (units := sizes.get("units", 1)) <= MAX_HIDDEN:
            raise self.fault(f"{units} units; 1 to {MAX_HIDDEN} can be imported")
        self._sizes = sizes
        return values

    def head(self, weight: str, bias: str) -> dict[str, Floats]:
        """A linear layer. For two classes it may have one row: the second one's lead."""
        binary = self.shape(weight)[:1] == (1,) and self.size("data's classes") == 2
        rows = "one score" if binary else "data's classes"
        head = self.take(weight, rows, "units")
        head_bias = self.take(bias, rows) if bias in self else np.zeros(len(head))
        pad = (int(binary), 0)
        return {"head": np.pad(head, (pad, (0, 0))), "head_bias": np.pad(head_bias, pad)}

    def sigmoid(self, name: str) -> float:
        return float(sigmoid(self.take(name)[0]))

    def finish(self) -> None:
        """A tensor that was not taken belongs to a layer that the model would silently lack."""
        if self._left:
            names = ", ".join(sorted(self._left)[:_LISTED])
            raise self.fault(f"it has more than one cell and one linear head: {names}")
