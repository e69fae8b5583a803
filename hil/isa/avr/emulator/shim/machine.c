/* Makes a chip, and runs it from one event to the next. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

void take_over(machine_t *m, uint16_t address, avr_io_write_t write, avr_io_read_t read)
{
    typeof(m->avr->io[0]) *io = &m->avr->io[AVR_DATA_TO_IO(address)];
    io->w.c = write, io->r.c = read, io->w.param = io->r.param = m;
}

static void on_hooked_write(avr_t *avr, avr_io_addr_t address, uint8_t value, void *parameter)
{
    const typeof(((machine_t *)0)->hooks[0]) *hooked = parameter;
    if (!hooked->before(avr->custom.data, address, value))
        return;
    if (hooked->next)
        hooked->next(avr, address, value, hooked->parameter);
    else
        avr->data[address] = value;
}

/* simavr itself lets only four registers have more than one handler. */
void hook(machine_t *m, uint16_t address, hook_t before)
{
    typeof(m->avr->io[0].w) *write = &m->avr->io[AVR_DATA_TO_IO(address)].w;
    m->hooks[m->hook_count] = (typeof(m->hooks[0])){before, write->c, write->param};
    write->c = on_hooked_write, write->param = &m->hooks[m->hook_count++];
}

static void after_reset(machine_t *m, int64_t cycle)
{
    m->avr->cycle = cycle;
    m->resetting = m->lagging = m->deep = m->probe->call = m->probe->handler_sp = 0;
    m->sp_written_at = -1;
    reset_usart(m);
    reset_buses(m);
    reset_watchdog(m);
    update_pins(m);
}

void restart(machine_t *m, avr_regbit_t cause)
{
    int64_t cycle = m->avr->cycle;
    m->resetting = 1;
    avr_reset(m->avr);
    avr_regbit_set(m->avr, cause);
    after_reset(m, cycle);
}

EXPORTED void machine_program(machine_t *m, const uint8_t *flash) { memcpy(m->flash, flash, m->core->flash_size); }

EXPORTED void machine_reset(machine_t *m, uint32_t address)
{
    m->core->fault = 0;
    m->avr->reset_pc = address;
    m->probe->highest_sp = m->core->ram_end;
    restart(m, m->avr->reset_flags.extrf);
}

EXPORTED void machine_close(machine_t *m)
{
    m->avr->data = NULL; /* it is Python's to free */
    avr_terminate(m->avr);
    free(m->avr);
    free(m);
}

/* NULL if simavr does not know the chip, or the chip has no USART. */
EXPORTED machine_t *machine_open(const char *mcu, uint32_t frequency, core_t *core)
{
    avr_t *avr = avr_make_mcu_by_name(mcu);
    if (!avr)
        return NULL;
    avr_init(avr);
    avr->frequency = frequency;
    free(avr->data), free(avr->flash);
    avr->data = core->memory;
    avr->flash = calloc(1 << 24, 1); /* for wild accesses, as with `memory` */
    core->flash_size = avr->flashend + 1, core->ram_start = avr->ioend + 1, core->ram_end = avr->ramend + 1;
    machine_t *m = malloc(sizeof *m);
    *m = (machine_t){.avr = avr, .core = core, .line = &core->line, .wires = &core->wires, .probe = &core->probe,
                     .data = avr->data, .flash = avr->flash};
    avr->custom.data = m;
    for (avr_io_t *io = avr->io_port; io; io = io->next)
        if (!strcmp(io->kind, "uart") && (!m->uart || ((avr_uart_t *)io)->name < m->uart->name))
            m->uart = (avr_uart_t *)io;
    if (!m->uart) {
        machine_close(m);
        return NULL;
    }
    core->has_wires = !strcmp(avr->mmcu, "atmega328") || !strcmp(avr->mmcu, "atmega168");
    open_interrupts(m);
    open_faults(m);
    open_usart(m);
    open_sleep(m);
    open_watchdog(m);
    open_probe(m);
    if (core->has_wires) {
        open_pins(m);
        open_buses(m);
    }
    return m;
}

static void execute(machine_t *m, int64_t cycles)
{
    avr_t *avr = m->avr;
    int64_t start = avr->cycle;
    uint32_t pc = avr->pc;
    avr->run_cycle_count = m->lagging || m->histogram ? 1 : cycles;
    avr->interrupt_state = 0;
    avr->interrupts.pending.read = avr->interrupts.pending.write; /* simavr's queue is not used */
    avr->pc = avr_run_one(avr);
    m->lagging = avr->interrupt_state < 0;
    if (avr->state == cpu_Sleeping)
        fall_asleep(m);
    else if (avr->state != cpu_Running || (stack_is_lost(m) && m->sp_written_at < 0))
        fail(m, "the program crashed");
    if (m->histogram && pc < m->core->flash_size)
        m->histogram[pc] += avr->cycle - start;
    note_calls(m);
}

static void run_timers(machine_t *m)
{
    avr_t *avr = m->avr;
    int64_t cycle = avr->cycle;
    int state = avr->state;
    if (!avr->cycle_timers.timer || (int64_t)avr->cycle_timers.timer->when > cycle)
        return;
    avr_cycle_timer_process(avr);
    avr->state = state;
    if (avr->run != avr_callback_run_raw) { /* how an older chip's watchdog asks for a reset */
        m->resetting = 1;
        avr->run(avr);
        after_reset(m, cycle);
    }
}

EXPORTED void machine_run(machine_t *m, int64_t end, int64_t *histogram)
{
    avr_t *avr = m->avr;
    line_t *line = m->line;
    m->histogram = histogram;
    avr->vcc = avr->avcc = m->wires->millivolts;
    if (m->wires->outside_changed) {
        m->wires->outside_changed = 0;
        update_pins(m);
    }
    while (!m->core->fault) {
        run_timers(m);
        update_buses(m);
        if (m->watchdog_due <= now(m) && !line->stop)
            watchdog_timeout(m);
        if (earlier(next_start_bit(line), earlier(m->rx_end, m->tx_end)) <= now(m))
            update_usart(m);
        if (line->stop || now(m) >= end)
            break;
        int64_t next = earlier(end, earlier(next_start_bit(line), m->watchdog_due));
        if (m->deep) {
            sleep_deeply(m, next > now(m) ? next : now(m));
            continue;
        }
        int asleep = avr->state == cpu_Sleeping;
        avr_int_vector_t *vector = avr->sreg[S_I] && !m->lagging ? pending_interrupt(m) : NULL;
        if (vector) {
            avr->cycle += asleep * WAKE_CYCLES;
            avr->state = cpu_Running;
            enter_interrupt(m, vector);
            continue;
        }
        next = earlier(next, earlier(m->rx_end, m->tx_end)) - m->frozen;
        next = earlier(next, earlier(m->spi_end, m->twi_end));
        if (avr->cycle_timers.timer)
            next = earlier(next, avr->cycle_timers.timer->when);
        int64_t quiet = next > (int64_t)avr->cycle ? next - avr->cycle : 0;
        if (asleep)
            avr->cycle += quiet, m->core->power_ticks[IDLE] += quiet;
        else
            execute(m, quiet);
    }
    line->stop |= m->core->fault != 0;
    line->now = now(m);
    line->cycles = m->core->power_ticks[ACTIVE] = avr->cycle - m->core->power_ticks[IDLE];
}
