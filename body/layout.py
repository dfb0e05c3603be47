"""Where everything is, worked out from the parameters, and the refusal of those that cannot work.

x runs from the left paddle to the right one, y from the front (the lights) to the back, and z up
from the underside of the floor.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from math import asin, cos, degrees, dist, isfinite, radians, sin

from body.parameters import BOARDS, Board, Parameters
from unit.config.bodies import BODIES

Point = tuple[float, float]

BED = (180, 180, 175)
# A gap that admits a small finger's tip must admit the whole finger.
PINCH = (4.5, 13)
MOST_CARDS = 6
CARELESS = 3  # how far off centre a card may be laid

WALL = 1.4
FEET = 4
BASE_X, BASE_Y, BASE_TOP = 84, 68, 40
LID_TOP = 42
PCB = 1.4
LID_SCREWS = [(x, y) for x in (-55, 55) for y in (-62.5, 62.5)]
JOINT_SCREWS = [(y, z) for y in (-34, 34) for z in (18, 30)]
FAN_SCREWS = [(x, y) for x in (-22, 22) for y in (-5, 21)]
BUTTON, BUZZER = (0, 48.5), (37, 51)
COUNTDOWN, GO = (0, -41), (0, -57)
ARROWS = [(-44, -48), (44, -48)]
SERVO_LEAD = (-10, 16)
STRIPBOARD = (6, -31)  # its front left corner

# The right paddle and its box. The left ones are the same, turned half round.
PADDLE_Y = 40
PADDLE_GAP = 1
BOX_WALL_X = BASE_X + 2.4
PAD_X = (BASE_X + 6.5, BASE_X + 94)
PAD_Z = (38.5, 46.5)
POST_X = (BASE_X + 21, BASE_X + 25)
ANCHOR_X = (BASE_X + 77, BASE_X + 86)
LEAF_Z = (9, 32)
ANCHOR_SCREWS = [(BASE_X + 81.5, y) for y in (-14, 14)]
SWITCH_X = BASE_X + 9.4
TRIP_SCREW_SEAT = 42.8
TRIP_SCREW_LENGTH = 16
WIRE_HOLES = [(-22, 26), (22, 26)]
HALF_LENGTH = PAD_X[1] + PADDLE_GAP + WALL

FAN_Y = 30
FOOT_X = 30
SHAFT_Z = 64
ARM_THICKNESS = 2.6
SPOKE = 6
FINGER_THICKNESS = 2.4
HORN_SCREW_RADIUS = 13
DECK_FLAT, DECK_END = 29, 50


def polar(radius: float, lean_degrees: float) -> Point:
    """The x and z of a point that leans to the right of upright, as seen from the shaft."""
    return radius * sin(radians(lean_degrees)), SHAFT_Z + radius * cos(radians(lean_degrees))


def on_board(board: Board, x: float, y: float) -> Point:
    """Each board lies in a back corner, so that both of its edges with ports meet a wall."""
    end, back = BASE_X - WALL - board.from_end, BASE_Y - WALL - board.from_back
    return (end - x, back - y) if board.at_back == "long" else (y - end, back - x)


def board_top(board: Board) -> float:
    return WALL + board.standoff + PCB


@dataclass(frozen=True)
class Layout(Parameters):
    """The parameters, and the sizes that follow from them."""

    def clearance(self, thread: float) -> float:
        return thread + 0.2 + self.fit

    def pilot(self, thread: float) -> float:
        """The hole in which a screw cuts its own thread."""
        return 0.8 * thread + self.fit

    @property
    def leaf_length(self) -> float:
        return ANCHOR_X[0] - POST_X[1]

    @property
    def trip_newtons(self) -> float:
        """Two leaves, each bent into an S, and the switch."""
        per_mm = 2 * self.stiffness_mpa * 2 * PADDLE_Y * (self.leaf / self.leaf_length) ** 3
        return per_mm * self.trip + self.switch.newtons

    @property
    def trip_screw_x(self) -> float:
        return SWITCH_X + self.switch.thickness / 2

    @property
    def switch_z(self) -> float:
        return TRIP_SCREW_SEAT - TRIP_SCREW_LENGTH - self.trip - self.switch.clicks_at

    @property
    def switch_holes_y(self) -> list[float]:
        return [side * self.switch.hole_pitch / 2 - self.switch.tip_from_middle for side in (-1, 1)]

    @property
    def deck_z(self) -> float:
        return SHAFT_Z + self.arm

    @property
    def roof(self) -> float:
        """The roof is an arc about the shaft, so its gap to the fingers never changes."""
        return self.arm - 4

    @property
    def finger_degrees(self) -> float:
        return degrees(asin(self.between_fingers / 2 / self.arm))

    @property
    def finger_radii(self) -> Point:
        return self.roof + 1.5, (self.arm + 7) / cos(radians(self.finger_degrees))

    @property
    def slot_degrees(self) -> float:
        return self.swing_room_degrees + self.finger_degrees + degrees((SPOKE + 2) / self.roof)

    @property
    def fan_degrees(self) -> float:
        return self.slot_degrees + 4.5

    @property
    def arm_y(self) -> Point:
        """The arm stands at the fingers' front end, so that it prints flat with them upright."""
        return -self.finger_width / 2, -self.finger_width / 2 + ARM_THICKNESS

    @property
    def slot_y(self) -> Point:
        middle = sum(self.arm_y) / 2
        return middle - self.slot / 2, middle + self.slot / 2

    @property
    def servo_base_y(self) -> float:
        return self.arm_y[1] + self.servo.horn_rise + self.servo.height

    @property
    def servo_tab_y(self) -> float:
        return self.servo_base_y - self.servo.base_to_tab

    @property
    def servo_x(self) -> float:
        """The middle of its case. The shaft is at 0."""
        return self.servo.length / 2 - self.servo.shaft_from_end

    @property
    def servo_room(self) -> Point:
        """The length and width left for its case. Cases vary, and the screws are what place it."""
        return self.servo.length + self.fit + 0.5, self.servo.width + self.fit + 0.5

    @property
    def fan_side(self) -> list[Point]:
        """The right side of the fan, from its foot to the end of its roof."""
        return [(FOOT_X, LID_TOP), (FOOT_X, LID_TOP + 8), polar(self.roof, self.fan_degrees)]

    def cover_screws(self, inset: float = 4.9) -> list[Point]:
        """Two along each side of the fan, just inside its wall."""
        _, (x, z), (end_x, end_z) = self.fan_side
        length = dist((x, z), (end_x, end_z))
        run, rise = (end_x - x) / length, (end_z - z) / length
        return [
            (side * (x + along * run - inset * rise), z + along * rise + inset * run)
            for along in (14, length - 14)
            for side in (-1, 1)
        ]

    def lean_degrees(self, pulse_us: int) -> float:
        """How far to the right the arm leans for a pulse."""
        return (BODIES["fan"].launcher.rest_us - pulse_us) * self.servo.degrees_per_us


class ParameterError(ValueError):
    """Names each parameter that cannot work, and why."""


def checked(layout: Layout) -> Layout:
    """The layout itself, unless a parameter cannot work."""
    problems = list(_not_sizes(layout)) or list(_out_of_range(layout))
    if problems:
        raise ParameterError("\n".join(f"body/parameters.py: {line}" for line in problems))
    return layout


def _not_sizes(group: object, prefix: str = "") -> Iterator[str]:
    assert is_dataclass(group)
    for field in fields(group):
        name, value = prefix + field.name, getattr(group, field.name)
        if is_dataclass(field.type) and isinstance(field.type, type):
            if isinstance(value, field.type):
                yield from _not_sizes(value, f"{name}.")
            else:
                yield f"{name} = {value!r}. Name a {field.type.__name__} from that file, unquoted."
        elif field.type is float and not (
            isinstance(value, int | float) and isfinite(value) and value >= 0
        ):
            yield f"{name} = {value!r}. It must be a number, 0 or more."


def _out_of_range(it: Layout) -> Iterator[str]:
    launcher, servo, switch, card = BODIES["fan"].launcher, it.servo, it.switch, it.card
    swing = max(abs(it.lean_degrees(us)) for us in (launcher.min_us, launcher.max_us))
    widest_finger = 2 * (FAN_Y - WALL - PINCH[1])
    deepest_servo = FAN_Y - WALL - it.arm_y[1] - servo.horn_rise - 0.5
    loaded = card.width + 2 * CARELESS + 1.5
    shortest_trip = it.travel - switch.overtravel
    limits = [
        ("fit", it.fit, 0, 0.35, "screws must enter their holes, and still bite"),
        ("button_hole", it.button_hole, 12, 25, "the button stands behind the fan"),
        ("buzzer_diameter", it.buzzer_diameter, 9, 17, "its ring must surround the grille"),
        ("leaf", it.leaf, 0.8, 1.4, "a thinner one does not print, and a thicker one cracks"),
        ("travel", it.travel, 2, 4, "a gap that closes must be too narrow for a finger"),
        ("trip", it.trip, shortest_trip, it.travel - 0.4, "the stops must spare the switch"),
        ("arm", it.arm, 116, 124, "a shorter one throws short, and a longer one high"),
        ("ramp", it.ramp, 0.5, 2, "a steeper one flips cards up"),
        ("slot", it.slot, ARM_THICKNESS + 0.8, 4.4, "it must pass the arm, and no finger"),
        ("finger_width", it.finger_width, 24, widest_finger, "the rails must not pinch"),
        ("between_fingers", it.between_fingers, loaded, 72, "a card of card.width lies there"),
        ("swing_room_degrees", it.swing_room_degrees, swing, 42, "the arm goes to min_us"),
        ("card.width", card.width, 50, 64.5, "it lies between the fingers"),
        ("card.length", card.length, 2 * (FAN_Y + CARELESS + 2), 110, "it lies on both rails"),
        ("card.thickness", card.thickness, 0.2, 0.7, "the fingers must push the top card of six"),
        ("card.grams", card.grams, 0.5, 3, "the servo must throw six"),
        ("servo.height", servo.height, 20, deepest_servo, "it lies inside the fan"),
        ("servo.length", servo.length, 18, 25, "only a micro servo is safe near hands"),
        ("servo.width", servo.width, 8, 14, "only a micro servo is safe near hands"),
        ("servo.stall_nm", servo.stall_nm, 0.12, 0.3, "it must throw, and must not hurt"),
        ("servo.degrees_per_s", servo.degrees_per_s, 500, 700, "its speed is the cards' speed"),
        ("servo.degrees_per_us", servo.degrees_per_us, 0.08, 0.1, "it sets the arm's swing"),
        ("servo.horn_rise", servo.horn_rise, 0.5, 4, "the horn must clear the servo's case"),
        ("servo.shaft_from_end", servo.shaft_from_end, 4, 8, "its posts stand inside the foot"),
        ("servo.base_to_tab", servo.base_to_tab, 14, servo.height - 8, "it rests on its tabs"),
        ("servo.hole_pitch", servo.hole_pitch, servo.length + 4, servo.tab_span, "tabs hold it"),
        ("switch.thickness", switch.thickness, 5, 8.5, "its screws are 20 mm long"),
        ("switch.length", switch.length, 12, 22, "it lies between the holes for the wires"),
        ("switch.hole_pitch", switch.hole_pitch, 6, min(12, switch.length - 3), "screws hold it"),
        ("switch.tip_from_middle", switch.tip_from_middle, 0, 8, "its screws need their window"),
        ("switch.clicks_at", switch.clicks_at, switch.above_holes + 1, 13, "it is under the pad"),
        ("board.length", it.board.length, 20, 90, "it lies in a corner of the base"),
        ("board.width", it.board.width, 10, 60, "it lies in a corner of the base"),
    ]
    for name, value, low, high, why in limits:
        if not low - 1e-9 <= value <= high + 1e-9:
            yield f"{name} = {value:g}, but it must be from {low:g} to {high:g}: {why}."
    if it.board not in BOARDS:
        yield f"board = {it.board.name}, but only the boards in BOARDS get a base. Add it there."
    if not 5 <= it.trip_newtons <= 10:
        yield (
            f"leaf = {it.leaf:g} with stiffness_mpa = {it.stiffness_mpa:g} trips at "
            f"{it.trip_newtons:.1f} N. It takes 5 to 10 N to carry a resting hand and suit a child."
        )
