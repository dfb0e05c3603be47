"""`showdown play` as a process, in a real pseudo-terminal."""

import contextlib
import os
import pty
import select
import subprocess
import sys
import termios

import pytest

from engine.table import Store
from unit.support.paths import service_installed

PLAY = [sys.executable, "-c", "from engine._cli import main; main()", "play"]


def wait_for(terminal, text, nudge=b""):
    """Keys typed before a screen has the focus are lost, so `nudge` is typed whenever it rests."""
    seen = b""
    while text not in seen:
        if select.select([terminal], [], [], 0.2)[0]:
            seen += os.read(terminal, 65536)
        else:
            os.write(terminal, nudge)


@pytest.mark.skipif(service_installed(), reason="it would play on the installed unit")
def test_with_no_unit_it_plays_on_a_mock_one_and_saves(tmp_path):
    terminal, tty = pty.openpty()
    termios.tcsetwinsize(tty, (24, 80))
    home = {"XDG_RUNTIME_DIR": str(tmp_path), "XDG_STATE_HOME": str(tmp_path), "TERM": "xterm"}
    with subprocess.Popen(PLAY, stdin=tty, stdout=tty, stderr=tty, env=os.environ | home) as game:
        os.close(tty)
        try:
            wait_for(terminal, b"uses a mock one")
            wait_for(terminal, b"Mock unit", nudge=b"\r")
            os.write(terminal, b"q")
            with contextlib.suppress(OSError):
                while os.read(terminal, 65536):
                    pass
            assert game.wait() == 0
        finally:
            game.kill()
            os.close(terminal)

    with Store(tmp_path / "showdown") as store:
        assert len(store.latest("terminal").players) == 3


def test_a_named_socket_that_does_not_answer_is_an_error_and_no_mock(tmp_path):
    options = ["--socket", tmp_path / "none", "--state-dir", tmp_path]

    result = subprocess.run([*PLAY, *options], capture_output=True, text=True)

    assert result.returncode == 1
    assert result.stderr.startswith("Error: No unit answers at")
