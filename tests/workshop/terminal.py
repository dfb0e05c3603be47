"""A command on a pseudo-terminal, for a test to read and type at."""

import os
import select
import subprocess
import sys
import termios

UNIT = [sys.executable, "-m", "unit"]
_PATIENCE_S = 60


class Terminal:
    def __init__(self, *arguments):
        self.ours, self.theirs = os.openpty()
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], self.theirs)
        self.process = subprocess.Popen([*UNIT, *arguments], **ends)
        self._unread = b""

    def expect(self, words, then=""):
        """Returns what came before the words."""
        while words.encode() not in self._unread:
            assert select.select([self.ours], [], [], _PATIENCE_S)[0], self._unread.decode()
            self._unread += os.read(self.ours, 4096)
        before, _, self._unread = self._unread.partition(words.encode())
        self.type(then)
        return before.decode()

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)
