/* An Arduino Uno in simavr, held to the wall clock, with its serial line on a pty.
 *
 * Usage: board FIRMWARE.elf PORT_LINK BOOT_MS
 * Opening the port restarts the board, which is then deaf for BOOT_MS. With 0 it does not restart.
 *
 * Commands, a line each on stdin. Each is answered by "done CYCLE BAUD".
 *   play (CYCLES PIN CLOSED)...   work switches to ground, so many cycles from now, ascending
 *   step CYCLE                    begin the next play a whole number of 20 ms after this cycle
 *   restart | unplug | plug | now
 *   spoil TO_HOST TO_BOARD        of the bytes that go each way from now on, damage so many
 *   noise PER_MILLION             damage bytes at random, both ways
 *   trouble KIND MS PIN           the next time that PIN's switch closes (-1: now), for so long:
 *                                 1 damages every byte to the board, 2 holds them up on their way
 * It also prints "switch CYCLE PIN CLOSED" and "pin CYCLE PIN LEVEL" (2: not driven).
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <avr_ioport.h>
#include <avr_timer.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>

enum { HZ = 16000000, SLICE = HZ / 2000, BYTES_A_SLICE = 11, PINS = 20, UNDRIVEN = 2 };
enum { TCCR1A = 0x80, TCCR2A = 0xB0, UCSR0A = 0xC0, UCSR0B = 0xC1, UBRR0L = 0xC4 };
enum { MOST_SWITCHINGS = 1 << 16 };
enum { TO_HOST, TO_BOARD };
enum { SPOILT = 1, HELD_UP };
#define NEVER ((avr_cycle_count_t)-1)

static const struct port { char name; int first_pin, last_pin, ddr, out; } ports[] = {
    {'D', 0, 7, 0x2A, 0x2B}, {'B', 8, 13, 0x24, 0x25}, {'C', 14, 19, 0x27, 0x28}};
/* The pins that a timer takes over, while these bits of its control register are set. */
static struct compare { int pin; char timer; int unit, control, bits, level; } compares[] = {
    {9, '1', 0, TCCR1A, 0xC0, 0}, {10, '1', 1, TCCR1A, 0x30, 0},
    {11, '2', 0, TCCR2A, 0xC0, 0}, {3, '2', 1, TCCR2A, 0x30, 0}};

static avr_t *avr;
static const char *link_path;
static int line = -1, host_connected, uart_full, shown[PINS], closed[PINS];
static long boot_ms, to_spoil[2], noise;
static avr_cycle_count_t runs_from, in_step_with;
static struct switching { avr_cycle_count_t cycle; int pin, closed; } plan[MOST_SWITCHINGS];
static int planned, played;
static struct { int kind, ms, pin; avr_cycle_count_t until; } trouble = {.pin = -1};

static void begin_trouble(void) {
    trouble.until = avr->cycle + (avr_cycle_count_t)trouble.ms * (HZ / 1000);
    trouble.pin = -1;
}

static int in_trouble(int kind) { return trouble.kind == kind && avr->cycle < trouble.until; }

static const struct port *port_of(int pin) { return &ports[(pin >= 8) + (pin >= 14)]; }

static avr_irq_t *pin_irq(int pin) {
    const struct port *port = port_of(pin);
    return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port->name), pin - port->first_pin);
}

static int bit_of(int pin, int address) {
    return avr->data[address] >> (pin - port_of(pin)->first_pin) & 1;
}

static void show_pins(void) {
    for (int pin = 2; pin < PINS; pin++) {
        int level = bit_of(pin, port_of(pin)->out);
        for (struct compare *c = compares; c < compares + 4; c++)
            if (c->pin == pin && avr->data[c->control] & c->bits) level = c->level;
        if (!bit_of(pin, port_of(pin)->ddr)) level = UNDRIVEN;
        if (level != shown[pin]) printf("pin %lu %d %d\n", avr->cycle, pin, shown[pin] = level);
    }
}

static void show_pins_if_touched(void) {
    static unsigned long last;
    unsigned long now = avr->data[TCCR1A] << 8 | avr->data[TCCR2A];
    for (int i = 0; i < 3; i++) now = now << 16 | avr->data[ports[i].ddr] << 8 | avr->data[ports[i].out];
    if (now != last) show_pins();
    last = now;
}

static void on_compare(avr_irq_t *irq, uint32_t value, void *compare) {
    ((struct compare *)compare)->level = value & 1;
    show_pins();
}

/* Counting up to ICR1, simavr 1.6 only announces a new compare value. The chip uses it next lap. */
static void on_compare_value(avr_irq_t *irq, uint32_t value, void *nothing) {
    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        if (io->irq_ioctl_get != AVR_IOCTL_TIMER_GETIRQ('1')) continue;
        avr_timer_t *timer = (avr_timer_t *)io;
        timer->comp[irq->irq - TIMER_IRQ_OUT_PWM0].comp_cycles = timer->cs_div_value * (value + 1);
    }
}

static void set_switch(int pin, int is_closed) {
    const struct port *port = port_of(pin);
    avr_ioport_external_t grounded = {.name = port->name};
    closed[pin] = is_closed;
    if (is_closed && pin == trouble.pin) begin_trouble();
    for (int each = port->first_pin; each <= port->last_pin; each++)
        grounded.mask |= closed[each] << (each - port->first_pin);
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port->name), &grounded);
    /* An open switch reads high only if the firmware pulls it up. */
    avr_raise_irq(pin_irq(pin), !is_closed && bit_of(pin, port->out));
}

static avr_cycle_count_t play(avr_t *unused, avr_cycle_count_t when, void *nothing) {
    for (; played < planned && plan[played].cycle <= avr->cycle; played++) {
        set_switch(plan[played].pin, plan[played].closed);
        printf("switch %lu %d %d\n", avr->cycle, plan[played].pin, plan[played].closed);
    }
    return played < planned ? plan[played].cycle : 0;
}

static unsigned char over_the_line(unsigned char byte, int way) {
    if (to_spoil[way]) to_spoil[way]--;
    else if (way == TO_BOARD && in_trouble(SPOILT)) {}
    else if (rand() % 1000000 >= noise) return byte;
    return byte ^ 1 << rand() % 8;
}

static void on_uart_byte(avr_irq_t *irq, uint32_t value, void *nothing) {
    unsigned char byte = over_the_line(value, TO_HOST);
    if (host_connected && write(line, &byte, 1) != 1) {} /* a host that does not read loses it */
}

static void on_uart_flow(avr_irq_t *irq, uint32_t value, void *is_xoff) {
    if (value) uart_full = is_xoff != NULL;
}

static void no_wait(avr_t *unused, avr_cycle_count_t cycles) {}

static avr_cycle_count_t end_slice(avr_t *unused, avr_cycle_count_t when, void *nothing) {
    return when + SLICE; /* so that a sleeping core never skips past one */
}

static void restart(avr_cycle_count_t at) {
    avr_cycle_count_t cycle = avr->cycle;
    uint32_t no_echo_no_naps = 0;
    avr_reset(avr);
    avr->cycle = cycle;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_no_naps);
    for (int pin = 0; pin < PINS; pin++) pin_irq(pin)->value = 0;
    avr->data[UCSR0B] = 0; /* as on the chip; simavr starts with the transmitter on */
    uart_full = 0;
    runs_from = at;
    show_pins();
}

static void boot(void) { restart(avr->cycle + SLICE + boot_ms * (HZ / 1000)); }

static void plug(void) {
    int slave;
    struct termios raw = {0};
    cfmakeraw(&raw);
    if (openpty(&line, &slave, NULL, &raw, NULL) || symlink(ttyname(slave), link_path)) exit(1);
    close(slave);
    fcntl(line, F_SETFL, O_NONBLOCK);
    boot();
}

static void unplug(void) {
    unlink(link_path);
    close(line);
    line = -1;
    host_connected = 0;
    restart(NEVER);
}

static void obey(char *command) {
    if (!strncmp(command, "play", 4)) {
        char *rest = command + 4;
        avr_cycle_count_t start = in_step_with ? in_step_with : avr->cycle + 1;
        while (start <= avr->cycle) start += HZ / 50;
        in_step_with = 0;
        for (planned = played = 0; *rest && planned < MOST_SWITCHINGS; planned++) {
            plan[planned].cycle = start + strtoul(rest, &rest, 10);
            plan[planned].pin = strtol(rest, &rest, 10);
            plan[planned].closed = strtol(rest, &rest, 10);
        }
        avr_cycle_timer_register(avr, plan[0].cycle - avr->cycle, play, NULL);
    }
    else if (!strcmp(command, "restart")) boot();
    else if (!strcmp(command, "unplug")) unplug();
    else if (!strcmp(command, "plug")) plug();
    else if (sscanf(command, "spoil %ld %ld", &to_spoil[TO_HOST], &to_spoil[TO_BOARD]) == 2) {}
    else if (sscanf(command, "step %lu", &in_step_with) == 1) {}
    else if (sscanf(command, "noise %ld", &noise) == 1) {}
    else if (sscanf(command, "trouble %d %d %d", &trouble.kind, &trouble.ms, &trouble.pin) == 3) {
        if (trouble.pin < 0) begin_trouble();
    }
    else if (strcmp(command, "now")) exit(2);
    int cycles_a_bit = (avr->data[UBRR0L] + 1) * (avr->data[UCSR0A] & 2 ? 8 : 16);
    printf("done %lu %d\n", avr->cycle, HZ / cycles_a_bit);
}

static void serve_commands(void) {
    static char text[1 << 21];
    static size_t length;
    ssize_t got = read(0, text + length, sizeof text - length);
    if (got == 0) exit(0);
    if (got > 0) length += got;
    for (char *end; (end = memchr(text, '\n', length));) {
        *end++ = 0;
        obey(text);
        memmove(text, end, length -= end - text);
    }
}

static void serve_line(void) {
    struct pollfd state = {.fd = line};
    if (line < 0 || poll(&state, 1, 0) < 0) return;
    int was_connected = host_connected;
    host_connected = !(state.revents & POLLHUP);
    if (host_connected && !was_connected && boot_ms) boot();
    unsigned char bytes[BYTES_A_SLICE];
    ssize_t got = uart_full || in_trouble(HELD_UP) ? 0 : read(line, bytes, sizeof bytes);
    avr_irq_t *receiver = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);
    for (int i = 0; i < got && avr->cycle >= runs_from; i++)
        avr_raise_irq(receiver, over_the_line(bytes[i], TO_BOARD));
}

/* Only so much time lost to a busy machine is made up: a longer race looks like a silent host. */
static void keep_pace(void) {
    enum { MOST_BEHIND_NS = 250000000 };
    static long long due_ns;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
    due_ns = due_ns ? due_ns + SLICE * 1000000000LL / HZ : now_ns;
    if (due_ns < now_ns - MOST_BEHIND_NS) due_ns = now_ns - MOST_BEHIND_NS;
    if (due_ns > now_ns) usleep((due_ns - now_ns) / 1000);
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware;
    if (argc != 4 || elf_read_firmware(argv[1], &firmware)) return 2;
    if (nice(-10) < 0) {} /* a real board has a core to itself; only root may come close */
    link_path = argv[2];
    boot_ms = atol(argv[3]);
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = HZ;
    avr_load_firmware(avr, &firmware);
    avr->sleep = no_wait;
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_uart_byte, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XON, on_uart_flow, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XOFF, on_uart_flow, avr);
    for (struct compare *c = compares; c < compares + 4; c++) {
        avr_irq_t *timer = avr_io_getirq(avr, AVR_IOCTL_TIMER_GETIRQ(c->timer), 0);
        avr_irq_register_notify(timer + TIMER_IRQ_OUT_COMP + c->unit, on_compare, c);
        if (c->timer != '1') continue;
        timer[TIMER_IRQ_OUT_PWM0 + c->unit].flags &= ~IRQ_FLAG_FILTERED;
        avr_irq_register_notify(timer + TIMER_IRQ_OUT_PWM0 + c->unit, on_compare_value, NULL);
    }
    for (int pin = 0; pin < PINS; pin++) shown[pin] = UNDRIVEN;
    fcntl(0, F_SETFL, O_NONBLOCK);
    plug();

    for (avr_cycle_count_t slice_end = avr->cycle + SLICE;; slice_end += SLICE) {
        if (avr->cycle < runs_from) {
            avr->cycle = slice_end;
            play(avr, 0, NULL);
        }
        if (avr->cycle < slice_end) avr_cycle_timer_register(avr, slice_end - avr->cycle, end_slice, NULL);
        while (avr->cycle < slice_end) {
            int state = avr_run(avr);
            if (state == cpu_Done || state == cpu_Crashed) return 1;
            show_pins_if_touched();
        }
        fflush(stdout);
        keep_pace();
        serve_commands();
        serve_line();
    }
}
