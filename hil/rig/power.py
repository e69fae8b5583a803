"""Switching a board's power: by its supply, by its labgrid place, or not at all."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from hil.boards.board_type import Revision
from hil.boards.labgrid_site import LabgridSite
from hil.boards.site import Site
from hil.clock import WallClock
from hil.errors import RigError
from hil.meters import Finding, Meter
from hil.meters.supply import RAIL_DOWN, Supply, SupplyLimits
from hil.rig.locks import locked
from hil.rig.rig import RigBoard

# Another board's worker may be in the middle of a power cycle on its own channel.
TURN_WAIT_S = 60.0
PLACE_OFF_S = 2.0  # as labgrid's own power cycle


class PowerSwitch:
    def __init__(self, entry: RigBoard, site: Site) -> None:
        self._entry = entry
        self._place = site if isinstance(site, LabgridSite) and site.has_power else None
        self._supply: Supply | None = None

    @property
    def is_switched(self) -> bool:
        return bool(self._place or self._entry.table.supply)

    @property
    def can_cycle(self) -> bool:
        return self.is_switched and self._entry.table.lines_isolated

    @property
    def retries(self) -> int:
        return self._supply.retries if self._supply else 0

    def switch_on(self, revision: Revision) -> list[Finding]:
        """Only if the supply's settings suit the board and its probe."""
        table, findings = self._entry.table, []
        if table.supply:
            max_volts = self._entry.board_type.max_volts
            limits = SupplyLimits(max_volts, revision.probe_volts, table.lines_isolated)
            with self._turn():
                self._supply = table.supply.open(limits, WallClock())
                findings.append(finding := self._supply.check())
                if finding.ok:
                    self._supply.switch_on()
        if self._place:
            self._place.switch(on=True)
        return findings

    def require_output(self) -> None:
        """A board whose supply has tripped or been switched off cannot be blamed."""
        fault = None
        if self._supply:
            with suppress(RigError), self._turn():  # a silent supply excuses no firmware
                fault = self._supply.output_fault()
        if fault:
            raise RigError(fault)

    def cycle(self, meters: Sequence[Meter]) -> None:
        def rail() -> float:
            return max((meter.volts() or 0.0 for meter in meters), default=0.0)

        if self._supply:
            with self._turn():
                self._supply.cycle(rail)
        elif self._place:
            try:
                self._place.switch(on=False)
                time.sleep(PLACE_OFF_S)
                if (volts := rail()) >= RAIL_DOWN:
                    raise RigError(
                        f"the rail stays at {volts:.2f} V with the place's power off: something "
                        "else feeds the board; fix that or unset lines_isolated"
                    )
            finally:
                self._place.switch(on=True)

    def close(self) -> None:
        if self._supply:
            with self._turn():
                supply, self._supply = self._supply, None
                supply.close()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """An instrument serves one connection, so boards on its channels take turns at it."""
        table = self._entry.table
        if table.supply is None or table.supply.lock_key in [each.lock_key for each in table.meter]:
            yield  # it is this board's meter too, and so locked for the whole run
            return
        with locked([table.supply.lock_key], TURN_WAIT_S):
            try:
                yield
            finally:
                if self._supply:
                    self._supply.disconnect()
