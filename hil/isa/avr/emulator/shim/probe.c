/* Fills in the probe: the stack's extent, and the time of each call of the engine. */
#include "machine.h"

/* Which of the engine's functions starts at this address, counted from 1; else 0. */
static int entry_at(const probe_t *probe, int64_t address)
{
    for (unsigned i = 0; i < sizeof probe->entries / sizeof probe->entries[0]; i++)
        if (address == probe->entries[i])
            return i + 1;
    return 0;
}

static int may_call_engine(const machine_t *m)
{
    uint16_t word = opcode(m);
    uint32_t next = m->avr->pc + 2;
    if (word == 0x940E) /* CALL within 128 KB */
        return entry_at(m->probe, 2 * *(uint16_t *)(m->flash + next));
    if ((word & 0xF000) == 0xD000) /* RCALL */
        return entry_at(m->probe, (next + m->core->flash_size + (int16_t)(word << 4) / 8) % m->core->flash_size);
    return (word & 0xFE0E) == 0x940E || (word & 0xFFEF) == 0x9509; /* a far CALL, ICALL or EICALL */
}

/* simavr writes both bytes of SP in one cycle, and compiled code writes the low byte last. */
static void on_stack_pointer(avr_t *avr, avr_io_addr_t address, uint8_t value, void *machine)
{
    machine_t *m = machine;
    probe_t *probe = m->probe;
    avr->data[address] = value;
    int is_whole = m->sp_written_at == (int64_t)avr->cycle || (address == R_SPL && opcode(m) >> 11 == 0x17 /* OUT */);
    m->sp_written_at = is_whole ? -1 : (int64_t)avr->cycle;
    if (!is_whole || m->resetting)
        return;
    int64_t sp = stack_top(m);
    if (sp < probe->lowest_sp) {
        probe->lowest_sp = sp, probe->lowest_pc = avr->pc;
        if (sp < probe->stack_floor)
            m->line->stop = 1, reschedule(m);
    }
    if (probe->call ? sp > probe->call_sp : probe->entries[0] >= 0 && may_call_engine(m))
        reschedule(m);
}

/* simavr's stretch of instructions ends at each call of the engine, each return from it, and each RETI. */
void note_calls(machine_t *m)
{
    probe_t *probe = m->probe;
    if (!probe->call) {
        if ((probe->call = entry_at(probe, m->avr->pc)))
            probe->call_sp = stack_top(m), probe->call_start = now(m);
    } else if (m->sp_written_at >= 0) {
        return; /* SP is half written */
    } else if (probe->handler_sp) {
        if (stack_top(m) >= probe->handler_sp)
            probe->call_start += now(m) - probe->handler_start, probe->handler_sp = 0;
    } else if (stack_top(m) > probe->call_sp) {
        probe->calls[probe->call_count] = probe->call;
        probe->call_cycles[probe->call_count++] = now(m) - probe->call_start;
        probe->call = 0;
        m->line->stop |= probe->call_count == LOGGED_CALLS;
    }
}

static int on_timing_register(machine_t *m, uint16_t address, uint8_t value)
{
    (void)value;
    if (!m->probe->call || m->probe->handler_sp)
        return 1;
    m->probe->touched = address, m->line->stop = 1;
    reschedule(m);
    return 0;
}

EXPORTED void machine_guard(machine_t *m, uint16_t address)
{
    if (is_modern(m))
        hook(m, address, on_timing_register);
}

void open_probe(machine_t *m)
{
    take_over(m, R_SPL, on_stack_pointer, NULL);
    take_over(m, R_SPH, on_stack_pointer, NULL);
}
