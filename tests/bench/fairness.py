"""Does the paddle that was hit first win? Needs the rigs: make install-rigs.

python -m tests.bench.fairness [--duels N] [SOURCE ...]

Each fairness_on_SOURCE.py beside this file has `measure(duels) -> list[Row]`, and fights half of
each contender's duels idle and half with every core busy. The three best backends then fight
a fifth as many again with a bouncing contact. Exits 1 if a backend names a wrong winner, or leaves
a clear gap undecided, where the manual promises that it does not.
"""

import argparse
import sys
from importlib import import_module
from itertools import product
from pathlib import Path

from tests.bench.fairness_score import BOUNCING, CLEAN, table

PREFIX = "fairness_on_"
SOURCES = sorted(p.stem.removeprefix(PREFIX) for p in Path(__file__).parent.glob(f"{PREFIX}*.py"))
MUST_BE_FAIR = {("gpiod", CLEAN), *product(("pigpio", "serial"), (CLEAN, BOUNCING))}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=", ".join(SOURCES))
    parser.add_argument("--duels", type=int, default=1000, help="for each contender")
    args = parser.parse_args()
    if unknown := set(args.sources) - set(SOURCES):
        parser.error(f"{', '.join(unknown)} is not one of: {', '.join(SOURCES)}")

    rows = []
    for source in args.sources or SOURCES:
        print(f"Duelling on {source} ...", file=sys.stderr, flush=True)
        rows += import_module(f"tests.bench.{PREFIX}{source}").measure(args.duels)
    print(table(rows))
    unfair = {(row.contender, row.contacts) for row in rows if row.wrong or row.undecided}
    if missed := sorted(unfair & MUST_BE_FAIR):
        sys.exit(f"Missed the target: {', '.join(map(' '.join, missed))}")


if __name__ == "__main__":
    main()
