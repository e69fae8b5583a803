"""The PPK2 driver against ppk2lab, which we did not write: its simulator, and its decoder."""

import time
from statistics import fmean

import numpy as np
import ppk2lab
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ppk2lab.calibration import Calibration as TheirCalibration
from ppk2lab.calibration import SpikeFilter
from ppk2lab.protocol.metadata import parse_metadata as their_metadata
from ppk2lab.protocol.samples import pack_sample
from ppk2lab.testing.profiles import ConstantProfile, StepProfile
from ppk2lab.transport.mock import SimulatedPPK2
from ppk2lab.transport.serial import SerialTransport

from hil.errors import RigError
from hil.figures import Source
from hil.meters.checks import check_meter
from hil.meters.drivers import open_meter
from hil.meters.ppk2 import kit
from hil.meters.ppk2.calibration import KitCalibration, parse_metadata
from hil.meters.ppk2.meter import Ppk2MeterSettings
from hil.meters.ppk2.samples import Decoder
from hil.meters.ppk2.supply import Ppk2SupplySettings
from hil.meters.profile import load_profile
from hil.meters.supply import SupplyLimits
from hil.meters.trial import summarise
from hil.standins.ppk2 import Ppk2StandIn
from tests.support.meters import SteppedClock, watch

MSP430 = load_profile("msp430g2553", 16_000_000)
METER = Ppk2MeterSettings(driver="ppk2", port="usb:KIT", measures="chip", volts=3.3)
WEARABLE = StepProfile([(9_700, 8, 0), (300, 2_000, 0)], repeat=True)  # 67.76 µA


class Usb:
    """ppk2lab's simulator as a port, which delivers whole packets by the stepped clock."""

    def __init__(self, simulator, clock):
        self.simulator, self.clock, self.due = simulator, clock, None
        self.drop_bytes, self.is_stalled, self.is_closed = 0, False, False
        self.asks, self.answered_ask = 0, 1  # a real kit answers one after each opening

    def open(self, name):
        self.asks, self.is_closed = 0, False
        return self, Source.MODELLED

    def write(self, data):
        self.asks += data == b"\x19"
        if data == b"\x19" and self.asks != self.answered_ask:
            return
        self.simulator.handle_write(data)
        self.due = (self.due or self.clock.now() + 0.00512) if self.simulator.measuring else None

    def read(self, size):
        if self.due is None:
            return self.simulator.read(size)
        while not self.is_stalled and self.clock.now() >= self.due:
            self.due += 0.00512
            packet = self.simulator.read(2048)
            dropped = min(self.drop_bytes, len(packet))
            self.drop_bytes -= dropped
            if packet[dropped:]:
                return packet[dropped:]
        return b""

    def close(self):
        self.is_closed = True


@pytest.fixture
def clock():
    return SteppedClock()


@pytest.fixture
def plug(monkeypatch, clock):
    monkeypatch.setattr(kit.Kit, "_open", {})
    monkeypatch.setattr(kit, "QUIET_SECONDS", 0)
    monkeypatch.setattr(kit, "RESTART_SECONDS", 0)

    def plug(profile=None, **options):
        usb = Usb(SimulatedPPK2(profile=profile, **options), clock)
        monkeypatch.setattr(kit, "_connect", usb.open)
        return usb

    return plug


@pytest.mark.parametrize("microamps", [0.8, 20, 400, 4_900, 46_000])
def test_reads_each_range_of_their_simulator(plug, clock, microamps):
    plug(ConstantProfile(microamps), metadata_chunk_bytes=7)
    trace = watch(METER.open(clock), clock, 0.35)
    assert trace.amps == pytest.approx([microamps * 1e-6] * 3, rel=0.002)
    assert trace.seconds == pytest.approx([0.1, 0.2, 0.3], abs=0.003)
    assert (trace.volts[0], trace.wakeups) == (3.3, None)


def test_single_wake_ups_are_kept_with_their_charge(plug, clock):
    plug(WEARABLE)
    meter = METER.open(clock)
    reading = summarise(watch(meter, clock, 0.65), meter.info, 0)
    assert reading.amps == pytest.approx(67.76e-6, rel=0.003)
    lengths, amps = np.diff(reading.wakeups.seconds), np.array(reading.wakeups.amps)
    assert len(amps) <= 400
    assert lengths[amps > 1e-3].sum() == pytest.approx(2 * 0.003, abs=2e-5)
    assert (amps.max(), amps.min()) == pytest.approx((2e-3, 8e-6), rel=0.001)


@pytest.mark.parametrize("lost_bytes", [4 * 63, 4 * 64 * 32, 2], ids=["counter", "time", "framing"])
def test_a_recording_that_lost_samples_is_withdrawn(plug, clock, caplog, lost_bytes):
    usb = plug()
    with caplog.at_level("INFO", "hil.wire"), METER.open(clock).record() as trace:
        clock.sleep(0.15)
        usb.drop_bytes = lost_bytes
        clock.sleep(0.2)
    assert not trace.amps
    assert "ppk2 ! lost" in caplog.text


def test_their_simulators_own_gap_is_counted_exactly(plug, clock, caplog):
    plug(gaps={12_345: 17})
    with caplog.at_level("INFO", "hil.wire"):
        trace = watch(METER.open(clock), clock, 0.35)
    assert "lost 17 samples" in caplog.text
    assert len(trace.amps) == 3  # under a thousandth, which its uncertainty allows for


def test_samples_that_are_only_late_are_not_lost(plug, clock):
    usb = plug()
    with METER.open(clock).record() as trace:
        clock.sleep(0.1)
        usb.is_stalled = True
        clock.sleep(0.25)
        usb.is_stalled = False
    assert trace.amps == pytest.approx([100e-6] * 3, rel=0.001)


def test_a_short_or_an_unplugged_kit_is_a_rig_fault(plug, clock):
    usb = plug(ConstantProfile(2e6))
    meter = METER.open(clock)
    with pytest.raises(RigError, match="overloaded"):
        watch(meter, clock, 0.15)
    usb.is_stalled = True
    with pytest.raises(RigError, match="sends no samples"):
        watch(meter, clock, 0.15)


def commands(usb):
    changes = usb.simulator.command_log
    return [(each.name, data.hex()) for each, data in changes if each.name.startswith("SET")]


def test_as_an_ammeter_it_leaves_source_mode_before_it_closes_its_switch(plug, clock):
    usb = plug(initial_vdd_mv=5000)
    assert all(each.ok for each in check_meter(open_meter(METER, clock, MSP430)))
    settings = [("SET_SOURCE_VOLTAGE", "0ce4"), ("SET_MODE", "01")]
    assert commands(usb) == [*settings, *settings, ("SET_DUT_POWER", "01")]


def test_a_kit_that_misses_the_first_request_is_asked_again(plug, clock, monkeypatch):
    monkeypatch.setattr(kit, "REPLY_SECONDS", 0.1)
    usb = plug(ConstantProfile(20))
    usb.answered_ask = 2
    assert watch(METER.open(clock), clock, 0.15).amps == pytest.approx([20e-6], rel=0.002)
    kit.Kit._open.clear()
    usb.answered_ask = 0
    with pytest.raises(RigError, match="does not send its calibration"):
        METER.open(clock)


def test_as_meter_and_supply_it_shares_its_port_and_obeys_the_supplys_rules(plug, clock):
    usb, limits = plug(), SupplyLimits(3.6, 3.3, isolated=True)
    meter = METER.model_copy(update={"volts": None}).open(clock)
    for volts in (5.0, 3.3):
        supply = Ppk2SupplySettings(driver="ppk2", port="usb:KIT", volts=volts).open(limits, clock)
        if volts == 5:
            with pytest.raises(RigError, match="above the board's"):
                supply.switch_on()
            assert (commands(usb), meter.volts()) == ([], 0)
        else:
            supply.switch_on()
            assert (usb.simulator.vdd_mv, usb.simulator.dut_power) == (3300, True)
            assert watch(meter, clock, 0.15).volts == [3.3]
        supply.close()
    assert (usb.simulator.dut_power, usb.is_closed) == (False, False)
    meter.close()
    assert usb.is_closed


def test_a_setting_that_did_not_take_keeps_the_output_off(plug, clock):
    usb = plug(initial_vdd_mv=5000)
    write = usb.write
    usb.write = lambda data: data[0] == 0x11 or write(data)
    with pytest.raises(RigError, match="holds mode 2"):
        METER.open(clock)
    assert (usb.simulator.dut_power, usb.is_closed) == (False, True)


def test_a_resistance_or_gain_of_zero_is_replaced_and_a_missing_term_refused(plug, clock):
    usb = plug()
    text = usb.simulator.metadata_text()
    usb.simulator.metadata_text = lambda: text.replace("O3: 0.0", "O3: nan")
    with pytest.raises(RigError, match="no calibration value 'O3'"):
        METER.open(clock)
    found = KitCalibration(parse_metadata(text) | {"R1": 0.0, "GI2": 0.0})
    assert found.terms["GI"][2] == 1
    assert (found.terms["R"][1], "nominal" in found.doubts[0]) == (101.65, True)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), cut=st.integers(1, 199))
def test_any_calibration_and_spike_decodes_as_with_their_code(seed, cut):
    random = np.random.default_rng(seed)
    scales = {"R": 100, "GS": 50, "GI": 1, "O": 100, "S": 1e-6, "I": -1e-6}
    lines = [
        f"{key}{n}: {random.uniform(0.5, 1) * scales[key]}" for key in scales for n in range(5)
    ]
    text = "\r\n".join([*lines, *(f"UG{n}: 1" for n in range(5)), "END"])
    codes = random.integers(0, 0x3FFF, 200).tolist()
    ranges = random.integers(0, 5, 100).repeat(random.integers(2, 7, 100))[:200].tolist()
    samples = list(enumerate(zip(codes, ranges, strict=True)))
    data = np.array([pack_sample(*each, n % 64, 255) for n, each in samples], "<u4").tobytes()

    theirs = TheirCalibration.from_metadata(their_metadata(text))
    expected = SpikeFilter().apply(
        [theirs.convert(*each, 3300) for _, each in samples], bytes(ranges)
    )
    ours = Decoder(KitCalibration(parse_metadata(text)), 3.3)
    amps = np.concatenate([ours.amps(data[: 4 * cut]), ours.amps(data[4 * cut :])])
    assert amps * 1e6 == pytest.approx(expected)
    assert ours.skipped == 0


def test_their_driver_reads_our_stand_in(tmp_path):
    outputs = []
    stand_in = Ppk2StandIn(
        MSP430, lambda: (now := time.monotonic(), 20e-6 * now), outputs.append, tmp_path / "kit"
    )
    stand_in.user_gain = 1
    with (
        stand_in.serving(),
        ppk2lab.PPK2.open(transport=SerialTransport(str(stand_in.link))) as kit,
    ):
        kit.set_dut_power(True)
        blocks = map(kit.calibration.convert_block, kit.stream(duration_s=0.2))
        assert fmean(amps for block in blocks for amps in block) == pytest.approx(20, rel=0.005)
        kit.set_source_voltage_mv(3000)
    assert (outputs[:2], stand_in.millivolts) == ([False, True], 3000)
