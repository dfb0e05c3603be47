"""The Pi's other backends and the usual recipes, on the guest kernel's simulated pins."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.bench.fairness_score import Duel, Row
from tests.rigs.guest.machine import PYTHON, run_in_guest


def measure(duels, groups=("backends", "recipes")):
    # Each guest has a clock of its own, so two at once do not disturb each other.
    with ThreadPoolExecutor() as pool:
        halves = pool.map(lambda group: _measure(group, duels), groups)
    return [row for rows in halves for row in rows]


def _measure(group, duels):
    command = f"{PYTHON} -m tests.bench.fairness_in_guest {group} {duels // 2} >/job/out/rows"
    result = run_in_guest(command, limit_s=600 + 10 * duels, echo=sys.stderr.write)
    if result.status:
        sys.exit("The benchmark failed in the guest.")
    rows = map(json.loads, result.files["rows"].splitlines())
    return [
        Row(*head, [Duel(*duel) for duel in fought], contacts) for *head, fought, contacts in rows
    ]
