import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.process import cli
from tests.unit.test_referee import TRACES
from unit import UnitError
from unit.referee import judge
from unit.trace import format_trace, parse_trace

SAMPLE = Path(__file__).parent / "samples/trace-v1.csv"
CLOSE = "# tie_us=100\ntime_us,signal,level\n0,countdown,1\n900,go,1\n2000,left,1\n2050,right,1\n"


def judged(tmp_path, data, *options):
    (tmp_path / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return cli("judge", tmp_path / "t.csv", *options)


def test_version_1_opens_and_the_judge_shows_why():
    assert cli("judge", SAMPLE).stdout.splitlines() == [
        "Left wins by 30.000 ms.",
        "  left   200.000 ms after go",
        "  right  230.000 ms after go",
        "Tie window: 100 µs",
        "From the start of the countdown:",
        "  go    at 3375.607 ms",
        "  left  first touched at 3575.607 ms",
        "  right first touched at 3605.607 ms",
    ]


def test_version_3_opens_and_the_judge_shows_why_its_order_is_unknown():
    lines = cli("judge", SAMPLE.with_name("trace-v3.csv")).stdout.splitlines()

    assert lines[0] == "Tie: a bounce hid a first touch, so the order is unknown."
    assert lines[-1] == "  right first touched at 3214.400 ms, or up to 10.000 ms sooner"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace(",", ";").replace("\n", ";\n;;\n\n"),
        lambda text: text.replace("tie_us=", "Tie-us = "),
        lambda text: text.upper().replace(",", ", "),
        lambda text: "\n".join('"' + row.replace(",", '","') + '"' for row in text.split("\n")),
    ],
)
def test_a_trace_reads_however_it_was_saved(tmp_path, saved):
    text = CLOSE.replace("tie_us=100", "tie_us=10")

    verdict = json.loads(judged(tmp_path, saved(text), "--json").stdout)

    assert (verdict["winner"], verdict["reaction_us"]) == ("left", {"left": 1100, "right": 1150})


@pytest.mark.parametrize(
    "time",
    ["3214300.0", '"3,214,300"', "3.214.300", "3\xa0214\xa0300", "3.2143e+06", "3.214300E+06"],
)
def test_ways_to_write_a_time(time):
    trace = parse_trace(f"Time (us),Signal,Level\n0e+00,go,1\n{time},left,1")

    assert judge(trace).reaction_us["left"] == 3_214_300


def test_the_option_overrides_the_files_tie_window(tmp_path):
    assert judged(tmp_path, CLOSE).stdout.startswith("Tie")
    assert judged(tmp_path, CLOSE, "--tie-us", 49).stdout.startswith("Left wins")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLOSE + "3.2E+06,left,0", "line 7: time_us is '3.2e+06'"),
        (CLOSE + '"214,000",left,0', "line 7: time_us is '214,000'"),
        (CLOSE + "3.0005e+03,left,0", "line 7: time_us is '3.0005e+03'"),
        (CLOSE + "3000,middle,0", "line 7: signal is 'middle'"),
        (CLOSE + "3000,left,2", "line 7: level is '2'"),
        (CLOSE + "3000,left", "line 7: '3000,left' does not fit"),
        ("# tie_us=wide\n" + CLOSE, "line 1: tie_us is 'wide'"),
        ("Ann v Ben\n" + CLOSE, "line 1: 'Ann v Ben' is neither the header"),
        ("# tie_us=5\nFriday;;\n" + CLOSE, "line 2: 'Friday' is neither the header"),
        ("soon,go,1", "line 1: time_us is 'soon'"),
        ("# version=4\n" + CLOSE, "newer"),
        ("", "has no rows"),
        (b"PK\x03\x04\0\0", "not a text file"),
        pytest.param(b"0" * (2 << 20) + b"0", "limit of 2048 KiB", id="too large"),
    ],
)
def test_a_bad_trace_is_named_and_quoted(tmp_path, data, cause):
    result = judged(tmp_path, data, "--json")

    assert (result.exit_code, result.stdout) == (1, "")
    assert cause.lower() in result.stderr.lower()


def test_an_endless_file_is_refused_at_once():
    assert "larger than the limit" in cli("judge", "/dev/zero").stderr


@given(TRACES)
def test_a_saved_trace_holds_all_that_its_verdict_depends_on(trace):
    assert judge(parse_trace(format_trace(trace, ["tie_us is\nnot set here"]))) == judge(trace)


CELLS = st.sampled_from(
    ["0", "1", "-5", "9" * 18, "go", "left", "right", "end", "void", "#", '"', "contact_us=0"]
) | st.text(max_size=4)


@settings(max_examples=300)
@given(st.lists(st.lists(CELLS, max_size=4).map(",".join)).map("\n".join))
def test_any_text_is_a_verdict_or_one_printable_error(text):
    try:
        said = judge(parse_trace(text)).outcome
    except UnitError as error:
        said = str(error)

    assert said.isprintable()
