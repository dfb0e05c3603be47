import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.unit.process import cli
from unit.config.header import Layout
from unit.config.load import parse_config
from unit.tools.wiring import switch_spots, wiring_svg

IMAGES = Path(__file__).parents[2] / "docs" / "images"
MOVED = '[pins]\nleft_paddle = "BOARD36"\nservo = "none"\n[hardware]\ninverted = ["go_light"]'


@pytest.fixture
def wiring(tmp_path):
    def run(config_text, *arguments):
        (tmp_path / "unit.toml").write_text(config_text)
        return cli("wiring", "--config", tmp_path / "unit.toml", *arguments)

    return run


def rows_of(svg_path):
    """The drawing's words, by the height that they stand at."""
    rows = {}
    for text in ElementTree.parse(svg_path).getroot().findall("{*}text"):
        rows.setdefault(text.get("y"), set()).add(text.text)
    return list(rows.values())


def test_the_header_is_printed_for_the_users_own_config(wiring):
    text = wiring(MOVED).stdout

    assert re.search(r"\[36\] GPIO 16 -- left paddle", text)
    assert re.search(r"go light +GPIO 27 \(header pin 13\).*anode to 3V3", text)
    assert "servo" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_the_header_is_the_pis(wiring):
    rows = re.findall(
        r"(GPIO \d+|3V3|GND) [ \[] ?(\d+)[ \]][ \[] ?(\d+)[ \]] (GPIO \d+|5V|GND)",
        wiring("").stdout,
    )
    pins = {int(number): name for a, x, y, b in rows for number, name in ((x, a), (y, b))}

    assert sorted(pins) == list(range(1, 41))
    assert [n for n in pins if pins[n] == "GND"] == [6, 9, 14, 20, 25, 30, 34, 39]
    assert (pins[11], pins[12], pins[32], pins[40]) == ("GPIO 17", "GPIO 18", "GPIO 12", "GPIO 21")


def test_a_serial_config_shows_the_arduino(wiring):
    text = wiring('backend = "serial"\n[arduino_pins]\ngo_light = "A1"').stdout

    assert re.search(r"go light -- +A1 \[", text)
    assert "GPIO" not in text


def test_the_drawing_puts_each_part_on_its_pins_row(wiring, tmp_path):
    assert wiring(MOVED, "--svg", tmp_path / "w.svg").exit_code == 0
    assert any({"left paddle", "GPIO 16", "36"} <= row for row in rows_of(tmp_path / "w.svg"))
    assert "ervo" not in (tmp_path / "w.svg").read_text()


@pytest.mark.parametrize(("name", "backend"), [("pi", "gpiod"), ("arduino", "serial")])
def test_the_guides_picture_is_current(wiring, tmp_path, name, backend):
    wiring("", "--backend", backend, "--svg", tmp_path / "w.svg")
    redraw = f"showdown-unit wiring --backend {backend} --svg docs/images/wiring-{name}.svg"
    assert (IMAGES / f"wiring-{name}.svg").read_text() == (tmp_path / "w.svg").read_text(), redraw


@pytest.mark.parametrize(
    ("name", "cause"), [("unit.toml", "left as it is"), ("absent/w.svg", "cannot be written")]
)
def test_a_bad_place_for_the_drawing_is_refused(wiring, tmp_path, name, cause):
    result = wiring(MOVED, "--svg", tmp_path / name)

    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert (tmp_path / "unit.toml").read_text() == MOVED


@pytest.mark.parametrize("backend", ["gpiod", "serial"])
def test_the_switches_spots_lie_on_their_symbols(backend):
    layout = Layout(parse_config(MOVED), backend)
    root = ElementTree.fromstring(wiring_svg(layout))
    drawn = set()
    for group in root.findall("{*}g[@class='wire']"):
        if group.find("{*}circle") is not None:
            x, y = map(int, re.findall(r"\d+", group.get("transform"))[:2])
            drawn.add((x - 22 if "scale" in group.get("transform") else x + 22, y))
    width, height = int(root.get("width")), int(root.get("height"))

    assert len(drawn) == 3
    assert {
        (round(x * width), round(y * height)) for x, y in switch_spots(layout).values()
    } == drawn
