"""Part of pigpiod's script language, after pthScript in pigpio.c version 79."""

import struct
import threading
from ctypes import c_int32

INITING, HALTED, RUNNING = range(3)
NOT_READY = -62
ARGUMENTS = {"cmp": 1, "jp": 1, "sta": 1, "ld": 2, "halt": 0, "tag": 1}


class Script:
    """`commands` maps a word to its number and its count of arguments, for `carry_out`."""

    def __init__(self, text, commands, carry_out):
        self._commands, self._carry_out = commands, carry_out
        self._parameters = [0] * 10
        self._state = INITING
        self._thread = None
        self._deleted = False
        self._steps = []
        words = iter(text.split())
        for word in words:
            count = commands[word][1] if word in commands else ARGUMENTS[word]
            self._steps.append((word, *(next(words) for _ in range(count))))

    def status(self):
        status = struct.pack("<11i", self._state, *self._parameters)
        if self._state == INITING:
            self._state = HALTED  # its thread takes a moment to start
        return status

    def run(self, parameters):
        if self._state == INITING:
            return NOT_READY
        for index, (value,) in enumerate(struct.iter_unpack("<i", parameters)):
            self._parameters[index] = value
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return 0

    def delete(self):
        self._deleted = True
        if self._thread:
            self._thread.join()

    def _run(self):
        self._state = RUNNING
        accumulator = flags = step = 0
        while step < len(self._steps) and not self._deleted:
            word, *arguments = self._steps[step]
            values = [self._parameters[int(a[1:])] if a[0] == "p" else int(a) for a in arguments]
            step += 1
            if word in self._commands:
                result = self._carry_out(self._commands[word][0], *values)
                accumulator = flags = c_int32(result).value
            elif word == "cmp":
                flags = c_int32(accumulator - values[0]).value
            elif word == "jp" and flags >= 0:
                step = self._steps.index(("tag", *arguments))
            elif word in ("sta", "ld"):
                self._parameters[int(arguments[0][1:])] = values[1] if word == "ld" else accumulator
            elif word == "halt":
                break
        self._state = HALTED
