"""In the guest: calls the functions of appliance.py that the host names, one line of JSON each."""

import json
import os
import traceback
from pathlib import Path

import appliance

os.environ["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin"
os.environ["LANG"] = "C.UTF-8"
[port] = Path("/dev").glob("vport*")
with port.open("r+b", buffering=0) as host:

    def answer(**what):
        unsent = json.dumps(what, default=list).encode() + b"\n"
        while unsent:
            unsent = unsent[host.write(unsent) :]

    answer(value="ready")
    for line in host:
        name, args, options = json.loads(line)
        try:
            answer(value=getattr(appliance, name)(*args, **options))
        except Exception:
            answer(error=traceback.format_exc())
