/* The sleep modes. simavr stops no clock in any of them, and wakes at once. */
#include "machine.h"

enum { SMCR = 0x53, SLEEP_ENABLE = 1, MCUCR = 0x55, BODS = 0x40, BODSE = 0x20, ADEN = 0x80, TCCR2B = 0xB1 };
enum { IDLE_MODE, POWER_DOWN_MODE = 2, POWER_SAVE_MODE, STANDBY_MODE = 6, EXTENDED_STANDBY_MODE };
enum { STANDBY_START_CYCLES = 6, BODS_CYCLES = 3 };
enum { OSCILLATOR_START_CYCLES = 16384 }; /* with the Uno's low fuse, 0xFF */

void fall_asleep(machine_t *m)
{
    if (!is_modern(m))
        return;
    int mode = m->data[SMCR] >> 1 & 7;
    if (!(m->data[SMCR] & SLEEP_ENABLE)) {
        m->avr->state = cpu_Running;
    } else if (mode == IDLE_MODE || (m->avr->sreg[S_I] && pending_interrupt(m))) {
        return;
    } else if (!(mode & 2)) {
        lack(m, "the ADC noise reduction sleep mode");
    } else if (mode & 1 && m->data[TCCR2B] & 7) {
        lack(m, "Timer2 in the power-save and extended standby modes");
    } else {
        m->deep = mode < STANDBY_MODE ? POWER_DOWN : STANDBY;
        m->brown_out_off = (int64_t)m->avr->cycle - m->bods_at <= BODS_CYCLES + 1;
        m->wake_at = m->rx_end = NEVER;
        m->tx_shift = 0xFF; /* a byte that is on its way is ruined */
    }
}

/* Only what needs no clock can raise a flag meanwhile, so any interrupt may wake the chip. */
void sleep_deeply(machine_t *m, int64_t until)
{
    if (m->wake_at == NEVER && m->avr->sreg[S_I] && pending_interrupt(m)) {
        m->wake_at = now(m) + (m->deep == STANDBY ? STANDBY_START_CYCLES : OSCILLATOR_START_CYCLES);
        m->deep = WAKING;
    }
    int64_t quiet = earlier(until, m->wake_at) - now(m);
    m->frozen += quiet;
    m->core->power_ticks[m->deep] += quiet;
    if (m->tx_end != NEVER)
        m->tx_end += quiet;
    if (m->deep != WAKING) {
        m->core->peripheral_ticks[ADC] += m->data[ADCSRA] & ADEN ? quiet : 0;
        m->core->peripheral_ticks[WATCHDOG] += m->watchdog_due != NEVER ? quiet : 0;
        m->core->peripheral_ticks[BROWN_OUT] += m->brown_out_off ? 0 : quiet;
    }
    if (m->wake_at <= now(m)) {
        m->deep = 0;
        m->avr->state = cpu_Running;
        m->avr->cycle += WAKE_CYCLES;
    }
}

static int on_control(machine_t *m, uint16_t address, uint8_t value)
{
    if ((m->data[address] & (BODS | BODSE)) == (BODS | BODSE) && (value & (BODS | BODSE)) == BODS)
        m->bods_at = m->avr->cycle;
    return 1;
}

void open_sleep(machine_t *m)
{
    if (is_modern(m))
        hook(m, MCUCR, on_control);
}
