"""Timer_A in compare mode, and the watchdog. They count only when someone looks, or when due."""

from hil.isa.msp430.emulator import memory_map as at
from hil.isa.msp430.emulator.clocks import ACLK, SMCLK, WDTHOLD, WDTSSEL, WDTTMSEL
from hil.isa.msp430.emulator.jit import inlined, internal
from hil.isa.msp430.emulator.state import NEVER, Record, set_word, word

WATCHDOG = 2  # counters 0 and 1 are the two Timer_A
CCTL, COUNT, CCR = 0x02, 0x10, 0x12  # from a timer's control register
TAIFG, TAIE, TACLR, CCIFG, CCIE, CAP = 0x01, 0x02, 0x04, 0x01, 0x10, 0x100
STOPPED, UP, CONTINUOUS, UP_DOWN = range(4)
WDTIFG, WDTCNTCL = 0x01, 0x08


@inlined
def control_register(timer: int) -> int:
    return at.TA1CTL if timer else at.TA0CTL


@inlined
def _take_ticks(chip: Record, counter: int, source: int, tick: int) -> int:
    """The counter's ticks since the last call. From now on it has this source and period."""
    ticks = 0
    if chip.tick[counter]:
        elapsed = chip.clock_time[chip.source[counter]] - chip.ticked_at[counter]
        ticks = elapsed // chip.tick[counter]
        chip.ticked_at[counter] += ticks * chip.tick[counter]
    if tick != chip.tick[counter] or source != chip.source[counter]:
        chip.source[counter], chip.tick[counter] = source, tick
        chip.ticked_at[counter] = chip.clock_time[source]
    return ticks


@internal
def update_timer(chip: Record, timer: int) -> None:
    """Count up to the present, then plan on with the registers as they now are.

    So it is called both before and after anything changes that the timer depends on.
    """
    base, memory = control_register(timer), chip.memory
    control = word(chip, base)
    mode, top = control >> 4 & 3, word(chip, base + CCR)
    source = SMCLK if control & 0x200 else ACLK
    counts = mode == CONTINUOUS or (mode != STOPPED and top > 0)
    tick = chip.period[source] << (control >> 6 & 3) if counts else 0
    ticks = _take_ticks(chip, timer, source, tick)
    chip.due[timer] = NEVER
    if not tick:
        return

    # Every mode goes round a circle of `length` positions; up/down passes each count twice.
    length = 0x10000 if mode == CONTINUOUS else top + 1 if mode == UP else 2 * top
    start = min(word(chip, base + COUNT), 0xFFFF if mode == CONTINUOUS else top)
    if mode == UP_DOWN and chip.counting_down[timer] and start:
        start = length - start
    end = start + ticks if start + ticks < length else (start + ticks) % length
    if ticks:
        chip.counting_down[timer] = mode == UP_DOWN and end > top
        set_word(chip, base + COUNT, length - end if chip.counting_down[timer] else end)

    for event in range(4):  # the return to 0, then the three channels
        flags = base + 2 * event
        mark = word(chip, base + COUNT + 2 * event) if event else 0
        if mode != CONTINUOUS and mark > top:
            continue
        mirrored = length - mark if mode == UP_DOWN else mark
        if min(_ahead(start, mark, length), _ahead(start, mirrored, length)) <= ticks:
            memory[flags] |= CCIFG
        if memory[flags] & (CCIE if event else TAIE):
            wait = min(_ahead(end, mark, length), _ahead(end, mirrored, length))
            chip.due[timer] = min(chip.due[timer], chip.ticked_at[timer] + wait * tick)


@inlined
def _ahead(position: int, mark: int, length: int) -> int:
    """The ticks until the mark is next reached."""
    return mark - position if mark > position else mark - position + length


@inlined
def requests(chip: Record, channel_control: int) -> bool:
    return bool(chip.memory[channel_control] & (CCIE | CCIFG) == CCIE | CCIFG)


@inlined
def interrupt_vector_register(chip: Record, base: int) -> int:
    if requests(chip, base + CCTL + 2):
        return 2
    if requests(chip, base + CCTL + 4):
        return 4
    return 10 if chip.memory[base] & (TAIE | TAIFG) == TAIE | TAIFG else 0


@internal
def update_watchdog(chip: Record) -> None:
    """The watchdog's counterpart of `update_timer`."""
    memory = chip.memory
    control = memory[at.WDTCTL]
    count = word(chip, at.WDTCTL + 2)  # an address that firmware cannot reach
    interval = 1 << (15, 13, 9, 6)[control & 3]
    source = ACLK if control & WDTSSEL else SMCLK
    tick = 0 if control & WDTHOLD else chip.period[source]
    ticks = _take_ticks(chip, WATCHDOG, source, tick)
    if count % interval + ticks >= interval:
        memory[at.IFG1] |= WDTIFG
        chip.reset_wanted |= not control & WDTTMSEL
    count += ticks
    if control & WDTCNTCL:
        memory[at.WDTCTL], count = control ^ WDTCNTCL, 0
    set_word(chip, at.WDTCTL + 2, count)
    wait = interval - count % interval
    chip.due[WATCHDOG] = chip.ticked_at[WATCHDOG] + wait * tick if tick else NEVER


@internal
def update_counters(chip: Record) -> None:
    for timer in range(2):
        update_timer(chip, timer)
    update_watchdog(chip)
