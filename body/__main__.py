"""`python -m body` rebuilds what is made from the model. With `figures`, it measures instead."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from build123d import Compound, export_step

from body import stripboard
from body.assembly import unit
from body.checks import sliced
from body.forces import trip_forces
from body.layout import Layout, ParameterError, checked
from body.parameters import SLEEVED
from body.parts import PRINTED, on_bed
from body.parts_list import parts_list
from body.pictures import draw, is_current, pictures
from body.shapes import to_mesh
from body.templates import PAPERS, templates
from body.throws import FAR_ENOUGH, fan_design, measure, tray_design

ROOT = Path(__file__).parent.parent
STL = ROOT / "body/stl"
STEP = ROOT / "dist/body"
PICTURES = ROOT / "docs/images/body"


def documents(it: Layout) -> dict[Path, bytes]:
    return {
        ROOT / "docs/parts.md": parts_list(it).encode(),
        PICTURES / "stripboard.svg": stripboard.drawing().encode(),
        **{ROOT / f"body/templates/{paper}.pdf": templates(it, paper) for paper in PAPERS},
    }


def build(it: Layout) -> None:
    for folder in (STL, STEP, PICTURES, ROOT / "body/templates"):
        folder.mkdir(parents=True, exist_ok=True)
    for name in PRINTED:
        part = on_bed(it, name)
        to_mesh(part).export(STL / f"{name}.stl")
        export_step(part, STEP / f"{name}.step")
    export_step(Compound([piece.shape for piece in unit(it)]), STEP / "assembled.step")
    print(f"Wrote the STLs to {STL}, and STEP files to {STEP}.", flush=True)
    for path, content in documents(it).items():
        path.write_bytes(content)
    for name, scenes in pictures(it):
        if not is_current(PICTURES / name, scenes):
            print(f"Drawing {name} ...", flush=True)
            draw(PICTURES / name, scenes)
    print("The parts list, templates and pictures are up to date. To check: make test-body")


def figures(it: Layout, throws: int) -> bool:
    """True if the printed unit meets every target."""
    counts = Counter(piece.name for piece in unit(it) if piece.name in PRINTED)
    prints = [sliced(STL / f"{name}.stl") for name in counts]
    grams = sum(count * one.grams for count, one in zip(counts.values(), prints, strict=True))
    hours = sum(count * one.hours for count, one in zip(counts.values(), prints, strict=True))
    print(f"Printing takes {grams:.0f} g and {hours:.0f} hours.")
    print(f"A paddle trips at {min(trip_forces(it)):.2f} to {max(trip_forces(it)):.2f} N.")
    met = grams < 500
    for title, layout, design in (
        ("Fan", it, fan_design(it)),
        ("Tray", it, tray_design(it)),
        ("Fan, sleeved cards", replace(it, card=SLEEVED), fan_design(it)),
    ):
        got = measure(layout, design, throws)
        spread = " / ".join(f"{x:.0f}" for x in got.nearest_middle_farthest)
        print(
            f"{title}: {got.cards} cards in {throws} throws. {got.share_far_enough:.2%} came down "
            f"{FAR_ENOUGH} mm or more away (nearest / median / farthest {spread} mm), "
            f"{got.on_winners_side} on the winner's side, {got.never_down} not at all. Fastest "
            f"{got.fastest_m_s:.2f} m/s, highest {got.highest:.0f} mm, torque "
            f"{got.share_of_stall:.0%} of stall. Misses: {', '.join(got.misses()) or 'none'}.",
            flush=True,
        )
        met &= design.body == "tray" or not got.misses()
    return met


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m body", description=__doc__)
    parser.add_argument("task", nargs="?", choices=["build", "figures"], default="build")
    parser.add_argument("--throws", type=int, default=1000, help="for figures; 1000 by default")
    arguments = parser.parse_args()
    if arguments.throws < 1:
        parser.error("--throws must be 1 or more")
    try:
        it = checked(Layout())
    except ParameterError as error:
        sys.exit(str(error))
    if arguments.task == "build":
        build(it)
    elif not figures(it, arguments.throws):
        sys.exit("The unit misses a target.")


if __name__ == "__main__":
    main()
