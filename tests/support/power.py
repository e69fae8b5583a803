"""A board that is only a current: its true charge is known, so figures can be held against it."""

from bisect import bisect_right
from types import SimpleNamespace

from hil.figures import Source
from hil.meters.ina226 import Ina226, Ina226Settings
from hil.meters.ina226_model import Ina226Model
from tests.support.meters import SteppedClock

WINDOW_SECONDS = 2.56


class Load:
    """Takes the client's place too. `mishaps` are the fates of the next windows."""

    def __init__(self, idle=100e-6, active=5e-3, pause=0.07):
        self.clock, self.idle, self.active, self.pause = SteppedClock(), idle, active, pause
        self.changes = [(0.0, idle, 0.0)]  # time, current from then on, charge until then
        self.restarted, self.mishaps = False, []

    @property
    def stream_amps(self):
        return self.idle + (self.active - self.idle) * 0.25e-3 / 0.02

    def draw(self, amps):
        self.changes.append((self.clock.now(), amps, self.coulombs(self.clock.now())))

    def coulombs(self, at):
        place = bisect_right(self.changes, at, key=lambda change: change[0])
        since, amps, before = self.changes[max(place - 1, 0)]
        return before + amps * (at - since)

    def set_mode(self, mode):
        self.draw(self.active if mode == "active" else self.idle)
        return SimpleNamespace(restarted=self.restarted)

    def stream_window(self):
        streamed = {"paced": True, "attempts": 1} | (self.mishaps.pop(0) if self.mishaps else {})
        for _ in range(128 * streamed["attempts"]):
            self.draw(self.active)
            self.clock.sleep(0.25e-3)
            self.draw(self.idle)
            self.clock.sleep(0.02 - 0.25e-3)
        self.clock.sleep(self.pause)
        return SimpleNamespace(**streamed)

    def meter(self, true_ohms=10.0, volts=3.3, slowness=1.0, zero=None):
        """The real driver, told that the shunt is 10 Ω. Its model is its `chip`."""
        chip = Ina226Model(
            self.clock.now, self.coulombs, shunt_ohms=true_ohms, volts=volts, slowness=slowness
        )
        settings = Ina226Settings(driver="ina226", measures="chip", bus=0, shunt_ohms=10)
        meter = Ina226(chip, settings, self.clock, Source.MODELLED, zero)
        meter.info = meter.info.model_copy(update={"active_amps": (2.5e-3, 7e-3)})
        meter.chip = chip
        return meter
