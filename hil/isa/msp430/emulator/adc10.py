"""ADC10, as far as firmware needs it to check its supply: one conversion of channel 11, Vcc/2."""

from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.clocks import ACLK, SMCLK
from hil.isa.msp430.emulator.faults import BAD_SETTING, fail
from hil.isa.msp430.emulator.jit import inlined
from hil.isa.msp430.emulator.state import ADC10, NEVER, PICOSECONDS, Record, set_word, word

SC, ENC, IFG, IE, ON, REFON, REF2_5V, SREF_1 = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x2000
HALF_SUPPLY = 0xB000
OSCILLATOR_PERIOD = PICOSECONDS // 5_000_000
CONVERSION_CLOCKS = 13
REFERENCE_HEADROOM_MV = 300  # the data sheet specifies the 2.5 V reference from Vcc = 2.8 V


@inlined
def tune_adc(chip: Record) -> None:
    control, setup = word(chip, at.ADC10CTL0), word(chip, at.ADC10CTL1)
    chip.reference_on = control & REFON != 0
    if control & (ON | ENC | SC) != ON | ENC | SC or chip.adc_end != NEVER:
        return
    if setup & 0xFF06 != HALF_SUPPLY:
        fail(chip, BAD_SETTING, at.ADC10CTL1, setup)
    if control & 0xC000:  # an external reference
        fail(chip, BAD_SETTING, at.ADC10CTL0, control)
    periods = OSCILLATOR_PERIOD, chip.period[ACLK], chip.mclk_period, chip.period[SMCLK]
    clocks = (4, 8, 16, 64)[control >> 11 & 3] + CONVERSION_CLOCKS
    time = clocks * periods[setup >> 3 & 3] * ((setup >> 5 & 7) + 1)
    chip.peripheral_ticks[ADC10] += time
    chip.adc_end = chip.line.now + time if time else NEVER
    set_word(chip, at.ADC10CTL0, control ^ SC)


@inlined
def finish_conversion(chip: Record) -> None:
    control = word(chip, at.ADC10CTL0)
    supply = reference = chip.wires.millivolts
    if control & SREF_1:
        nominal = 2500 if control & REF2_5V else 1500
        reference = min(nominal, supply - REFERENCE_HEADROOM_MV) * chip.reference_on
    set_word(chip, at.ADC10MEM, min(1023 * supply // max(2 * reference, 1), 1023))
    set_word(chip, at.ADC10CTL0, control | IFG)
    chip.adc_end = NEVER
