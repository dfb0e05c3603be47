"""The parts list. Whatever the model holds is counted from there."""

from collections import Counter
from collections.abc import Iterable

from body import layout as at
from body.assembly import PADDLE, TIE, unit
from body.forces import leaf_reading
from body.layout import Layout
from body.parameters import KS0232, KS0310, U132, ZERO_2_W, Module
from body.parts import PRINTED

Row = tuple[object, ...]

_SCREW_USES = {
    "M3 × 10": "The paddles, their trip screws and boxes, the fan, its cover and the lid",
    "M2 × 8": "The board, the servo and the arm. Pointed ones. A Nano takes two fewer",
    "M2 × 16": "The switches",
}


def _table(heads: Row, rows: Iterable[Row]) -> str:
    lines = [heads, None, *rows]
    return "\n".join(
        "|" + "---|" * len(heads) if row is None else f"| {' | '.join(map(str, row))} |"
        for row in lines
    )


def _size(module: Module) -> str:
    return f"{module.length:g} × {module.width:g}"


def _electrics(it: Layout, counts: Counter[str]) -> list[tuple[int, str, str, str, int]]:
    """Each row is a count, a part, its size, its lookalike and its price."""
    servo, switch = it.servo, it.switch
    return [
        (1, "Raspberry Pi Zero 2 WH. Or a Pi 3, 4 or 5", f"{ZERO_2_W.length:g} × "
         f"{ZERO_2_W.width:g}", "The Zero 2 W with no H, whose header has to be soldered on", 20),
        (1, "Raspberry Pi's official power supply for that board, of 2.5 A or more", "Outside",
         "A phone charger, which may sag when the servo starts", 10),
        (counts["servo"], "Micro servo, TowerPro SG90 or MG90S, with its two-armed horn",
         f"{servo.length:.1f} × {servo.width:.1f} × {servo.height:.1f}",
         "A continuous-rotation or \"360°\" one, which looks the same", 4),
        (counts["switch"], "Lever microswitch with 2.8 mm tabs, Omron SS-01GLT",
         f"{switch.length:g} × {switch.thickness:g}", "The SS-01GL, whose lugs are for solder, and "
         "the SS-5GLT, whose contacts do not suit so small a current", 6),
        (counts["button"], "Arcade button with a nut and 2.8 mm tabs, Sanwa OBSN-24",
         f"{it.button_hole:.0f} hole, 32 deep", "The OBSF-24, which has clips and no nut, and any "
         "30 mm button", 4),
        (counts["switch"] + counts["button"], "Pair of 2.8 mm push-on leads, Adafruit 1152",
         "12 below the tabs", "Leads for 4.8 or 6.3 mm tabs, which fall off", 5),
        (counts["traffic light"], "Traffic light module, Keyestudio KS0310", _size(KS0310),
         "One with a + pin in place of GND, which lights the wrong way round", 3),
        (counts["arrow light"], "Red LED module, Keyestudio KS0232", _size(KS0232),
         "The KY-011, and any other module with no resistor on it", 4),
        (counts["buzzer"], "Passive buzzer with its own driver, M5Stack U132",
         f"{_size(U132)} × {U132.thickness:g}", "The KY-006, which overloads a pin, and the common "
         "33 × 13 mm module, which a Pi cannot turn off", 3),
        (counts["buzzer"], "Grove lead that ends in four sockets, Seeed 110990028", "200 long",
         "The lead in the buzzer's box, which has a Grove plug at each end", 4),
    ]  # fmt: skip


def _sundries(counts: Counter[str]) -> list[tuple[int, str, int]]:
    return [
        (1, "microSD card, 16 GB or more", 7),
        (10, "Jumper leads, 30 cm, socket to socket, for the lights", 3),
        (9, "Jumper leads, 20 cm, pin to socket, for the switches and the servo", 3),
        (counts[TIE], "Cable ties, 2.5 mm wide and 150 mm long, and a few spare", 2),
        (counts["foot"], f"Stick-on rubber feet, 12 mm wide and {at.FEET} mm high", 2),
        (1, "The screws below", 5),
        (1, "A 1 kg spool of black PLA. Other colours are optional", 20),
    ]


def _printed(it: Layout, counts: Counter[str]) -> list[Row]:
    notes = {name: part.note for name, part in PRINTED.items()}
    for grade in at.GRADES:
        low, high = (leaf_reading(it, mpa) for mpa in grade.mpa)
        notes[grade.name] = f"Only if the test leaf reads {low:.0f} to {high:.0f} g"
        counts[grade.name] = counts[PADDLE]
    return [
        (counts[name] or 1, f"[{name}](../body/stl/{name}.stl)", part.colour, notes[name])
        for name, part in PRINTED.items()
    ]


def parts_list(it: Layout) -> str:
    counts = Counter(piece.name for piece in unit(it))
    electrics, sundries = _electrics(it, counts), _sundries(counts)
    total = round(sum(row[-1] for row in electrics) + sum(row[-1] for row in sundries), -1)
    screws = sorted({piece.name for piece in unit(it) if piece.screw}, reverse=True)
    fixings = [(counts[name], name, _SCREW_USES[name]) for name in screws]
    fixings.append((6, "M2 washer", "Two for the arm, two in case it rubs, and two for an Uno"))
    heads = ("Count", "Part", "Size in the model, mm", "Do not buy", "Dollars")
    return f"""# Parts

Everything for [the printed unit](build.md). `make body` writes this page from the model.

## To print

Print the one base that suits your board, and two of the one paddle that the
[test piece](build.md#print-it) picks.

{_table(("Count", "File", "Colour in the pictures", "Note"), _printed(it, counts))}

## To buy

Prices are rough estimates in US dollars for the whole row, and come to about ${total}.

{_table(heads, electrics)}

Any make of these will do:

{_table(("Count", "Part", "Dollars"), sundries)}

An Arduino Uno or classic Nano, with its pins fitted and a USB lead to a Linux laptop, can take the
place of the Pi, its supply and its card. It needs [a second supply](build.md#a-second-supply) for
the servo. To [measure your board's fairness](backends.md#measure-your-board), add two 1 kΩ
resistors.

## Screws

All have pan heads, and lengths are under the head. They cut their own threads in the plastic. The
servo brings one more, for its horn.

{_table(("Count", "Size", "For"), fixings)}

## Tools

- A 3D printer with a 0.4 mm nozzle and room for 180 × 180 × 90 mm.
- Small screwdrivers, no more than 130 mm long, and side cutters for the cable ties.
- A 1.5 mm drill bit for the servo's horn, and a small flat file.
- A kitchen scale that shows single grams, for the test piece.
- A half-litre and a one-litre bottle of water, and a 30 cm ruler, to set the paddles.
- Superglue, if you want the decorations.

Next: [put the program on the Pi's card](install.md).
"""
