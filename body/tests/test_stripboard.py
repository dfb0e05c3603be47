"""The stripboard's strips, cuts and links make the circuits that `showdown-unit wiring` draws."""

from itertools import product

from scipy.cluster.hierarchy import DisjointSet

from body import stripboard as board

LIGHTS = {"countdown_light": 10, "go_light": 11, "left_arrow": 12, "right_arrow": 13}
CIRCUIT = [
    {"left_paddle", "left paddle, NO"},
    {"right_paddle", "right paddle, NO"},
    {"timer_button", "timer button"},
    *({light, f"330 Ω in row {row}:0"} for light, row in LIGHTS.items()),
    *(
        {f"330 Ω in row {row}:1", f"{light.replace('_', ' ')}, long leg"}
        for light, row in LIGHTS.items()
    ),
    {"5 V", "100 Ω:0", "1N4148:1"},
    {"100 Ω:1", "buzzer +"},
    {"buzzer −", "1N4148:0", "NPN:0"},
    {"buzzer", "1 kΩ in row 18:0"},
    {"1 kΩ in row 18:1", "NPN:1", "10 kΩ:0"},
    {"servo", "1 kΩ in row 20:0"},
    {"1 kΩ in row 20:1", "servo:0"},
    {"servo supply +", "servo:1", "470 µF:0"},  # and no pin of the board
    {
        *("ground", "servo ground", "servo supply −", "servo:2", "470 µF:1", "10 kΩ:1", "NPN:2"),
        *("left paddle, COM", "right paddle, COM", "timer button, other leg"),
        "all four short legs",
    },
]


def legs():
    for row, name in board.PINS.items():
        yield name, (row, board.PIN_COLUMN)
    for row, name in board.TERMINALS.items():
        yield name, (row, board.TERMINAL_COLUMN)
    for part in board.COMPONENTS:
        twins = sum(other.label == part.label for other in board.COMPONENTS) > 1
        name = f"{part.label} in row {part.legs[0][0]}" if twins else part.label
        yield from ((f"{name}:{n}", hole) for n, hole in enumerate(part.legs))


def nets(cuts=board.CUTS, links=board.LINKS):
    holes = set(product(range(1, board.HOLES + 1), repeat=2)) - {*cuts, *board.MOUNT_HOLES}
    joined = DisjointSet(holes)
    for a, b in [*links, *(((row, n), (row, n + 1)) for row, n in holes if (row, n + 1) in holes)]:
        joined.merge(a, b)
    return {
        frozenset(name for name, other in legs() if joined.connected(hole, other))
        for _, hole in legs()
    }


def test_the_layout_makes_the_circuit():
    assert nets() == set(map(frozenset, CIRCUIT))


def test_every_cut_and_link_is_needed():
    for cut in board.CUTS:
        assert nets(cuts=set(board.CUTS) - {cut}) != nets()
    for link in board.LINKS:
        assert nets(links=set(board.LINKS) - {link}) != nets()


def test_no_two_legs_share_a_hole():
    holes = [*(hole for _, hole in legs()), *(end for link in board.LINKS for end in link)]
    assert len(set(holes)) == len(holes)
