"""The two programs that `latency` times. Each prints when it had written its last pin."""

import asyncio
import sys
import time

CONTACT_S = 0.001
GPIOD_MARGIN_S = 0.001
FLOOR_PADDLE, FLOOR_ARROW = 5, 6


def tell(written_at):
    # Later, so that printing is no part of what is timed.
    asyncio.get_running_loop().call_later(0.02, lambda: print(written_at, flush=True))


async def floor_on_a_socket(path):
    pins = {}

    async def serve(reader, writer):
        while await reader.readline():
            await asyncio.sleep(CONTACT_S)
            pins[FLOOR_ARROW] = True
            tell(time.monotonic())

    async with await asyncio.start_unix_server(serve, path) as server:
        print("Ready", file=sys.stderr, flush=True)
        await server.serve_forever()


async def floor_on_gpiod():
    import gpiod
    from gpiod.line import Bias, Direction, Edge, Value

    loop = asyncio.get_running_loop()
    config = {
        FLOOR_PADDLE: gpiod.LineSettings(Direction.INPUT, Edge.FALLING, Bias.PULL_UP),
        FLOOR_ARROW: gpiod.LineSettings(Direction.OUTPUT),
    }

    def write():
        lines.set_value(FLOOR_ARROW, Value.ACTIVE)
        tell(time.monotonic())

    def pressed():
        for event in lines.read_edge_events():
            loop.call_at(event.timestamp_ns / 1e9 + CONTACT_S + GPIOD_MARGIN_S, write)

    with gpiod.request_lines("/dev/gpiochip0", config=config) as lines:
        loop.add_reader(lines.fd, pressed)
        print("Ready", file=sys.stderr, flush=True)
        await asyncio.Event().wait()


def daemon(backend, arguments):
    """The real daemon, with a tap after its backend's `write`. The arrow follows the servo."""
    from hw import Options, create_backend
    from unit.cli.main import main
    from unit.config.model import LauncherConfig, Pins

    kind = type(create_backend(backend, Options()))
    write, pwm_by = kind.write, kind.pwm_by
    arrow, throw_us = Pins().right_arrow, LauncherConfig().right_us
    written_at = {}

    def note(part):
        written_at[part] = time.monotonic()
        if len(written_at) == 2:
            tell(written_at[part])

    def tapped_write(self, pin, on):
        write(self, pin, on)
        if pin == Pins().go_light and on:
            written_at.clear()
        elif pin == arrow and on and "arrow" not in written_at:
            note("arrow")

    def tapped_pwm_by(self, pin, period_us, high_us, deadline_us):
        pwm_by(self, pin, period_us, high_us, deadline_us)
        if high_us == throw_us and "servo" not in written_at:
            note("servo")

    kind.write, kind.pwm_by = tapped_write, tapped_pwm_by
    main(["run", "--backend", backend, *arguments])


if __name__ == "__main__":
    subject, backend, *rest = sys.argv[1:]
    if subject == "daemon":
        daemon(backend, rest)
    else:
        asyncio.run(floor_on_gpiod() if backend == "gpiod" else floor_on_a_socket(*rest))
