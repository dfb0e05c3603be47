"""A double of pigpiod on a loopback port, after pigpio.c version 79.

As in the real one, each connection has a thread, and an alert thread drains samples about every
0.9 ms. Switches are worked at exact times, which stands for DMA sampling that no load disturbs.
Filters and pulses are recorded, and do not show in the samples.
"""

import heapq
import itertools
import math
import socket
import struct
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from tests.hw.rig import Pulses
from tests.rigs.pigpio.script import Script

MESSAGE = struct.Struct("<IIII")
REPORT = struct.Struct("<HHII")
WRAP = 2**32
MODES, MODEG, PUD, READ, WRITE, PWM, PRS, PFS, SERVO, WDOG, BR1 = range(11)
TICK, HWVER, NB, NC, PFG, PRRG, PIGPV, FG, FN, NOIB = 16, 17, 19, 21, 23, 24, 26, 97, 98, 99
PROC, PROCD, PROCR, PROCP = 38, 39, 40, 45
BAD_GPIO, BAD_PULSE, BAD_DUTY, NO_HANDLE, BAD_HANDLE = -2, -7, -8, -24, -25
NOT_PERMITTED, UNKNOWN_COMMAND, BAD_FILTER = -41, -88, -125
BAD_SCRIPT_ID, NO_SCRIPT_ROOM = -48, -57
IN_SCRIPTS = {"tick": (TICK, 0), "servo": (SERVO, 2), "pwm": (PWM, 2)}  # number, arguments
WATCHDOG_FLAG = 0x20
SAMPLES_A_CYCLE = 25
PWM_CYCLES = (1, 2, 4, 5, 8, 10, 16, 20, 25, 32, 40, 50, 80, 100, 160, 200, 400, 800)
CHANGES_A_PIN = (MODES, PUD, WRITE, PWM, PRS, PFS, SERVO)
NAMES_A_PIN = (*CHANGES_A_PIN, MODEG, READ, WDOG, PFG, PRRG, FG, FN)


@dataclass
class Gpio:
    pulled_up: bool
    grounded: bool = False
    output: bool = False
    latch: bool = False
    servo_us: int = 0
    duty: int = 0
    duty_range: int = 255
    pwm_cycles: int = 10
    glitch_us: int = 0
    noise_us: int = 0
    watchdog_us: int = 0
    watchdog_from_us: float = 0

    @property
    def level(self):
        return not self.grounded and (self.latch if self.output else self.pulled_up)


@dataclass
class Notification:
    link: socket.socket
    bits: int = 0
    sequence: int = 0


class Pigpiod:
    def __init__(self, first_tick=1_000_000, sample_us=5, port=0, just_started=False):
        """One that has just started takes no sample until a watchdog has fired, at tick 0."""
        self._just_started = just_started
        self.sample_us = sample_us
        # At boot, GPIO 0 to 8 are pulled up and the rest down.
        self.gpios = [Gpio(pulled_up=pin <= 8) for pin in range(32)]
        self.forbidden = set()
        self.handles = self.script_room = 32
        self.scripts = {}
        self.reports_to_drop = 0
        self.delays_s = {}  # command: how long it waits for a core
        self.before_command = {}  # command: what happens once, just before it
        self.commands = deque(maxlen=10_000)  # (time, command, p1, p2)
        self.answering, self.sampling = threading.Event(), threading.Event()
        self.wake()
        self.paused = False
        self.drained_us = 0
        self._epoch_ns = time.monotonic_ns() - first_tick * 1000
        self._lock = threading.Lock()
        self._planned, self._order = [], itertools.count()
        self._unsampled = deque()  # (sample's time, bank)
        self._reported = self._bank()
        self._notifications = {}
        self._links = set()
        self._dead = False
        self._server = socket.create_server(("127.0.0.1", port))
        self.port = self._server.getsockname()[1]
        self.environment = {"PIGPIO_ADDR": "127.0.0.1", "PIGPIO_PORT": str(self.port)}
        for job in (self._accept, self._alert):
            threading.Thread(target=job, daemon=True).start()

    def now_us(self):
        return (time.monotonic_ns() - self._epoch_ns) / 1000

    def start_playing(self, changes):
        """Work switches to ground: (microseconds from now, pin, closed). Returns that now."""
        with self._lock:
            start_us = self.now_us()
            self._plan(start_us, changes)
        return start_us

    def skip_to(self, at_us, changes):
        """Jump ahead, and work switches from exactly then."""
        with self._lock:
            self._epoch_ns = time.monotonic_ns() - at_us * 1000
            self._plan(at_us, changes)

    def pulses(self, pin):
        gpio = self.gpios[pin]
        if gpio.servo_us:
            return Pulses(20_000, gpio.servo_us // self.sample_us * self.sample_us)
        if gpio.duty:
            steps = gpio.pwm_cycles * SAMPLES_A_CYCLE
            high_steps = steps * gpio.duty // gpio.duty_range
            return Pulses(steps * self.sample_us, high_steps * self.sample_us)
        return Pulses(0, 0) if gpio.output and gpio.latch else None

    @property
    def connections(self):
        return len(self._links)

    def hang(self):
        self.answering.clear()
        self.sampling.clear()

    def wake(self):
        self.answering.set()
        self.sampling.set()

    def die(self):
        self._dead = True
        for link in (self._server, *self._links):
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self.wake()

    def _plan(self, start_us, changes):
        for after_us, pin, closed in changes:
            heapq.heappush(self._planned, (start_us + after_us, next(self._order), pin, closed))

    def _accept(self):
        with suppress(OSError):
            while True:
                link, _ = self._server.accept()
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._links.add(link)
                threading.Thread(target=self._serve, args=(link,), daemon=True).start()

    def _serve(self, link):
        with link, suppress(OSError, struct.error):
            while True:
                command, p1, p2, extra = MESSAGE.unpack(link.recv(16, socket.MSG_WAITALL))
                extension = link.recv(extra, socket.MSG_WAITALL) if extra else b""
                self._wait_for_a_core(command)
                if self._dead:
                    break
                if command in (PROC, PROCD, PROCR, PROCP):
                    result, more = self._obey_for_script(command, p1, extension)
                else:
                    result, more = self._carry_out(command, p1, p2, link), b""
                with suppress(OSError):
                    link.sendall(MESSAGE.pack(command, p1, p2, result % WRAP) + more)
        with self._lock:
            self._notifications = {h: n for h, n in self._notifications.items() if n.link != link}
            self._links.discard(link)

    def _wait_for_a_core(self, command):
        self.answering.wait()
        if command in self.delays_s:
            time.sleep(self.delays_s[command])
        if command in self.before_command:
            self.before_command.pop(command)()

    def _carry_out(self, command, p1=0, p2=0, link=None):
        with self._lock:
            now_us = self._catch_up()
            self.commands.append((now_us, command, p1, p2))
            result = self._obey(link, command, p1, p2, now_us) or 0
            self._note_bank(now_us)
        return result

    def _carry_out_for_script(self, command, *arguments):
        self._wait_for_a_core(command)
        return self._carry_out(command, *arguments)

    def _obey_for_script(self, command, number, extension):
        """The result, and the bytes that follow it."""
        if command == PROC:
            number = next((n for n in range(self.script_room) if n not in self.scripts), None)
            if number is None:
                return NO_SCRIPT_ROOM, b""
            self.scripts[number] = Script(
                extension.decode(), IN_SCRIPTS, self._carry_out_for_script
            )
            return number, b""
        if number not in self.scripts:
            return BAD_SCRIPT_ID, b""
        if command == PROCP:
            status = self.scripts[number].status()
            return len(status), status
        if command == PROCR:
            return self.scripts[number].run(extension), b""
        self.scripts.pop(number).delete()
        return 0, b""

    def _obey(self, link, command, p1, p2, now_us):
        if command in NAMES_A_PIN:
            if p1 >= len(self.gpios):
                return BAD_GPIO
            if command in CHANGES_A_PIN and p1 in self.forbidden:
                return NOT_PERMITTED
            return self._obey_for_pin(self.gpios[p1], command, p2, now_us)
        if command == NOIB:
            handle = next((h for h in range(self.handles) if h not in self._notifications), None)
            if handle is None:
                return NO_HANDLE
            self._notifications[handle] = Notification(link)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 0)
            return handle
        if command in (NB, NC):
            if p1 not in self._notifications:
                return BAD_HANDLE
            self._notifications[p1].bits = p2
            if command == NC:
                del self._notifications[p1]
            return 0
        answers = {BR1: self._bank(), TICK: int(now_us), HWVER: 0xA02082, PIGPV: 79}
        return answers.get(command, UNKNOWN_COMMAND)

    def _obey_for_pin(self, gpio, command, value, now_us):
        if command == MODES:
            if gpio.output != bool(value):
                gpio.output, gpio.servo_us, gpio.duty = bool(value), 0, 0
        elif command == PUD:
            gpio.pulled_up = value == 2
        elif command == WRITE:
            gpio.output, gpio.latch, gpio.servo_us, gpio.duty = True, bool(value), 0, 0
        elif command == SERVO:
            if value and not 500 <= value <= 2500:
                return BAD_PULSE
            gpio.output, gpio.latch, gpio.servo_us, gpio.duty = True, False, value, 0
        elif command == PWM:
            if value > gpio.duty_range:
                return BAD_DUTY
            gpio.output, gpio.latch, gpio.servo_us, gpio.duty = True, False, 0, value
        elif command == PRS:
            gpio.duty_range = value
        elif command == PFS:
            gpio.pwm_cycles = min(PWM_CYCLES, key=lambda cycles: abs(self._hertz(cycles) - value))
        elif command == WDOG:
            gpio.watchdog_us, gpio.watchdog_from_us = value * 1000, now_us
        elif command in (FG, FN):
            if value > 300_000:
                return BAD_FILTER
            setattr(gpio, "glitch_us" if command == FG else "noise_us", value)
        hertz, steps = self._hertz(gpio.pwm_cycles), gpio.pwm_cycles * SAMPLES_A_CYCLE
        answers = {MODEG: gpio.output, READ: gpio.level, PFS: hertz, PFG: hertz, PRS: steps}
        return steps if command == PRRG else answers.get(command)

    def _hertz(self, cycles):
        return round(1e6 / (cycles * SAMPLES_A_CYCLE * self.sample_us))

    def _bank(self):
        return sum(gpio.level << pin for pin, gpio in enumerate(self.gpios))

    def _note_bank(self, at_us):
        sampled_us = math.ceil(at_us / self.sample_us) * self.sample_us
        if self._unsampled and self._unsampled[-1][0] == sampled_us:
            self._unsampled.pop()
        self._unsampled.append((sampled_us, self._bank()))

    def _catch_up(self):
        now_us = self.now_us()
        while self._planned and self._planned[0][0] <= now_us:
            at_us, _, pin, self.gpios[pin].grounded = heapq.heappop(self._planned)
            self._note_bank(at_us)
        return now_us

    def _alert(self):
        cycle_us = SAMPLES_A_CYCLE * self.sample_us
        while not self._dead:
            self.paused = not self.sampling.is_set()
            if self.paused:
                self.sampling.wait()
            with self._lock:
                # Only whole cycles are drained. This is the tick of the first sample not taken.
                next_us = int(self._catch_up() // cycle_us * cycle_us)
                self._emit(self._fire_at_tick_0() if self._just_started else self._drain(next_us))
                self.drained_us = next_us
            time.sleep(0.0009)

    def _fire_at_tick_0(self):
        """pigpiod compares ticks in 32 signed bits, so shortly before the wrap, 0 lies ahead."""
        found = []
        for pin, gpio in enumerate(self.gpios):
            if gpio.watchdog_us and gpio.watchdog_us <= WRAP - gpio.watchdog_from_us < WRAP // 2:
                gpio.watchdog_from_us, self._just_started = WRAP, False
                found.append((1 << pin, WATCHDOG_FLAG | pin, 0, self._reported))
        return found

    def _drain(self, next_us):
        """(The pins that it concerns, flags, time, bank) for each change and each watchdog."""
        found = []
        while self._unsampled and self._unsampled[0][0] < next_us:
            at_us, bank = self._unsampled.popleft()
            changed, self._reported = bank ^ self._reported, bank
            if changed:
                found.append((changed, 0, at_us, bank))
                for pin, gpio in enumerate(self.gpios):
                    if changed >> pin & 1:
                        gpio.watchdog_from_us = at_us
        for pin, gpio in enumerate(self.gpios):
            if gpio.watchdog_us and next_us - gpio.watchdog_from_us >= gpio.watchdog_us:
                gpio.watchdog_from_us = next_us
                found.append((1 << pin, WATCHDOG_FLAG | pin, next_us, self._reported))
        return found

    def _emit(self, found):
        for notification in self._notifications.values():
            data = b""
            for pins, flags, at_us, bank in found:
                if pins & notification.bits:
                    if self.reports_to_drop and not flags:
                        self.reports_to_drop -= 1
                    else:
                        data += REPORT.pack(notification.sequence, flags, at_us % WRAP, bank)
                    notification.sequence = (notification.sequence + 1) % 2**16
            if data:
                with suppress(OSError):
                    notification.link.sendall(data)
