"""Why the core has stopped: a fault of the firmware, or a limit of the emulator."""

from hil.errors import EmulatorLimitError, FirmwareError, HilError
from hil.isa.msp430.emulator import decode
from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.jit import inlined
from hil.isa.msp430.emulator.state import SP, Record

NO_INSTRUCTION, BAD_READ, BAD_WRITE, BAD_SETTING, ERRATUM_USCI30 = range(1, 6)

# Registers that the chip has and the emulator lacks.
MISSING = {
    0x1BC: "ADC10's data transfer controller",
    **dict.fromkeys((0x5D, 0x5E, 0x5F), "USCI_A0's IrDA and automatic baud rate"),
    **dict.fromkeys((0x128, 0x12A, 0x12C), "the flash controller"),
}
# What the emulator lacks, by the register whose setting asks for it.
SETTINGS = {
    at.IE1: "the NMI",
    at.BCSCTL3: "a crystal for ACLK",
    at.BCSCTL2: "MCLK or SMCLK from another source than the DCO",
    at.UCA0CTL0: "USCI_A0 as anything but an 8N1 UART",
    at.UCA0CTL1: "USCI_A0 on another clock than SMCLK, or its breaks and addresses",
    at.UCA0STAT: "USCI_A0's loopback",
    at.UCB0CTL0: "USCI_B0 as anything but a 3-pin, 8-bit SPI master or a single I2C master",
    at.UCB0CTL1: "USCI_B0 on an external clock",
    at.UCB0STAT: "USCI_B0's loopback",
    at.CACTL1: "Comparator_A+",
    at.ADC10DTC1: "ADC10's data transfer controller",
    at.ADC10CTL0: "ADC10 with an external reference",
    at.ADC10CTL1: "ADC10 for anything but single conversions of channel 11",
    **dict.fromkeys((at.TA0CTL, at.TA1CTL), "Timer_A on an external clock"),
}


@inlined
def fail(chip: Record, fault: int, address: int, value: int) -> None:
    if not chip.fault:
        chip.fault, chip.fault_address, chip.fault_value = fault, address, value


def explain(chip: Record) -> tuple[type[HilError], str]:
    fault, address, value = chip.fault, chip.fault_address, chip.fault_value
    if fault == BAD_SETTING:
        what = SETTINGS.get(address, "Timer_A's capture mode")
        return EmulatorLimitError, f"{what} ({value:#x} in the register at {address:#06x})"
    if fault == ERRATUM_USCI30:
        return FirmwareError, (
            "UCB0RXBUF was read during the seventh bit of the next I2C byte, which can abort the "
            "transfer (erratum USCI30); read it sooner, or wait for UCSCLLOW"
        )
    if fault == NO_INSTRUCTION:
        return FirmwareError, _no_instruction(address, value)
    if address in MISSING:
        return EmulatorLimitError, f"{MISSING[address]} (the register at {address:#06x})"
    stack = chip.registers[SP]
    if address < at.RAM and stack <= at.RAM + 2 and 0 <= stack - address <= 4:
        return FirmwareError, "the stack has outgrown the RAM"
    width = "byte" if value == 0xFF else "word"
    access = f"a {width} {'read' if fault == BAD_READ else 'write'}"
    if address >= at.FLASH or at.INFO <= address < at.INFO_END:
        return FirmwareError, f"{access} of the flash at {address:#06x}, which is locked"
    place = "register of that width" if address < at.RAM else "memory"
    return FirmwareError, f"{access} at {address:#06x}, where the chip has no {place}"


def _no_instruction(address: int, opcode: int) -> str:
    if address < at.FLASH or opcode == decode.ERASED:
        return "there is no code there (a wild jump, or an interrupt without a handler)"
    if opcode in decode.ERRATUM_CPU4:
        return "PUSH #4 and #8 fail on the chip in their one-word form (erratum CPU4)"
    return f"the opcode {opcode:#06x} is not an instruction of this CPU"
