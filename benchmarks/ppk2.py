"""The share of a core that the PPK2 driver needs, with the stand-in in a process of its own."""

import multiprocessing
import tempfile
import time
from contextlib import closing
from multiprocessing.synchronize import Event
from pathlib import Path

from hil.clock import WallClock
from hil.meters.ppk2.meter import Ppk2MeterSettings
from hil.meters.profile import load_profile
from hil.standins.ppk2 import Ppk2StandIn

TARGET = 0.25


def wearable() -> tuple[float, float]:
    """8 µA, and 2 mA more for 3 ms of each 20."""
    now = time.monotonic()
    whole, part = divmod(now, 0.02)
    return now, 8e-6 * now + 2e-3 * (whole * 0.003 + min(part, 0.003))


def serve(link: Path, ready: Event, stop: Event) -> None:
    profile = load_profile("msp430g2553", 8_000_000)
    with Ppk2StandIn(profile, wearable, lambda on: None, link).serving():
        ready.set()
        stop.wait()


def main() -> None:
    ready, stop = multiprocessing.Event(), multiprocessing.Event()
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "ppk2")
        kit = multiprocessing.Process(target=serve, args=(link, ready, stop), daemon=True)
        kit.start()
        ready.wait()
        table = Ppk2MeterSettings(driver="ppk2", port=str(link), measures="chip", volts=3)
        with closing(table.open(WallClock())) as meter:
            for seconds in (2, 10, 60):
                before = time.process_time()
                with meter.record() as trace:
                    time.sleep(seconds)
                share = (time.process_time() - before) / seconds
                kept = f"{len(trace.amps):,} readings" if trace.amps else "samples were lost"
                print(f"{seconds:3} s: {share:.1%} of a core (target {TARGET:.0%}); {kept}")
        stop.set()
        kit.join()


if __name__ == "__main__":
    main()
