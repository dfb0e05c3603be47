"""The parts list. Whatever the model or the stripboard holds is counted from there."""

from collections import Counter
from collections.abc import Iterable

from body import stripboard
from body.assembly import unit
from body.layout import FEET, Layout
from body.parts import PRINTED

Row = tuple[object, ...]

_SCREW_USES = {
    "M3 × 10": "Paddle boxes, paddles, fan and lid",
    "M3 × 16": "The paddles' trip screws",
    "M2.5 × 6": "The board and the stripboard. An Uno takes one fewer, and a Nano four fewer",
    "M2 × 20": "The switches",
    "M2 × 8": "The servo and the arm. Pointed, self-tapping ones",
}


def _table(heads: Row, rows: Iterable[Row]) -> str:
    lines = [heads, None, *rows]
    return "\n".join(
        "|" + "---|" * len(heads) if row is None else f"| {' | '.join(map(str, row))} |"
        for row in lines
    )


def _to_buy(it: Layout, counts: Counter[str]) -> list[tuple[int, str, float]]:
    fitted = Counter(part.label for part in stripboard.COMPONENTS)
    resistors = {label: count for label, count in fitted.items() if label.endswith("Ω")}
    rows = sorted(stripboard.TERMINALS)
    blocks = Counter(row - n for n, row in enumerate(rows)).values()
    size = stripboard.HOLES
    return [
        (1, "Raspberry Pi Zero 2 W with its header. Or a Pi 3, 4 or 5, or an Arduino Uno or "
         "classic Nano, with its pins and a USB lead to a Linux laptop", 20),
        (1, "microSD card, 16 GB or more (not for an Arduino)", 7),
        (1, "The Pi's own power supply (not for an Arduino)", 10),
        (1, "5 V, 2 A USB adapter or power bank for the servo, and a USB lead with bare ends, "
         "up to 4 mm thick", 9),
        (counts["servo"], "9 g micro servo, SG90 or MG90S, with its two-armed horn. Not a "
         "continuous-rotation one, which looks the same", 4),
        (counts["switch"], "Lever microswitch, Omron SS-01GL, whose gold contacts suit the tiny "
         "current. An SS-5GL is the same size. Both of one type", 5),
        (counts["button"], f"Push button for a {it.button_hole:.0f} mm hole, momentary, normally "
         "open, with a nut, up to 33 mm deep", 2),
        (counts["light"], "5 mm diffused LED, about 2 V: one yellow, one green and two red", 1),
        (counts["buzzer"], f"Passive magnetic buzzer, {it.buzzer_diameter:g} mm, 5 V, 40 Ω or more",
         1),
        (sum(resistors.values()), "Resistors, ¼ W: "
         + ", ".join(f"{count} of {label}" for label, count in resistors.items()), 1),
        (fitted["NPN"], "NPN transistor, PN2222A or BC337", 0.5),
        (fitted["1N4148"], "1N4148 diode", 0.5),
        (fitted["470 µF"], "470 µF, 10 V electrolytic capacitor, 6.3 mm across", 0.5),
        (counts["stripboard"], f"Stripboard, cut to {size} strips of {size} holes", 2),
        (len(blocks), "Screw terminal blocks, 2.54 mm pitch, with "
         + ", ".join(map(str, blocks)) + " ways", 3),
        (len(stripboard.PINS) + 3, "Header pins, 2.54 mm, snapped from a strip", 0.5),
        (len(stripboard.PINS), "Jumper leads, 20 cm, socket to socket (to pin, for an Uno)", 2),
        (1, "4 m of thin stranded wire (26 AWG), heat-shrink sleeve, and small cable ties", 4),
        (counts["foot"], f"Stick-on rubber feet, 12 mm wide and {FEET} mm high", 2),
        (1, "The screws below", 6),
        (1, "PLA, about 500 g with brims and the test piece. One colour will do", 12),
    ]  # fmt: skip


def parts_list(it: Layout) -> str:
    counts = Counter(piece.name for piece in unit(it))
    to_buy = _to_buy(it, counts)
    total = round(sum(price for *_, price in to_buy), -1)
    screws = sorted({piece.name for piece in unit(it) if piece.screw}, reverse=True)
    printed = [
        (counts[name] or 1, f"[{name}](../body/stl/{name}.stl)", part.colour, part.note)
        for name, part in PRINTED.items()
    ]
    fixings = [(counts[name], name, _SCREW_USES[name]) for name in screws]
    fixings.append((counts["M2 nut"], "M2 nut", "The switches"))
    fixings.append((4, "M2 washer", "Two for the arm's screws, and two in case it rubs the roof"))
    return f"""# Parts

Everything for [the printed unit](build.md). `make body` writes this page from the model.

## To print

Print the one base that suits your board.

{_table(("Count", "File", "Colour in the pictures", "Note"), printed)}

## To buy

Prices are rough estimates in US dollars for the whole row, and come to about ${total:.0f}.
Ratings are typical: check them against the parts that you buy.

{_table(("Count", "Part", "About"), [(n, what, f"${price:.2f}") for n, what, price in to_buy])}

To [measure your board's fairness](bring-up.md), add two 1 kΩ resistors. If the self-test finds a
noisy switch, add a 4.7 kΩ resistor for it.

## Screws

All have pan heads, and lengths are under the head. They cut their own threads in the plastic.

{_table(("Count", "Size", "For"), fixings)}

## Tools

- A 3D printer with a 0.4 mm nozzle and room for 180 × 180 × 85 mm.
- A soldering iron and solder, wire strippers, side cutters and a multimeter.
- Small screwdrivers, no more than 130 mm long, and tweezers or fine pliers.
- A craft knife and a 2.7 mm drill bit for the stripboard, and a 1.5 mm bit for the servo's horn.
- A small flat file.
- Superglue for the trim, and a hot-glue gun for the lights and the buzzer.
- A half-litre and a one-litre bottle of water, to set the paddles.
"""
