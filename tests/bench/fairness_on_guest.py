"""The Pi's backends and the usual recipes, on the guest kernel's simulated pins."""

import json

from tests.bench.fairness_score import Duel, Row
from tests.rigs.guest.machine import PYTHON, run_in_guest


def measure(duels):
    command = f"{PYTHON} -m tests.bench.fairness_in_guest {duels // 2} >/job/out/rows"
    result = run_in_guest(command, limit_s=300 + 10 * duels)
    if result.status:
        raise RuntimeError(result.output)
    rows = map(json.loads, result.files["rows"].splitlines())
    return [Row(*fields, [Duel(*duel) for duel in fought]) for *fields, fought in rows]
