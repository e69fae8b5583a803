"""Meters and supplies: their rig-file tables, drivers and models. An added meter imports these."""

from hil.meters.meter import Finding, Meter, MeterInfo, Trace
from hil.meters.settings import MeterSettings

__all__ = ["Finding", "Meter", "MeterInfo", "MeterSettings", "Trace"]
