"""A chip's supply current in each power state, from which modelled power is worked out."""

from collections.abc import Callable, Mapping
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from hil.errors import InputError
from hil.files import StrictModel, read_toml, unknown
from hil.meters.meter import Scope
from hil.paths import FIXTURES

# An emulator's cumulative time in each power state.
PowerSeconds = Callable[[], Mapping[str, float]]


class State(StrictModel):
    amps: NonNegativeFloat = 0.0  # at the profile's clock and voltage
    # In place of `amps`: [MHz, volts, amps] from a data sheet, between which it interpolates.
    points: tuple[tuple[PositiveFloat, PositiveFloat, NonNegativeFloat], ...] = ()
    source: str
    confirmed: bool = True
    follows_clock: bool = False  # beyond what is stated, the current is proportional to the clock

    @model_validator(mode="after")
    def _has_a_current(self) -> Self:
        if not {"amps", "points"} & self.model_fields_set:
            raise ValueError("give the state's amps or points")
        return self

    def scaled(self, mhz: float, volts: float, nominal: tuple[float, float]) -> Self:
        curves: dict[float, dict[float, float]] = {}
        for point_mhz, point_volts, amps in self.points or [(*nominal, self.amps)]:
            curves.setdefault(point_mhz, {})[point_volts] = amps
        by_clock = {each: _along(curve, volts) for each, curve in curves.items()}
        amps = _along(by_clock, mhz if self.follows_clock else min(by_clock))
        return self.model_copy(update={"amps": amps})


def _along(curve: Mapping[float, float], x: float) -> float:
    """Linear between the curve's points, and proportional to x beyond them."""
    xs = sorted(curve)
    nearest = min(max(x, xs[0]), xs[-1])
    return float(np.interp(nearest, xs, [curve[each] for each in xs])) * x / nearest


class Profile(StrictModel):
    format: Literal[1, 2] = 2
    name: str
    volts: PositiveFloat
    clock_hz: PositiveInt
    shunt_ohms: PositiveFloat  # of the modelled meter
    active_amps: dict[Scope, tuple[PositiveFloat, PositiveFloat]]  # what a real rig may read
    states: dict[str, State]

    def at(self, clock_hz: int, volts: float | None = None) -> "Profile":
        volts, nominal = volts or self.volts, (self.clock_hz / 1e6, self.volts)
        ratio = clock_hz / self.clock_hz * volts / self.volts
        states = {
            name: state.scaled(clock_hz / 1e6, volts, nominal)
            for name, state in self.states.items()
        }
        ranges = dict(self.active_amps)
        for scope, (low, high) in self.active_amps.items():
            # Part of the current does not follow the clock, so the range only ever widens.
            ranges[scope] = (low * min(ratio, 1), high * max(ratio, 1))
        return self.model_copy(
            update={"clock_hz": clock_hz, "volts": volts, "states": states, "active_amps": ranges}
        )

    def coulombs(self, seconds: Mapping[str, float]) -> float:
        """The charge drawn over these times in each state."""
        if missing := [name for name in seconds if seconds[name] and name not in self.states]:
            raise InputError(f"the current profile {self.name} has no state {missing[0]!r}")
        return sum(state.amps * seconds.get(name, 0.0) for name, state in self.states.items())

    def coulombs_by_clock(self, seconds: Mapping[tuple[str, int], float]) -> float:
        """The same, from the time in each state at each clock rate; 0 Hz if none runs."""
        return sum(
            self.at(hz or self.clock_hz).coulombs({name: time})
            for (name, hz), time in seconds.items()
        )


def load_profile(chip: str, clock_hz: int) -> Profile:
    """A shipped profile, scaled to this clock."""
    shipped = {path.stem: path for path in sorted((FIXTURES / "profiles").glob("*.toml"))}
    if chip not in shipped:
        raise InputError(unknown("current profile", chip, list(shipped)))
    return read_toml(shipped[chip], Profile).at(clock_hz)
