"""`showdown-unit run`: puts the daemon together, and ties it to signals and systemd."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from pathlib import Path

from hw import HardwareError, choose_backend, create_backend
from unit.config.load import load_config
from unit.daemon._controller import Controller, Host, Setup
from unit.daemon._log import log_to_stderr
from unit.daemon._loop import new_loop
from unit.daemon._server import claim_socket, serve
from unit.daemon._store import DiskStore
from unit.daemon._wiring import Wiring, last_wiring, remember_wiring, show_fault
from unit.protocol import UnitError
from unit.support import systemd

_log = logging.getLogger(__name__)


class Service:
    def __init__(
        self, config_path: Path | None, backend: str | None, socket_path: Path, state_dir: Path
    ) -> None:
        # Absolute, because importing lgpio may change the working directory.
        self._config_path = config_path and config_path.absolute()
        self._backend = backend
        self._socket_path = socket_path.absolute()
        self._state_dir = state_dir.absolute()

    def run(self) -> None:
        for path in map(str, (self._config_path, self._state_dir)):
            if not path.isprintable():
                raise UnitError(f"{path!a}: a path must be printable UTF-8. Name another.")
        # The service and its maker's own runs share files, through their group.
        os.umask(0o007)
        with (
            log_to_stderr(),
            claim_socket(self._socket_path) as listener,
            asyncio.Runner(loop_factory=new_loop) as runner,
        ):
            runner.run(self._start(listener))

    async def _start(self, listener: socket.socket) -> None:
        setup = None
        try:
            setup = self._load()
            await self._serve(setup, listener)
        except (UnitError, HardwareError):
            # Nobody reads the error of a unit with no screen.
            wiring = Wiring.of(*setup) if setup else last_wiring(self._state_dir)
            if wiring and systemd.supervised():
                with contextlib.suppress(HardwareError):
                    await show_fault(wiring)
            raise

    def _load(self, running: Setup | None = None) -> Setup:
        config = load_config(self._config_path)
        if running and (self._backend or config.backend == running.config.backend):
            return Setup(running.backend, config)
        choice = choose_backend(self._backend or config.backend, config.options())
        _log.info("Using the %s backend: %s.", choice.name, choice.why)
        return Setup(choice.name, config)

    async def _serve(self, setup: Setup, listener: socket.socket) -> None:
        store = DiskStore(self._state_dir)

        def remember(opened: Setup) -> None:
            store.run_later(lambda: remember_wiring(self._state_dir, Wiring.of(*opened)))

        host = Host(
            create_backend=lambda setup: create_backend(setup.backend, setup.config.options()),
            reload=self._load,
            opened=remember,
            power_off=systemd.ask_for_power_off,
            config_path=str(self._config_path) if self._config_path else None,
        )
        controller = Controller(setup, host, store)
        _handle_signals(controller)
        try:
            await store.open()
            await controller.open()
            async with serve(controller, listener):
                self._announce(controller)
                await controller.run()
                systemd.notify("STOPPING=1")
        finally:
            await store.close()
        _log.info("Stopped, with every output off.")

    def _announce(self, controller: Controller) -> None:
        status = controller.status()
        _log.info("Timestamps: %s. Tie window: %d µs.", status.timestamps, status.tie_us)
        _log.info("Ready on %s", self._socket_path)
        systemd.notify("READY=1")
        systemd.feed_watchdog()


def _handle_signals(controller: Controller) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        loop.add_signal_handler(number, controller.stop)
    # In a terminal, a hang-up means that the terminal has gone.
    loop.add_signal_handler(signal.SIGHUP, controller.stop if os.isatty(2) else controller.reload)
    if os.isatty(2):
        # Ctrl-Z would leave the pins as they are, with nothing to turn them off.
        loop.add_signal_handler(signal.SIGTSTP, _log.warning, "Stop the unit with Ctrl-C.")
