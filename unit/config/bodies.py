"""The bodies that a unit can be built in, and the pulses that suit the launcher of each."""

from collections.abc import Mapping

from msgspec import Struct

from unit.config.model import BodyName, Launcher


class Body(Struct, frozen=True, kw_only=True):
    """One design of unit. Its launcher's `min_us` and `max_us` are the travel it has room for."""

    summary: str
    moving_part: str  # what messages call the piece on the servo's shaft
    at_rest: str  # how that piece stands at `rest_us`
    launcher: Launcher


BODIES: Mapping[BodyName, Body] = {
    "tray": Body(
        summary="a see-saw tray that tips the cards off",
        moving_part="tray",
        at_rest="level",
        launcher=Launcher(),
    ),
    "fan": Body(
        summary="the printed unit or its cardboard twin, whose arm sweeps the cards off a deck",
        moving_part="arm",
        at_rest="upright",
        # The shaft faces the front, and most servos turn anticlockwise for a longer pulse.
        launcher=Launcher(left_us=1860, right_us=1140, min_us=1100, max_us=1900),
    ),
}
