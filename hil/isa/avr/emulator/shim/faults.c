/* What stops the chip: faults of the firmware, and settings that simavr would ignore. */
#include <stdarg.h>
#include <string.h>

#include "machine.h"

enum { CLKPR = 0x61, PRTIM1 = 0x08, PRUSART0 = 0x02, PRSPI = 0x04, PRTWI = 0x80 };
enum { TCCR1B = 0x81, TIMER_CLOCK = 0x07, ADMUX = 0x7C, ADEN_ADSC = 0xC0, BANDGAP = 0x0E };

/* Each is asked for by setting all of these bits. */
static const struct { uint16_t address; uint8_t bits; const char *what; } missing[] = {
    {0x45, 0x06, "Timer0 on an external clock"},
    {TCCR1B, 0x06, "Timer1 on an external clock"},
    {0x6F, 0x20, "Timer1's input capture"},
    {0xB6, 0x20, "Timer2 on a watch crystal"},
    {0x50, 0x08, "the analog comparator"},
    /* For chips other than the ATmega328P's family, where buses.c does not take these over. */
    {SPCR, SPE, "the SPI of this chip"},
    {TWCR, TWEN, "the TWI of this chip"},
};
enum { MISSING = sizeof missing / sizeof missing[0] };

int stack_is_lost(const machine_t *m) { return stack_top(m) < m->core->ram_start || stack_top(m) > m->core->ram_end; }

/* Python reads `why` later, so it must be a constant. */
static void stop(machine_t *m, const char *why, int is_limit)
{
    core_t *core = m->core;
    if (!core->fault)
        core->fault = (intptr_t)why, core->fault_pc = m->avr->pc, core->is_limit = is_limit;
    m->line->stop = 1;
    reschedule(m);
}

void fail(machine_t *m, const char *why)
{
    if (m->avr->pc >= m->core->flash_size - 1)
        why = "there is no code there (a wild jump, or a return on a damaged stack)";
    else if (stack_is_lost(m))
        why = "the stack has outgrown the RAM";
    stop(m, why, 0);
}

void lack(machine_t *m, const char *what) { stop(m, what, 1); }

/* simavr only logs an invalid opcode or a wild access, and runs on. */
static void on_log(avr_t *avr, const int level, const char *format, va_list arguments)
{
    (void)arguments;
    if (!avr || !avr->custom.data || level != LOG_ERROR)
        return;
    fail(avr->custom.data,
         strstr(format, "pcode")           ? "the opcode is not an instruction of this CPU"
         : strstr(format, "Invalid write") ? "a write outside the RAM"
         : strstr(format, "Invalid read")  ? "a read outside the RAM"
                                           : "the program crashed");
}

__attribute__((constructor)) static void take_the_log(void) { avr_global_logger_set(on_log); }

static void check_switches(machine_t *m, uint8_t off, uint8_t timer1)
{
    if ((off & PRUSART0 && m->data[m->uart->r_ucsrb] & (RXEN | TXEN)) || (off & PRTIM1 && timer1 & TIMER_CLOCK))
        fail(m, "the USART or Timer1 is in use, but switched off in PRR");
    if ((off & PRSPI && m->spi_end != NEVER) || (off & PRTWI && m->twi_end != NEVER))
        fail(m, "the SPI or TWI is in use, but switched off in PRR");
}

void check_power(machine_t *m)
{
    if (is_modern(m))
        check_switches(m, m->data[PRR], m->data[TCCR1B]);
}

static int on_setting(machine_t *m, uint16_t address, uint8_t value)
{
    for (int i = 0; i < MISSING; i++)
        if (address == missing[i].address && (value & missing[i].bits) == missing[i].bits)
            lack(m, missing[i].what);
    if (address == CLKPR && value & 0x0F)
        lack(m, "a clock divided through CLKPR");
    if (address == ADCSRA && (value & ADEN_ADSC) == ADEN_ADSC && (m->data[ADMUX] & BANDGAP) != BANDGAP)
        lack(m, "the ADC for anything but the bandgap");
    reschedule(m); /* some of these registers enable interrupts */
    check_switches(m, address == PRR ? value : m->data[PRR], address == TCCR1B ? value : m->data[TCCR1B]);
    return 1;
}

void open_faults(machine_t *m)
{
    if (!is_modern(m))
        return;
    for (int i = 0; i < MISSING; i++)
        hook(m, missing[i].address, on_setting);
    hook(m, CLKPR, on_setting);
    hook(m, ADCSRA, on_setting);
    hook(m, PRR, on_setting);
}
