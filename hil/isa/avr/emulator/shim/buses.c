/* The SPI and the TWI, each as its bus's only master. simavr's take a fixed time for each byte. */
#include "machine.h"

enum { SPSR = 0x4D, SPDR = 0x4E, DORD = 0x20, MSTR = 0x10, SPIF = 0x80, WCOL = 0x40, SPI2X = 0x01 };
enum { TWBR = 0xB8, TWSR = 0xB9, TWDR = 0xBB, TWINT = 0x80, TWEA = 0x40, TWSTA = 0x20, TWSTO = 0x10, TWWC = 0x08 };
enum { STARTED = 0x08, RESTARTED = 0x10, WRITING = 0x18, WRITTEN = 0x28, READING = 0x40, READ = 0x50 };
enum { REFUSED = 0x08 /* added to the last four */, NO_STATUS = 0xF8 };
enum { I2C_START = ANSWERED + 1 }; /* which the devices need not hear of */

/* The devices' answer, or -1 if the core must stop for it and then ask again. */
static int ask(machine_t *m, int request, int byte)
{
    wires_t *wires = m->wires;
    if (wires->request == ANSWERED) {
        wires->request = 0;
        return wires->byte;
    }
    if (wires->ahead_used < wires->ahead_count && (request == SPI_BYTE || request == I2C_READ)) {
        if (++wires->ahead_used == wires->ahead_count)
            m->line->stop |= FOR_DEVICES;
        return wires->ahead[wires->ahead_used - 1];
    }
    wires->request = request, wires->byte = byte;
    m->line->stop |= FOR_DEVICES;
    return -1;
}

/* ---- SPI ---- */

/* A master whose SS pin is an input, and low, gives the bus up. */
void check_slave_select(machine_t *m)
{
    uint8_t *data = m->data;
    if ((data[SPCR] & (SPE | MSTR)) == (SPE | MSTR) && !((data[PINB + 1] | m->wires->levels) & SS))
        fail(m, "the SPI stops being the master, because PB2 (SS) is an input and not high");
}

static uint8_t on_spi_read(avr_t *avr, avr_io_addr_t address, void *machine)
{
    (void)machine;
    avr->data[SPSR] &= SPI2X;
    return avr->data[address];
}

static void on_spi_write(avr_t *avr, avr_io_addr_t address, uint8_t value, void *machine)
{
    machine_t *m = machine;
    uint8_t *data = m->data, control = data[SPCR];
    if (address == SPCR) {
        data[SPCR] = value;
        if (!(value & SPE))
            m->spi_end = NEVER;
        update_pins(m);
    } else if (address == SPSR) {
        data[SPSR] = (data[SPSR] & ~SPI2X) | (value & SPI2X);
    } else if (m->spi_end != NEVER) {
        data[SPSR] |= WCOL;
    } else if (control & SPE) {
        if (!(control & MSTR))
            lack(m, "the SPI as a slave");
        data[SPSR] &= SPI2X;
        m->wires->bit = (int[]){4, 16, 64, 128}[control & 3] >> (data[SPSR] & SPI2X);
        m->wires->spi_mode = (control >> 2 & 3) + (control & DORD ? LSB_FIRST : 0);
        m->spi_shift = value;
        m->spi_end = avr->cycle + 1 + 8 * m->wires->bit;
        check_power(m);
    }
    reschedule(m);
}

static void finish_spi(machine_t *m)
{
    int connected = (m->data[PINB + 1] & (MOSI | SCK)) == (MOSI | SCK);
    int answer = connected ? ask(m, SPI_BYTE, m->spi_shift) : 0;
    if (answer < 0)
        return;
    m->data[SPDR] = answer;
    m->data[SPSR] |= SPIF;
    m->spi_end = NEVER;
}

/* ---- TWI ---- */

static void show_status(machine_t *m, int status) { m->data[TWSR] = (m->data[TWSR] & 3) | status; }

static void begin_twi(machine_t *m, int request, int bits)
{
    m->wires->bit = 16 + (2 * m->data[TWBR] << 2 * (m->data[TWSR] & 3));
    m->twi_request = request;
    m->twi_end = m->avr->cycle + bits * m->wires->bit;
    show_status(m, NO_STATUS);
    check_power(m);
}

static void release_twi(machine_t *m)
{
    if (m->twi_open)
        ask(m, I2C_STOP, 0);
    m->twi_open = 0, m->twi_end = NEVER;
    m->data[TWCR] &= ~TWSTO;
    show_status(m, NO_STATUS);
}

/* A start condition waits until both lines are high. */
void resume_twi(machine_t *m)
{
    if ((m->data[TWCR] & (TWINT | TWSTA | TWEN)) != (TWSTA | TWEN) || m->twi_end != NEVER ||
        (m->wires->levels & (SDA | SCL)) != (SDA | SCL))
        return;
    if (!m->twi_open)
        m->wires->started_at = now(m);
    begin_twi(m, I2C_START, 1);
}

static void on_twi_write(avr_t *avr, avr_io_addr_t address, uint8_t value, void *machine)
{
    machine_t *m = machine;
    uint8_t *data = avr->data, status = data[TWSR] & ~3, was_waiting = data[TWCR] & TWINT;
    if (address == TWSR) {
        data[TWSR] = status | (value & 3);
    } else if (address == TWDR) {
        data[TWCR] = was_waiting ? data[TWCR] & ~TWWC : data[TWCR] | TWWC;
        if (was_waiting)
            data[TWDR] = value;
    } else { /* writing a 1 clears TWINT, and sets the next action off */
        data[TWCR] = (value & ~(TWINT | TWWC)) | (data[TWCR] & TWWC) | (was_waiting & ~value);
        if (!(value & TWEN) || (value & TWSTO && !m->twi_open))
            release_twi(m);
        else if (was_waiting & value && value & TWSTO)
            begin_twi(m, I2C_STOP, 1);
        else if (was_waiting & value && m->twi_open && !(value & TWSTA))
            begin_twi(m, status <= RESTARTED ? I2C_ADDRESS : status < READING ? I2C_WRITE : I2C_READ, 9);
        update_pins(m);
    }
    reschedule(m);
}

static void finish_twi(machine_t *m)
{
    uint8_t *data = m->data;
    if (m->twi_request == I2C_STOP) {
        release_twi(m);
        resume_twi(m);
        return;
    }
    if (m->twi_request == I2C_START) {
        show_status(m, m->twi_open ? RESTARTED : STARTED);
        m->twi_open = 1;
    } else {
        int answer = ask(m, m->twi_request, data[TWDR]);
        if (answer < 0)
            return;
        int status = m->twi_request == I2C_WRITE ? WRITTEN : data[TWDR] & 1 ? READING : WRITING;
        if (m->twi_request == I2C_READ)
            data[TWDR] = answer, status = READ, answer = data[TWCR] & TWEA;
        show_status(m, status + (answer ? 0 : REFUSED));
    }
    data[TWCR] |= TWINT;
    m->twi_end = NEVER;
}

/* ---- Both ---- */

void update_buses(machine_t *m)
{
    int64_t cycle = m->avr->cycle;
    if (m->spi_end <= cycle && !m->line->stop)
        finish_spi(m);
    if (m->twi_end <= cycle && !m->line->stop)
        finish_twi(m);
}

void reset_buses(machine_t *m)
{
    m->spi_end = m->twi_end = NEVER;
    m->wires->request = 0;
    if (m->core->has_wires)
        release_twi(m);
}

void open_buses(machine_t *m)
{
    take_over(m, SPCR, on_spi_write, NULL);
    take_over(m, SPSR, on_spi_write, NULL);
    take_over(m, SPDR, on_spi_write, on_spi_read);
    take_over(m, TWSR, on_twi_write, NULL);
    take_over(m, TWDR, on_twi_write, NULL);
    take_over(m, TWCR, on_twi_write, NULL);
}
