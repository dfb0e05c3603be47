"""The double of pigpiod as a rig."""

import os
import socket
from unittest import mock

from hw import Options, create_backend
from tests.hw.rig import Rig, eventually
from tests.rigs.pigpio.pigpiod import Pigpiod


class PigpioRig(Rig):
    gap_error_us = 5
    pulse_error_us = 5

    def __init__(self, **daemon_options):
        self.daemon_options = daemon_options

    async def __aenter__(self):
        # So that the port stays ours while the double is dead.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.start_daemon()
        self._environment = mock.patch.dict(os.environ, self.daemon.environment)
        self._environment.start()
        return self

    async def __aexit__(self, *error):
        self._environment.stop()
        self.daemon.die()
        self._reservation.close()

    def start_daemon(self):
        self.daemon = Pigpiod(port=self._reservation.getsockname()[1], **self.daemon_options)

    def create(self):
        return create_backend("pigpio", Options())

    async def play(self, changes):
        end_us = self.daemon.start_playing(changes) + changes[-1].after_us
        await eventually(lambda: self.daemon.now_us() > end_us)

    async def is_high(self, pin):
        gpio = self.daemon.gpios[pin]
        return gpio.level if gpio.output else None

    async def pulses(self, pin):
        return self.daemon.pulses(pin)
