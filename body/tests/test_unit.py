"""The parts go together, move freely, and pinch nobody."""

from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from body import layout as at
from body.assembly import steps, unit
from body.checks import assembly_faults, blocked_ports, collisions, pinches
from body.forces import trip_forces
from body.layout import Layout, ParameterError, checked
from body.parameters import BOARDS, MG90S, PI_4, PLAIN, SG90, SLEEVED, SS_5GL
from body.rays import Obstacles, unit_length

IT = Layout()
OTHER_BOARDS = [replace(IT, board=board) for board in BOARDS if board != IT.board]
# Drawing a unit takes seconds, so one unit has every fault.
SPOILED = Layout(
    swing_room_degrees=25,
    travel=6,
    slot=8,
    finger_width=42,
    fit=0.7,
    board=replace(
        PI_4,
        ports=(replace(PI_4.ports[0], along=40),),
        blocks=((0, 10, 48, 56, 10), (70, 85, 50, 100, 10)),
    ),
)


def faults_in(some_steps):
    return " ".join(sorted({fault for step in some_steps for fault in assembly_faults(step)}))


@pytest.mark.parametrize("it", [IT, *OTHER_BOARDS], ids=lambda it: it.board.name)
def test_with_each_board_nothing_collides_and_plugs_and_screws_can_be_reached(it):
    assert collisions(it) == set()
    assert list(blocked_ports(it)) == []
    with_the_base = [step for step in steps(it) if step.name in ("boxes", "boards", "close")]
    assert faults_in(steps(it) if it is IT else with_the_base) == ""


def test_an_mg90s_fits_the_fan_that_is_drawn_for_an_sg90():
    one, other = Layout(servo=SG90), checked(Layout(servo=MG90S))
    [housing] = (piece.solid for piece in unit(one) if piece.name == "fan-housing")
    [servo] = (piece.solid for piece in unit(other) if piece.name == "servo")
    seated = servo.translate((one.servo_x - other.servo_x, one.servo_tab_y - other.servo_tab_y, 0))

    assert (seated ^ housing).volume() < 0.3
    assert one.servo_tab_y == pytest.approx(other.servo_tab_y, abs=0.5)
    assert collisions(other) == set()


def test_collisions_are_found():
    assert collisions(SPOILED) >= {
        "arm, moving, hits fan-housing",
        "paddle, moving, hits paddle-box",
        "board's fittings hits stripboard's fittings",
    }


def test_a_plug_behind_a_paddle_is_found():
    assert "paddle-box blocks the power plug" in blocked_ports(SPOILED)


def test_a_buried_screw_and_a_loose_one_are_found():
    faults = faults_in(step for step in steps(SPOILED) if step.name in ("boxes", "boards"))

    assert "board's fittings is in the way of the driver" in faults
    assert "board's fittings is in the way of stripboard" in faults
    assert "holds nothing" in faults


def test_no_moving_gap_admits_a_fingertip_without_the_finger():
    assert pinches(IT) == set()


def test_wide_fingers_pinch_against_both_rails():
    assert pinches(SPOILED) >= {"arm against fan-housing", "arm against fan-cover"}


def test_a_paddle_trips_with_the_same_light_force_from_end_to_end():
    forces = trip_forces(IT)

    assert max(forces) / min(forces) < 1.1
    assert min(forces) > 5  # half a litre of water, or a resting hand
    assert forces[2] == pytest.approx(IT.trip_newtons, rel=0.1)


def test_leaves_stiff_enough_to_bend_the_post_make_the_force_uneven():
    forces = trip_forces(Layout(leaf=2))
    assert max(forces) / min(forces) > 1.1


def plan(name):
    return Manifold.batch_hull([piece.solid for piece in unit(IT) if piece.name == name]).project()


def test_the_pads_lie_within_the_feet_and_the_unit_within_400_mm():
    assert (plan("paddle") - plan("foot").offset(2)).is_empty()
    left, _, right, _ = plan("paddle-box").bounds()
    assert right - left <= 400


@pytest.mark.parametrize("eye", [(x, 0, z) for x in (-450, 450) for z in (200, 450)])
def test_a_child_or_an_adult_at_either_end_sees_every_light_and_the_button(eye):
    pieces = unit(IT)
    places = (at.COUNTDOWN, at.GO, *at.ARROWS, at.BUTTON)
    looks = unit_length(np.array([(x, y, at.LID_TOP + 4.5) for x, y in places]) - eye)

    seen, _, _ = Obstacles([piece.solid for piece in pieces]).first_hit(np.array(eye), looks)

    assert [pieces[n].name for n in seen] == ["light"] * 4 + ["button"]


@pytest.mark.parametrize(
    "change",
    [{}, {"card": SLEEVED}, {"stiffness_mpa": 2000, "leaf": 1.05}, *({"board": b} for b in BOARDS)],
)
def test_the_choices_on_offer_are_accepted(change):
    assert checked(Layout(**change)) == Layout(**change)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"fit": -0.1}, "fit = -0.1"),
        ({"fit": "0,2"}, "fit = '0,2'"),
        ({"fit": (0, 2)}, "fit = (0, 2)"),
        ({"arm": 0}, "arm = 0"),
        ({"arm": float("nan")}, "arm = nan"),
        ({"board": "Pi 4"}, "board = 'Pi 4'"),
        ({"board": replace(PI_4, name="Pi 6", base="six")}, "board = Pi 6"),
        ({"button_hole": 7}, "button_hole = 7"),
        ({"servo": replace(SG90, degrees_per_us=0)}, "servo.degrees_per_us = 0"),
        ({"slot": 8}, "slot = 8"),
        ({"finger_width": 42}, "finger_width = 42"),
        ({"trip": 1}, "trip = 1"),
        ({"swing_room_degrees": 25}, "swing_room_degrees = 25"),
        ({"stiffness_mpa": 2000}, "leaf = 0.9 with stiffness_mpa = 2000"),
        ({"card": replace(PLAIN, width=63.5)}, "between_fingers = 67"),
        ({"servo": replace(SG90, length=40)}, "servo.length = 40"),
        ({"servo": replace(SG90, height=None)}, "servo.height = None"),
        ({"switch": replace(SS_5GL, thickness=10.3)}, "switch.thickness = 10.3"),
    ],
)
def test_a_value_that_cannot_work_is_refused_by_name(change, named):
    with pytest.raises(ParameterError) as refusal:
        checked(Layout(**change))
    assert f"body/parameters.py: {named}" in str(refusal.value)
