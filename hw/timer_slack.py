"""Timer slack: Linux may end a wait up to 50 µs late, in the hope of sharing a wake-up."""

import threading
from contextlib import suppress
from pathlib import Path


def end_waits_on_time() -> None:
    """Turn timer slack off for this thread, and for every thread that it starts from now on."""
    with suppress(OSError):
        Path(f"/proc/{threading.get_native_id()}/timerslack_ns").write_text("1")
