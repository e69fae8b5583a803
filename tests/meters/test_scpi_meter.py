"""The SCPI meter through pyvisa-py, against stand-ins on loopback."""

import socket
import time
from contextlib import closing

import pytest

from hil.errors import RigError
from hil.figures import Source
from hil.meters.checks import check_meter
from hil.meters.profile import load_profile
from hil.meters.scpi import Dialogue
from hil.meters.scpi_supply import ScpiSupplySettings
from hil.standins.instrument import InstrumentFaults

METERS = ["keysight-3446xa", "keithley-2450"]


def wait_for(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


def readings(meter, count=1, meanwhile=lambda: None):
    with meter.record() as trace:
        meanwhile()
        wait_for(lambda: len(trace.amps) >= count)
    assert len(trace.amps) >= count
    return trace


def open_dialogue(resource):
    table = {"driver": "keithley-2450", "resource": resource, "timeout_s": 0.1}
    return Dialogue(ScpiSupplySettings(**table, volts=3.478, limit_amps=0.1))


@pytest.mark.parametrize("driver", METERS)
def test_reads_current_and_never_calls_a_stand_in_measured(lab, driver):
    meter = lab.meter(stand_in := lab.serve(driver))
    trace = readings(meter)
    assert [line.endswith("ONCE") for line in stand_in.log].count(True) == 1  # a fresh zero
    assert (trace.amps[0], trace.volts[0]) == pytest.approx((5.09e-3, 3.478))
    assert (stand_in.model.left_on, stand_in.model.peak_volts) == (set(), 3.478)
    assert meter.info.source is Source.MODELLED
    assert all(finding.ok for finding in check_meter(meter))


def test_an_instrument_described_in_the_rig_file(lab):
    stand_in = lab.serve("keithley-2450")
    stand_in.model.left_on.clear()
    commands = {
        "identity": "keithley",
        "setup": [":SENS:CURR:RANG {range_amps}"],
        "before_trial": [":SENS:CURR:NPLC 0.5"],
        "read_amps": ":MEAS:CURR?",
        "read_volts": ":SOUR:VOLT?",
        "reading_seconds": 0.02,
        "ranges": [{"amps": 0.01, "gain_error": 0.002, "offset_amps": 2e-6, "burden_ohms": 1}],
    }
    meter = lab.meter(stand_in, driver="scpi", commands=commands)
    assert readings(meter).amps[0] == pytest.approx(5.09e-3)
    assert (stand_in.model.range, meter.info.floor_amps) == (0.01, 2e-6)
    assert stand_in.model.cycles == 0.5
    with pytest.raises(RigError, match=r"rejects ':SENS:RANG 0\.01': -113"):
        lab.meter(stand_in, driver="scpi", commands=commands | {"setup": [":SENS:RANG 0.01"]})


def test_another_instrument_or_language_is_refused_before_any_setting(lab):
    stand_in = lab.serve("keithley-2450")
    with pytest.raises(RigError, match="is not the ',3446'"):
        lab.meter(stand_in, driver="keysight-3446xa", volts=3.3)
    stand_in.model.language = "TSP"
    with pytest.raises(RigError, match="command set to SCPI"):
        lab.meter(stand_in)
    assert all(line.startswith("*") for line in stand_in.log)


def test_overload_is_not_averaged(lab):
    hungry = load_profile("atmega328p", 32_000_000)
    stand_in = lab.serve("keysight-3446xa", hungry)
    meter = lab.meter(stand_in, range_amps=0.01)
    with pytest.raises(RigError, match="overloaded"), meter.record():
        wait_for(lambda: "READ?" in stand_in.log)


@pytest.mark.parametrize(
    ("setting", "value", "cause"), [("limit", 105e-6, "current limit"), ("is_on", False, "is off")]
)
def test_an_smus_ordinary_looking_readings_are_refused(lab, setting, value, cause):
    stand_in = lab.serve("keithley-2450")
    meter = lab.meter(stand_in)
    setattr(stand_in.model, setting, value)
    with pytest.raises(RigError, match=cause):
        readings(meter)


def test_a_meter_that_restarted_is_set_up_again_before_it_is_believed(lab):
    stand_in = lab.serve("keysight-3446xa")
    meter = lab.meter(stand_in, timeout_s=0.5)
    answer = stand_in.model.answer

    def restart_once(line):
        stand_in.model.answer = answer
        stand_in.model.restart()
        raise ConnectionResetError

    stand_in.model.answer = restart_once
    trace = readings(meter, 2)
    assert trace.amps == pytest.approx([5.09e-3] * len(trace.amps))
    assert meter.retries >= 1


def ask_in_turn(lab, faults, rounds):
    """The faults injected and the retries counted; a reply one query late is the other number."""
    stand_in = lab.serve("keithley-2450")
    talk, failures = open_dialogue(stand_in.resource), 0
    stand_in.faults = faults
    try:
        for query, truth in [(":SOUR:VOLT?", 3.478), (":SOUR:VOLT:ILIM?", 0.1)] * rounds:
            try:
                assert talk.number(query) == truth
            except RigError:
                failures += 1
    finally:
        talk.instrument.release()
    assert failures < rounds / 4
    return stand_in.injected, talk.retries


@pytest.mark.parametrize("kind", ["late_reply", "hang_up"])
def test_a_stale_reply_is_never_taken_for_the_next(lab, kind):
    injected, retries = ask_in_turn(lab, InstrumentFaults(seed=2, **{kind: 0.1}), 30)
    assert injected >= 3
    assert retries >= 3


@pytest.mark.slow
def test_many_time_outs_give_no_wrong_number(lab):
    injected, _ = ask_in_turn(lab, InstrumentFaults(seed=5, late_reply=0.15, hang_up=0.05), 120)
    assert injected >= 60


def test_a_reply_owed_to_a_killed_run_is_discarded(lab):
    stand_in = lab.serve("keithley-2450")
    stand_in.faults = InstrumentFaults(late_reply=1)
    with socket.create_connection(("127.0.0.1", int(stand_in.resource.split("::")[2]))) as killed:
        killed.sendall(b":SOUR:VOLT:ILIM?\n*IDN?\n:NONSENSE\n:SOUR:VOLT:ILIM?\n")
        wait_for(lambda: stand_in.injected == 3)
    stand_in.faults = InstrumentFaults()
    assert lab.meter(stand_in).volts() == 3.478


def test_a_silent_or_absent_instrument_is_a_rig_fault(lab):
    stand_in = lab.serve("keithley-2450")
    stand_in.faults = InstrumentFaults(late_reply=1)
    with pytest.raises(RigError, match="does not answer"):
        open_dialogue(stand_in.resource)
    with closing(socket.socket()) as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(RigError, match="does not answer"):
            open_dialogue(f"TCPIP::127.0.0.1::{unheard.getsockname()[1]}::SOCKET")


def test_a_stand_in_s_faults_follow_their_seed(lab):
    def is_answered(seed):
        stand_in = lab.serve("keysight-3446xa")
        stand_in.faults = InstrumentFaults(seed=seed, hang_up=0.5)
        with socket.create_connection(("127.0.0.1", stand_in.resource.split("::")[2])) as client:
            client.sendall(b"*IDN?\n")
            return bool(client.recv(100))

    assert [is_answered(seed) for seed in (0, 1, 0, 1)] == [True, False, True, False]
