"""A PPK2's own calibration, which turns its sample words into amperes."""

import math
import re
from contextlib import suppress

import numpy as np

from hil.arrays import Floats, Ints

RANGES = 5
NOMINAL_OHMS = (1031.64, 101.65, 10.15, 0.94, 0.043)
VOLTS_PER_CODE = 1.8 / 163840
LINE = re.compile(r"^\s*(\w+)\s*:\s*(\S+)\s*$", re.MULTILINE)


def parse_metadata(text: str) -> dict[str, float]:
    """The numbers of its `key: value` lines, by key in capitals."""
    numbers = {}
    for key, value in LINE.findall(text):
        with suppress(ValueError):
            numbers[key.upper()] = float(value)
    return {key: value for key, value in numbers.items() if math.isfinite(value)}


class KitCalibration:
    def __init__(self, metadata: dict[str, float]) -> None:
        """Each term has a value for each range. Raises KeyError for one that the kit left out."""
        self.terms = terms = {
            name: np.array([metadata[f"{name}{number}"] for number in range(RANGES)])
            for name in ("R", "GS", "GI", "O", "S", "I", "UG")
        }
        self.doubts: list[str] = []
        for name, what, nominal in (("R", "resistance", NOMINAL_OHMS), ("GI", "gain", (1.0,))):
            if (terms[name] <= 0).any():
                self.doubts.append(f"it reports a {what} of zero, so the nominal one is used")
                terms[name] = np.where(terms[name] > 0, terms[name], nominal)
        if not np.allclose(terms["UG"], 1):
            # Left by its last user. A figure must not depend on that.
            self.doubts.append("the user gains that are stored in it are ignored")

    def amps(self, codes: Ints, ranges: Ints, volts: float) -> Floats:
        r, gs, gi, o, s, i = (self.terms[name][ranges] for name in ("R", "GS", "GI", "O", "S", "I"))
        x = (4 * codes - o) * (VOLTS_PER_CODE / r)
        return np.asarray(x * (gs * x + gi) + s * volts + i)
