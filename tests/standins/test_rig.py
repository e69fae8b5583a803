"""The hardware code path, with the real tools and libraries, against a rig of stand-ins."""

import re
import time
from statistics import mean
from threading import Timer

import numpy as np
import pytest

from hil.bench.session.power import check_wiring
from hil.build.builder import build_image
from hil.errors import InputError, RigError
from hil.figures import Source
from hil.isa.msp430.launchpad_stand_in import DCO_ERROR
from hil.link.client import Client, Mode
from hil.link.frames import state_checksums
from hil.rig import load_rig, open_station
from hil.standins.rig import serve_rig
from tests.support.toy_engine import toy_engine, toy_window

ACTIVE_AMPS = 5.09e-3 * (1 + DCO_ERROR)  # of the profile, at the stand-in's fast clock


def flashed(station, image=None):
    image = image or build_image(toy_engine(), station.target)
    station.board.flash(image)
    client = Client(station.board)
    assert client.hello().build_hash == image.build_hash
    return client


def amps_in(mode, client, meter):
    client.set_mode(mode)
    time.sleep(0.05)
    with meter.record() as trace:
        end = time.monotonic() + 20
        while len(trace.amps) < 2 and time.monotonic() < end:
            time.sleep(0.05)
    return mean(trace.amps)


@pytest.mark.parametrize("name", ["msp430", "uno"])
def test_a_board_is_flashed_and_streams_at_a_true_50_hz(tmp_path, name):
    window = toy_window(50)
    with serve_rig(tmp_path, [name]) as rig, open_station(load_rig(rig.path), name) as station:
        client = flashed(station)
        start = time.monotonic()
        reply = client.stream(window, 0.02, paced=True)
        assert time.monotonic() - start > 1
    expected = toy_engine().reference(window[None])
    assert reply.checksums.tolist() == state_checksums(expected.states[0]).tolist()
    assert reply.outputs.tolist() == expected.outputs[0].tolist()
    assert np.median(np.diff(reply.sent_at)) == pytest.approx(0.02, rel=0.1)
    assert station.board.source is Source.EMULATED


def test_the_launchpads_clock_error_shows_against_the_hosts_clock(tmp_path):
    with (
        serve_rig(tmp_path, ["msp430"]) as rig,
        open_station(load_rig(rig.path), "msp430") as station,
    ):
        rate = flashed(station).measure_clock(1)
    assert rate.hz == pytest.approx(16e6 * (1 + DCO_ERROR), abs=rate.uncertainty_hz + 16e3)


def test_a_station_regains_a_board_that_comes_back_under_another_name(tmp_path):
    with (
        serve_rig(tmp_path, ["msp430"]) as rig,
        open_station(load_rig(rig.path), "msp430") as station,
    ):
        client = flashed(station)
        rig.boards["msp430"].unplug()
        with pytest.raises(RigError, match="unplugged"):
            client.status()
        rig.boards["msp430"].plug_in()
        station.recover()
        assert client.hello().restarted


@pytest.mark.parametrize(
    ("meter", "supply", "error"),
    [
        ("keysight-3446xa", "rigol-dp832", 1e-6),
        ("keithley-2450", "keithley-2450", 1e-6),
        ("ina226", "ppk2", 0.001),
        ("ina228", "rigol-dp832", 0.03),  # each end of a short trial is timed by a busy host
        ("ppk2", "ppk2", 0.005),
        ("ppk2", "rigol-dp832", 0.005),
    ],
)
def test_each_meter_reads_the_board_and_each_supply_cycles_it(tmp_path, meter, supply, error):
    with (
        serve_rig(tmp_path, ["msp430"], meter=meter, supply=supply) as rig,
        open_station(load_rig(rig.path), "msp430") as station,
    ):
        client = flashed(station)
        active = amps_in(Mode.ACTIVE, client, *station.meters)
        assert active == pytest.approx(ACTIVE_AMPS, rel=error)
        assert 0.5e-6 < amps_in(Mode.IDLE, client, *station.meters) < 1.1e-6
        assert station.meters[0].info.source is Source.MODELLED
        rig.boards["msp430"].hang()
        assert station.recover() == "power cycle"
        assert client.hello().restarted
    fed_by = getattr(rig.supplies["msp430"], "model", rig.supplies["msp430"])
    assert (fed_by.peak_volts, fed_by.is_on) == (3.478, False)


@pytest.mark.parametrize("name", ["msp430", "uno"])
def test_nothing_passes_for_measured_even_with_the_mark_taken_out_of_the_rig_file(tmp_path, name):
    with serve_rig(tmp_path, [name], meter="keysight-3446xa") as rig:
        text, marks = re.subn("stand_in = true\n", "", rig.path.read_text())
        rig.path.write_text(text)
        with open_station(load_rig(rig.path), name) as station:
            sources = [station.board.source, station.meters[0].info.source]
    assert (marks, sources) == (1, [Source.EMULATED, Source.MODELLED])


def test_an_ina228_and_a_ppk2_agree_and_a_trial_that_lost_packets_is_taken_again(tmp_path):
    with serve_rig(tmp_path, ["msp430"], meter="ina228", supply="ppk2") as rig:
        kit, heading = rig.supplies["msp430"], "[[boards.msp430.meter]]"
        second = "".join(f"{key} = {value!r}\n" for key, value in kit.meter_table().items())
        text = rig.path.read_text().replace("[boards.msp430.meter]", heading)
        rig.path.write_text(f"{text}{heading}\n{second}")
        with open_station(load_rig(rig.path), "msp430") as station:
            client = flashed(station)
            loss = Timer(0.4, setattr, (kit, "words_to_lose", 512 * 20))  # the counter cannot tell
            loss.start()
            active, _ = check_wiring(client, station.meters, station.board.clock)
    assert active.retries >= 1
    assert [each.amps for each in active.readings] == pytest.approx([ACTIVE_AMPS] * 2, rel=0.04)


@pytest.mark.parametrize(
    ("instrument", "message"),
    [
        ({"meter": "keysight"}, "stand-in meter 'keysight'; did you mean 'keysight-3446xa'"),
        ({"supply": "ina226"}, "stand-in supply 'ina226'; expected one of: keithley-2450"),
    ],
)
def test_an_instrument_that_has_no_stand_in_is_refused(tmp_path, instrument, message):
    with pytest.raises(InputError, match=message), serve_rig(tmp_path, ["msp430"], **instrument):
        pass
