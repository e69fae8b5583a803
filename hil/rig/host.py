"""What the lab's computer needs, apart from compilers and flashers."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hil import serial_ports
from hil.meters import Finding
from hil.meters.scpi import ScpiSettings
from hil.paths import FIXTURES
from hil.rig.rig import RigBoard

IS_64_BIT = sys.maxsize > 2**32
UDEV_RULES = FIXTURES / "rigs" / "60-fastgrnn-hil.rules"
INSTALL_RULES = (
    f"sudo cp {UDEV_RULES} /etc/udev/rules.d/ && sudo udevadm control --reload, "
    "join the groups dialout and plugdev, and replug the device"
)
USB_NODES = Path("/dev/bus/usb")
UDEV_DATA = Path("/run/udev/data")
MODEM_MANAGER = Path("/usr/sbin/ModemManager")


def check_word_size() -> Iterator[Finding]:
    if not IS_64_BIT:
        text = "this is a 32-bit system, for which numba and polars have no packages"
        yield Finding(False, text, "install a 64-bit OS; Raspberry Pi OS comes in both kinds")


def check_usb_instruments(entry: RigBoard) -> Iterator[Finding]:
    """pyvisa-py reports each of these faults as a device that is not there."""
    devices: tuple[object, ...] = (*entry.table.meter, entry.table.supply)
    scpi = [each for each in devices if isinstance(each, ScpiSettings)]
    on_usb = [each for each in scpi if each.visa_library == "@py" and each.usb_id]
    if on_usb and not _has_libusb():
        remedy = "sudo apt-get install libusb-1.0-0 && pip install pyusb"
        yield Finding(False, "USB instruments need PyUSB and libusb", remedy)
    for folder, usb_id in serial_ports.plugged_in().items():
        if any(each.usb_id == usb_id for each in on_usb):
            with suppress(OSError):  # unplugged since it was listed
                address = serial_ports.address_of(folder)
                yield from check_permission(f"USB instrument {usb_id}", address)


def check_permission(device: str, address: tuple[int, int]) -> Iterator[Finding]:
    if not os.access(node := usb_node(address), os.R_OK | os.W_OK):
        yield Finding(False, f"no permission to use the {device} at {node}", INSTALL_RULES)


def usb_node(address: tuple[int, int]) -> Path:
    return USB_NODES / "{:03}/{:03}".format(*address)


def check_modem_manager(tty: str) -> Iterator[Finding]:
    if MODEM_MANAGER.exists():
        number = Path(tty).stat().st_rdev
        properties = UDEV_DATA / f"c{os.major(number)}:{os.minor(number)}"
        if not (properties.exists() and b"ID_MM_DEVICE_IGNORE=1" in properties.read_bytes()):
            yield Finding(True, "ModemManager may probe this port after a replug", INSTALL_RULES)


def _has_libusb() -> bool:
    try:
        from usb.backend import libusb1
    except ImportError:
        return False
    return libusb1.get_backend() is not None
