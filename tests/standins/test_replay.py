"""Logs written around injected faults, replayed with no board."""

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from hil.bench.session.connection import Connection
from hil.bench.session.streamer import Streamer
from hil.boards.flashers import Mspdebug
from hil.boards.site import LocalSite
from hil.build.builder import build_image
from hil.clock import WallClock
from hil.errors import InputError, RigError
from hil.figures import Source
from hil.meters.ina226 import Ina226
from hil.meters.scpi_meter import ScpiMeterSettings
from hil.rig import load_rig, open_station
from hil.serial_ports import Port, UsbDevice
from hil.standins.replay import (
    BoardReplay,
    ReplayedBus,
    ReplayedSite,
    ReplayError,
    replay_instrument,
)
from hil.wirelog import HEADER, WireLog
from tests.meters.conftest import lab  # noqa: F401
from tests.support.faults import STREAM_FAULTS, FaultyBoard
from tests.support.manual import example
from tests.support.meters import SteppedClock, plug_ina226, steady, watch
from tests.support.toy_engine import toy_engine, toy_window
from tests.support.usb import G2ET, script


def logged_run(path, fault):
    """Ten sound windows, then one that meets the fault. Gives its reply and the events."""
    events = []
    with open_station(load_rig(None), "msp430", path) as station:
        board = FaultyBoard(station.board, [None] * 10 + [fault])
        connection = Connection(replace(station, board=board), events.append)
        connection.flash(build_image(toy_engine(), station.target))
        streamer = Streamer(connection, 0.02, paced=True)
        for number in range(11):
            streamed = streamer.stream(toy_window(64) + np.int16(number))
    return streamed, events


@pytest.mark.parametrize("fault", STREAM_FAULTS)
def test_a_replay_meets_the_same_fault_and_ends_the_same(tmp_path, fault):
    streamed, events = logged_run(tmp_path / "wire.log", fault)
    replay = BoardReplay(tmp_path / "wire.log")
    again = replay.stream()
    assert (replay.samples == toy_window(64) + 10).all()
    assert [(each.kind, each.bad_frames) for each in replay.events] == [
        (each.kind, each.bad_frames) for each in events
    ]
    assert again.attempts == streamed.attempts == 2
    assert again.reply.checksums.tolist() == streamed.reply.checksums.tolist()


def test_a_host_that_does_otherwise_is_stopped_with_the_line(tmp_path):
    logged_run(tmp_path / "wire.log", "flip in")
    replay = BoardReplay(tmp_path / "wire.log")
    with pytest.raises(ReplayError, match=r"sends STATUS #\d+, but .* line \d+ .* has BEGIN"):
        replay.connection.client.status()


def test_a_log_as_a_mail_program_saves_it_is_the_same_and_another_file_is_refused(tmp_path):
    logged_run(path := tmp_path / "wire.log", "drop in")
    text = path.read_text()
    path.write_text(text.replace("\n", " \n") + "\n", encoding="utf-8-sig", newline="\r\n")
    assert BoardReplay(path).stream().attempts == 2
    path.write_text(text + "Kind regards\n")
    with pytest.raises(InputError, match=rf"line {text.count(chr(10)) + 1}: not a line"):
        BoardReplay(path)
    path.write_text("hello")
    with pytest.raises(InputError, match="not a wire log"):
        BoardReplay(path)


@pytest.mark.parametrize(
    ("rows", "replay"),
    [
        (["serial * exchange at 96"], BoardReplay),
        (["serial * exchange at 9600 baud", "serial > 000"], BoardReplay),
        (
            ["i2c:0x40 > read 0xfe", "i2c:0x40 < 544"],
            lambda it: ReplayedBus(it).read(0x40, 0xFE, 2),
        ),
    ],
)
def test_a_line_that_was_cut_short_is_named(tmp_path, rows, replay):
    path = tmp_path / "wire.log"
    path.write_text("\n".join([HEADER, *(f"2026-01-01T00:00:00.000000Z {row}" for row in rows)]))
    with pytest.raises(ReplayError, match=f"line {len(rows) + 1} of the log is damaged"):
        replay(path)


def test_the_manuals_own_test_passes(tmp_path, monkeypatch):
    logged_run(tmp_path / "unplugged-wire.log", "unplug")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("debugging.md", "python"), names)
    names["test_a_board_that_is_unplugged_in_mid_window_is_not_blamed"]()


def test_an_i2c_chips_overload_is_replayed(tmp_path, monkeypatch):
    clock, log = SteppedClock(), WireLog(tmp_path / "wire.log")
    adapter, table = plug_ina226(monkeypatch, tmp_path, clock, steady(9e-3))
    adapter.nack_rate = 0.2
    with log.listening(), pytest.raises(RigError) as fault:
        watch(table.open(clock), clock, 1)
    log.fault(str(fault.value))
    meter = Ina226(ReplayedBus(log.path), table, clock, Source.MODELLED, None)
    with pytest.raises(RigError, match=re.escape(str(fault.value))):
        watch(meter, clock, 1)
    assert meter.retries == adapter.nacks > 0


def test_an_instruments_replies_are_replayed_and_never_pass_for_measured(tmp_path, lab):  # noqa: F811
    stand_in, log = lab.serve("keithley-2450"), WireLog(tmp_path / "wire.log")
    with log.listening():
        lab.meter(stand_in).volts()
    log.fault("for the sake of it")
    log.path.write_text(log.path.read_text().replace("stand-in", "04412345"))
    with replay_instrument(log.path) as resource:
        table = ScpiMeterSettings(**stand_in.meter_table() | {"resource": resource})
        with closing(table.open(WallClock())) as meter:
            assert (meter.volts(), meter.info.source) == (3.478, Source.MODELLED)


def test_a_flashers_output_is_replayed(tmp_path):
    program = script(
        tmp_path / "mspdebug",
        '[ "$1" = --version ] || { echo FET firmware update is required.; exit 255; }',
    )
    flasher, log = Mspdebug(program=str(program), driver="tilib"), WireLog(tmp_path / "wire.log")
    port = Port("usb:1", "tty", "tty", UsbDevice(G2ET, "1", "1-1", (1, 1), {0: "tty"}))
    with log.listening():
        site = LocalSite("", {})
    site.run([str(program), "--version"], 5)  # as every run's log begins
    with pytest.raises(RigError):
        flasher.try_probe(site, port)
    log.fault("it failed")
    program.unlink()
    with pytest.raises(RigError, match="--allow-fw-update"):
        flasher.try_probe(ReplayedSite(log.path, port), port)
    with pytest.raises(ReplayError, match="not in the log"):
        ReplayedSite(log.path, port).run(["mspdebug", "tilib", "prog image.hex"], 5)
