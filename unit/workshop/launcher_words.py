"""What `selftest` and `calibrate` say of each body's launcher."""

from collections.abc import Mapping

from msgspec import Struct

from unit.config.bodies import BODIES
from unit.config.model import BodyName


class LauncherWords(Struct, frozen=True, kw_only=True):
    part: str
    at_rest: str
    # How to know the rest position, and how to set it where `calibrate` should not.
    rest: str
    far_from_rest: str
    throws: str


def _words(body: BodyName, **advice: str) -> LauncherWords:
    return LauncherWords(part=BODIES[body].moving_part, at_rest=BODIES[body].at_rest, **advice)


LAUNCHER_WORDS: Mapping[BodyName, LauncherWords] = {
    "tray": _words(
        "tray",
        rest="At rest, the tray is level.",
        far_from_rest="If it is far out, refit the horn.",
        throws="Load three cards, and set each throw to the least tilt that clears them. A servo "
        "that hums is pushing against something: back off.",
    ),
    "fan": _words(
        "fan",
        rest="At rest, the arm stands upright, with its two fingers equally far from the mark on "
        "top of the fan.",
        far_from_rest="If that takes more than 40 µs either side of 1500, loosen the arm's two "
        "screws and set it upright there.",
        throws="Load three cards. They should clear the paddle and land in front of the player; "
        "less swing throws shorter. If the servo hums at the end of its swing, the arm is touching "
        "the housing: back off.",
    ),
}
