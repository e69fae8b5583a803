"""Stand-in instruments on loopback, and the real drivers opened on them through pyvisa-py."""

import time
from contextlib import ExitStack, closing

import pytest
from pydantic import TypeAdapter

from hil.clock import WallClock
from hil.meters.drivers import MeterTables, SupplyTable, open_meter
from hil.meters.profile import load_profile
from hil.meters.supply import SupplyLimits
from hil.standins.instrument import InstrumentStandIn
from tests.support.meters import SteppedClock


class Lab:
    def __init__(self, stack):
        self.stack, self.outputs = stack, []
        self.profile = load_profile("msp430g2553", 16_000_000)

    def serve(self, driver, profile=None):
        """An instrument on a chip that is always active. Its `log` lists what it was sent."""
        profile = profile or self.profile
        feed = profile, lambda: (now := time.monotonic(), profile.coulombs({"active": now}))
        stand_in = self.stack.enter_context(
            InstrumentStandIn(driver, *feed, self.outputs.append).serving()
        )
        stand_in.log, answer = [], stand_in.model.answer
        stand_in.model.answer = lambda line: stand_in.log.append(line) or answer(line)
        return stand_in

    def meter(self, stand_in, **changes):
        (table,) = TypeAdapter(MeterTables).validate_python(stand_in.meter_table() | changes)
        return self.stack.enter_context(closing(open_meter(table, WallClock(), self.profile)))

    def supply(self, stand_in, isolated=False, probe=3.6, **changes):
        """The caller closes it."""
        table = TypeAdapter(SupplyTable).validate_python(stand_in.supply_table() | changes)
        return closing(table.open(SupplyLimits(3.6, probe, isolated), SteppedClock()))


@pytest.fixture
def lab():
    with ExitStack() as stack:
        yield Lab(stack)
