"""The settings form, and what neither it nor a restore may set."""

import contextlib
import io
import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.rules import GameError
from engine.table import make_backup, restore_backup
from engine.web.workshop._workshop import check_changes, read_form, save_changes
from unit.config.edit import default_config_text, with_settings
from unit.config.load import load_config
from unit.config.model import BODIES, PULSES

PULSE_KEYS = [f"launcher.{key}" for key in PULSES]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "unit.toml"
    pulses = "rest_us = 1500  # by eye\nmin_us = 1000\nmax_us = 2000\n"
    path.write_text(default_config_text("tray").replace("[launcher]\n", f"[launcher]\n{pulses}"))
    return path


def refused(path, changes):
    with pytest.raises(GameError, match="Nothing was saved"):
        save_changes(path, changes)
    return [found for found in check_changes(path, changes) if found.error]


def fields(path):
    return [field for section in read_form(path).sections for field in section.fields]


def test_the_form_begins_with_the_body_and_its_own_values_can_be_saved(path):
    before = load_config(path)

    assert fields(path)[0].key == "body"
    save_changes(path, {field.key: field.value for field in fields(path)})
    assert load_config(path) == before


@pytest.mark.parametrize("body", BODIES)
def test_the_form_offers_only_the_pulses_that_it_would_save(path, body):
    path.write_text(default_config_text(body))
    hints = {field.about.rpartition("(")[2] for field in fields(path) if field.key in PULSE_KEYS}
    (hint,) = hints
    least, most = map(int, re.findall(r"\d+", hint))

    assert refused(path, {"launcher.min_us": least - 1})
    assert refused(path, {"launcher.max_us": most + 1})
    save_changes(path, {"launcher.min_us": least, "launcher.max_us": most})


@pytest.mark.parametrize(
    "typed", ["1480", " 1480 ", "+1480", "01480", "１４８０", "1480\xa0", 1480]
)
def test_a_number_is_saved_however_it_is_typed_and_the_comments_stay(path, typed):
    before = path.read_text()
    save_changes(path, {"launcher.rest_us": typed})
    assert path.read_text() == before.replace("rest_us = 1500", "rest_us = 1480")


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("launcher.rest_us", "", "from 500 to 2500"),
        ("launcher.rest_us", "1,480", "from 500 to 2500"),
        ("launcher.rest_us", "1500\nthrow_unattended = true", "from 500 to 2500"),
        ("launcher.left_us", "900", "travel limits"),
        ("pins.servo", "5", "no hardware PWM"),
        ("pins.go_light", "23", "both on"),
        ("launcher.throw_unattended", True, "Only an edit"),
        ("launcher.throw_unattended", "TRUE", "Only an edit"),
        ("hardware.pwm", " Software", "Only an edit"),
        ("launcher.max_us", "2001", "the tray's own travel"),
    ],
)
def test_a_wrong_value_is_named_at_its_field_and_changes_nothing(path, key, value, words):
    before = path.read_bytes()

    (error,) = refused(path, {"buzzer.quiet": True, key: value})

    assert (error.key, words in error.message) == (key, True)
    assert path.read_bytes() == before


def test_a_key_that_is_spelt_another_way_is_no_way_round(path):
    with pytest.raises(GameError, match="not a setting"):
        check_changes(path, {"Launcher.Throw-Unattended": True})


@pytest.mark.parametrize(
    "changes", [{"body": "fan"}, {"launcher.left_us": 1850, "launcher.right_us": 1150}]
)
def test_a_form_changes_neither_the_body_nor_its_sides(path, changes):
    before = path.read_text()
    (error,) = refused(path, changes)

    assert ("one movement that you watch" in error.message, path.read_text()) == (True, before)


@pytest.mark.parametrize("pin", ["12", "18"], ids=["its pin", "its PWM channel"])
def test_a_buzzer_cannot_be_put_on_the_servos_wire_even_in_two_steps(path, pin):
    save_changes(path, {"pins.servo": "none"})
    assert [error.key for error in refused(path, {"pins.buzzer": pin})] == ["pins.buzzer"]


def test_the_servo_and_the_buzzer_may_move_to_the_other_pair_of_pwm_pins(path):
    save_changes(path, {"pins.servo": "18", "pins.buzzer": "19"})
    assert load_config(path).pins.servo == 18


def test_what_was_set_by_hand_stays_and_blocks_no_other_change(path):
    by_hand = {"launcher.throw_unattended": True, "launcher.max_us": 2400, "pins.servo": 5}
    path.write_text(with_settings(path.read_text(), by_hand))

    save_changes(path, {"buzzer.quiet": True})
    assert load_config(path).launcher.throw_unattended


WISHES = st.fixed_dictionaries(
    {},
    optional={
        "body": st.sampled_from(["tray", "fan"]),
        "launcher.throw_unattended": st.sampled_from([True, False, "true", 1]),
        "hardware.pwm": st.sampled_from(["software", "SOFTWARE", "hardware"]),
        "launcher.min_us": st.sampled_from([500, 1000, 1100]),
        "launcher.max_us": st.sampled_from([1900, 2000, 2500]),
        "launcher.right_us": st.sampled_from([1140, 1850, 2400]),
    },
)


@settings(
    max_examples=20,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.booleans(), WISHES), min_size=1, max_size=3))
def test_no_run_of_saves_and_restores_sets_what_is_reserved(tmp_path, steps):
    path, state_dir = tmp_path / "unit.toml", tmp_path / "table"
    path.write_text("version = 1\n")
    for by_restore, wishes in steps:
        if by_restore:
            packed = io.BytesIO(make_backup(state_dir, None).data)
            with zipfile.ZipFile(packed, "a") as zip_:
                zip_.writestr("unit.toml", with_settings("", wishes))
            try:
                restore_backup(packed.getvalue(), state_dir, path)
            except GameError as error:
                refusal = str(error)
                assert "Nothing was changed" in refusal
        else:
            with contextlib.suppress(GameError):
                save_changes(path, wishes)

        config = load_config(path)
        own = BODIES[config.body or "tray"].launcher
        assert (config.launcher.throw_unattended, config.hardware.pwm) == (False, "hardware")
        assert own.min_us <= config.launcher.min_us <= config.launcher.max_us <= own.max_us
