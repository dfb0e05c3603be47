"""The log, written from a thread: a reader that stalls must not hold the servo mid-throw."""

import contextlib
import logging
import os
import queue
import threading
from collections.abc import Iterator

_LINES_WAITING = 256
_STDERR = 2


class _QueueHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: queue.Queue[str | None] = queue.Queue(_LINES_WAITING)

    def emit(self, record: logging.LogRecord) -> None:
        self.offer(self.format(record))

    def offer(self, line: str | None) -> None:
        with contextlib.suppress(queue.Full):
            self.lines.put_nowait(line)

    def write_out(self) -> None:
        while (line := self.lines.get()) is not None:
            with contextlib.suppress(OSError):
                os.write(_STDERR, f"{line}\n".encode(errors="replace"))


@contextlib.contextmanager
def log_to_stderr() -> Iterator[None]:
    handler = _QueueHandler()
    writer = threading.Thread(target=handler.write_out, name="log", daemon=True)
    writer.start()
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        handler.offer(None)
        writer.join(1)
