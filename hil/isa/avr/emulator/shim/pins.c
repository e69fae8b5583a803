/* Ports B, C and D, with their pin-change interrupts, INT0 and INT1. */
#include "machine.h"

enum { PORTS = 3, DDR = 1, PORT = 2, PCIFR = 0x3B, EICRA = 0x69, PCMSK0 = 0x6B, INT0_PIN = 18 };
enum { LOW_LEVEL, ANY_EDGE, FALLING_EDGE, RISING_EDGE };

static int64_t of_all_ports(const machine_t *m, int offset)
{
    const uint8_t *first = m->data + PINB + offset;
    return first[0] | first[3] << 8 | first[6] << 16;
}

static void flag_changes(machine_t *m, int64_t changed)
{
    for (int port = 0; port < PORTS; port++)
        if (changed >> 8 * port & m->data[PCMSK0 + port])
            m->data[PCIFR] |= 1 << port;
}

void update_pins(machine_t *m)
{
    if (!m->core->has_wires)
        return;
    wires_t *wires = m->wires;
    int64_t out = of_all_ports(m, PORT), driven = of_all_ports(m, DDR);
    driven &= ~((m->data[TWCR] & TWEN ? SDA | SCL : 0) | (m->data[SPCR] & SPE ? MOSI | MISO | SCK : 0));
    int64_t undriven = (out | wires->outside_high | RXD) & ~wires->outside_low; /* an idle line is high */
    int64_t levels = (out & driven) | (undriven & ~driven), sinking = driven & ~out;
    int64_t changed = levels ^ wires->levels;
    if ((changed | (sinking ^ wires->sinking)) & wires->watched)
        m->line->stop |= FOR_DEVICES;
    wires->levels = levels, wires->sinking = sinking;
    for (int port = 0; port < PORTS; port++)
        m->data[PINB + 3 * port] = levels >> 8 * port;

    flag_changes(m, changed);
    m->low_interrupts = 0;
    for (int n = 0; n < 2; n++) {
        int sense = m->data[EICRA] >> 2 * n & 3, high = levels >> (INT0_PIN + n) & 1;
        if (sense == LOW_LEVEL)
            m->low_interrupts |= !high << n;
        else if (changed >> (INT0_PIN + n) & 1 && !m->deep && (sense == ANY_EDGE || (sense == RISING_EDGE) == high))
            m->data[EIFR] |= 1 << n; /* seeing an edge takes the I/O clock */
    }
    check_slave_select(m);
    resume_twi(m);
}

void pulse_rxd(machine_t *m)
{
    if (m->core->has_wires)
        flag_changes(m, RXD);
}

static void on_write(avr_t *avr, avr_io_addr_t address, uint8_t value, void *machine)
{
    machine_t *m = machine;
    /* simavr's SBI and CBI write the whole register back, where the chip writes one bit. */
    uint8_t ones = (opcode(m) & 0xFD00) == 0x9800 ? value & 1 << (opcode(m) & 7) : value;
    if (address == EIFR || address == PCIFR)
        avr->data[address] &= ~ones;
    else if (address != EICRA && (address - PINB) % 3 == 0)
        avr->data[address + PORT] ^= ones;
    else
        avr->data[address] = value;
    update_pins(m);
    reschedule(m);
}

void open_pins(machine_t *m)
{
    for (int address = PINB; address < PINB + 3 * PORTS; address++)
        take_over(m, address, on_write, NULL);
    take_over(m, EIFR, on_write, NULL);
    take_over(m, PCIFR, on_write, NULL);
    take_over(m, EICRA, on_write, NULL);
}
