"""Validated moves a second, beside rlcard's `Game.step`, which validates nothing.

Both play four-handed. Ours also builds a seat's view and has a bot choose each move; rlcard's
are picked at random. Dealing is timed on both sides, and start-up on neither.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

PEERS_PYTHON = Path(os.environ.get("PEERS_PYTHON", ".build/peers/bin/python"))
PAIRS = 75
_OURS = "from engine._cli import main; main()"
_RLCARD = """
import json, random, sys, time
from rlcard.games.uno.game import UnoGame
random.seed(int(sys.argv[1]))
game, moves = UnoGame(num_players=4), 0
game.np_random.seed(int(sys.argv[1]))
began = time.perf_counter()
while moves < 45_000:
    state, _ = game.init_game()
    while not game.is_over():
        state, _ = game.step(random.choice(state["legal_actions"]))
        moves += 1
print(json.dumps({"moves": moves, "seconds": time.perf_counter() - began}))
"""


def rate(*command):
    result = json.loads(subprocess.check_output(command).splitlines()[-1])
    return result["moves"] / result["seconds"]


def main():
    if not PEERS_PYTHON.exists():
        sys.exit(f"{PEERS_PYTHON} is missing. Run make bench, or set PEERS_PYTHON.")
    simulate = ["simulate", "--rules-only", "--json", "--players", "4", "--matches", "50"]
    pairs = [
        (
            rate(sys.executable, "-c", _OURS, *simulate, "--seed", str(seed)),
            rate(PEERS_PYTHON, "-c", _RLCARD, str(seed)),
        )
        for seed in range(PAIRS)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    ratios = [mine / peer for mine, peer in pairs]
    print(f"Moves a second, median of {PAIRS} interleaved runs")
    print(f"  simulate --rules-only  {ours:>9,.0f}")
    print(f"  rlcard Game.step       {theirs:>9,.0f}")
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"  ratio                  {statistics.median(ratios):>9.2f}  ({spread}; target 1.16)")


if __name__ == "__main__":
    main()
