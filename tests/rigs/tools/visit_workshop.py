"""Uses an installed workshop as a phone does, to show that its sandbox lets each tool work.

Run it with the release's Python: visit_workshop.py PASSWORD. It makes a new join key, and
restores a backup of what it found. It prints doctor's failures as JSON.
"""

import contextlib
import json
import sys
import threading
import time
import urllib.request

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

ADDRESS = "127.0.0.1:8081"
PATIENCE_S = 300


class Phone:
    def __init__(self, socket, password):
        self.socket = socket
        socket.send(json.dumps({"password": password}))
        self.files = self.until(lambda message: "welcome" in message)["welcome"]["files"]
        threading.Thread(target=self._keep_speaking, daemon=True).start()

    def _keep_speaking(self):
        with contextlib.suppress(ConnectionClosed):
            while True:
                self.socket.send('{"do": "here"}')
                time.sleep(1)

    def until(self, wanted):
        while not wanted(message := json.loads(self.socket.recv(PATIENCE_S))):
            assert not {"error", "goodbye"} & set(message), message
        return message

    def ask(self, do, **values):
        self.socket.send(json.dumps({"do": do, "id": 1, **values}))
        return self.until(lambda message: "value" in message)["value"]


def download(path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{ADDRESS}{path}", timeout=PATIENCE_S) as response:
        return response.read()


def main(password):
    assert b"Showdown workshop" in download("/")
    with connect(f"ws://{ADDRESS}/socket", origin=f"http://{ADDRESS}", proxy=None) as socket:
        phone = Phone(socket, password)
        failures = [check for check in phone.ask("doctor") if check["status"] == "fail"]
        key = phone.ask("invite", new_key=True)["key"]
        assert key.encode() in download(phone.files + "card.svg")
        backup = download(phone.files + "backup.zip")
        assert phone.ask("save", changes={"launcher.hold_ms": 280})["errors"] == []

        phone.ask("start", tool="selftest")
        job = phone.until(
            lambda said: "job" in said and (said["job"]["question"] or said["job"]["remark"])
        )["job"]
        assert job["question"], f"The pins were not opened: {job['remark']}"
        phone.ask("stop")

        phone.ask("upload", size=len(backup))
        for at in range(0, len(backup), 32768):
            socket.send(backup[at : at + 32768])
        assert "Restored the config" in " ".join(phone.ask("restore"))
        socket.send('{"do": "logout"}')
    print(json.dumps(failures))


if __name__ == "__main__":
    main(sys.argv[1])
