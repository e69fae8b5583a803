/* The shim drives simavr's core and timers, and replaces the parts that simavr 1.6 does not time
 * as the chip does. Facts are from the ATmega328P data sheet. A tick is a cycle of the crystal. */
#include <stddef.h>
#include <stdint.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_core.h>

#include "shared.h" /* core_t, the records in it and their constants, written by library.py */

#define NEVER INT64_MAX
#define EXPORTED __attribute__((visibility("default")))

enum { PINB = 0x23, EIFR = 0x3C, SPCR = 0x4C, WDTCSR = 0x60, PRR = 0x64, ADCSRA = 0x7A, TWCR = 0xBC };
enum { WAKE_CYCLES = 4 }; /* on top of those of entering the interrupt */
enum { SPE = 0x40, TWEN = 0x04, WDE = 0x08, WDIE = 0x40, RXEN = 0x10, TXEN = 0x08 };
enum { SS = 1 << 2, MOSI = 1 << 3, MISO = 1 << 4, SCK = 1 << 5, SDA = 1 << 12, SCL = 1 << 13, RXD = 1 << 16 };

typedef struct machine_t machine_t;
/* Sees a write before simavr does, and returns whether simavr should see it too. */
typedef int (*hook_t)(machine_t *m, uint16_t address, uint8_t value);

struct machine_t {
    avr_t *avr;
    core_t *core; /* what Python sees; the next four point into it */
    line_t *line;
    wires_t *wires;
    probe_t *probe;
    uint8_t *data;
    uint8_t *flash;
    int64_t *histogram; /* cycles by address, or NULL */

    avr_uart_t *uart;
    int64_t rx_end, tx_end;
    /* Two bytes fit the receive buffer, and a third may wait in the shift register. */
    struct { uint8_t byte, errors; } received[3];
    int rx_count, rx_shift, rx_errors, tx_shift, tx_buffer, tx_waiting;

    int lagging; /* the instruction after SEI or RETI has yet to run */
    int vector_count, timer_vector;
    struct { uint16_t enable_at, flag_at; uint8_t enable, flag; avr_int_vector_t *vector; } vectors[64];
    uint8_t low_interrupts; /* INT0 and INT1 where they sense a low level, which sets no flag */

    /* While the oscillator is off, simavr's cycle count stands still, and with it its timers. */
    int deep; /* POWER_DOWN, STANDBY or WAKING, else 0 */
    int brown_out_off;
    int64_t frozen, wake_at, bods_at;
    int64_t watchdog_start, watchdog_due, watchdog_open_until;

    int64_t spi_end, twi_end; /* in simavr's cycles */
    int spi_shift, twi_request, twi_open;

    int hook_count;
    struct { hook_t before; avr_io_write_t next; void *parameter; } hooks[96];

    int resetting;
    int64_t sp_written_at; /* the cycle in which half of SP was written, else -1 */
};

static inline int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t now(const machine_t *m) { return m->avr->cycle + m->frozen; }
/* Older chips have no SMCR, CLKPR or PRR, and their USART lies lower. */
static inline int is_modern(const machine_t *m) { return m->uart->r_udr >= 0xC0; }
static inline uint16_t opcode(const machine_t *m) { return *(uint16_t *)(m->flash + m->avr->pc); }
/* SP points below the stack. */
static inline int64_t stack_top(const machine_t *m) { return (m->data[R_SPH] << 8 | m->data[R_SPL]) + 1; }
/* Ends simavr's stretch of instructions after this one. */
static inline void reschedule(machine_t *m) { m->avr->run_cycle_count = 0; }

/* faults.c */
void fail(machine_t *m, const char *why);
void lack(machine_t *m, const char *what);
int stack_is_lost(const machine_t *m);
void check_power(machine_t *m);
void open_faults(machine_t *m);

/* machine.c */
void hook(machine_t *m, uint16_t address, hook_t before);
void take_over(machine_t *m, uint16_t address, avr_io_write_t write, avr_io_read_t read);
void restart(machine_t *m, avr_regbit_t cause);

/* interrupts.c */
avr_int_vector_t *pending_interrupt(const machine_t *m);
void enter_interrupt(machine_t *m, avr_int_vector_t *vector);
void open_interrupts(machine_t *m);

/* usart.c */
int64_t next_start_bit(const line_t *line);
void update_usart(machine_t *m);
void reset_usart(machine_t *m);
void open_usart(machine_t *m);

/* pins.c */
void update_pins(machine_t *m);
void pulse_rxd(machine_t *m);
void open_pins(machine_t *m);

/* buses.c */
void check_slave_select(machine_t *m);
void resume_twi(machine_t *m);
void update_buses(machine_t *m);
void reset_buses(machine_t *m);
void open_buses(machine_t *m);

/* sleep.c */
void fall_asleep(machine_t *m);
void sleep_deeply(machine_t *m, int64_t until);
void open_sleep(machine_t *m);

/* watchdog.c */
void watchdog_timeout(machine_t *m);
void watchdog_interrupt_taken(machine_t *m);
void reset_watchdog(machine_t *m);
void open_watchdog(machine_t *m);

/* probe.c */
void note_calls(machine_t *m);
void open_probe(machine_t *m);
