"""From a board's table to its site, its revision and its flasher."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from hil.boards.board_type import Revision
from hil.boards.flashers import Avrdude, Flasher, OwnCommand
from hil.boards.labgrid_site import PLACE, LabgridSite
from hil.boards.serial_board import SerialBoard
from hil.boards.site import LocalSite, Site
from hil.errors import RigError
from hil.paths import user_path
from hil.rig.rig import RigBoard
from hil.serial_ports import BY_POSITION, BY_SERIAL, Port


def port_name(entry: RigBoard) -> str:
    port = entry.table.port
    is_path = "://" not in port and not port.startswith((BY_SERIAL, BY_POSITION, PLACE))
    return str(entry.folder / user_path(port)) if is_path else port


@contextmanager
def visit(entry: RigBoard, wait_s: float) -> Iterator[Site]:
    port = port_name(entry)
    if port.startswith(PLACE):
        site = LabgridSite(port.removeprefix(PLACE))
        with site.acquired(wait_s):
            yield site
    else:
        yield LocalSite(port, entry.board_type.uart_interfaces)


def identify(entry: RigBoard, port: Port | None) -> Revision:
    """By USB id where there is one, so that no other device is flashed by mistake."""
    kind, stated = entry.board_type, entry.revision
    names = " or ".join(f'"{revision.name}"' for revision in kind.revisions)
    if port is None or port.usb is None:
        if stated or len(kind.revisions) == 1 or (port and port.is_stand_in):
            return stated or kind.revisions[0]
        raise RigError(f"no USB id tells which {kind.name} this is; set revision = {names}")
    found = kind.revision_with(port.usb.id)
    if found and stated and found != stated:
        raise RigError(
            f"{port.name} is revision {found.name}, not {stated.name}; correct `revision`"
        )
    if revision := found or stated:
        return revision
    raise RigError(
        f"{port.name} ({port.usb.id}) is not a known {kind.name}; correct `port`, or, if it is a "
        f"clone or an adapter wired to one, set revision = {names}"
    )


def choose_flasher(entry: RigBoard, revision: Revision) -> Flasher:
    table, flasher = entry.table, revision.flasher
    if table.flash_command:
        program, *arguments = table.flash_command
        flasher = OwnCommand(program=program, arguments=arguments, folder=entry.folder)
    if table.flash_baud and isinstance(flasher, Avrdude):
        flasher = replace(flasher, baud=table.flash_baud, other_bauds=())
    program = table.flash_program or flasher.program
    if "/" in program and not table.port.startswith(PLACE):  # a place's paths are the exporter's
        program = str(entry.folder / user_path(program))
    return replace(
        flasher,
        program=program,
        driver=table.flash_driver or flasher.driver,
        timeout_s=table.flash_timeout_s or flasher.timeout_s,
    )


def make_board(entry: RigBoard, site: Site, port: Port) -> SerialBoard:
    revision = identify(entry, port)
    flasher = choose_flasher(entry, revision)
    return SerialBoard(site, port, revision, flasher, entry.target.baud, entry.table.stand_in)
