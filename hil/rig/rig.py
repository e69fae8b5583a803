"""Reading a rig file. Nothing here touches a device."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hil.boards.board_type import BoardType, Revision
from hil.boards.catalogue import BUILT_IN, board_type, board_type_names
from hil.boards.flashers import Avrdude
from hil.budgets import Budget
from hil.build.image import Target
from hil.errors import InputError
from hil.files import read_toml, unknown
from hil.meters.battery import Battery
from hil.meters.profile import Profile
from hil.paths import project_file, user_path
from hil.rig.sensor import SensorTable
from hil.rig.tables import EMULATOR, LOCK_WAIT_S, BoardTable, RigFile

DEFAULT_RIG = Path("rig.toml")


@dataclass(frozen=True)
class RigBoard:
    name: str
    board_type: BoardType
    target: Target  # with the rig's baud and clock
    revision: Revision | None  # as the rig file states it
    table: BoardTable
    folder: Path  # what relative paths start from

    @property
    def emulated(self) -> bool:
        """Runs on an emulator inside the harness, on a virtual clock."""
        return self.table.port == EMULATOR

    @property
    def profile(self) -> Profile:
        return self.board_type.profile_at(self.target.clock_hz)

    @property
    def budgets(self) -> Mapping[str, Budget]:
        return self.table.budgets

    @property
    def battery(self) -> Battery:
        return self.table.battery

    @property
    def sensor(self) -> SensorTable | None:
        return self.table.sensor


@dataclass(frozen=True)
class Rig:
    path: Path | None
    boards: Mapping[str, RigBoard]
    lock_wait_s: float = LOCK_WAIT_S
    needs_real_data: bool = False

    def select(self, names: Sequence[str] = ()) -> list[RigBoard]:
        """These boards, each once, or all. With no rig file, any installed type is a board."""
        return [self.board(name) for name in dict.fromkeys(names or self.boards)]

    def board(self, name: str) -> RigBoard:
        if name in self.boards:
            return self.boards[name]
        if self.path is not None:
            raise InputError(f"{self.path}: {unknown('board', name, list(self.boards))}")
        if name not in board_type_names():
            raise InputError(unknown("board", name, board_type_names()))
        return _emulated(name)


def find_rig_file(option: str | Path | None = None) -> Path | None:
    """The option, else HIL_RIG, else the project's rig.toml where there is one."""
    if named := option or os.environ.get("HIL_RIG"):
        return user_path(named)
    return project_file(DEFAULT_RIG.name)


def load_rig(path: Path | None) -> Rig:
    if path is None:
        return Rig(None, {name: _emulated(name) for name in BUILT_IN})
    path = path.absolute()
    file = read_toml(path, RigFile)
    boards = {}
    for name, table in file.boards.items():
        try:
            boards[name] = _resolve(name, table, path.parent)
        except InputError as error:
            raise InputError(f"{path}: boards.{name}: {error}") from error
    rehearsal = file.allow_generated_data and all(board.emulated for board in boards.values())
    return Rig(path, boards, file.lock_wait_s, needs_real_data=not rehearsal)


def baud_fault(baud: int, revisions: Sequence[Revision]) -> str | None:
    """Why none of these revisions would carry the rate."""
    if any(revision.carries(baud) for revision in revisions):
        return None
    limits = [
        f"revision {each.name} carries "
        + (f"only {', '.join(map(str, each.bauds))}" if each.bauds else f"at most {each.max_baud}")
        for each in revisions
    ]
    offered = [rate for each in revisions for rate in each.bauds or [each.max_baud]]
    nearest = min(offered, key=lambda rate: abs(rate - baud))
    return f"{baud} baud would not reach the chip: {'; '.join(limits)}; set baud = {nearest}"


def _emulated(name: str) -> RigBoard:
    return _resolve(name, BoardTable(port=EMULATOR), Path())


def _resolve(name: str, table: BoardTable, folder: Path) -> RigBoard:
    if table.type is None and name not in board_type_names():
        raise InputError(f"{unknown('board type', name, board_type_names())} (or give a `type`)")
    kind = board_type(table.type or name)

    clock_hz = table.clock_mhz * 1_000_000 if table.clock_mhz else kind.target.clock_hz
    if clock_hz not in kind.min_volts:
        rates = " or ".join(f"{hz / 1e6:g}" for hz in kind.min_volts)
        raise InputError(f"clock_mhz must be {rates} for the {kind.name}")
    target = replace(kind.target, clock_hz=clock_hz, baud=table.baud or kind.target.baud)
    if table.sensor and table.port != EMULATOR:  # the test firmware must leave its pins alone
        target = replace(target, defines={**target.defines, "HIL_SENSOR": "1"})

    revisions = {revision.name: revision for revision in kind.revisions}
    if table.revision is not None and table.revision not in revisions:
        raise InputError(unknown("revision", table.revision, list(revisions)))
    revision = revisions.get(table.revision or "")
    possible = [revision] if revision else kind.revisions
    if table.port == EMULATOR:  # no bridge stands before it
        possible = [replace(each, bauds=()) for each in possible]
    if fault := baud_fault(target.baud, possible):
        raise InputError(fault)
    if table.flash_baud and not any(isinstance(each.flasher, Avrdude) for each in possible):
        raise InputError(f"flash_baud is a boot loader's rate, and the {kind.name} has none")
    return RigBoard(name, kind, target, revision, table, folder)
